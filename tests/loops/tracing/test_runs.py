"""However a run goes, its trace tells: of several processes and threads, of a crash, or of nothing."""

import random
import resource
import shutil
import signal

import pytest
from support import TESTS, cli, refusal

import runshape
from runshape.base.errors import RunshapeError
from runshape.io.chunks import ChunkReader, encode_chunk
from runshape.loops.accelerator.nests import TracedLoops
from runshape.loops.result.accelerator import Design
from runshape.loops.tracing.trace_file import TRACE, read_traces

SOURCE = r"""
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static double data[4][100];
static void *work(void *row) {
    for (int i = 0; i < 100; i++) // work
        ((double *)row)[i] += i;
    return 0;
}
static int overflow(volatile int *up) { volatile int here[64] = {*up}; return overflow(here) + here[1]; }
int main(int argc, char **argv) {
    pthread_t threads[3];
    if (argv[1][0] == 'n') return 0;
    work(data[3]);
    switch (argv[1][0]) {
    case 'f': if (fork() == 0) { work(data[0]); _exit(0); } wait(0); break;
    case 'e': execl("/no/such/program", "", (char *)0); work(data[0]); break;
    case 't':
        for (int i = 0; i < 3; i++) pthread_create(threads + i, 0, work, data[i]);
        for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
        break;
    case 'l': for (int round = atoi(argv[2]); round; round--) work(data[round & 3]); break;
    case 'c': for (int i = 0;; i++) if (i == 7) abort(); // crash
    case 'o': return overflow(&argc);
    case 'k': raise(SIGKILL);
    case 's': return 3;
    case 'd': return chdir("/");
    }
    return 0;
}
"""


@pytest.fixture(scope="module")
def program(traced):
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    return traced(SOURCE)


@pytest.mark.parametrize(
    ("mode", "processes", "entries"), [("fork", 2, 2), ("exec", 1, 2), ("threads", 1, 4), ("directory", 1, 1)]
)
def test_each_iteration_is_counted_once(program, mode, processes, entries):
    trace = read_traces([program.run(mode)])
    work = TracedLoops(trace).nest([each for each in trace.loops if each.id.line == program.line("// work")])
    assert (trace.processes, trace.warnings) == (processes, [])
    assert (work.entries, work.iterations, work.bytes_in) == (entries, 100 * entries, 800 * entries)


def test_the_traces_of_ranks_merge(program):
    folders = [program.run("long", rounds) for rounds in (1, 2, 3)]
    files = [file for folder in folders for file in folder.iterdir()]
    done = cli("loops", "--trace", *files, folders[0], program.source, "--where", "iterations>=900")
    assert "1 of 5 loops" in done.stdout
    assert " 900 " in done.stdout
    assert "in 3 processes" in done.stdout


def test_a_trace_does_not_grow_with_the_run(program):
    short, long = (next(program.run("long", rounds).iterdir()).stat().st_size for rounds in (2_000, 100_000))
    assert long < 1.2 * short


@pytest.mark.parametrize(
    ("mode", "status", "words"),
    [
        ("crash", -signal.SIGABRT, "ended by SIGABRT"),
        ("overflow", -signal.SIGSEGV, "ended by SIGSEGV"),
        ("status", 3, "status 3"),
    ],
)
def test_a_failed_run_keeps_its_counts_and_says_so(program, mode, status, words):
    loops = runshape.find_loops(program.source, trace=program.run(mode, status=status))
    iterations = {each.line: each.iterations for each in loops.loops}
    assert words in loops.warnings[0]
    assert iterations[program.line("// work")] == 100
    assert iterations[program.line("// crash")] == (8 if mode == "crash" else None)


def test_a_killed_process_is_named(program):
    killed = program.run("kill", status=-signal.SIGKILL)
    assert "is unfinished" in refusal("loops", program.source, "--trace", killed)
    assert "is unfinished" in read_traces([killed, program.run("directory")]).warnings[0]
    assert "killed by signal 9 and left no trace" in refusal("loops", program.source, "--run", "kill")


