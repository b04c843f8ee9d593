"""Each file argument of each verb, against each kind of bad file and of output that cannot be written."""

import bz2
import gzip
import json
import lzma
import random
import shutil
import struct
import zlib
from functools import cache

import pytest
import zstandard

from runshape.binary.elf import ElfFile
from runshape.cli.main import verb_group

SIMPOINT = "simpoint -k 2 -fixedLength on -saveSimpoints out"
# The argument in brackets is the one that is spoilt.
INPUTS = [
    "run -o out --machine [machine.toml] -- ./program",
    "record -o out --machine [machine.toml] -- ./program",
    "info [recording]",
    "info [samples]",
    "phases [recording] -o out",
    "phases [run.bb] -o out",
    "phases [samples] -o out",
    "phases counts --metrics [metrics.csv] -o out",
    "structures [recording] --structure blocks",
    "structures counts --structure blocks --metrics [metrics.csv]",
    "complexity [recording]",
    "complexity [series.csv] --samples-per-interval 8",
    "cut [truth] --format champsim --start 0 --length 100 -o out",
    "simulate [regions.json] --command true -o out",
    "estimate [phases.json] results.csv",
    "estimate phases.json [results.csv]",
    "estimate phases.json results.csv --versus [results.csv]",
    "estimate [points] --weights weights gem5.txt",
    "estimate points --weights [weights] gem5.txt",
    "estimate points --weights weights [gem5.txt]",
    "estimate points --weights weights [champsim.json]",
    "estimate [regions.json] results.json",
    "estimate regions.json [results.json]",
    "estimate regions.json results.json --versus [results.json]",
    "score [scores.csv] --clock 1GHz",
    f"{SIMPOINT} -loadFVFile [run.bb]",
    f"{SIMPOINT} -loadVectorsTxtFmt [vectors.txt]",
    f"{SIMPOINT} -loadVectorsBinFmt [vectors.bin]",
    f"{SIMPOINT} -loadFVFile run.bb -loadVectorWeights [vector-weights]",
    f"{SIMPOINT} -loadFVFile run.bb -loadProjMatrixTxtFmt [projection.txt]",
    f"{SIMPOINT} -loadFVFile run.bb -loadProjMatrixBinFmt [projection.bin]",
    "simpoint -fixedLength on -loadVectorsTxtFmt vectors.txt -loadInitCtrs [centres.txt]",
    "simpoint -fixedLength on -loadVectorsTxtFmt vectors.txt -loadInitLabels [labels]",
    "export [recording] --format bbv -o out",
    "export [phases.json] --format simpoint -o out",
    "export [truth] --format callgrind -o out",
    "export [samples] --format pprof -o out",
    "infer [graphs.json] -o out",
    "infer [samples] -o out",
    "infer [perf.data] -o out",
    "infer [script.txt] -o out",
    "infer samples --binary [program] --format llvm -o out",
    "infer samples --debug-file [program] --format llvm -o out",
    "infer samples --truth [truth] -o out",
    "loops [tiny.ll] -o out.json",
    "loops [loops.json] -o out.json",
    "loops -p [compile_commands.json] -o out.json",
    "loops loops.json --query [query.json] -o out.json",
    "loops tiny.c --trace [tiny.trace] -o out.json",
    "loops tiny.c --accelerator [accelerator.toml] -o out.json",
    "loops tiny.c --model [model.json] -o out.json",
    "train [tiny.ll] --labels labels.csv --no-evaluate -o out",
    "train -p [compile_commands.json] --labels labels.csv --no-evaluate -o out",
    "train tiny.c --labels [labels.csv] --no-evaluate -o out",
    "train tiny.c --labels labels.csv --trace [tiny.trace] --no-evaluate -o out",
    "train tiny.c --labels labels.csv --accelerator [accelerator.toml] --no-evaluate -o out",
    "report [recording] -o out",
    "report [phases.json] -o out",
    "report [loops.json] -o out",
    "report [estimate.json] -o out",
    "report [patch.json] -o out",
    "report [built.json] -o out",
    "report [samples] -o out",
    "report samples --binary [program] -o out",
    "suite [suite.toml] -o out",
]
OUTPUTS = [
    *(f"{verb} -o [out] -- ./program" for verb in ("run", "record", "sample")),
    "pgo --build {flags} --binary program -o [out] -- ./program",
    "phases run.bb -o [out]",
    "cut truth --format champsim --start 0 --length 100 -o [out]",
    "simulate regions.json --command true -o [out]",
    "simpoint -k 2 -loadFVFile run.bb -saveLabels labels-too -saveSimpoints [out]",
    *(f"export truth --format {each} -o [out]" for each in ("bbv", "csv", "pprof", "callgrind", "perfetto")),
    *(
        f"export phases.json --format {each} -o [out]"
        for each in ("simpoint", "gem5", "champsim", "pinpoints")
    ),
    *(f"infer samples --format {each} -o [out]" for each in ("json", "llvm", "gcc", "bolt")),
    *(f"loops loops.json -o [out.{each}]" for each in ("json", "csv", "html")),
    "train tiny.c --labels labels.csv --no-evaluate -o [out]",
    "parallelize tiny.c --run= -o [out]",
    "parallelize tiny.c --run= -o tiny.patch --save [out]",
    "report phases.json -o [out]",
    "suite suite.toml -o [out]",
]
CODECS = {
    "gzip": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=1),
    "bzip2": bz2.compress,
    "zstd": zstandard.compress,
}
STORED = ("recording", "truth", "samples", "tiny.trace")
VERSIONED = (
    "phases.json",
    "regions.json",
    "results.json",
    "loops.json",
    "graphs.json",
    "model.json",
    "estimate.json",
    "patch.json",
    "built.json",
)
OPEN_WHEN_CUT = ("recording", "truth", "samples")
CANNOT_TELL_A_CUT = ("run.bb", "series.csv", "script.txt", "points", "weights", "machine.toml")
"""Half of one of these may be a whole file. Its compressed form still shows the cut."""


