"""Phases of samples, on a program whose stages and their CPU times are known."""

import csv
import json
import shutil
from datetime import timedelta
from itertools import groupby

import numpy as np
import pytest
from browser import chromium, visit
from drawn_samples import drawn_stages
from pgo_support import run
from support import TESTS, build, cli, cli_json, refusal

import runshape
from runshape.inputs import Input
from runshape.sampled_phases.sampling_noise import join_alike, main_components


def shares_by_name(phases):
    shares = {}
    for phase in phases.phases:
        shares[phase.functions[0].name] = shares.get(phase.functions[0].name, 0) + phase.share
    return shares


def stages_seen(phases):
    return [name for name, _ in groupby(phases.phases[label].functions[0].name for label in phases.labels)]


@pytest.fixture(scope="module")
def saved(staged_samples):
    path = staged_samples.with_name("phases.json")
    return path, cli("phases", staged_samples, "-o", path, "--interval=10ms")


def test_the_stages_are_found_and_the_sleep_is_in_no_slice(saved):
    phases = runshape.load_sampled_phases(saved[0])
    assert stages_seen(phases) == ["stage_a", "stage_b", "stage_a"]
    assert shares_by_name(phases) == pytest.approx({"stage_a": 2 / 3, "stage_b": 1 / 3}, abs=0.12)
    assert (phases.slice_samples, phases.slice_cpu_ns) == (100, 10_000_000)
    assert phases.intervals <= 70 and phases.ends_ns[-1] > 1.5e9
    assert sum(phases.samples_per_slice) == runshape.info(phases.source).samples
    assert phases.bases[0].basis == "inferred block counts" and phases.bases[0].samples > 0.9 * phases.samples
    assert phases == runshape.find_sampled_phases(phases.source, interval=timedelta(milliseconds=10))


def test_no_time_is_given_as_instructions(saved, staged_samples, tmp_path):
    assert "slices of time" in saved[1].stdout and "Simulate" not in saved[1].stdout
    for document in json.loads(saved[0].read_text()), cli_json("phases", staged_samples, "--points=2"):
        assert document["cut_by"] == "cpu time" and document["instructions"] is None
        assert len(document["labels"]) == document["intervals"]
        assert sum(point["weight"] for point in document["points"]) == pytest.approx(1)
        assert all(point["start"] is point["length"] is None for point in document["points"])
    assert len(document["points"]) == 2
    runshape.export(saved[0], tmp_path / "slices.csv", format="csv")
    rows = list(csv.DictReader((tmp_path / "slices.csv").open()))
    assert [int(row["phase"]) for row in rows] == json.loads(saved[0].read_text())["labels"]
    assert not {"start", "instructions"} & set(rows[0])


