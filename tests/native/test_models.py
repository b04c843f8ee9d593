"""native/models, built without Valgrind, against plain Python models on random runs."""

import os
import random
import subprocess
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest
from support import IS_X86, TESTS

from runshape.io.chunks import ChunkReader, Fields
from runshape.runs.recording.files import RECORDING

MODELS = TESTS.parent / "native/models"
WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Werror")
SANITIZERS = ("-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
PREDICTABLY, CONDITIONALLY, INDIRECTLY = range(3)
INTERVAL, SAMPLES, CHUNK_BYTES = 20_000, 1024, 1 << 16
VECTORS = ("totals", "depths", "local", "global", "local by site", "global by site", "working set", "series")
EVENTS = ("l1i", "l1d", "l2", "ll", "mispredictions")


class Machine(NamedTuple):
    line_bytes: int
    l1i: tuple[int, int]
    """Sets and ways."""
    l1d: tuple[int, int]
    l2: tuple[int, int]
    ll: tuple[int, int]
    counters: int
    history_bits: int
    targets: int


class Block(NamedTuple):
    start: int
    link_address: int
    size_bytes: int
    first_instruction_bytes: int
    instructions: int
    ending: int


class Site(NamedTuple):
    link_address: int
    size_bytes: int


MACHINES = {
    "usual": Machine(64, (64, 8), (64, 8), (256, 4), (512, 16), 4096, 10, 64),
    "no l2, odd sizes": Machine(32, (16, 2), (256, 3), (0, 0), (300, 11), 256, 8, 4),
    "long lines": Machine(128, (64, 1), (8, 12), (48, 20), (1024, 2), 64, 0, 64),
}


def hashed(value):
    mixed = value * 0x9E3779B97F4A7C15 % 2**64
    return mixed ^ mixed >> 32


class Lru:
    def __init__(self, sets, ways):
        self.sets, self.ways, self.held = sets, ways, defaultdict(list)

    def depth(self, lines):
        """Of the deepest of these lines; `ways` if one was absent."""
        deepest = 0
        for line in lines:
            held = self.held[line % self.sets]
            depth = held.index(line) if line in held else self.ways
            held[:] = [line, *held[:depth], *held[depth + 1 :]][: self.ways]
            deepest = max(deepest, depth)
        return deepest


class Thread:
    def __init__(self):
        self.position, self.start, self.last_address = 0, 0, None
        self.counts = defaultdict(Counter)


class Oracle:
    """Follows the manual on memory detail, one access at a time and with no filter."""

    def __init__(self, machine):
        self.machine = machine
        self.caches = {name: Lru(*getattr(machine, name)) for name in EVENTS[:4]}
        self.stacks = [
            Lru(way_bytes // machine.line_bytes, 32) for way_bytes in (4096, 4096, 1 << 16, 1 << 20)
        ]
        self.counters, self.targets, self.history = Counter(), {}, 0
        self.last_of_site, self.chunk_numbers = {}, {}

    def count_event(self, thread, name):
        sample = min(((thread.position - thread.start + 1) * SAMPLES - 1) // INTERVAL, SAMPLES - 1)
        thread.counts["totals"][1 + EVENTS.index(name)] += 1
        thread.counts["series"][(2 + EVENTS.index(name)) * SAMPLES + sample] += 1

    def lines(self, address, size_bytes):
        return range(
            address // self.machine.line_bytes, (address + size_bytes - 1) // self.machine.line_bytes + 1
        )

    def touch(self, thread, first_level, lines):
        for name in (first_level, "l2", "ll"):
            if (cache := self.caches[name]).sets:
                if cache.depth(lines) < cache.ways:
                    break
                self.count_event(thread, name)
        side = EVENTS.index(first_level)
        depths = {side: self.stacks[side].depth(lines)}
        if depths[side] >= 8:
            depths |= {stack: self.stacks[stack].depth(lines) for stack in (2, 3)}
        thread.counts["depths"].update(33 * stack + depth for stack, depth in depths.items() if depth)

    def run_block(self, thread, block, next_address):
        first = self.lines(block.start, block.first_instruction_bytes)
        self.touch(thread, "l1i", first)
        for line in self.lines(block.start, block.size_bytes)[len(first) :]:
            self.touch(thread, "l1i", [line])

        end = block.start + block.size_bytes
        index = hashed(end) % self.machine.counters ^ self.history % 2**self.machine.history_bits
        if block.ending == CONDITIONALLY:
            is_taken = next_address != end
            if is_taken != (self.counters[index] >= 2):
                self.count_event(thread, "mispredictions")
            self.counters[index] = (
                min(self.counters[index] + 1, 3) if is_taken else max(self.counters[index] - 1, 0)
            )
            self.history = (2 * self.history + is_taken) % 2**32
        elif block.ending == INDIRECTLY:
            if self.targets.get(index % self.machine.targets) != next_address:
                self.count_event(thread, "mispredictions")
            self.targets[index % self.machine.targets] = next_address

    def access(self, thread, site, address):
        self.touch(thread, "l1d", self.lines(address, min(site.size_bytes, self.machine.line_bytes)))
        for name, earlier in (("local", self.last_of_site.get(site)), ("global", thread.last_address)):
            distance = 1 << 24 if earlier is None else min(abs(address - earlier), 1 << 24)
            stride = distance if distance < 128 else 128 + distance.bit_length() - 8
            thread.counts[name][stride] += 1
            thread.counts[f"{name} by site"][(hashed(site.link_address) % 128 * 633 + stride) % 1024] += 1
        self.last_of_site[site] = thread.last_address = address
        chunk = self.chunk_numbers.setdefault(address // CHUNK_BYTES, len(self.chunk_numbers))
        thread.counts["working set"][chunk] += 1
        thread.counts["totals"][0] += 1


def random_blocks(rng):
    """End to end, so that a branch that is not taken reaches the next."""
    blocks, start = [], 0x400000
    for _ in range(900):
        size = rng.choice([rng.randint(1, 40), rng.randint(1, 500)])
        first, ending = min(size, rng.randint(1, 15)), rng.choice([PREDICTABLY, CONDITIONALLY, INDIRECTLY])
        blocks.append(Block(start, start - 0x3FF000, size, first, (size + 4) // 5, ending))
        start += size
    return blocks


def random_address(rng, earlier):
    """Near the last, or in conflict with many others in every cache, or at a chunk's edge, or anywhere."""
    return rng.choice(
        [
            earlier + rng.randint(-130, 130),
            earlier + rng.choice([-1, 1]) * (2 ** rng.randint(6, 25) - rng.randint(0, 1)),
            2**30 + rng.randrange(40) * 2 ** rng.choice([12, 16, 20]) + rng.randrange(200),
            2**30 + rng.randrange(1, 9) * 2**32 + rng.randrange(8),
            round(earlier / CHUNK_BYTES) * CHUNK_BYTES + rng.randint(-6, 6),
        ]
    )


def random_run(machine, seed):
    """The engine's input, and the counts that each interval should have. Two threads take turns."""
    rng, oracle, threads = random.Random(seed), Oracle(machine), [Thread(), Thread()]
    blocks = random_blocks(rng)
    sites = [Site(0x1000 + 3 * each, rng.choice([1, 4, 8, 32, 512])) for each in range(200)]
    script = [("M", machine.line_bytes, *sum(machine[1:5], ()), *machine[5:], INTERVAL)]
    script += [("B", *block) for block in blocks] + [("S", *site) for site in sites]
    expected, at, address = [], 0, 2**30
    while len(expected) < 4:
        thread = rng.choice(threads)
        script.append(("t", threads.index(thread)))
        instructions = 0
        for _ in range(rng.randint(1, 50)):
            following = rng.choice([at + 1, at + 1, at - 2, at - 2, rng.randrange(len(blocks))]) % len(blocks)
            script.append(("b", at + 1))
            oracle.run_block(thread, blocks[at], blocks[following].start)
            instructions += blocks[at].instructions
            at = following
        for _ in range(rng.choice([0, 1, 7, 128, 129, 300])):
            site, address = rng.choice(sites), random_address(rng, address)
            script.append(("a", sites.index(site), address))
            oracle.access(thread, site, address)
        thread.position += instructions
        script.append(("e", thread.position, blocks[at].start))
        if thread.position >= thread.start + INTERVAL:
            thread.start += INTERVAL
            script.append(("i", thread.start))
            expected.append(thread.counts)
            thread.counts = defaultdict(Counter)
    return script, expected


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """Runs a script, and returns the chunks that it wrote."""
    folder = tmp_path_factory.mktemp("engine")
    inputs = [TESTS / "native/engine.c", *MODELS.glob("*.c")]
    if IS_X86:
        wide = ("-DRS_WIDE_BUILD", "-mavx2", "-mbmi", "-mbmi2", MODELS / "scan.c", MODELS / "cache_levels.c")
        subprocess.run(["cc", "-c", *WARNINGS, *SANITIZERS, *wide], cwd=folder, check=True)
        inputs += folder.glob("*.o")
    subprocess.run(["cc", *SANITIZERS, "-iquote", MODELS, *inputs, "-o", folder / "engine"], check=True)

    def run(script, scan="plain"):
        text = "".join(" ".join(map(str, line)) + "\n" for line in script)
        environment = os.environ | {
            "ASAN_OPTIONS": "detect_leaks=0"
        }  # The models last as long as the process.
        with (folder / "file").open("wb") as file:
            subprocess.run(
                [folder / "engine", scan], input=text.encode(), stdout=file, env=environment, check=True
            )
        reader = ChunkReader(folder / "file", RECORDING)
        chunks = list(reader)
        assert (reader.damage, reader.is_cut, reader.version) == (None, False, RECORDING.version)
        return chunks

    return run


def nonzero_entries(vector):
    fields, entries, index = Fields(vector), {}, 0
    while fields.position < len(vector):
        if value := fields.number():
            entries[index] = value
            index += 1
        else:
            index += fields.number()
    return entries


@pytest.mark.parametrize("scan", ["plain", "wide"])
@pytest.mark.parametrize("machine", MACHINES)
def test_every_count_is_the_oracles(engine, machine, scan):
    script, expected = random_run(MACHINES[machine], seed=f"{machine} {scan}")
    for chunk, counts in zip(engine(script, scan), expected, strict=True):
        fields = Fields(chunk.payload)
        found = {name: nonzero_entries(fields.raw()) for name in VECTORS}
        found["series"] = {at: count for at, count in found["series"].items() if at >= 2 * SAMPLES}
        assert chunk.tag == b"MEMO"
        for name in VECTORS:
            assert found[name] == dict(counts[name]) != {}, name


def test_samples_hold_their_instructions_and_the_codes_signature(engine):
    machine = MACHINES["usual"]
    script = [("M", machine.line_bytes, *sum(machine[1:5], ()), *machine[5:], 10 * SAMPLES)]
    script += [("B", *Block(0x5000, link_address, 20, 2, 10, PREDICTABLY)) for link_address in (16, 48)]
    for sample in range(SAMPLES):
        script += [("b", 1 if sample < 300 else 2), ("e", 10 * (sample + 1), 0x5000)]
    (chunk,) = engine([*script, ("i", 10 * SAMPLES)])
    fields = Fields(chunk.payload)
    series = [nonzero_entries(fields.raw()) for _ in VECTORS][-1]
    first, second = (64 * (hashed(link_address) % 256) for link_address in (16, 48))
    step = 2 * (second - first) if second > first else 2 * (first - second) - 1
    assert series == {SAMPLES: 2 * first, SAMPLES + 300: step, 2 * SAMPLES: 1, 4 * SAMPLES: 1, 5 * SAMPLES: 1}


def test_the_reader_gets_what_the_writer_was_given(engine):
    rng = random.Random(1)
    edges = [2**bits + step for bits in range(0, 64, 7) for step in (-1, 0)] + [2**64 - 1]
    rows = [edges, *([rng.getrandbits(rng.randint(1, 64)) for _ in range(size)] for size in (0, 1, 5000))]
    script = [line for row in rows for line in (*(("n", each) for each in row), ("s", 1), ("s", 0), "c")]
    *chunks, empty = engine([*script, "c"])
    assert (empty.tag, empty.payload) == (b"TEST", b"")
    for chunk, row in zip(chunks, rows, strict=True):
        fields = Fields(chunk.payload)
        assert ([fields.number() for _ in row], fields.text(), fields.text()) == (row, "café", "")
        assert fields.position == len(chunk.payload)


def test_a_new_file_gets_definitions_again_and_nothing_of_the_last(engine):
    assert [chunk.tag for chunk in engine("dcdfddc")] == [b"DEFN", b"TEST"]


def test_the_models_need_only_what_their_header_says(tmp_path):
    flags = (
        "-r",
        "-nostdlib",
        "-O2",
        "-fno-builtin",
        "-fno-stack-protector",
        "-fno-pie",
        "-U_FORTIFY_SOURCE",
    )
    subprocess.run(["cc", *flags, *WARNINGS, *MODELS.glob("*.c"), "-o", tmp_path / "models.o"], check=True)
    needed = set(subprocess.check_output(["nm", "-u", tmp_path / "models.o"], text=True).split()[1::2])
    assert needed - {"memcpy", "memset"} == {"rs_alloc", "rs_realloc", "rs_free", "rs_file_append"}
