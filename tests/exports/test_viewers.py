"""Each export is loaded by its consumer: Go's pprof, callgrind_annotate, and Perfetto's message classes."""

import os
import re
import shutil
from collections import Counter, defaultdict
from itertools import pairwise

import pytest
from drawn_samples import drawn_stages
from google.protobuf.unknown_fields import UnknownFieldSet
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent
from pgo_support import run
from support import TESTS, build, cli, refusal

import runshape

TINY = TESTS / "data/recording-v1-memory"
THREADS = """#include <pthread.h>
static volatile int sink;
__attribute__((noinline)) void *work(void *times) {
    for (long i = 0; i < (long)times; i++) sink++;
    return 0;
}
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, (void *)300000);
    work((void *)900000);
    return pthread_join(thread, 0);
}
"""


def exported(source, folder, format, **settings):
    runshape.export(source, folder / format, format=format, **settings)
    return folder / format


def pprof(path, *flags):
    """The flat count of each row of `pprof -top`."""
    shown = run("go", "tool", "pprof", "-top", "-nodefraction=0", "-sample_index=0", *flags, path).stdout
    rows = re.findall(r"(?m)^ *(\d+) +\S+% +\S+% +\d+ +\S+%  (.*)$", shown)
    return {name: int(count) for count, name in rows}


def annotated(path, event):
    """Each function's count of one event, and the whole text."""
    done = run("callgrind_annotate", f"--show={event}", "--threshold=100", "--show-percs=no", path)
    assert not done.stderr
    counts = Counter()
    for count, name in re.findall(
        r"(?m)^ *([\d,]+) +\S[^:\n]*:(.*?)(?: \[[^]\n]*\])?$", done.stdout.split("-- ")[0]
    ):
        counts[name] += int(count.replace(",", ""))
    return +counts, done.stdout


def perfetto(path):
    """Each track's spans or values by its name, having checked the rules for track events."""
    names, counters, tracks, open_spans, now = {}, set(), defaultdict(list), {}, 0
    for packet in Trace.FromString(path.read_bytes()).packet:
        assert packet.trusted_packet_sequence_id
        assert not any(
            len(UnknownFieldSet(each)) for each in (packet, packet.track_descriptor, packet.track_event)
        )
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid not in (0, *names) and track.parent_uuid in (0, *names)
            names[track.uuid] = track.name
            counters |= {track.uuid} if track.HasField("counter") else set()
            continue
        event, name = packet.track_event, names[packet.track_event.track_uuid]
        assert packet.HasField("timestamp") and packet.timestamp >= now
        assert (event.type == TrackEvent.TYPE_COUNTER) == (event.track_uuid in counters)
        now = packet.timestamp
        if event.type == TrackEvent.TYPE_COUNTER:
            tracks[name].append((now, event.double_counter_value))
        elif event.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert name not in open_spans
            open_spans[name] = event.name, now
        else:
            assert event.type == TrackEvent.TYPE_SLICE_END
            tracks[name].append((*open_spans.pop(name), now))
    assert not open_spans
    return names[1], tracks


def test_a_recording_whose_program_is_gone(tmp_path):
    phases, exact = runshape.find_phases(TINY), {"_start": 605, "work": 802}
    profile, callgrind = exported(TINY, tmp_path, "pprof"), exported(TINY, tmp_path, "callgrind")
    assert pprof(profile) == annotated(callgrind, "Ir")[0] == exact
    for phase in phases.phases[0], phases.phases[-1]:
        own = pprof(profile, f"-tagfocus=phase={phase.phase}")
        assert sum(own.values()) == round(phase.share * 1407)
        assert annotated(callgrind, f"Phase{phase.phase}")[0] == own

    title, tracks = perfetto(exported(TINY, tmp_path, "perfetto"))
    assert title.startswith("1 ns is 1 instruction")
    assert [name for name, _, _ in tracks["Hottest function"]] == ["_start", "work"]
    spent = Counter()
    for name, start, end in tracks["Phase"]:
        spent[int(name.split(":")[0])] += end - start
    assert spent == {phase.phase: round(phase.share * 1407) for phase in phases.phases}
    assert [span[1] for span in tracks["Simulation points"]] == sorted(each.start for each in phases.points)
    assert len(tracks["Modelled CPI"]) == phases.intervals


