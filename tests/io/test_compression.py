import bz2
import gzip
import lzma
import os
import random
import subprocess
import sys
import threading
import tracemalloc

import pytest
import zstandard

from runshape.base.errors import RunshapeError
from runshape.io.compression import open_stream
from runshape.io.text import read_text

CODECS = {
    "gzip": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "bzip2": bz2.compress,
    "zstd": zstandard.ZstdCompressor(write_checksum=True).compress,
}
TEXT = b"".join(b"line %d\n" % number for number in range(300))
each_codec = pytest.mark.parametrize("kind", CODECS)


def read(tmp_path, data):
    (tmp_path / "input").write_bytes(data)
    with open_stream(tmp_path / "input") as file:
        return file.read()


@pytest.mark.parametrize("data", [b"", b"x", b"BZh9 is only text", TEXT], ids=len)
def test_plain_bytes_are_unchanged(tmp_path, data):
    assert read(tmp_path, data) == data


@each_codec
def test_every_member_is_read(tmp_path, kind):
    parts = [TEXT, b"", random.Random(0).randbytes(1_200_000), b"a" * (3 << 20), b"end"]
    assert read(tmp_path, b"".join(map(CODECS[kind], parts)) + bytes(512)) == b"".join(parts)


def test_zstd_may_start_with_a_skippable_frame(tmp_path):
    assert read(tmp_path, b"\x50\x2a\x4d\x18\x04\0\0\0size" + CODECS["zstd"](TEXT)) == TEXT


@each_codec
def test_a_cut_anywhere_is_refused(tmp_path, kind):
    member = CODECS[kind](TEXT)
    for size in [*range(10, len(member), 7), len(member) - 1, len(member) + 1, 2 * len(member) - 1]:
        with pytest.raises(RunshapeError, match=f"input is cut short: its {kind} data"):
            read(tmp_path, (member * 2)[:size])


@each_codec
def test_damage_is_refused_in_any_member(tmp_path, kind):
    member = CODECS[kind](TEXT)
    for position in (len(member) // 2, len(member), len(member) * 3 // 2):
        data = bytearray(member * 2)
        data[position] ^= 0x55
        with pytest.raises(RunshapeError, match=kind):
            read(tmp_path, data)


@each_codec
def test_memory_does_not_follow_the_ratio(tmp_path, kind, monkeypatch):
    monkeypatch.setattr("runshape.io.compression._HELD_BYTES", 1 << 20)
    size = (256 if kind == "zstd" else 24) << 20
    (tmp_path / "input").write_bytes(CODECS[kind](bytes(size)))
    tracemalloc.start()
    try:
        with open_stream(tmp_path / "input", free_bytes=size) as file:
            total = sum(map(len, iter(lambda: file.read(1 << 20), b"")))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert total == size
    assert peak < size / 2


def test_a_pipe_may_give_its_bytes_one_by_one(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    def write():
        with (tmp_path / "pipe").open("wb", buffering=0) as pipe:
            for byte in CODECS["xz"](TEXT):
                pipe.write(bytes([byte]))

    threading.Thread(target=write, daemon=True).start()
    with open_stream(tmp_path / "pipe") as file:
        assert list(file) == TEXT.splitlines(keepends=True)


def test_a_dash_is_standard_input():
    code = "from runshape.io.text import read_text; print(read_text('-', 10**6), end='')"
    done = subprocess.run([sys.executable, "-c", code], input=gzip.compress(TEXT), capture_output=True)
    assert done.stdout == TEXT


def test_progress_counts_stored_bytes(tmp_path):
    size = (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT))
    reports = []
    with open_stream(tmp_path / "a.gz", lambda *report: reports.append(report)) as file:
        file.read()
    assert reports[-1] == ("Reading a.gz", size, size)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "it is a folder")])
def test_what_cannot_be_opened_is_named(tmp_path, name, cause):
    with pytest.raises(RunshapeError, match=f"Cannot read {tmp_path}.*{cause}"):
        read_text(tmp_path / name, 100)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_text_is_decoded(tmp_path, encoding):
    (tmp_path / "input").write_bytes("cost;€\r\nné;1\r\n".encode(encoding))
    assert read_text(tmp_path / "input", 100) == "cost;€\r\nné;1\r\n"


def test_an_encoding_that_cannot_be_told_is_not_guessed(tmp_path):
    (tmp_path / "input").write_bytes("cost;euro\r\nné;1\r\n".encode("cp1252"))
    with pytest.raises(RunshapeError, match=r"line 2: the text is not UTF-8\. Save it as UTF-8"):
        read_text(tmp_path / "input", 100)


def test_the_limit_applies_after_decompression(tmp_path):
    (tmp_path / "input").write_bytes(gzip.compress(b"x" * 1000))
    assert len(read_text(tmp_path / "input", 1000)) == 1000
    with pytest.raises(RunshapeError, match="limit of 999 bytes"):
        read_text(tmp_path / "input", 999)


def test_a_program_is_not_text():
    with pytest.raises(RunshapeError, match="not a text file"):
        read_text("/bin/true", 1 << 26)
