"""The second run is the recorded one, or is named as another."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import IS_X86, TESTS, build, cli, cli_json, refusal

import runshape
from runshape.engines import private_file
from runshape.runs.recording.folder import Recording
from runshape.simulation.cutting.saved import load_regions

# It spends its time in one of two loops, by a number that comes from where argv[1] says.
CHOOSER = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
volatile unsigned long sink;
static void *work(void *seed) {
    unsigned long bits = (unsigned long)seed;
    for (int round = 0; round < 40; round++, bits = bits * 6364136223846793005 + 1)
        if (bits * 0x9e3779b97f4a7c15 >> 63) for (int i = 0; i < 3000; i++) sink += i;
        else for (int i = 0; i < 3000; i++) sink ^= sink >> 3;
    return NULL;
}
int main(int argc, char **argv) {
    unsigned long seed = 0, more = 0;
    struct timespec now, since;
    struct timeval day;
    if (!strcmp(argv[1], "luck")) {
        getrandom(&seed, 8, 0);
        fread(&more, 8, 1, fopen("/dev/urandom", "r"));
        clock_gettime(CLOCK_REALTIME, &now), clock_gettime(CLOCK_MONOTONIC, &since), gettimeofday(&day, NULL);
        seed ^= more ^ *(long *)getauxval(AT_RANDOM) ^ now.tv_nsec ^ since.tv_nsec ^ day.tv_usec ^ time(NULL);
#ifdef __x86_64__
        seed ^= __builtin_ia32_rdtsc();
#endif
    } else if (!strcmp(argv[1], "environment")) {
        seed = atol(getenv("SECRET"));
    } else if (fscanf(strcmp(argv[1], "-") ? fopen(argv[1], "r") ?: stdin : stdin, "%lu", &seed) != 1) {
        return fprintf(stderr, "no number\n"), 3;
    }
    fclose(fopen("ran", "w"));
    pthread_t thread;
    if (argc > 2) pthread_create(&thread, NULL, work, (void *)seed), pthread_join(thread, NULL);
    else work((void *)seed);
    for (int i = 0; i < 300; i++) printf("%d\n", i);
}
"""
CUT = ("cut", "run", "--format", "champsim", "--warmup", "1k", "-o", "regions")


@pytest.fixture(scope="module")
def chooser(tmp_path_factory):
    return build(tmp_path_factory.mktemp("chooser"), CHOOSER, "-pthread", "-w", name="chooser")


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("number").write_text("1 2\n")


def record(*command, **settings):
    settings = {"interval": 20_000, "detail": "code", "stdin": subprocess.DEVNULL, **settings}
    runshape.record(command, "run", **settings)
    Path("ran").unlink()


def assert_cut_exactly(**settings):
    regions = runshape.cut("run", "regions", format="champsim", warmup=1000, **settings)
    assert len(regions.regions) > 1
    assert {each.difference for each in regions.regions} == {0}
    return regions


def test_random_bytes_and_clocks_come_again(chooser):
    record(chooser, "luck")
    assert_cut_exactly()


