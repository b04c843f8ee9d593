"""Slices of all threads and processes."""

import json
import os
import subprocess
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import chromium, serious_findings, visit
from recordings import function_instructions, record, totals
from support import TESTS, build, cli, cli_json, refusal

import runshape
from runshape.base.progress import no_progress
from runshape.inputs import Input
from runshape.phases.sources.recorded import RecordedSource

SOURCE = TESTS / "programs/shared_work.c"
INTERVAL = 500_000
RANKS = """#include <mpi.h>
#include <unistd.h>
volatile double x;
__attribute__((noipa)) void compute(void) { for (int i = 0; i < 20000000; i++) x = x * 0.5 + i; }
int main(int argc, char **argv) {
    int rank; MPI_Init(&argc, &argv); MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!rank) usleep(300000);
    MPI_Barrier(MPI_COMM_WORLD); compute(); return MPI_Finalize();
}"""


def recorded(folder, program, threads, *arguments, policy="passive", **settings):
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": policy}
    return record(folder, program, *arguments, env=environment, interval=INTERVAL, **settings)


def by_function(recording):
    return sum(
        (Counter(function_instructions(totals(recording, n))) for n in range(len(recording.streams))),
        Counter(),
    )


def weight_in(phases, name):
    """Of the points, by their phases' functions."""
    shares = [sum(each.share for each in phase.functions if each.name == name) for phase in phases.phases]
    return sum(point.weight * shares[point.phase] for point in phases.points)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("shared"), SOURCE, "-fopenmp", "-static", "-w")


@pytest.fixture(scope="module")
def ran(program):
    environment = {**os.environ, "OMP_NUM_THREADS": "4"}
    done = cli(
        "run", "-o", program.parent / "out", f"--interval={INTERVAL}", "--points=8", program, env=environment
    )
    return program.parent / "out", done


@pytest.mark.parametrize(("threads", "policy"), [(4, "active"), (64, "passive")])
def test_the_serial_part_gets_its_share_of_the_work(program, tmp_path, engine, threads, policy):
    recording = recorded(tmp_path, program, threads, "spinning", policy=policy)
    phases, ran = runshape.find_phases(recording.folder, stream="all"), by_function(recording)
    work = sum(count for name, count in ran.items() if name.startswith(("serial", "main")))
    assert phases.coverage == 1 and phases.instructions == pytest.approx(work, rel=0.02)
    assert weight_in(phases, "serial") == pytest.approx(ran["serial"] / work, abs=0.03)
    assert ran["spin"] and not weight_in(phases, "spin")
    assert np.median(phases.lengths) == pytest.approx(INTERVAL, rel=0.25)


def test_pieces_add_up_to_the_threads_intervals(ran):
    recording = Input(ran[0]).recording
    whole = RecordedSource(recording, "all", None, no_progress)
    streams = [RecordedSource(recording, n, None, no_progress) for n in range(4)]
    assert sum(piece.part.instructions for piece in whole.counts.pieces) == recording.info.instructions
    for table in ("totals", "curve_misses"):
        for name, counts in getattr(whole, table).items():
            assert counts.sum() == pytest.approx(sum(getattr(each, table)[name].sum() for each in streams))


def test_markers_name_the_same_work_under_another_schedule(ran, program, tmp_path):
    phases = runshape.load_phases(ran[0] / "whole-program.json")
    other = RecordedSource(recorded(tmp_path, program, 3), "all", None, no_progress)
    positions = np.append(0, other.lengths.cumsum())
    for point in phases.points:
        for marker, position in ((point.begin, point.start), (point.end, point.start + point.length)):
            counts = other.counts.executions(0, [(marker.module, marker.address)])[:, 0]
            after = np.searchsorted(counts, marker.count)
            assert positions[after - 1] - INTERVAL / 2 <= position <= positions[after] + INTERVAL / 2


def test_run_leads_with_the_whole_program_and_keeps_the_threads_files(ran):
    folder, done = ran
    whole, alone = (json.loads((folder / name).read_text()) for name in ("whole-program.json", "phases.json"))
    assert (whole["coverage"], alone["stream"]) == (1, 0) and 0.3 < alone["coverage"] < 0.6
    assert all(
        set(point["begin"]) == set(point["end"]) == {"module", "address", "count"}
        for point in whole["points"]
    )
    assert "of the whole program's work" in done.stderr
    assert "with an imbalance of" in (folder / "report.html").read_text()


def test_the_lanes_of_threads_follow_a_selection_and_are_saved(ran):
    with chromium() as browser, visit(browser, ran[0] / "report.html") as seen:
        page, bars = seen.page, seen.page.locator("#threads rect")
        page.locator("#phase-table tbody button").first.click()
        assert 0 < page.locator("#threads rect.within").count() < bars.count()
        with page.expect_download() as saving:
            page.click("#threads >> text=Save SVG")
        picture = ElementTree.parse(saving.value.path())
        assert len(picture.findall(".//{*}rect")) == bars.count()
        assert len(picture.findall(".//{*}text")) == page.locator("#threads tbody tr").count()
        assert serious_findings(page) == {}