def test_every_thread_of_a_recording_with_source_lines(tmp_path):
    info = runshape.record([build(tmp_path, THREADS, "-g", "-pthread")], tmp_path / "run", interval=500_000)
    cli("phases", tmp_path / "run", "-o", tmp_path / "phases.json")
    done = cli("export", tmp_path / "phases.json", "--format=pprof", "-o", tmp_path / "profile")
    assert "Only stream 0 has phases" in done.stderr
    assert sum(pprof(tmp_path / "profile").values()) == info.instructions
    assert sum(pprof(tmp_path / "profile", "-tagfocus=thread=^1:").values()) == info.streams[1].instructions
    lines = pprof(tmp_path / "profile", "-lines")
    assert lines[f"work {tmp_path}/program.c:4"] > 0.9 * info.instructions
    counts, text = annotated(exported(tmp_path / "run", tmp_path, "callgrind", stream=1), "Ir")
    assert counts.total() == info.streams[1].instructions
    assert re.search(r"\d,\d{3} +for \(long i", text)


def test_samples(staged_samples, tmp_path):
    phases = runshape.find_sampled_phases(staged_samples, points=2)
    profile, callgrind = exported(phases, tmp_path, "pprof"), exported(phases, tmp_path, "callgrind")
    counts = pprof(profile)
    assert sum(counts.values()) == phases.samples and counts["stage_a"] > counts["stage_b"] > 500
    assert annotated(callgrind, "Samples")[0]["stage_b"] == counts["stage_b"]
    second = pprof(profile, "-tagfocus=phase=1")
    assert sum(second.values()) == round(phases.phases[1].share * phases.samples)
    assert second["stage_b"] == annotated(callgrind, "Phase1")[0]["stage_b"] > 0.9 * counts["stage_b"]
    assert "slices of time" in run("go", "tool", "pprof", "-comments", profile).stdout
    assert "slices of time" in annotated(callgrind, "Samples")[1]

    done = cli("export", staged_samples, "--format=perfetto", "--interval=20ms", "-o", tmp_path / "trace")
    title, tracks = perfetto(tmp_path / "trace")
    assert title.startswith("Slices of time") and "slices of time" in done.stderr
    gaps = [after[1] - before[2] for before, after in pairwise(tracks["Phase"])]
    assert max(gaps) > 0.99e9
    threads = [{span[0] for span in spans} for name, spans in tracks.items() if name.startswith("Hottest")]
    assert "stage_a" in threads[0] - threads[1] and "stage_b" in threads[1] - threads[0]
    busy = tracks["Busy CPUs"]
    cpu_ns = sum(value * (end - start) for (start, value), (end, _) in pairwise(busy))
    assert cpu_ns == pytest.approx(phases.samples * phases.sample_period_ns)


def test_too_few_samples_still_give_a_profile(stages, tmp_path):
    few = drawn_stages(stages, "a0.004", name="a-few")
    assert "no phases" in runshape.export(few, tmp_path / "profile", format="pprof").warnings[-1]
    assert sum(pprof(tmp_path / "profile").values()) == runshape.info(few).samples
    assert "Too few samples" in refusal("export", few, "--format=perfetto", "-o", tmp_path / "trace")
    assert "would be lost" in refusal("export", few, "--format=pprof", "-o", few)


@pytest.mark.parametrize("capture", ["record", "sample"])
def test_odd_names(capture, tmp_path):
    folder = tmp_path / os.fsdecode(b"a\nfn=b\xff")
    folder.mkdir()
    program = build(folder, shutil.copyfile(TESTS / "programs/stages.c", folder / "s.c"), "-g", "-pthread")
    run("objcopy", "--redefine-sym", "stage_a=(1) x\n9 9\té", program)
    source = tmp_path / "run"
    if capture == "record":
        runshape.record([program, "a0", "a0"], source, interval=200_000, detail="code")
    else:
        drawn_stages(program, "a0.05").rename(source)
    name, event = r"(1) x\n9 9\té", "Ir" if capture == "record" else "Samples"
    counts = pprof(exported(source, tmp_path, "pprof"))
    assert max(counts, key=counts.get) == name
    assert annotated(exported(source, tmp_path, "callgrind"), event)[0][name] == counts[name]
    tracks = perfetto(exported(source, tmp_path, "perfetto"))[1]
    assert any(span[0] == name for title in tracks if title.startswith("Hottest") for span in tracks[title])


def test_inputs_without_a_run(tmp_path):
    (tmp_path / "run.bb").write_text("T:1:100\n" * 12)
    assert "holds a BBV file. Give a recording" in refusal(
        "export", tmp_path / "run.bb", "--format=pprof", "-o", tmp_path / "x"
    )
    saved = shutil.copy(TESTS / "data/phases-v1-sampled.json", tmp_path)
    assert "is not there" in refusal("export", saved, "--format=callgrind", "-o", tmp_path / "x")
