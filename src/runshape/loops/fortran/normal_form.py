"""From a Fortran source to IR that looks as clang's does before it is optimised."""

import operator
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding as llvm

from runshape.base.errors import RunshapeError
from runshape.io.files import write_together
from runshape.loops.clang.compilation import Compilation
from runshape.loops.fortran.arithmetic import passes_an_element, restore_dimensions, simplify
from runshape.loops.fortran.commons import common_members, split_commons
from runshape.loops.fortran.descriptors import split_descriptors
from runshape.loops.fortran.do_loops import read_do_loops
from runshape.loops.fortran.editing import FunctionEditor, ModuleEditor
from runshape.loops.fortran.flang import FRONT_END, folder_of, output_of
from runshape.loops.fortran.marking import DoLoops, mark_loops
from runshape.loops.fortran.scalars import localise_scalars
from runshape.loops.fortran.sources import form_of, threadprivate_in
from runshape.loops.fortran.symbols import Scope, Symbol, read_symbols
from runshape.loops.fortran.variables import (
    KEEP,
    Types,
    describe_globals,
    describe_locals,
    describe_renamed,
    name_components,
    scope_of,
)
from runshape.loops.ir.fortran_names import COLUMN, EXTENT, UNASKED_EXTENT
from runshape.loops.ir.instructions import Value
from runshape.loops.ir.module import Function, Module
from runshape.loops.ir.passes import run_passes
from runshape.loops.source_text import read_source_lines

# At -O1 flang writes array syntax out as loops, where -O0 calls its library. LLVM's own passes are skipped.
_UNOPTIMIZED = ("-g", "-O1", "-mllvm", "-opt-bisect-limit=0", "-S", "-emit-llvm", "-o", "-")
_SYMBOLS = (FRONT_END, "-fdebug-dump-symbols")
_SIZE_OF = re.compile(r"ptrtoint \(ptr getelementptr \(([^()]+), ptr null, i32 1\) to i64\)")
_CONSTANT = re.compile(r"\b(mul|add|sub)(?: n[su]w)* \(i64 (-?\d+), i64 (-?\d+)\)")
_OPERATIONS = {"mul": operator.mul, "add": operator.add, "sub": operator.sub}
# These tell types apart by the procedure's own names, which no longer holds once it is inlined.
_TYPE_TAG = re.compile(r", !tbaa !\d+")
_INQUIRIES = frozenset({"size", "shape", "ubound", "sizeof", "c_sizeof"})
_KEEPING = re.compile(rf"^.*{re.escape(KEEP)}\(.*\n", re.MULTILINE)


class NormalForm(NamedTuple):
    ir: bytes
    threadprivate: set[str]


def ir_to_analyse(compilation: Compilation) -> bytes:
    """It is kept beside the .mod files, since the analysis of each file that calls into it asks again."""
    if not (compilation.modules_folder and Path(compilation.modules_folder).is_dir()):
        return normal_form(compilation).ir
    kept = folder_of(compilation, Path(compilation.modules_folder)).with_suffix(".ll")
    if not kept.exists():
        write_together([(kept, normal_form(compilation).ir)])
    return kept.read_bytes()


def normal_form(compilation: Compilation, *, is_to_run: bool = False) -> NormalForm:
    """Only what `is_to_run` keeps the layout of COMMON blocks."""
    raw = output_of(compilation, _UNOPTIMIZED).decode(errors="replace")
    root = read_symbols(output_of(compilation, _SYMBOLS).decode(errors="replace"))
    form = form_of(compilation.source, compilation.flags)
    do_loops = cache(lambda file: read_do_loops(read_source_lines(file), form))
    editor = ModuleEditor(Module(_after_passes(_folded(_TYPE_TAG.sub("", raw)), "instruction_namer")))
    types = Types(editor)
    _rewrite_functions(editor, root, types, do_loops)
    threadprivate = threadprivate_in(compilation)
    threadprivate |= common_members(root, threadprivate)
    if not is_to_run:
        split_commons(editor, root, types)
    editor.added.append(f"declare void {KEEP}(ptr)")
    # With the source's variables held in memory, this removes only flang's own temporaries.
    text = _after_passes(editor.text(), "sroa", "dead_code_elimination", "instruction_namer")
    editor = ModuleEditor(Module(text))
    for function in editor.module.defined_functions:
        localise_scalars(own := FunctionEditor(function, editor))
        own.finish()
    text = _KEEPING.sub("", editor.text())
    if threadprivate and not is_to_run:
        text = _with_thread_locals(Module(text), threadprivate)
    return NormalForm(text.encode(), threadprivate)


def _folded(text: str) -> str:
    """With numbers for the constant expressions of sizes, some of which newer LLVMs do not read."""
    layout = Module(text).layout
    text, count = _SIZE_OF.sub(lambda found: str(layout.shape(found[1]).size_bytes), text), 1
    while count:
        text, count = _CONSTANT.subn(
            lambda found: str(_OPERATIONS[found[1]](int(found[2]), int(found[3]))), text
        )
    return text


def _rewrite_functions(editor: ModuleEditor, root: Scope, types: Types, do_loops: DoLoops) -> None:
    known = describe_globals(editor, root, types)
    for function in editor.module.defined_functions:
        own, scope = FunctionEditor(function, editor), scope_of(function.subprogram, editor, root)
        symbols = known | describe_locals(own, scope, types)

        def strides_at(address: Value, symbols: dict[str, Symbol] = symbols) -> list[int]:
            symbol = symbols.get(address.text.replace(" ", ""))
            return symbol.strides if symbol else []

        describe_renamed(own, scope, known, types)
        mark_loops(own, scope, do_loops)
        split_descriptors(own)
        name_components(own, root)
        restore_dimensions(own, strides_at)
        simplify(own)
        own.finish()
        extent = _name_for_extents(function, scope)
        for at in function.lines:
            editor.lines[at] = editor.lines[at].replace(EXTENT, extent)
        if function.subprogram and scope.kind == "MainProgram":
            editor.set_field(function.subprogram, "name", f'"{scope.name or "main"}"')
    for subprogram in filter(None, (each.subprogram for each in editor.module.functions.values())):
        editor.set_field(subprogram, "scope", editor.module.debug.node(subprogram).fields["file"])


def _name_for_extents(function: Function, scope: Scope) -> str:
    if passes_an_element(function):
        return COLUMN
    names = (each.symbols for each in (*scope.chain, *scope.descendants()))
    return UNASKED_EXTENT if scope.parent and all(map(_INQUIRIES.isdisjoint, names)) else EXTENT


def _with_thread_locals(module: Module, names: set[str]) -> str:
    """A COMMON block that stayed whole goes by its symbol."""
    lines = list(module.lines)
    for at, line in enumerate(lines):
        symbol = line.partition(" ")[0]
        variable = module.global_variable(symbol) if line.startswith("@") else None
        if variable and {variable.declaration.text("name"), f"/{symbol[1:-1]}/"} & names:
            lines[at] = line.replace(" global ", " thread_local global ", 1)
    return "\n".join(lines)


def _after_passes(text: str, *passes: str) -> str:
    try:
        module = llvm.parse_assembly(text, llvm.create_context())
        module.verify()
    except RuntimeError as error:
        cause = " ".join(str(error).split())[:300]
        raise RunshapeError(f"Cannot read the IR of this flang ({cause}). Use flang 19.") from error
    run_passes(module, *passes)
    return str(module)
