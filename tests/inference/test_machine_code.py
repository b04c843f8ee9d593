"""Graphs and source lines of real binaries: against exact runs, clang's assembly and llvm-symbolizer."""

import json
import random
import re

import numpy as np
import pytest
from pgo_support import (
    INTERPRETER,
    PROFILING,
    THROWS,
    all_code,
    compiled,
    edges_of,
    llvm_tool,
    run,
    widest_branch,
)
from recordings import record, totals
from support import IS_X86

import runshape
from runshape.binary.dwarf import source_lines
from runshape.binary.elf import ElfFile
from runshape.binary.machine_code import Kind
from runshape.inference.evidence.paths import place_paths, recorded_paths

LLD = "-fuse-ld=lld"
BARE = ("-DFREESTANDING", "-ffreestanding", "-nostdlib", LLD)
BUILDS = {
    "gcc PIE": ("gcc", "-O2", "-g", "-pie", "-fPIE"),
    "gcc fixed": ("gcc", "-O2", "-gdwarf-4", "-no-pie", "-fno-pie", "-fno-plt"),
    "gcc -O0": ("gcc", "-O0", "-g", "-gz"),
    "clang lld PIE": ("clang", *PROFILING, LLD, "-pie", "-fPIE"),
    "clang fixed": ("clang", "-O2", "-gdwarf-4", "-ffunction-sections", "-no-pie", "-fno-pie"),
}


def assert_graphs_hold_the_run(program, *arguments):
    """Every jump that ran is an edge, and so exact counts conserve flow."""
    counts = totals(record(program.parent, program, *arguments))
    module = [each.name for each in counts.blocks.modules].index(program.name)
    _, code = all_code(program)
    placed = place_paths(code, recorded_paths(counts, module))
    graphs, weights = code.graphs, placed.weights
    assert placed.stray_jumps == 0
    is_plain = ~graphs.may_leave & (code.instructions.kind[code.last_instruction] >= Kind.BRANCH)
    assert np.array_equal(graphs.outflow(weights.edge)[is_plain], weights.block[is_plain])
    return code, weights


def assert_has_the_interpreters_shape(program, code):
    graphs, last = code.graphs, code.last_instruction
    assert widest_branch(code, "by_switch") == 14
    assert widest_branch(code, "by_goto") == 4
    callees = [
        program.callee_name(target) if target >= 0 else None for target in code.instructions.target.tolist()
    ]
    dead_ends = [row for row, name in enumerate(callees) if name in ("give_up", "exit", "abort")]
    dead_ends = [row for row in dead_ends if code.instructions.kind[row] == Kind.CALL]
    assert len(dead_ends) >= 2
    assert set(dead_ends) <= set(last.tolist())
    assert not np.isin(code.block[dead_ends], graphs.source).any()
    assert edges_of(code, "checked")[2].any()
    assert (
        graphs.may_leave[code.block[callees.index("rare")]]
        or code.instructions.kind[callees.index("rare")] == Kind.CALL
    )


def assert_lines_are_llvms(path, code):
    addresses = code.instructions.address
    lines = source_lines(all_code(path)[0].debug, addresses)
    asked = "".join(f"{address:#x}\n" for address in addresses.tolist())
    flags = ("--output-style=JSON", "--no-demangle", f"--obj={path}")
    answers = run(llvm_tool("llvm-symbolizer"), *flags, input=asked).stdout.splitlines()
    for row, answer in enumerate(answers):
        ours, scope, place = [], lines.scope[row], (lines.line[row], lines.discriminator[row])
        while scope >= 0:
            name = lines.scope_name[scope] if lines.scope_parent[scope] >= 0 else None
            ours.append((name, lines.scope_line[scope], *place))
            place, scope = (
                (lines.scope_call_line[scope], lines.scope_call_discriminator[scope]),
                lines.scope_parent[scope],
            )
        *inner, outer = json.loads(answer)["Symbol"]
        frames = [*inner, {**outer, "FunctionName": None}] if outer["StartLine"] else []
        assert ours == [(f["FunctionName"], f["StartLine"], f["Line"], f["Discriminator"]) for f in frames]
    assert len(answers) == len(addresses)
    assert (lines.scope_parent >= 0).any() or not lines.discriminator.all()