def test_the_environment_and_folder_come_again_and_stay_private(chooser, tmp_path, monkeypatch):
    cli("run", "-o", "run", "--interval", "20k", "--", chooser, "environment", env={"SECRET": "987654321"})
    monkeypatch.chdir("/")
    cli("cut", tmp_path / "run", "--format", "champsim", "-o", tmp_path / "regions")
    holders = [path for path in tmp_path.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [("run.private", 0o600)]


def test_standard_input_is_read_again_from_where_it_was(chooser):
    with Path("number").open("rb", buffering=0) as file:
        file.seek(2)
        record(chooser, "-", stdin=file)
    assert_cut_exactly()
    Path("number").unlink()
    assert "standard input was" in refusal(*CUT, "--force")


def test_a_pipe_has_to_be_given_again(chooser):
    cli("record", "-o", "run", "--interval", "20k", "--", chooser, "-", input="5")
    message = refusal(*CUT, input="")
    assert 'exit status was 3 in place of 0, after "no number"' in message
    assert "was a pipe: give the same to `cut`" in message
    cli(*CUT, input="5")


def test_output_to_a_terminal_is_buffered_as_it_was(chooser):
    leader, follower = os.openpty()
    record(chooser, "number", stdout=follower)
    assert runshape.cut("run", "regions", format="champsim", start=0).regions[0].difference == 0
    os.close(leader), os.close(follower)


def test_a_run_that_goes_another_way_is_named_and_leaves_nothing(chooser):
    record(chooser, "number")
    Path("number").write_text("2\n")
    message = refusal(*CUT)
    assert "went another way" in message
    assert "In interval " in message
    assert not Path("regions").exists()


def test_markers_find_the_regions_when_the_counts_drift(chooser):
    record(chooser, "number")
    phases = runshape.find_phases("run", points=8)
    Path("number").write_text(" " * 60 + "1\n")
    # The interval that reads the spaces does differ, and may be a point.
    regions = runshape.cut(phases, "regions", format="champsim", warmup=1000, tolerance=0.1)
    exact = [each.instructions for each in regions.regions if each.difference == 0]
    assert len(exact) >= 5
    assert set(exact) <= {point.length for point in phases.points}
    with pytest.raises(runshape.RunshapeError, match="instructions in place of"):
        runshape.cut(phases, "other", format="champsim", tolerance=0)


def test_a_region_is_placed_by_its_other_marker_if_one_is_off(tmp_path):
    source = """#include <stdio.h>
    volatile long sink;
    int main(void) {
        int first = 0;
        fscanf(fopen("number", "r"), "%d", &first);
        for (int i = 0; i < first; i++) sink += i;
        for (int i = 0; i < 300000; i++) sink ^= sink >> 3;
    }"""
    Path("number").write_text("301000\n")
    runshape.record([build(tmp_path, source, "-static", "-w")], "run", interval=20_000, detail="code")
    parts = Recording(Path("run")).stream().thread.intervals
    change = max(range(20, len(parts) - 20), key=lambda at: parts[at].exits)
    Path("number").write_text("301400\n")
    [region] = runshape.cut(
        "run", "regions", format="champsim", start=20_000 * change + 100, length=9000
    ).regions
    assert region.difference == 0


def test_a_thread_of_a_later_process_is_found(chooser):
    record("/bin/sh", "-c", f"{chooser} number >/dev/null; {chooser} environment thread", env={"SECRET": "7"})
    stream = next(each for each in runshape.info("run").streams if each.thread == 2)
    phases = runshape.find_phases("run", stream=stream.index, points=3)
    assert {each.difference for each in runshape.cut(phases, "regions", format="champsim").regions} == {0}


def test_a_region_of_interest_keeps_the_threads_counts(chooser):
    record(chooser, "number", skip=300_000, length=400_000)
    assert min(each.start for each in assert_cut_exactly().regions) >= 300_000
    assert "from 300," in refusal(*CUT, "--start", "0", "--length", "5")


@pytest.mark.parametrize("whose", ["old", "another machine's", "writable by others"])
def test_no_command_runs_unasked_without_ones_own_private_file(chooser, monkeypatch, whose):
    if whose == "another machine's":
        monkeypatch.setattr(private_file, "_origin", lambda: "elsewhere")
    record(chooser, "number")
    if whose == "old":
        Path("run/run.private").unlink()
    elif whose == "writable by others":
        Path("run/run.private").chmod(0o666)
    assert "give it after --" in refusal(*CUT)
    assert not Path("ran").exists()
    shutil.copy(chooser, "chooser")
    cli(*CUT, "--tolerance", "20%", "--", "./chooser", "number")
    assert Path("ran").exists()


def test_the_baseline_cpu_is_told_to_both_runs(tmp_path):
    if not IS_X86:
        assert "is for x86-64" in refusal(
            "record", "-o", "run", "--cpu", "baseline", "--", "true", status=125
        )
        return
    source = """#include <stdio.h>
        int main() { fprintf(fopen("ran", "w"), "%d", !!__builtin_cpu_supports("ssse3")); }"""
    program = build(tmp_path, source)
    cli("record", "-o", "usual", "--", program)
    assert Path("ran").read_text() == "1"
    cli("record", "-o", "run", "--cpu", "baseline", "--", program)
    assert Path("ran").read_text() == "0"
    Path("ran").unlink()
    assert cli_json(*CUT, "--start", "0")["regions"][0]["difference"] == 0
    assert Path("ran").read_text() == "0"


def test_regions_are_replaced_only_when_asked_and_other_files_never(chooser):
    record(chooser, "number")
    printed = cli_json(*CUT)
    assert printed == json.loads(Path("regions/regions.json").read_text())
    assert "already holds regions" in refusal(*CUT)
    Path("regions/notes.txt").write_text("mine")
    cli(*CUT, "--force", "--start", "50k", "--length", "10k")
    assert sorted(path.name for path in Path("regions").iterdir()) == [
        "interval-2.champsimtrace.xz",
        "notes.txt",
        "regions.json",
    ]
    assert "holds other files" in refusal(*CUT[:-1], ".")


def test_phases_of_another_run_are_refused(chooser):
    record(chooser, "number")
    runshape.save_phases(runshape.find_phases(TESTS / "data/golden/code"), "phases.json")
    assert "Give the recording that they were found in" in refusal(
        "cut", "phases.json", "--recording", *CUT[1:]
    )


def test_stored_regions_open():
    (region,) = load_regions(TESTS / "data/regions-v1").regions
    assert (region.start, region.length, region.warmup, region.replay) == (1000, 500, 100, 0)
