"""Source lines, however they are stored. tests/inference checks inlined calls against LLVM."""

import random
import re
import shutil
from dataclasses import astuple

import numpy as np
import pytest
from mutations import FACTOR, SEED
from pgo_support import compiled, llvm_tool, run
from support import TESTS, symbol_addresses

from runshape import RunshapeError
from runshape.binary.dwarf import files_and_lines, source_lines
from runshape.binary.elf import ElfFile

INTERPRETER = TESTS / "programs/interpreter.c"


def text_addresses(path):
    text = ElfFile(path).sections[".text"]
    return np.arange(text.address, text.address + text.size_bytes)


def everything(path):
    addresses = text_addresses(path)
    lines = source_lines(ElfFile(path), addresses)
    assert (lines.scope_parent >= 0).any() and lines.scope_line.all()
    return [list(column) for column in astuple(lines)], files_and_lines(ElfFile(path), addresses)


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_split_dwarf_gives_the_same(tmp_path, compiler, version):
    whole = compiled(tmp_path / "whole", compiler, "-O2", version, INTERPRETER)
    split = compiled(tmp_path / "split", compiler, "-O2", version, "-gsplit-dwarf", INTERPRETER)
    assert list(tmp_path.glob("*.dwo"))
    assert everything(split) == everything(whole)


@pytest.mark.parametrize("flags", ["gcc -gdwarf-4", "clang -gdwarf-4", "clang -gdwarf-5 -gz"])
def test_split_units_are_found_in_a_package_or_beside_a_moved_program(tmp_path, flags):
    (tmp_path / "first.c").write_text(
        "volatile int v;\nstatic void step(void) { v++; }\nvoid first(void) { step(); }"
    )
    build = (*flags.split(), "-O2", tmp_path / "first.c", INTERPRETER)
    expected = everything(compiled(tmp_path / "whole", *build))
    split = compiled(tmp_path / "split", *build, "-gsplit-dwarf")
    (moved := tmp_path / "moved").mkdir()
    parts = [each.rename(moved / each.name) for each in tmp_path.glob("*.dwo")]
    assert not source_lines(ElfFile(split), text_addresses(split)).scope_name
    assert everything(shutil.copy(split, moved)) == expected
    run(llvm_tool("llvm-dwp"), *parts, "-o", tmp_path / "split.dwp")
    assert everything(split) == expected


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections_give_the_same(tmp_path, method):
    plain = compiled(tmp_path / "plain", "gcc", "-O2", "-g", INTERPRETER)
    run("objcopy", f"--compress-debug-sections={method}", plain, tmp_path / "packed")
    assert (tmp_path / "packed").stat().st_size < plain.stat().st_size
    assert everything(tmp_path / "packed") == everything(plain)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_files_are_llvms_for_addresses_in_any_order(tmp_path, monkeypatch, compiler):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "include").mkdir()
    (tmp_path / "include/step.h").write_text("volatile int v;\nstatic inline void step(void) { v++; }\n")
    (tmp_path / "main.c").write_text('#include "step.h"\nint main(void) {\nstep();\nreturn v;\n}\n')
    path = compiled(tmp_path / "program", compiler, "-O2", "-g", "-Iinclude", "main.c")
    addresses = symbol_addresses(path)["main"] + np.random.default_rng(1).integers(0, 20, 80)
    printed = run(llvm_tool("llvm-symbolizer"), "--no-inlines", f"--obj={path}", *map(hex, addresses)).stdout
    expected = [(file, int(line)) for file, line in re.findall(r"(?m)^\?*(.*):(\d+):\d+$", printed)]
    assert files_and_lines(ElfFile(path), addresses) == expected
    assert {file for file, _ in expected if file} == {f"{tmp_path}/main.c", f"{tmp_path}/include/step.h"}


def test_code_under_a_dropped_function_keeps_its_own_lines(tmp_path):
    """The linker leaves the dropped function's lines at address 0, from where they reach the live code."""
    dropped = "void dropped(void) {\n" + "v++;\n" * 3000 + "}\n"
    (tmp_path / "main.c").write_text("volatile int v; int main(void) {" + "v++;" * 6000 + "}\n" + dropped)
    flags = ("-g", "-pie", "-fPIE", "-ffunction-sections", "-Wl,--gc-sections")
    path = compiled(tmp_path / "program", "gcc", *flags, tmp_path / "main.c")
    lines = source_lines(ElfFile(path), text_addresses(path))
    assert set(lines.line[lines.scope == 0].tolist()) == {1}
    assert set(lines.line[lines.scope < 0].tolist()) == {0}
    assert (lines.scope == 0).sum() > 6000
    assert lines.scope_name == ("main",)


@pytest.mark.parametrize("flags", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-5"])
def test_damage_is_refused_or_read_but_never_crashes(tmp_path, flags):
    good = compiled(tmp_path / "good", *flags.split(), "-O2", INTERPRETER)
    addresses, rng, refused = text_addresses(good)[::4], random.Random(f"{SEED} {flags}"), 0
    sections = [section for name, section in ElfFile(good).sections.items() if name.startswith(".debug_")]
    for _ in range(rounds := 200 * FACTOR):
        data, section = bytearray(good.read_bytes()), rng.choice(sections)
        for _ in range(rng.randint(1, 4)):
            data[section.offset + rng.randrange(section.size_bytes)] = rng.choice(
                [0, 255, rng.randrange(256)]
            )
        (tmp_path / "damaged").write_bytes(data)
        try:
            source_lines(ElfFile(tmp_path / "damaged"), addresses)
            files_and_lines(ElfFile(tmp_path / "damaged"), addresses)
        except RunshapeError as error:
            refused += 1
            assert "is damaged" in str(error)
    assert 0 < refused < rounds