@pytest.mark.parametrize("build", BUILDS)
def test_graphs_and_lines_of_a_c_program(tmp_path, build):
    path = compiled(tmp_path / "program", *BUILDS[build], INTERPRETER)
    code, weights = assert_graphs_hold_the_run(path, "3")
    assert weights.block[code.graphs.entries[code.names.index("by_switch")]] == 3000
    assert_has_the_interpreters_shape(all_code(path)[0], code)
    assert_lines_are_llvms(path, code)


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
@pytest.mark.parametrize(
    "flags", [("-O2", "-static"), ("-O2", "-fPIC", "-shared"), ("-Os", "-fPIE", "-static-pie")], ids=" ".join
)
def test_either_processors_graphs_are_those_of_the_compiler(tmp_path, target, flags):
    common = (f"--target={target}-linux-gnu", "-g", *flags, *BARE, INTERPRETER)
    path = compiled(tmp_path / "program", "clang", *common)
    program, code = all_code(path)
    assert program.elf.architecture == target
    assert_has_the_interpreters_shape(program, code)
    assert_lines_are_llvms(path, code)
    # No instruction of these functions is lost as unreachable, so no table entry is.
    listing = compiled(tmp_path / "listing.s", "clang", "-S", "-w", *common).read_text()
    for name in ("by_switch", "by_goto", "checked", "work"):
        body = re.search(rf"(?ms)^{name}:.*?^\.Lfunc_end", listing)[0]
        is_ours = code.graphs.function[code.block] == code.names.index(name)
        is_ours &= (code.instructions.kind != Kind.PADDING) | (
            target == "aarch64"
        )  # lld relaxes adrp to nop.
        assert is_ours.sum() == len(re.findall(r"(?m)^\t[a-z]", body))


def test_gccs_arm64_jump_tables(tmp_path):
    (tmp_path / "table.s").write_text(
        """
        .globl _start; .type _start, %function
        _start: cmp w0, 2; b.hi 9f
        adrp x1, table; add x1, x1, :lo12:table
        ldrb w1, [x1, w0, uxtw]; adr x0, 2f; add x1, x0, w1, sxtb #2
        b 3f
        1: mov w0, 1; ret
        3: nop
        2: mov w0, 2; ret
        9: ret
        .size _start, . - _start
        .section .rodata; table: .byte (1b - 2b) / 4, 0, (9b - 2b) / 4, 1
    """.replace("b 3f", "br x1")
    )
    path = compiled(
        tmp_path / "program", "clang", "--target=aarch64-linux-gnu", "-static", *BARE, tmp_path / "table.s"
    )
    source, target, _ = edges_of(code := all_code(path)[1], "_start")
    assert (code.block_address[target[source == 1]] - code.block_address[0]).tolist() == [32, 44, 52]


def test_cold_parts_belong_to_their_function(tmp_path):
    path = compiled(tmp_path / "program", "gcc", "-O2", "-freorder-blocks-and-partition", INTERPRETER)
    assert "checked.cold" in run("nm", path).stdout
    code, weights = assert_graphs_hold_the_run(path, "3")
    blocks = code.graphs.blocks_of(code.names.index("checked"))
    assert not any(name.endswith(".cold") for name in code.names)
    assert weights.block[blocks][code.block_address[blocks] < code.block_address[blocks.start]].max() == 2


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_landing_pads_are_reached_by_unlikely_edges(tmp_path, compiler):
    path = compiled(tmp_path / "program", compiler, "-O2", "-g", THROWS)
    code, weights = assert_graphs_hold_the_run(path, "150")
    source, target, is_unlikely = edges_of(code, "work")
    is_unwinding = is_unlikely & (code.instructions.kind[code.last_instruction[source]] == Kind.CALL)
    assert weights.block[target[is_unwinding]].max() == 3
    assert_lines_are_llvms(path, code)
    (work,) = (each for each in runshape.infer(tmp_path / "recording").functions if each.name == "work")
    assert [edge.count for edge in work.edges if edge.unlikely and edge.count] == [3]
    assert all(block.count == block.weight for block in work.blocks)


