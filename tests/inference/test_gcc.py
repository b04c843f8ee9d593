"""The counts that GCC ends up with."""

import shutil
import struct

import pytest
from gcc_counts import COUNTED, STORED, blocks_in_gcc, version_of, wrong_counts
from pgo_support import compiled, run
from recordings import record
from support import cli, refusal

import runshape


def profiled(folder, compiler, *arguments):
    record(folder, compiled(folder / "program", compiler, "-O2", "-g", *arguments))
    return runshape.infer(folder / "recording", folder / "a.afdo")


def count_of(statement, blocks):
    return [count for count, text in blocks if statement in text]


@pytest.mark.parametrize(
    "flags", ["", "-flto -gdwarf-4", "-gsplit-dwarf -gz -no-pie -ffunction-sections -Wl,--gc-sections"]
)
def test_lambdas_constructors_private_functions_and_clones_get_their_counts(tmp_path, flags):
    assert profiled(tmp_path, "g++", *flags.split(), COUNTED).warnings == ()
    assert wrong_counts("g++", tmp_path / "a.afdo", *flags.split(), by_line=version_of("g++") < 13) == {}
    assert ".constprop." in run("nm", tmp_path / "program").stdout


@pytest.mark.parametrize(("version", "format_version"), [(14, 2), (15, 2), (16, 3)])
def test_newer_gccs_get_the_files_that_they_were_seen_to_read_rightly(tmp_path, version, format_version):
    """If a file is meant to change, run scripts/check-gcc with that compiler and --store."""
    stored = STORED / str(version)
    printed = cli("infer", stored / "recording", "--binary", stored / "program", "-o", tmp_path / "a.afdo")
    assert f"add to the same GCC {version} command" in printed.stderr
    assert "warning" not in printed.stderr
    written = (tmp_path / "a.afdo").read_bytes()
    assert struct.unpack_from("<4xI", written) == (format_version,)
    assert written == (stored / "profile.afdo").read_bytes()


def test_a_profile_for_another_gcc_has_its_format_and_counts_by_line(tmp_path):
    given, version = ("infer", STORED / "16/recording", "--binary", STORED / "16/program"), version_of("g++")
    printed = cli(*given, "--gcc-version", version, "-o", tmp_path / "a.afdo").stderr
    assert (f"is for GCC {version}, but GCC 16 built" in printed) == (version < 16)
    assert wrong_counts("g++", tmp_path / "a.afdo", "-fno-exceptions", by_line=True) == {}
    assert "tested with GCC 12 to 16" in cli(*given, "--gcc-version", 17, "-o", tmp_path / "a.afdo").stderr
    assert "16 for 3" in refusal(*given, "--gcc-version", 3, "-o", tmp_path / "a.afdo")
    assert "Add --format gcc" in refusal(*given, "--gcc-version", 14, "-o", tmp_path / "a.prof")


def test_cxx_after_dwz_gives_the_same(tmp_path):
    profiled(tmp_path, "g++", COUNTED)
    run(
        "dwz",
        "-m",
        tmp_path / "shared",
        tmp_path / "program",
        shutil.copy(tmp_path / "program", tmp_path / "twin"),
    )
    assert runshape.infer(tmp_path / "recording", tmp_path / "after.afdo").warnings == ()
    assert (tmp_path / "after.afdo").read_bytes() == (tmp_path / "a.afdo").read_bytes()


def test_too_little_debug_info_for_private_functions_names_the_flag(tmp_path):
    (warning,) = profiled(tmp_path, "g++", "-g1", COUNTED).warnings
    assert "GCC will miss their counts. Build it with -g," in warning


def test_a_function_that_only_link_time_optimisation_inlines_has_counts_of_its_own(tmp_path):
    (tmp_path / "a.c").write_text("volatile int v;\nvoid step(int i) {\nif (i % 10 == 0)\nv = 7;\n}")
    (tmp_path / "b.c").write_text(
        "void step(int);\nint main(void) {\nfor (int i = 0; i < 5000; i++)\nstep(i);\n}"
    )
    profiled(tmp_path, "gcc", "-flto", tmp_path / "a.c", tmp_path / "b.c")
    assert "step" not in run("nm", tmp_path / "program").stdout
    assert count_of("v ={v} 7", blocks_in_gcc("gcc", tmp_path / "a.afdo", tmp_path / "a.c", "-flto")) == [500]


def test_an_early_return_does_not_count_for_the_line_before_it(tmp_path):
    (tmp_path / "a.c").write_text(
        "volatile int v;\n__attribute__((noipa)) int mark(int which) { return v; }\n"
        "__attribute__((noipa)) void step(unsigned x) {\nif (x % 4)\nreturn;\n"
        "if (x % 100 == 0)\nv = mark(1);\nelse\nv += mark(2);\n"
        "v += mark(0) * mark(0) + mark(0) * mark(0);\n}\n"
        "int main(void) {\nfor (int i = 0; i < 5000; i++)\nstep(i);\n}"
    )
    profiled(tmp_path, "gcc", tmp_path / "a.c")
    assert count_of("mark (1)", blocks_in_gcc("gcc", tmp_path / "a.afdo", tmp_path / "a.c")) == [50]


def test_an_openmp_region_gets_its_counts(tmp_path):
    (tmp_path / "a.c").write_text(
        "volatile int v;\nint main(void) {\n\n#pragma omp parallel for num_threads(1)\n"
        "for (int i = 0; i < 5000; i++)\nif (i % 5 == 0)\nv = 7;\n}"
    )
    profiled(tmp_path, "gcc", "-fopenmp", tmp_path / "a.c")
    blocks = blocks_in_gcc("gcc", tmp_path / "a.afdo", tmp_path / "a.c", "-fopenmp")
    assert count_of("v ={v} 7", blocks) == [1000]
