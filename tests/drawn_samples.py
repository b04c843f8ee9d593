"""Samples that are the same on every run: drawn with a fixed seed from the exact counts of a recording."""

import functools
import os
import tempfile
from pathlib import Path

import numpy as np
from recordings import record, totals

from runshape.base.arrays import ranges
from runshape.binary.elf import ElfFile
from runshape.runs.recording.manifest import RunEnd
from runshape.runs.samples.address_spaces import Mapped
from runshape.runs.samples.chunks import Named, Notes, SamplingStart, encode_batch, encode_end, encode_start
from runshape.runs.samples.samples_file import SAMPLE_ROW

FREQUENCY_HZ = 10_000
PERIOD_NS = 10**9 // FREQUENCY_HZ
CHUNK_SAMPLES = 500
_PID = 1000
_MODULE_BYTES = 1 << 32


def drawn(program, rounds=200, *, count=4000, name="samples"):
    """Of `program ROUNDS`. One sample in a hundred is in no file, as those in the kernel are."""
    mapped, rows = _draw(program, str(rounds), count, seed=0)
    rows["address"][99::100] = 0
    return _write(program, name, mapped, rows)


def drawn_stages(program, *stages, name="samples"):
    """Of programs/stages.c, with its own arguments: "a0.2" is 0.2 s of stage a, and so on."""
    parts, now_ns = [], 0
    for seed, stage in enumerate(stages):
        count = round(float(stage[1:]) * FREQUENCY_HZ)
        if stage[0] != "s":
            mapped, rows = _draw(program, "a0" if stage[0] == "a" else "b0", count, seed)
            rows["time_ns"] += now_ns
            rows["thread"] += stage[0] == "t"
            parts.append(rows)
        now_ns += count * PERIOD_NS
    return _write(program, name, mapped, np.concatenate(parts))


def _draw(program, argument, count, seed):
    mapped, addresses, executions = _executions(program, ElfFile(program).identity, argument)
    rows = np.zeros(count, SAMPLE_ROW)
    rows["address"] = np.random.default_rng(seed).choice(addresses, count, p=executions / executions.sum())
    rows["pid"] = rows["thread"] = _PID
    rows["time_ns"] = PERIOD_NS * np.arange(1, count + 1)
    return mapped, rows


@functools.cache
def _executions(program, _identity, argument):
    """Mappings, and each instruction's address and count, for the files in the program's folder.

    The system's libraries are left out, since what they do depends on the environment.
    """
    with tempfile.TemporaryDirectory() as folder:
        counts = totals(record(Path(folder), program, argument))
    blocks = counts.blocks
    block = np.repeat(np.arange(len(blocks)), blocks.instructions)
    at = blocks.instruction_offsets[ranges(blocks.first_instruction, blocks.instructions)]
    linked = blocks.address[block] + at - blocks.instruction_offsets[blocks.first_instruction[block]]
    mapped, addresses, executions = [], [], []
    for number, module in sorted(enumerate(blocks.modules), key=lambda each: each[1].path):
        if Path(module.path).parent == program.resolve().parent:
            elf, base = ElfFile(module.path), (len(mapped) + 1) * _MODULE_BYTES
            rows = np.flatnonzero(blocks.module[block] == number)
            mapped.append(Mapped(0, _PID, base, _MODULE_BYTES, 0, module.path, elf.identity))
            addresses.append(base + elf.code_offsets(linked[rows]))
            executions.append(counts.block_counts[block[rows]])
    return tuple(mapped), np.concatenate(addresses), np.concatenate(executions)


def _write(program, name, mapped, rows):
    machine = os.uname().machine
    start = SamplingStart((str(program),), "2025-01-01T00:00:00+00:00", machine, "cpu-clock", FREQUENCY_HZ)
    notes = Notes(mapped=mapped, named=(Named(_PID, program.name),))
    chunks = [encode_start(start), encode_batch(notes, b"")]
    for first in range(0, len(rows), CHUNK_SAMPLES):
        chunks.append(encode_batch(Notes(), rows[first : first + CHUNK_SAMPLES].tobytes()))
    path = program.parent / name
    path.write_bytes(b"".join([*chunks, encode_end(RunEnd(0, None))]))
    return path
