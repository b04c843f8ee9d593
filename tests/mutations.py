"""Seeded mutations that know enough of each kind of file to get past its first checks."""

import json
import os
import re
import struct
import zlib

from runshape.io.chunks import encode_chunk

FACTOR = int(os.environ.get("RUNSHAPE_FUZZ", "1"))
"""How many times the usual number of rounds to run."""
SEED = os.environ.get("RUNSHAPE_FUZZ_SEED", "0")

_INTEGERS = [
    0,
    1,
    2,
    7,
    -1,
    -2,
    255,
    10**6,
    2**31 - 1,
    2**31,
    2**32,
    2**53,
    2**62,
    2**63 - 1,
    2**63,
    2**64 - 1,
]
_VALUES = [
    *_INTEGERS,
    *(10**30, 10**400, -(10**30), 0.5, -0.5, 1e-320, 1e299, float("inf"), float("nan"), None, True, False),
    *("", "x", "\0", "\ud800", "a\nb", "/" + "x" * 300, [], [[]], [0], ["x"], {}, {"a": 1}),
]
_WORDS = [
    *(str(each).encode() for each in _INTEGERS),
    *(b"", b"nan", b"inf", b"1e308", b"1e-320", b"1e999", b"0.5", b"1,5", b"9" * 400, b"9" * 5000, b"0x"),
    *(
        b"\xff",
        "\u00b2".encode(),
        "\u0663".encode(),
        b"[]",
        b"{}",
        b"true",
        b'""',
        b'"\\u0000"',
        b"1979-05-27",
    ),
]


def mutate_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, size = rng.randrange(len(data) + 1), rng.choice((1, 2, 4, 8))
        number = rng.choice(_INTEGERS) % 2**64
        match rng.randrange(8):
            case 0 | 1 if at < len(data):
                data[at] ^= 1 << rng.randrange(8)
            case 2:
                data[at : at + 1] = rng.randbytes(1)
            case 3 | 4:
                at -= at % size
                data[at : at + size] = number.to_bytes(8, "little")[:size]
            case 5:
                data[at : at + 1] = leb128(number)
            case 6:
                del data[at : at + rng.choice((size, size, len(data)))]
            case _:
                data[at:at] = data[rng.randrange(at + 1) : at][:64]
    return bytes(data)


def leb128(number):
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + leb128(number >> 7)


def mutate_text(data, rng):
    lines = data.splitlines(keepends=True)
    at = rng.randrange(len(lines))
    match rng.randrange(8):
        case 0:
            return mutate_bytes(data, rng)
        case 1:
            lines[at : at + 1] = rng.choice(([], [lines[at]] * 2, [rng.choice(lines)]))
        case 2:
            lines = rng.choice((lines[:at], lines[at:], [*lines[:at], lines[at][: len(lines[at]) // 2]]))
        case kind:
            pattern = rb'"[^"\n]*"|[\w.]+|\S' if kind == 3 else rb"\d[\d.]*|\d+"
            word = rng.choice(list(re.finditer(pattern, data)))
            return data[: word.start()] + rng.choice(_WORDS) + data[word.end() :]
    return b"".join(lines)


def mutate_json(data, rng):
    root = [json.loads(data)]
    by_field = {}

    def visit(holder, field):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            name = (*field, key if isinstance(key, str) else None)
            by_field.setdefault(name, []).append((holder, key))
            if isinstance(holder[key], dict | list):
                visit(holder[key], name)

    visit(root, ())
    holder, key = rng.choice(rng.choice(list(by_field.values())))
    if rng.random() < 0.1 and holder is not root:
        del holder[key]
    else:
        # A value of the same type gets further.
        alike = [each for each in _VALUES if type(each) is type(holder[key])]
        holder[key] = rng.choice(alike if rng.random() < 0.7 else _VALUES)
    return json.dumps(root[0]).encode()


def split_chunks(data):
    chunks, at = [], 12
    while at < len(data):
        tag, size = struct.unpack_from("<4sI", data, at)
        chunks.append((tag, data[at + 16 : at + 16 + size]))
        at += 16 + size
    return chunks


def join_chunks(header, chunks):
    return header[:12] + b"".join(encode_chunk(*each) for each in chunks)


def mutate_chunks(data, rng):
    """With the checksums made right again."""
    chunks = split_chunks(data)
    tag = rng.choice(sorted(dict(chunks)))
    at = rng.choice([at for at, each in enumerate(chunks) if each[0] == tag])
    payload = chunks[at][1]
    if rng.random() < 0.1:
        chunks[at : at + 1] = rng.choice(([], [chunks[at]] * 2, [(rng.choice(chunks)[0], payload)]))
    elif payload.startswith(b'{"'):
        chunks[at] = tag, mutate_json(payload, rng)
    elif tag == b"FUNC" and data.startswith(b"RSLOOPS"):
        description = zlib.decompressobj().decompress(payload[8:])
        chunks[at] = tag, payload[:8] + zlib.compress(mutate_json(description, rng))
    else:
        chunks[at] = tag, mutate_bytes(payload, rng)
    return join_chunks(data, chunks)


def mutate_elf(data, rng):
    """In the header, one of its two tables, or one section. Nothing moves."""
    segments_at, sections_at, segments, sections = struct.unpack_from("<32xQQ8xH2xH", data)
    spans = [(0, 64), (segments_at, 56 * segments), *[(sections_at, 64 * sections)] * 8]
    spans += [struct.unpack_from("<24xQQ", data, sections_at + 64 * i) for i in range(sections)]
    at, size = rng.choice([(at, size) for at, size in spans if size > 16 and at + size <= len(data)])
    return data[:at] + mutate_bytes(data[at : at + size], rng)[:size].ljust(size, b"\0") + data[at + size :]