def test_no_ranking_is_silently_empty(program, tmp_path):
    (tmp_path / "other.c").write_text("void f(int *a) { for (int i = 0; i < 9; i++) a[i] = i; }")
    for sources, trace, words in (
        (program.source, program.run("nothing"), "No loop ran"),
        (program.source, tmp_path, "Give a loop trace. A program that `runshape cc`"),
        (program.source, program.source, "holds text of an unknown kind. Give a loop trace"),
        (tmp_path / "other.c", program.run("directory"), "None of these files' loops ran"),
    ):
        with pytest.raises(RunshapeError, match=words):
            runshape.find_loops(sources, trace=trace)
    with pytest.raises(RunshapeError, match="could not be linked"):
        runshape.find_loops(tmp_path / "other.c", run=[])


def test_a_moved_source_matches_and_a_changed_one_does_not(traced, tmp_path):
    program = traced("int a[9];\nint main(void) {\n  for (int i = 0; i < 9; i++) a[i] = i;\n}\n")
    trace, moved = program.run(), tmp_path / "program.c"
    shutil.move(program.source, moved)
    assert runshape.find_loops(moved, trace=trace).loops[0].iterations == 9
    for source in (moved, program.source):
        source.write_text(moved.read_text().replace("= i;", "= a[i / 2];"))
        with pytest.raises(RunshapeError, match=r"no longer matches .*program\.c"):
            runshape.find_loops(source, trace=trace)


def test_time_in_untraced_code_is_told(traced):
    program = traced("#include <unistd.h>\nint main(void) { for (int i = 0; i < 2; i++) usleep(50000); }")
    loops = runshape.find_loops(program.source, trace=program.run())
    assert "of it in `usleep`" in loops.warnings[0]
    assert loops.loops[0].accelerator.limit == "untraced calls"


def test_damage_is_refused_or_harmless(program, tmp_path):
    """Checksums are made to fit, so that the damage reaches the parser and the scheduler."""
    whole = next(program.run("threads").iterdir())
    chunks, generator, refused = list(ChunkReader(whole, TRACE)), random.Random(1), 0
    for _ in range(200):
        payloads = [bytearray(each.payload) for each in chunks]
        victim = generator.choice([each for each in payloads if each])
        victim[generator.randrange(min(len(victim), 400))] = generator.choice([0, 1, 127, 255])
        body = b"".join(
            encode_chunk(each.tag, bytes(payload)) for each, payload in zip(chunks, payloads, strict=True)
        )
        (tmp_path / "a.trace").write_bytes(TRACE.header() + body)
        try:
            trace = read_traces([tmp_path])
        except RunshapeError:
            refused += 1
            continue
        for site in trace.loops:
            assert TracedLoops(trace).nest([site]).speedup(Design(1, False, 1, 1)) >= 0
    assert 0 < refused < 200

    data = whole.read_bytes()
    for content, words in (
        (data[:-30], "unfinished"),
        (data[:-1] + b"?", "damaged"),
        (data[:8] + b"\x09" + data[9:], "Upgrade"),
    ):
        (tmp_path / "a.trace").write_bytes(content)
        with pytest.raises(RunshapeError, match=words):
            read_traces([tmp_path])


def test_trace_version_1():
    """It must open in every later Runshape. It was made on x86-64, in another folder."""
    folder = TESTS / "data/tracing"
    (loop,) = runshape.find_loops(folder / "tiny.c", trace=folder / "tiny-v1.trace").loops
    assert (loop.iterations, loop.measured.bytes_in, loop.measured.bytes_out) == (8, 64, 32)
    assert (loop.parallel.verdict, loop.accelerator.cpu_ns, loop.accelerator.accelerator_ns) == (
        "proven",
        122,
        5,
    )
