"""The C parsers on mutated input, under AddressSanitizer."""

import os
import random
import struct
import subprocess

import pytest
from mutations import FACTOR, SEED, leb128, mutate_bytes, mutate_elf, mutate_text
from support import TESTS, build

NATIVE = TESTS.parent / "native"
# The recorder keeps its tables of names for good.
SANITIZER = {
    "ASAN_OPTIONS": "detect_leaks=0:max_allocation_size_mb=512:hard_rss_limit_mb=1000:quarantine_size_mb=32"
}


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    return build(
        tmp_path_factory.mktemp("harness"),
        TESTS / "limits/parsers_harness.c",
        *("-O0", "-g", "-no-pie", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
        *(f"-I{NATIVE}/kernels", f"-iquote{NATIVE}/models", f"-iquote{NATIVE}/recording"),
    )


def fuzz(harness, parser, parts, mutate, rounds):
    """The first input is the good one. Some mutants must parse too, and some must not."""
    rng, inputs = random.Random(f"{SEED} {parser}"), [parts]
    for _ in range(rounds * FACTOR):
        at = rng.choice([at for at, part in enumerate(parts) if part])
        inputs.append([*parts[:at], mutate(parts[at], rng), *parts[at + 1 :]])
    stream = b"".join(
        bytes([len(each)]) + b"".join(struct.pack("<Q", len(part)) + part for part in each) for each in inputs
    )
    done = subprocess.run([harness, parser], input=stream, capture_output=True, env=os.environ | SANITIZER)
    assert done.returncode == 0, f"Input {len(done.stdout)}: {done.stderr.decode()[:2000]}"
    assert len(done.stdout) == len(inputs)
    assert done.stdout[:1] == b"1" and set(done.stdout[1:]) == set(b"01")


def test_bbv(harness):
    text = b"# 1\r\nT:1:2 :9000000000:123456789\t:5:1\nT\nT:4194304:7 :3:12345678 :2:1\rT:1:1\n"
    fuzz(harness, "bbv", [text], lambda data, rng: mutate_text(data, rng) + b"\n", 40)


def test_varint(harness):
    fuzz(harness, "varint", [b"".join(map(leb128, [5, 0, 300, 2**40, 0, 1, 7, 128]))], mutate_bytes, 2000)


def test_elf(harness, good):
    fuzz(harness, "elf", [(good / "program").read_bytes()], mutate_elf, 500)
