"""Whatever goes wrong, what was recorded opens, and says what it lacks."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from recordings import record, totals
from support import RUNSHAPE, build, cli, cli_json, refusal

import runshape
from runshape.io.chunks import ChunkReader, encode_chunk
from runshape.runs.recording.files import RECORDING
from runshape.runs.recording.folder import Recording

ENDLESS = "int main() { for (volatile long i = 0;; i++); }"
COUNTING = "int main() { for (volatile long i = 0; i < 3000000; i++); }"


def start_endless(folder, verb):
    """Returns once some intervals are on disk."""
    command = [*RUNSHAPE, verb, "-o", folder / "out", "--interval=1M", "--", build(folder, ENDLESS)]
    process = subprocess.Popen(
        command,
        start_new_session=True,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    for _ in range(1200):
        if any(folder.glob("out/**/*.process")) and (info := runshape.info(folder / "out")).intervals >= 12:
            return process, info
        time.sleep(0.05)
    process.kill()
    raise AssertionError("nothing was recorded")


@pytest.mark.parametrize(
    ("victim", "number", "status"),
    [
        ("group", signal.SIGINT, 130),
        ("runshape", signal.SIGTERM, 143),
        ("program", signal.SIGKILL, 137),
        ("runshape", signal.SIGKILL, None),
    ],
)
def test_a_stopped_run_keeps_its_intervals(tmp_path, engine, victim, number, status):
    process, before = start_endless(tmp_path, "run")
    os.kill(
        {"group": -process.pid, "runshape": process.pid, "program": before.streams[0].pid}[victim], number
    )
    assert process.wait(120) == (status or -number)
    info = cli_json("info", tmp_path / "out/recording")
    assert (info["complete"], info["exit_status"]) == (False, status)
    assert info["intervals"] >= before.intervals
    assert (tmp_path / "out/report.html").exists() == (status is not None)
    assert "incomplete" in cli("phases", tmp_path / "out/recording").stderr


def test_a_crash_is_recorded_whole_and_analysed(tmp_path, engine):
    program = build(tmp_path, COUNTING.replace("; }", "; *(volatile int *)0 = 1; }"))
    cli("run", "-o", tmp_path / "out", "--interval=1M", "--", program, status=139)
    info = runshape.info(tmp_path / "out")
    assert (info.complete, info.exit_status) == (True, 139)
    assert runshape.load_phases(tmp_path / "out/phases.json").instructions == info.instructions


def test_running_out_of_room_spares_the_program_and_what_was_written(tmp_path, engine):
    program = build(
        tmp_path, "#include <stdio.h>\n" + COUNTING.replace("; }", '; puts("done"); }'), "-static"
    )
    done = cli(
        *("record", "-o", tmp_path / "out", "--interval=1000", "--", program),
        status=125,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000)),
    )
    assert done.stdout == "done\n"
    assert "full" in done.stderr
    info = runshape.info(tmp_path / "out")
    assert not info.complete
    assert runshape.find_phases(tmp_path / "out").intervals == info.intervals > 10


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return record(folder, build(folder, COUNTING, "-static"), interval=500_000)


@pytest.fixture
def copy(whole, tmp_path):
    """The process file of a copy of the recording."""
    return shutil.copytree(whole.folder, tmp_path / "copy") / whole.processes[0].path.name


def test_a_file_cut_anywhere_keeps_every_whole_interval(whole, copy):
    data, parts = copy.read_bytes(), whole.stream().thread.intervals
    rng = random.Random(1)
    for size in [0, 5, 12, 20, *rng.sample(range(len(data)), 20), *range(parts[3].offset, len(data), 97)]:
        copy.write_bytes(data[:size])
        recording = Recording(copy.parent)
        kept = [part for part in parts if part.offset + part.size_bytes <= size]
        assert not recording.info.complete
        assert recording.info.intervals == len(kept)
        if kept:
            counts = totals(recording)
            assert counts.block_counts @ counts.blocks.instructions == sum(part.instructions for part in kept)


def test_any_flipped_bit_is_found_and_its_chunk_named(whole, copy):
    data, rng = copy.read_bytes(), random.Random(2)
    for position in rng.sample(range(12, len(data)), 40):
        copy.write_bytes(
            data[:position] + bytes([data[position] ^ 1 << rng.randrange(8)]) + data[position + 1 :]
        )
        info = runshape.info(copy.parent)
        assert not info.complete
        assert f"{copy}: chunk" in info.warnings[0]

    position = whole.stream().thread.intervals[15].offset
    copy.write_bytes(data[:position] + b"\xff\xff" + data[position + 2 :])
    done = cli("phases", copy.parent)
    assert "is damaged (INTV, wrong checksum)" in done.stderr
    assert "in 15 intervals" in done.stdout


def rewrite(path, change):
    chunks = [(chunk.tag, chunk.payload) for chunk in ChunkReader(path, RECORDING)]
    path.write_bytes(RECORDING.header() + b"".join(encode_chunk(*chunk) for chunk in change(chunks)))


def test_nonsense_with_right_checksums_is_refused_or_read_but_never_crashes(copy):
    data, refused = copy.read_bytes(), 0
    for seed in range(60):
        rng = random.Random(seed)

        def spoil(chunks, rng=rng):
            tag = rng.choice([b"BLKS", b"EXIT", b"INTV", b"FUNC", b"MODL", b"PROC"])
            index = rng.choice([index for index, chunk in enumerate(chunks) if chunk[0] == tag])
            payload, at = chunks[index][1], rng.randrange(min(len(chunks[index][1]), 200))
            chunks[index] = tag, payload[:at] + rng.randbytes(rng.randint(0, 9)) + payload[at + 1 :]
            return chunks

        copy.write_bytes(data)
        rewrite(copy, spoil)
        try:
            refused += bool(runshape.find_phases(copy.parent, points=2).warnings)
        except runshape.RunshapeError:
            refused += 1
    assert refused > 30


def test_unknown_chunks_are_skipped(whole, copy):
    rewrite(copy, lambda chunks: [*chunks[:3], (b"NEW!", zlib.compress(b"later")), *chunks[3:]])
    info = runshape.info(copy.parent)
    assert (info.complete, info.instructions) == (True, whole.info.instructions)


def test_a_newer_format_asks_for_an_upgrade(copy):
    data = copy.read_bytes()
    copy.write_bytes(data[:8] + b"\x63" + data[9:])
    assert "version 99" in refusal("info", copy.parent)


@pytest.mark.parametrize(
    ("content", "mode", "status", "cause"),
    [
        (None, 0, 127, "not found"),
        (b"#!/bin/sh\n", 0o644, 126, "chmod +x"),
        (b"#!/no/such/shell\n", 0o755, 126, "/no/such/shell"),
        (b"#!/bin/sh\r\n", 0o755, 126, "Windows line ends"),
        (b"\x7fELF\x01\x01\x01" + bytes(60), 0o755, 126, "64-bit"),
        pytest.param(Path("/bin/sh").read_bytes()[:100], 0o755, 126, "cut short", id="cut in its tables"),
        pytest.param(Path("/bin/sh").read_bytes()[:9000], 0o755, 126, "cut short", id="cut in its code"),
    ],
)
def test_a_program_that_cannot_start_leaves_nothing_behind(tmp_path, content, mode, status, cause):
    program = tmp_path / "program"
    if content:
        program.write_bytes(content)
        program.chmod(mode)
    assert cause in refusal("run", "-o", tmp_path / "out", "--", program, status=status)
    assert not (tmp_path / "out").exists()


def test_only_a_recording_is_overwritten_and_only_with_force(tmp_path):
    cli("record", "-o", tmp_path / "out", "--", "sh", "-c", "/bin/true; /bin/true")
    assert "--force" in refusal("record", "-o", tmp_path / "out", "--", "true", status=125)
    assert len(cli_json("record", "--force", "-o", tmp_path / "out", "--", "true")["streams"]) == 1
    assert "not a recording" in refusal("record", "--force", "-o", tmp_path, "--", "true", status=125)
