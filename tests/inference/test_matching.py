"""Samples meet the right binary and its debug information, or the user learns why not."""

import re
import shutil

import numpy as np
import pytest
from drawn_samples import drawn
from pgo_support import INTERPRETER, PROFILING, calls_of, compiled, run
from recordings import record
from support import cli, refusal

import runshape
from runshape.inference.evidence.sampled import sampled_evidence
from runshape.inputs import Input


def test_samples_from_another_host_are_matched_by_build_id(interpreter, tmp_path):
    (there := tmp_path / "there").mkdir()
    shutil.copy(interpreter, there / "service")
    run("strip", there / "service")
    shutil.move(drawn(there / "service"), tmp_path)
    shutil.rmtree(there)
    assert "Give a copy of it with --binary" in refusal("infer", tmp_path / "samples", "--json")
    assert "by_switch" in calls_of(
        runshape.infer(tmp_path / "samples", tmp_path / "a.prof", binary=interpreter)
    )
    shutil.copy(interpreter, tmp_path / "service")
    assert runshape.infer(tmp_path / "samples").binary == str(tmp_path / "service")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_binary_rebuilt_since_is_refused(tmp_path, build_id):
    program = compiled(tmp_path / "program", "gcc", "-O2", f"-Wl,--build-id={build_id}", INTERPRETER)
    inputs = drawn(program), record(tmp_path, program, "1").folder
    assert all(runshape.infer(each).functions for each in inputs)
    compiled(program, "gcc", "-O1", f"-Wl,--build-id={build_id}", INTERPRETER)
    for each in inputs:
        assert "has changed since it ran" in refusal("infer", each, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_separate_debug_files(interpreter, tmp_path):
    samples, program = interpreter.parent / "samples", tmp_path / "program"
    runshape.infer(samples, tmp_path / "whole.prof")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", interpreter, tmp_path / "symbols")
    run("objcopy", "--strip-all", interpreter, program)
    assert "has no debug info" in refusal("infer", samples, "--binary", program, "-o", tmp_path / "a.prof")
    assert "is stripped" in refusal("infer", samples, "--binary", program, "-o", tmp_path / "a.fdata")
    assert "--debug-file" in refusal("infer", samples, "--binary", tmp_path / "symbols", "--json")
    assert "this very build" in refusal("infer", samples, "--debug-file", shutil.which("sh"), "--json")
    assert not list(tmp_path.glob("a.*"))
    runshape.infer(samples, tmp_path / "given.prof", binary=program, debug_file=tmp_path / "symbols")
    run("objcopy", f"--add-gnu-debuglink={tmp_path / 'symbols'}", program)
    runshape.infer(samples, tmp_path / "linked.prof", binary=program)
    assert len({(tmp_path / f"{name}.prof").read_text() for name in ("whole", "given", "linked")}) == 1


def test_debug_info_that_dwz_has_moved_to_a_shared_file(tmp_path):
    program = compiled(tmp_path / "program", "gcc", "-O2", "-g", INTERPRETER)
    recording = record(tmp_path, program, "1").folder
    runshape.infer(recording, tmp_path / "before.afdo", binary=program)
    run("dwz", "-m", tmp_path / "shared", program, shutil.copy(program, tmp_path / "twin"))
    runshape.infer(recording, tmp_path / "after.afdo", binary=program)
    assert (tmp_path / "before.afdo").read_bytes() == (tmp_path / "after.afdo").read_bytes()
    (tmp_path / "shared").unlink()
    assert "Install or copy that" in refusal(
        "infer", recording, "--binary", program, "-o", tmp_path / "a.afdo"
    )


@pytest.mark.parametrize(
    ("flags", "fix"),
    [
        (["-gline-tables-only"], "-fdebug-info-for-profiling"),
        (["-g", "-gsplit-dwarf"], "interpreter.dwo, now gone"),
    ],
    ids=["line tables", "split"],
)
def test_debug_info_that_would_match_no_function_is_refused(tmp_path, flags, fix):
    program = compiled(tmp_path / "program", "clang", "-O2", *flags, INTERPRETER)
    for split_file in tmp_path.glob("*.dwo"):
        split_file.unlink()
    message = refusal(
        "infer", record(tmp_path, program, "1").folder, "--binary", program, "-o", tmp_path / "a.prof"
    )
    assert "would match none" in message
    assert fix in message


def test_many_functions_without_debug_info_get_one_warning(tmp_path):
    calls = " ".join(f"f{i}();" for i in range(40))
    bodies = "".join(f"void f{i}(void) {{ v++; }}\n" for i in range(40))
    (tmp_path / "bare.c").write_text(f"volatile int v;\n{bodies}void all(void) {{ {calls} }}")
    (tmp_path / "main.c").write_text(
        "void all(void);\nint main(void) { for (int i = 0; i < 999; i++) all(); }"
    )
    bare = compiled(tmp_path / "bare.o", "clang", "-c", tmp_path / "bare.c")
    program = compiled(tmp_path / "program", "clang", *PROFILING, tmp_path / "main.c", bare)
    printed = cli("infer", record(tmp_path, program).folder, "-o", tmp_path / "a.prof").stderr
    assert printed.count("warning:") == 1
    assert re.search(r"4\d functions with 9\d\.\d%.* had no debug info", printed)
    assert "in functions without debug info" in printed


def test_too_few_samples_are_refused(interpreter, tmp_path):
    few = drawn(interpreter, count=99, name="few")
    assert "Too few samples: 99 of 99" in refusal("infer", few, "-o", tmp_path / "a.prof")
    assert not (tmp_path / "a.prof").exists()


def test_runs_add_up_and_inputs_are_never_overwritten(interpreter, tmp_path):
    samples = interpreter.parent / "samples"
    once, twice = runshape.infer(samples), runshape.infer([samples, samples])
    assert (twice.samples, twice.placed_samples) == (2 * once.samples, 2 * once.placed_samples)
    assert once.placed_samples > 0.95 * once.samples
    assert once.placed_samples == sum(block.samples for f in once.functions for block in f.blocks)
    for output in (samples, interpreter):
        assert "would be lost" in refusal("infer", samples, "-o", output)


def test_slices_of_time_share_one_model(interpreter):
    samples = Input(interpreter.parent / "samples").samples()
    evidence = sampled_evidence([samples], None, None)
    code, rows = evidence.code, evidence.instruction_of(samples)
    assert np.array_equal(np.bincount(rows[rows >= 0], minlength=len(code.instructions)), evidence.samples)
    early = rows[(rows >= 0) & (samples.time_ns < np.median(samples.time_ns))]
    in_switch = code.graphs.function == code.names.index("by_switch")
    counts = evidence.timer_model.counts(
        np.bincount(early[~in_switch[code.block[early]]], minlength=len(code.instructions))
    )
    assert not counts.block[in_switch].any()
    assert 0.1 < counts.block.sum() / evidence.counts("likelihood").block[~in_switch].sum() < 0.9


def test_a_cache_miss_does_not_make_a_block_hot(interpreter):
    evidence = sampled_evidence([Input(interpreter.parent / "samples").samples()], None, None)
    code = evidence.code
    is_arm = np.isin(
        np.arange(code.graphs.size),
        code.graphs.target[code.graphs.source == np.bincount(code.graphs.source).argmax()],
    )
    arms = np.flatnonzero(is_arm & (code.block_instructions >= 5))
    samples = np.where(
        is_arm[code.block] | ~np.isin(code.graphs.function[code.block], code.graphs.function[arms]), 30, 420
    )
    samples[code.instruction_offsets[arms[0]] + 2] = 30_000
    counts = evidence.timer_model.counts(samples).block
    assert counts[arms[0]] < 5 * np.median(counts[arms])