def test_simulators_and_estimates_refuse_them(saved, staged_samples, tmp_path):
    loaded = runshape.load_sampled_phases(saved[0])
    (tmp_path / "results.csv").write_text("interval,cpi\n0,1\n")
    for source in saved[0], staged_samples, loaded:
        for format in "simpoint", "gem5", "champsim", "pinpoints", "bbv":
            with pytest.raises(runshape.RunshapeError, match="slices of time"):
                runshape.export(source, tmp_path / "out", format=format)
        with pytest.raises(runshape.RunshapeError, match="slices of time"):
            runshape.estimate(source, tmp_path / "results.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["results.csv"]


def test_bad_settings(staged_samples, stages):
    assert "cut by time" in refusal("phases", staged_samples, "--interval=10M")
    assert "would be lost" in refusal("phases", staged_samples, "-o", staged_samples)
    assert "needs 20" in refusal("phases", staged_samples, "--interval=500us")
    assert "slices of time" in refusal("phases", staged_samples, "--error-bars")
    assert "Only samples" in refusal("phases", TESTS / "data/recording-v1", "--interval=5ms")
    assert "Too few samples" in refusal("phases", drawn_stages(stages, "a0.003", name="few"))
    with pytest.raises(runshape.RunshapeError, match="no stream 9"):
        runshape.find_sampled_phases(staged_samples, stream=9)


def test_one_thread(staged_samples):
    phases = runshape.find_sampled_phases(staged_samples, stream=1)
    assert stages_seen(phases) == ["stage_b"]
    assert phases.samples == runshape.info(staged_samples).streams[1].samples and phases.starts_ns[0] > 1e9


def test_two_processes_in_the_text_of_perf(stages, tmp_path):
    samples, lines = Input(drawn_stages(stages, "a0.1", "t0.1", name="two")).samples(), []
    for pid in np.unique(samples.thread).tolist():
        base, own = pid << 32, samples.subset(samples.thread == pid)
        mapping = f"[{base:#x}(0x1000000) @ 0 00:00 1 0]: r-xp {stages}"
        lines.append(f"stages {pid} 0.0: PERF_RECORD_MMAP2 {pid}/{pid}: {mapping}")
        for time_ns, offset in zip(own.time_ns, own.offset, strict=True):
            lines.append(f"stages {pid} {time_ns / 1e9:.6f}: 100000 cpu-clock:u: {base + offset:x}")
    (tmp_path / "perf.txt").write_text("\n".join(lines))
    phases = runshape.find_sampled_phases(tmp_path / "perf.txt", points=2)
    assert stages_seen(phases) == ["stage_a", "stage_b"]
    assert phases.sample_period_ns == 100_000


def test_live_perf_data_and_its_text_give_the_same_phases(stages, tmp_path):
    data, text = tmp_path / "perf.data", tmp_path / "perf.txt"
    script = '"$0" a0.1; "$0" b0.1'
    run("perf", "record", "-N", "-e", "cpu-clock:u", "-c", 100_000, "-o", data, "sh", "-c", script, stages)
    text.write_text(run("perf", "script", "--ns", "--show-mmap-events", "-i", data).stdout)
    direct, printed = (runshape.find_sampled_phases(source, points=2) for source in (data, text))
    assert (direct.labels, direct.sample_period_ns) == (printed.labels, printed.sample_period_ns)
    assert {"stage_a", "stage_b"} <= {each.name for phase in direct.phases for each in phase.functions}


def test_an_interval_longer_than_the_run(staged_samples):
    phases = runshape.find_sampled_phases(staged_samples, interval=timedelta(hours=1))
    assert phases.labels == (0,) and "Leave out --interval" in phases.warnings[-1]


def test_a_binary_that_is_gone_keeps_its_samples(tmp_path):
    program = build(tmp_path, TESTS / "programs/stages.c", "-pthread", name="gone")
    samples = drawn_stages(program, "a0.1", "b0.1")
    copy = program.rename(tmp_path / "copy")
    phases = runshape.find_sampled_phases(samples, points=2)
    assert [each.basis for each in phases.bases] == ["samples by address"]
    assert len(list(groupby(phases.labels))) == 2 and phases.phases[0].name == "[gone]"
    assert any("gone or rebuilt" in warning for warning in phases.warnings)
    runshape.write_report([samples, phases], tmp_path / "report.html")
    assert "No hot functions are shown" in (tmp_path / "report.html").read_text()
    assert stages_seen(runshape.find_sampled_phases(samples, binary=copy)) == ["stage_a", "stage_b"]


def test_a_shared_library_is_inferred_too(tmp_path):
    library = build(tmp_path, TESTS / "programs/stages.c", "-shared", "-fPIC", "-Dmain=run", name="libs.so")
    source = "int run(int, char **); int main(int n, char **v) { return run(n, v); }"
    samples = drawn_stages(build(tmp_path, source, library, "-Wl,--no-as-needed", library), "a0.1", "b0.1")
    phases = runshape.find_sampled_phases(samples)
    assert stages_seen(phases) == ["stage_a", "stage_b"] and phases.phases[0].functions[0].module == "libs.so"
    assert phases.bases[0].basis == "inferred block counts"


@pytest.mark.parametrize("places", [2, 5, 300])
def test_sampling_noise_makes_no_phases_and_hides_none(places):
    rng = np.random.default_rng(places)
    slice_of = np.repeat(np.arange(80), 100)
    place_of = rng.integers(places, size=len(slice_of)) + places * (slice_of >= 50)
    # The worst that k-means could do: split each true phase along its noise.
    leaning = np.bincount(slice_of, place_of % places < places / 2)
    labels = (2 * (np.arange(80) >= 50) + (leaning > np.median(leaning))).astype(np.int32)
    assert join_alike(labels, slice_of, place_of, 0).tolist() == [0] * 50 + [1] * 30


def test_main_components_keep_the_distances_of_simple_vectors():
    rng = np.random.default_rng(0)
    slice_of, column = np.repeat(np.arange(60), 50), rng.integers(10, size=3000)
    whole = np.bincount(slice_of * 10 + column).reshape(60, 10) / 50
    reduced = main_components(slice_of, column, np.ones(3000), 15, 0)
    assert reduced @ reduced[0] - reduced[:, -1] ** 2 == pytest.approx(
        (whole - whole.mean(axis=0)) @ (whole[0] - whole.mean(axis=0)), abs=1e-6
    )


def test_saved_phases_schema_1(tmp_path):
    path = TESTS / "data/phases-v1-sampled.json"
    phases = runshape.load_sampled_phases(path)
    assert stages_seen(phases) == ["stage_a", "stage_b"] and phases.slice_cpu_ns == 10_000_000
    assert "12 slices of 10 ms of CPU time" in phases._repr_html_()
    for change in (
        {"schema": 2},
        {"labels": [0]},
        {"samples": 1},
        {"points": []},
        {"sample_period_ns": 10**30},
    ):
        (tmp_path / "bad.json").write_text(json.dumps(json.loads(path.read_text()) | change))
        with pytest.raises(runshape.RunshapeError, match=r"bad\.json"):
            runshape.load_sampled_phases(tmp_path / "bad.json")


def test_the_report(saved, staged_samples, stages, tmp_path):
    cli("report", staged_samples, saved[0], "-o", tmp_path / "report.html")
    with chromium() as browser, visit(browser, tmp_path / "report.html") as seen:
        for section in "timeline", "similarity":
            seen.page.wait_for_selector(f"#{section} .xtitle")
            assert seen.page.text_content(f"#{section} .xtitle") == "CPU time, in seconds"
        assert "Slices of time" in seen.page.inner_text("#findings")
        assert "to simulate" not in seen.page.inner_text("body")
        seen.page.click("#phase-table tbody tr button")
        assert seen.page.locator("#timeline .selected").count() == 1
        assert seen.page.locator("#hot-functions").count() == 1
    other = shutil.copy(drawn_stages(stages, "a0.05", name="other"), tmp_path)
    assert "were not found in" in refusal("report", other, saved[0], "-o", tmp_path / "other.html")