def test_mixed_dwarf_versions_and_discarded_functions(tmp_path):
    """The discarded function's lines stay at address 0, and are long enough to cover the live code."""
    dead = "volatile int v; void dead(void) {\n" + "v++;\n" * 3000 + "}\n"
    (tmp_path / "dead.c").write_text(dead + "__attribute__((constructor)) void live(void) { v++; }\n")
    objects = [
        compiled(tmp_path / "a.o", "clang", "-c", "-O2", "-gdwarf-5", INTERPRETER),
        compiled(tmp_path / "b.o", "gcc", "-c", "-gdwarf-3", "-ffunction-sections", tmp_path / "dead.c"),
    ]
    path = compiled(tmp_path / "program", "gcc", "-pie", "-Wl,--gc-sections", *objects)
    program, code = all_code(path)
    lines = source_lines(program.debug, code.block_address[code.graphs.entries])
    found = {lines.scope_name[s]: lines.scope_line[s] for s in range(len(lines.scope_name))}
    assert (found["live"], found["give_up"], "dead" in found) == (3003, 18, False)
    assert lines.line[code.names.index("give_up")] in (19, 20)


def test_a_stripped_binary_keeps_its_graphs(tmp_path):
    path = compiled(tmp_path / "program", "clang", "-O2", INTERPRETER)
    code = all_code(path)[1]
    run("strip", path)
    entry = code.block_address[code.graphs.entries[code.names.index("by_switch")]]
    assert widest_branch(all_code(path)[1], f"sub_{entry:x}") == 14


def test_instructions_that_capstone_lacks_keep_their_length(tmp_path):
    body = (
        "vpdpbusd 64(%rax,%rbx,4), %zmm1, %zmm2; vaddph %zmm1, %zmm2, %zmm3; vcmpph $1, 9(%rip), %zmm1, %k1"
    )
    (tmp_path / "new.s").write_text(f".globl _start; .type _start, @function; _start: {body}; ret")
    path = compiled(
        tmp_path / "program", "clang", "--target=x86_64-linux-gnu", "-static", *BARE, tmp_path / "new.s"
    )
    assert all_code(path)[1].instructions.size_bytes.tolist() == [8, 6, 11, 1]


def test_a_damaged_binary_is_refused_or_read_but_never_crashes(tmp_path):
    path = compiled(tmp_path / "program", "clang++" if IS_X86 else "g++", "-O2", "-g", THROWS)
    sections, rng, refused = ElfFile(path).sections, random.Random(1), 0
    names = [name for name in sections if re.match(r"\.(debug_|eh_frame$|gcc_ex|symtab|rela|text)", name)]
    areas = [(0, 64), *((sections[name].offset, sections[name].size_bytes) for name in names)]
    for attempt in range(200):
        data, (start, size) = bytearray(path.read_bytes()), rng.choice(areas)
        for _ in range(4):
            data[start + rng.randrange(size)] = rng.choice([0, 255, rng.randrange(256)])
        (copy := tmp_path / f"copy{attempt}").write_bytes(data)
        try:
            program, code = all_code(copy)
            source_lines(program.debug, code.instructions.address)
        except runshape.RunshapeError:
            refused += 1
    assert 10 < refused < 190
    (tmp_path / "cut").write_bytes(path.read_bytes()[:5000])
    with pytest.raises(runshape.RunshapeError, match="cut short"):
        all_code(tmp_path / "cut")