@cache
def bomb(codec, unit):
    """Unpacks to 2 GiB. It repeats one member, as one long member would take a minute to make."""
    member = CODECS[codec](unit * ((1 << 20) // len(unit)))
    return member * 2048


def spoilt(name, data, turn):
    """Each bad file's kind and bytes. The compressions take turns at each kind of bomb."""
    yield "empty", b""
    yield "cut", data[: len(data) // 2 - 1]
    yield "cut gzip", gzip.compress(data)[:-12]
    yield "binary", random.Random(0).randbytes(3000)
    yield "prose", b"Neither a table\nnor anything else.\n"
    yield "other JSON", b'{"name": "package", "version": "1.0"}\n'
    yield "deep array", b"[" * 200_000
    yield "deep object", b'{"a":' * 100_000
    yield "deep TOML", b"a = " + b"[" * 100_000
    yield "long TOML key", b"a." * 100_000 + b"a = 1\n"
    if name in STORED:
        yield "newer", data[:8] + struct.pack("<I", 99) + data[12:]
    if name in VERSIONED:
        yield "newer", json.dumps(json.loads(data) | {"schema": 99}).encode()
    row = b"T:1:100 :2:50\n" if name == "run.bb" else (data.splitlines() or [b""])[-1][:200] + b"\n"
    for number, unit in enumerate((b"\0", b"\n", row)):
        codec = list(CODECS)[(turn + number) % 4]
        yield f"bomb of {unit!r} in {codec}", CODECS[codec](data) + bomb(codec, unit)


class Bench:
    """A copy of the good files, in which a command runs with one argument replaced."""

    def __init__(self, command, good, folder, capped):
        self.folder, self._capped = shutil.copytree(good, folder / "files"), capped
        self._before, rest = command.split("[")
        self.name, self._after = rest.split("]")
        self.failure = 125 if command.split()[0] in ("run", "record", "sample") else 1
        self.faults = []

    def run(self, path, **limits):
        """The outcome, and the files that it left."""
        before = set(self.folder.rglob("*"))
        outcome = self._capped.run(self.folder, f"{self._before}{path}{self._after}".split(), **limits)
        left = sorted(set(self.folder.rglob("*")) - before, reverse=True)
        files = [each.name for each in left if each.is_file() and each.name != "lock"]
        for each in left:
            each.rmdir() if each.is_dir() else each.unlink()
        return outcome, files

    def check(self):
        if self.faults:
            pytest.fail("\n".join(self.faults))

    def expect_refusal(self, kind, path, *, words="", **limits):
        outcome, left = self.run(path, **limits)
        is_clear = (
            len(outcome.stderr.splitlines()) in (1, 2) and path in outcome.stderr and words in outcome.stderr
        )
        if outcome.has_crashed or outcome.status != self.failure or not is_clear or outcome.stdout or left:
            self.faults.append(f"{kind}: status {outcome.status}, left {left}: {outcome.stderr[-600:]}")


@pytest.mark.parametrize("command", INPUTS)
def test_a_bad_input_gets_one_clear_error(command, good, tmp_path, capped):
    bench = Bench(command, good, tmp_path, capped)
    name, bad = bench.name, f"bad-{bench.name}"
    if command.split()[0] not in ("run", "suite"):
        outcome, _ = bench.run(name, memory_bytes=None)
        assert outcome.status == 0, outcome.stderr

    bench.expect_refusal("missing", bad)
    path = bench.folder / bad
    path.symlink_to(bad)
    bench.expect_refusal("a link to itself", bad)
    path.unlink()
    path.mkdir()
    bench.expect_refusal("folder", bad)
    path.rmdir()
    shutil.copy(good / ("tiny.trace" if name == "program" else "program"), path)
    bench.expect_refusal("wrong kind", bad)
    path.unlink()
    if (good / name).is_dir():
        path = shutil.copytree(good / name, path) / "run"
    data = (good / name / "run" if (good / name).is_dir() else good / name).read_bytes()
    for kind, content in spoilt(name, data, INPUTS.index(command)):
        path.write_bytes(content)
        if kind == "cut" and name in OPEN_WHEN_CUT + CANNOT_TELL_A_CUT:
            outcome, _ = bench.run(bad)
            if outcome.status == 0 and (name in CANNOT_TELL_A_CUT or "incomplete" in outcome.stderr):
                continue
        bench.expect_refusal(kind, bad, words="Upgrade" * (kind == "newer"))
    bench.check()


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_output_that_cannot_be_written_gets_one_clear_error(command, good, tmp_path, capped):
    bench = Bench(command, good, tmp_path, capped)
    bench.expect_refusal("under a file", f"tiny.c/{bench.name}", words="Cannot", memory_bytes=None)
    bench.expect_refusal("a long name", "x" * 300 + bench.name, memory_bytes=None)
    if not command.startswith(
        ("train", "pgo", "parallelize")
    ):  # Their compiler would be the first to find the disk full.
        bench.expect_refusal("a full disk", bench.name, file_bytes=1, memory_bytes=None)
    bench.check()


def test_every_verb_is_in_the_tables():
    tried = {command.split()[0] for command in INPUTS + OUTPUTS}
    assert set(verb_group.modules) - tried == {"cc", "c++", "doctor"}


@pytest.mark.parametrize("verb", ["cc", "c++", "loops"])
@pytest.mark.parametrize("content", [None, b"int main(void) { for (", b"\x7fELF\2\1\0\xff"], ids=repr)
def test_a_bad_source_gets_the_compilers_own_error(verb, content, tmp_path, capped):
    if content:
        (tmp_path / "bad.c").write_bytes(content)
    outcome = capped.run(tmp_path, [verb, "bad.c", *["-o", "out"] * (verb != "loops")], memory_bytes=None)
    assert (outcome.status, outcome.has_crashed) == (1, False), outcome.stderr
    assert "bad.c" in outcome.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("verb", ["run", "record", "sample"])
@pytest.mark.parametrize("size_bytes", [None, 0, 100])
def test_a_bad_program_cannot_be_run(verb, size_bytes, good, tmp_path, capped):
    if size_bytes is not None:
        (tmp_path / "bad").write_bytes((good / "program").read_bytes()[:size_bytes])
        (tmp_path / "bad").chmod(0o755)
    outcome = capped.run(tmp_path, [verb, "-o", "out", "--", "./bad"], memory_bytes=None)
    assert outcome.status == (127 if size_bytes is None else 126), outcome.stderr
    assert len(outcome.stderr.splitlines()) <= 2 and "bad" in outcome.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("unit", [b"\0", b"\n", b"1.5\n"])
def test_a_bomb_is_refused_by_the_limit_on_unpacking(codec, unit, tmp_path, capped):
    (tmp_path / "bomb").write_bytes(bomb(codec, unit))
    outcome = capped.run(
        tmp_path, ["simpoint", "-loadVectorsBinFmt", "bomb", "-fixedLength", "on", "-k", "2"]
    )
    assert outcome.status == 1
    assert "bomb unpacks to more than the limit" in outcome.stderr


@pytest.mark.parametrize(("method", "compress"), [(1, zlib.compress), (2, zstandard.compress)])
def test_a_bomb_in_a_section_is_refused(method, compress, good, tmp_path, capped):
    data, section = (
        bytearray((good / "program").read_bytes()),
        ElfFile(good / "program").sections[".debug_info"],
    )
    packed = struct.pack("<I4xQQ", method, 2 << 30, 1) + compress(bytes(1 << 20)) * 2048
    at = data.index(struct.pack("<4Q", *section[1:5]))
    struct.pack_into("<4Q", data, at, 0x800, 0, len(data), len(packed))
    (tmp_path / "bomb").write_bytes(data + packed)
    outcome = capped.run(tmp_path, ["infer", good / "samples", "--binary", "bomb", "-o", "out.prof"])
    assert outcome.status == 1
    assert ".debug_info unpacks to more than its limit" in outcome.stderr


def test_a_steady_run_compresses_like_a_bomb_and_opens(tmp_path, capped):
    row = b"T" + b"".join(b":%d:%d " % (block, 123_456 + block) for block in range(1, 41)) + b"\n"
    assert (tmp_path / "steady").write_bytes(zstandard.compress(row * 100_000)) < len(row) * 100
    outcome = capped.run(tmp_path, ["phases", "steady", "--points", "1", "--json"])
    assert json.loads(outcome.stdout)["intervals"] == 100_000
