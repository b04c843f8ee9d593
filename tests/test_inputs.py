import gzip
import os
import shutil
import threading

import pytest
from click.testing import CliRunner
from support import TESTS

from runshape import RunshapeError
from runshape.cli.main import verb_group
from runshape.inputs import Kind, open_input
from runshape.io.compression import read_bytes

DATA = TESTS / "data"
STORED = {
    Kind.RECORDING: DATA / "recording-v1",
    Kind.SAMPLES: DATA / "samples-v1",
    Kind.BBV: DATA / "bbv/same-pin.bb",
    Kind.PHASES: DATA / "phases-v1.json",
    Kind.SAMPLED_PHASES: DATA / "phases-v1-sampled.json",
    Kind.RESULTS: DATA / "results-v1/results.json",
    Kind.LOOPS: DATA / "loops-v1.json",
    Kind.MODEL: DATA / "tracing/model-v1.json",
    Kind.GRAPHS: DATA / "graphs.json",
    Kind.TRACE: DATA / "tracing/tiny-v1.trace",
    Kind.PROGRAM: shutil.which("sh"),
}
TYPED = [
    (Kind.SAMPLES, "app 7 1.5: 250000 cycles:u:  4011d6 f+0x6 (/app)\n"),
    (Kind.TABLE, "#  time  counts unit events\n 1.000100000  900  cycles:u  \n"),
    (Kind.TABLE, '# started\n\n{"interval" : 1.0001, "counter-value" : "900.0", "event" : "cycles"}\n'),
    (Kind.SIMULATED, "CPU 0 cumulative IPC: 0.4 instructions: 100 cycles: 250\n"),
    (Kind.SIMULATED, '[{"name": "Simulation", "roi": {}}]'),
    (Kind.COMPILE_COMMANDS, '[ {"directory": ".", "file": "a.c", "command": "cc a.c"} ]'),
    (Kind.LOOPS, '{"loops": [], "excerpts": {"a.c": {"1": "PERF_RECORD_ cycles: "}}}'),
    (Kind.IR, "; ModuleID = 'a.c'\n"),
]
ANY = [Kind.TABLE, *Kind]
VERBS = {
    "info {}": (Kind.RECORDING, Kind.SAMPLES),
    "phases {}": (Kind.RECORDING, Kind.BBV, Kind.SAMPLES),
    "structures {}": (Kind.RECORDING,),
    "complexity {}": (Kind.RECORDING,),
    "infer {} --json": (Kind.RECORDING, Kind.SAMPLES, Kind.GRAPHS),
    "estimate {} results.csv": (Kind.PHASES,),
    "simpoint -loadFVFile {} -k 2": (Kind.BBV,),
    "export {} --format bbv -o out": (Kind.RECORDING, Kind.BBV),
    "export {} --format gem5 -o out": (Kind.RECORDING, Kind.BBV, Kind.PHASES),
    "report {} -o out": tuple(set(STORED) - {Kind.MODEL, Kind.GRAPHS, Kind.TRACE, Kind.PROGRAM}),
    "loops {}": (Kind.LOOPS, Kind.RECORDING),
    "suite {} -o out": (),
}


@pytest.mark.parametrize(("kind", "path"), STORED.items())
def test_every_stored_file_is_told(kind, path):
    assert open_input(path, *ANY).kind is kind


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("kind", "text"), TYPED)
def test_text_is_told_however_it_is_saved(tmp_path, kind, text, encoding):
    (tmp_path / "input").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode(encoding)))
    assert open_input(tmp_path / "input", *ANY).kind is kind


@pytest.mark.parametrize(("command", "taken"), VERBS.items())
def test_every_verb_names_a_wrong_input_in_the_same_words(command, taken, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind, path in STORED.items():
        if kind not in taken:
            done = CliRunner().invoke(verb_group, [word.format(path) for word in command.split()])
            assert done.exit_code == 1
            assert done.stderr.startswith(f"runshape: {path} holds {kind.value}. Give "), done.stderr


def test_a_pipe_is_told_and_then_read_whole(tmp_path):
    data = b"T:1:100 :2:50\n" + os.urandom(1 << 20).hex().encode()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[gzip.compress(data, 1)]).start()
    given = open_input(tmp_path / "pipe", *ANY)
    assert given.kind is Kind.BBV
    assert read_bytes(given, 1 << 22) == data


@pytest.mark.parametrize("kind", [Kind.PHASES, Kind.SAMPLED_PHASES, Kind.LOOPS, Kind.MODEL])
def test_a_newer_schema_is_refused(tmp_path, kind):
    (tmp_path / "input").write_text(STORED[kind].read_text().replace('"schema": 1', '"schema": 2'))
    with pytest.raises(RunshapeError, match="has schema 2, and this Runshape reads up to 1"):
        open_input(tmp_path / "input", kind)