def test_structures_complexity_error_bars_and_estimate(ran, tmp_path):
    slices = runshape.load_phases(ran[0] / "whole-program.json").intervals
    assert len(cli_json("structures", ran[0], "--stream=all")["structures"]) == 12
    assert len(cli_json("complexity", ran[0], "--stream=all")["labels"]) == slices
    cli("phases", ran[0], "--stream=all", "--error-bars", "-o", tmp_path / "drawn.json")
    source = RecordedSource(Input(ran[0]).recording, "all", None, no_progress)
    rows = "".join(f"{n},{cpi}\n" for n, cpi in enumerate(source.timing().rates["cpi"]))
    (tmp_path / "results.csv").write_text("interval,cpi\n" + rows)
    cpi = runshape.estimate(tmp_path / "drawn.json", tmp_path / "results.csv").metrics["cpi"]
    assert cpi.low < cpi.estimate == pytest.approx(source.timing().mean("cpi"), rel=0.1)


def test_merged_slices_keep_the_work(ran):
    plain, merged = (runshape.find_phases(ran[0], stream="all", interval=n * INTERVAL) for n in (1, 3))
    assert (merged.instructions, merged.intervals) == (plain.instructions, -(-plain.intervals // 3))


def test_looppoint_and_perfetto(ran, tmp_path):
    path = ran[0] / "whole-program.json"
    phases = runshape.load_phases(path)
    assert not cli("export", path, "--format=looppoint", "-o", tmp_path / "l.json").stderr.count("-static")
    regions = json.loads((tmp_path / "l.json").read_text())
    stood_for = sum(regions[str(each.interval)]["multiplier"] * each.length for each in phases.points)
    assert stood_for == pytest.approx(phases.instructions)
    last = max(phases.points, key=lambda point: point.start)
    region = regions[str(last.interval)]
    assert region["simulation"]["start"] == {"pc": last.begin.address, "global": last.begin.count}
    assert region["warmup"]["end"] == {"pc": last.begin.address, "count": last.begin.count}
    cli("export", path, "--format=perfetto", "-o", tmp_path / "trace")
    assert (tmp_path / "trace").read_bytes().count(b"share of the work") == 4


def test_what_takes_one_thread_refuses_them(ran, tmp_path):
    path = ran[0] / "whole-program.json"
    assert "looppoint" in refusal("export", path, "--format=gem5", "-o", tmp_path / "gem5")
    assert "looppoint" in refusal("cut", path, "--format=champsim", "-o", tmp_path / "cut")
    assert "--stream all" in refusal(
        "export", ran[0] / "phases.json", "--format=looppoint", "-o", tmp_path / "l"
    )


def test_a_region_of_each_thread_is_no_whole_program(program, tmp_path):
    assert "--skip" in refusal("phases", recorded(tmp_path, program, 2, skip=1000).folder, "--stream=all")


def test_each_process_counts_by_its_work(tmp_path):
    source = """#include <stdlib.h>
    __attribute__((noipa)) void NAME(long n) { for (volatile long i = 0; i < n; i += STEP) {} }
    int main(int argc, char **argv) { NAME(atol(argv[1])); }"""
    for name, step in (("one", 1), ("other", 2)):
        build(tmp_path, source, f"-DNAME={name}", f"-DSTEP={step}", name=name)
    script = "./one 3000000 | ./one 3000000 | ./other 4000000"
    recording = record(tmp_path, "sh", "-c", script, cwd=tmp_path, interval=INTERVAL)
    phases = runshape.find_phases(recording.folder, stream="all")
    assert (weight_in(phases, "one"), weight_in(phases, "other")) == pytest.approx((0.74, 0.25), abs=0.03)
    middles = [
        phases.labels[p.first_interval + p.intervals // 2]
        for p in phases.processes
        if p.command[0] == "./one"
    ]
    assert len(middles) == 2 and len(set(middles)) == 1


def test_ranks_share_points_and_their_waiting_is_left_out(tmp_path):
    (tmp_path / "ranks.c").write_text(RANKS)
    subprocess.run(["mpicc", "-O1", "ranks.c", "-o", "ranks"], cwd=tmp_path, check=True)
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2", "./ranks"]
    recording = record(tmp_path, *command, cwd=tmp_path, interval=5_000_000)
    phases = runshape.find_phases(recording.folder, stream="all")
    assert phases.instructions < recording.info.instructions
    assert weight_in(phases, "compute") == pytest.approx(
        by_function(recording)["compute"] / phases.instructions, abs=0.03
    )
    ranks = [each for each in phases.processes if each.command[0].endswith("ranks")]
    assert (
        len(ranks) == 2
        and len({phases.labels[each.first_interval + each.intervals - 5] for each in ranks}) == 1
    )
