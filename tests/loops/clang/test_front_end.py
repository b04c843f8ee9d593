import subprocess

import pytest
from support import TESTS

from runshape.base.errors import RunshapeError
from runshape.loops.clang.compilation import Compilation
from runshape.loops.clang.driver import CompileError, compile_to_ir, find_clang, system_folders
from runshape.loops.ir.instructions import Instruction
from runshape.loops.ir.nests import find_loops
from runshape.loops.ir.newer_dialects import in_older_spelling
from runshape.loops.ir.views import Views


def compiled(folder, source, *flags, name="a.c"):
    (folder / name).write_text(source)
    return compile_to_ir(find_clang(), Compilation(str(folder / name), flags, str(folder)))


def loops_of(module):
    return [loop for function in module.defined_functions for loop in find_loops(function)]


def test_operands_are_read_past_attributes_and_constant_expressions():
    call = Instruction(
        '  %"a b" = tail call noundef range(i32 0, 5) i32 (ptr, ...) @"f(x"(ptr byval({ i8, i32 }) %s, '
        "ptr getelementptr inbounds ([4 x i32], ptr @g, i64 0, i64 2), <2 x i8> <i8 1, i8 2>, double -1.0)"
        " #3, !dbg !7",
        0,
        0,
    )
    assert (call.result, call.callee, call.parts.type) == ('%"a b"', '@"f(x"', "i32")
    assert [each.type for each in call.operands] == ["ptr", "ptr", "< 2 x i8 >", "double"]
    assert [each.text for each in call.operands[1].expression.operands] == ["@g", "0", "2"]
    assert (call.parts.attribute_group, call.attachment("dbg"), call.attachment("tbaa")) == ("#3", "!7", None)


def test_every_view_has_the_same_loops_and_every_operand_is_defined(tmp_path):
    result = compiled(tmp_path, (TESTS / "data/loops/cases.cpp").read_text(), name="a.cpp")
    views, system = Views(result.bitcode), system_folders(find_clang(), result.compilation)
    own = []
    for module in (views.written, views.plain, views.inlined):
        own.append(
            {(each.id, each.label) for each in loops_of(module) if not each.id.file.startswith(system)}
        )
        for function in module.defined_functions:
            known = {*function.definitions, *(each.name for each in function.parameters)}
            assert {name for name in function.users if name[0] == "%"} <= known
            for each in function.instructions():
                assert each.text.startswith(module.lines[each.first_line])
    assert own[0] == own[1] == own[2]
    assert sorted(each.line for each, _ in own[0]) == [7, 8, 9, 10, 11, 12, 13, 15, 16, 17, 18]


def test_sizes_and_offsets_are_those_of_the_compiler(tmp_path):
    source = """#include <stddef.h>
    #include <stdio.h>
    struct __attribute__((packed)) P { char c; int i; };
    struct S { char c; long double d; struct P p[3]; short s; __int128 w;
               float v __attribute__((vector_size(16))); } s;
    int main() { printf("%zu %zu", sizeof s, offsetof(struct S, s)); }"""
    module = Views(compiled(tmp_path, source).bitcode).plain
    subprocess.run([find_clang().path, "a.c"], cwd=tmp_path, check=True)
    size, offset = map(int, subprocess.check_output(tmp_path / "a.out").split())
    shape = module.layout.shape("%struct.S")
    assert shape.size_bytes == size and (offset, "i16") in shape.fields


def test_copies_share_an_identity_and_loops_of_one_macro_do_not(tmp_path):
    source = """#define BOTH for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++)
    namespace n { template <class T> struct M { T a[4][4]; void clear() { BOTH a[i][j] = 0; } }; }
    void f(n::M<int> &a, n::M<float> &b) { a.clear(); b.clear(); }"""
    loops = loops_of(Views(compiled(tmp_path, source, name="a.cpp").bitcode).inlined)
    assert len(loops) == 8
    assert {each.id[1:] for each in loops} == {(2, 75, "n::M::clear", 0), (2, 75, "n::M::clear", 1)}


def test_a_loop_that_is_jumped_into_is_found(tmp_path):
    source = """void f(int *a, int n, int i) {
    if (n & 1) goto in;
    while (i < n) { a[i++] = 0; in: a[i++] = 1; } }"""
    (loop,) = loops_of(Views(compiled(tmp_path, source).bitcode).plain)
    assert loop.is_irreducible and loop.id.line == 3


def test_flags_for_gcc_are_dropped_and_nothing_is_written(tmp_path):
    flags = "-fipa-pta -Werror -MD -MF a.d -o a.o -c a.c -fopenmp -DN=3 --param x=1 -mtune=nothing"
    result = compiled(tmp_path, "#include <omp.h>\nint a[N + _OPENMP];", *flags.split())
    assert "-fipa-pta" in result.dropped_flags
    assert [each.name for each in tmp_path.iterdir()] == ["a.c"]


def test_failures_name_their_cause(tmp_path, monkeypatch):
    with pytest.raises(CompileError, match=r"a\.c:1:9: error"):
        compiled(tmp_path, "int a = ;")
    with pytest.raises(RunshapeError, match="line 2"):
        Views("\ndefine oops")
    with pytest.raises(RunshapeError, match="not a clang"):
        find_clang("gcc")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("RUNSHAPE_CLANG", raising=False)
    with pytest.raises(RunshapeError, match="apt install clang"):
        find_clang()


@pytest.mark.parametrize(
    ("newer", "older"),
    [
        ("double f0x3FEFAE147AE147AE", "double 0x3FEFAE147AE147AE"),
        ("float 1.000000e-01", "float 0x3FB99999A0000000"),
        ("float f0x3DCCCCCD", "float 0x3FB99999A0000000"),
        ("double -inf", "double 0xFFF0000000000000"),
        ("x86_fp80 1.000000e-01", "x86_fp80 0xK3FFBCCCCCCCCCCCCCCCD"),
        ("fp128 -2.500000e+00", "fp128 0xL0000000000000000C000400000000000"),
        ('c" f0x3DCCCCCD " dead_on_return(8)', 'c" f0x3DCCCCCD "'),
    ],
)
def test_the_spelling_of_llvm_23_is_understood(newer, older):
    assert in_older_spelling(newer) == older
