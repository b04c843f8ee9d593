"""A tiny file of each format version, which must open whole in every later Runshape.

The recordings are of an x86-64 program that runs 300 times round a loop of 2 instructions in `_start`,
then 200 times round one of 4, with a push and a pop, in `work`.
"""

import pytest
from recordings import assert_flow_is_conserved, function_instructions, source_of, totals, vector_of
from support import TESTS

import runshape
from runshape.complexity.recorded_series import recorded_series
from runshape.inputs import Input
from runshape.runs.recording.folder import Recording


def test_recording_version_1():
    recording = Recording(TESTS / "data/recording-v1")
    info = recording.info
    assert (info.format_version, info.complete, info.exit_status, info.command) == (1, True, 0, ("./tiny",))
    assert (info.instructions, info.intervals, info.interval_length) == (1407, 15, 100)
    assert function_instructions(totals(recording)) == {"_start": 605, "work": 802}
    assert_flow_is_conserved(recording)


def test_recording_version_1_with_memory_detail():
    source = source_of(Recording(TESTS / "data/recording-v1-memory"))
    assert (source.lengths.sum(), source.machine.ll.size_kib) == (1407, 2048)
    assert vector_of(source, "local-stride") == {"0": 398, "16777216+": 4}
    assert vector_of(source, "global-stride") == {"0": 399, "8": 2, "16777216+": 1}
    assert vector_of(source, "working-set") == {0: 402}
    assert vector_of(source, "reuse")["l1i_8k"] == source.totals["l1i_misses"].sum() == 1
    cpi = next(recorded_series(source, ["cpi"]))["cpi"]
    assert cpi.mean(axis=1) == pytest.approx(source.timing().rates["cpi"], rel=0.1)


def test_phases_schema_1():
    phases = runshape.load_phases(TESTS / "data/phases-v1.json")
    assert (phases.instructions, phases.intervals, phases.interval_length) == (1407, 15, 100)
    assert [phases.phases[phases.labels[point.interval]].name for point in phases.points[:1]] == ["_start"]


def test_phases_schema_1_with_markers_and_a_sample(tmp_path):
    phases = runshape.load_phases(TESTS / "data/phases-v1-sample.json")
    assert all(point.start_marker.module.endswith("tiny") for point in phases.points)
    rows = "".join(f"{interval},{1 + interval % 3}\n" for interval in range(15))
    (tmp_path / "results.csv").write_text("interval,cpi\n" + rows)
    cpi = runshape.estimate(phases, tmp_path / "results.csv").metrics["cpi"]
    assert abs(cpi.estimate - sum(each.weight * (1 + each.interval % 3) for each in phases.points)) < 1e-12
    assert cpi.low < cpi.estimate < cpi.high


def test_loops_schema_1():
    (loop,) = runshape.load_loops(TESTS / "data/loops-v1.json").loops
    assert (loop.line, loop.function, loop.features["trip-count"]) == (2, "sum", 9)
    assert loop.parallel.pragma == "#pragma omp parallel for reduction(+:total)"
    assert {each.removed_by for each in loop.dependences} == {"reduction"}
    assert loop.parallel.assumes == ("`total` does not overlap `a`",)


def test_samples_version_1():
    """Of a PIE that forks, and counts in one loop in both processes."""
    samples = Input(TESTS / "data/samples-v1").samples()
    info = samples.info
    assert (info.format_version, info.complete, info.exit_status, info.command) == (1, True, 0, ("./tiny",))
    assert (info.event, info.frequency_hz, info.lost_samples) == ("cpu-clock", 300, 0)
    assert [(each.pid, each.name, each.samples) for each in info.streams] == [
        (26283, "tiny", 11),
        (26285, "tiny", 8),
    ]
    assert [(each.build_id[:8], each.samples) for each in info.modules] == [("f683aa98", 19)]
    assert (samples.offset.min(), samples.offset.max(), samples.time_ns.min()) == (4462, 4476, 4673663676160)


def test_samples_version_1_with_bursts():
    """Of one loop. Each burst starts within it, and then goes round until its log is full."""
    samples = Input(TESTS / "data/samples-v1-bursts").samples()
    runs, (batch,) = samples.bursts.runs(), samples.bursts.batches()
    assert (samples.info.format_version, samples.info.samples, samples.info.bursts) == (1, 1, 5)
    assert (runs.first.tolist(), set(runs.last), set(runs.target)) == ([4416, 4412, 4427], {4432}, {4412})
    assert (batch.run.tolist(), batch.times.tolist()) == ([0, 1] * 4 + [2, 1], [1, 32765] * 5)
