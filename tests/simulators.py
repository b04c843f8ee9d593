"""Small regions, and simulators of them that stand in for ChampSim and for checkpoints."""

import json
import lzma
import random
import struct
import sys
from pathlib import Path

from support import TESTS
from traces import Cache, read_trace

# Prints as ChampSim does. FAULT makes it go wrong in one of the ways that end with status 0.
_CHAMPSIM = """#!{python} -S
import argparse, os, sys
sys.path.insert(0, {tests!r})
from traces import Cache, read_addresses

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--warmup{joint}instructions", type=int, default=0)
parser.add_argument("--simulation{joint}instructions", type=int, default=0)
parser.add_argument("trace")
warmup, length, trace = vars(parser.parse_args()).values()
assert trace.endswith(".xz") and " " not in trace
fault = os.environ.get("FAULT", "") if "interval-3." in trace else ""
addresses, cache = read_addresses(trace), Cache({sets}, 4)
warmup //= 2 if fault == "cold" else 1
length -= fault == "short"
print("*** ChampSim Multicore Out-of-Order Simulator ***")
cache.misses_at(filter(None, addresses[: 7 * warmup]))
print(f"Warmup complete CPU 0 instructions: {{warmup}} cycles: 1 cumulative IPC: 1")
if fault == "again":
    print("*** Reached end of trace: (0, x)")
if fault == "silent":
    sys.exit()
if fault == "crash":
    sys.exit("Deadlock at cycle 7")
cycles = length + 100 * cache.misses_at(filter(None, addresses[7 * warmup : 7 * (warmup + length)]))
print("Region of Interest Statistics")
print(f"CPU 0 cumulative IPC: {{length / cycles}} instructions: {{length}} cycles: {{cycles}}")
"""
INTERVALS = (3, 8)


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def write_champsim(path, sets=8, joint="-"):
    return write_script(
        path, _CHAMPSIM.format(python=sys.executable, tests=str(TESTS), sets=sets, joint=joint)
    )


def trace_bytes(seed):
    draw = random.Random(seed)
    rows = [struct.pack("<Q8x6Q", 4096, 0, 0, 64 * draw.randrange(100, 160), 0, 0, 0) for _ in range(600)]
    return lzma.compress(b"".join(rows), preset=0)


def write_regions(folder, files=None, format="champsim"):
    """`files` has the content of each of INTERVALS. They differ in warm-up and length."""
    folder.mkdir(parents=True, exist_ok=True)
    regions = []
    for interval, content in zip(INTERVALS, files or map(trace_bytes, INTERVALS), strict=True):
        name = f"interval-{interval}" + (".champsimtrace.xz" if format == "champsim" else "")
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o755 if format == "elf" else 0o644)
        place = {"interval": interval, "start": 1000 * interval, "warmup": 10 * interval, "replay": 0}
        size = {"length": 400 + interval, "instructions": 400 + interval, "size_bytes": len(content)}
        regions.append({**place, **size, "weight": 0.5, "file": name, "difference": 0})
    head = {"schema": 1, "folder": "", "format": format, "source": "", "cache_bytes": 0, "warnings": []}
    (folder / "regions.json").write_text(json.dumps({**head, "regions": regions}))
    return folder


def true_cycles(folder, sets=8):
    cycles = []
    for region in json.loads(Path(folder, "regions.json").read_text())["regions"]:
        records, cache = read_trace(Path(folder, region["file"])), Cache(sets, 4)
        cache.misses(records[: region["warmup"]])
        cycles.append(region["length"] + 100 * cache.misses(records[region["warmup"] :][: region["length"]]))
    return cycles


def cycles_of(simulation):
    return [each.runs[0].figures["cycles"] for each in simulation.results]


def statuses_of(simulation):
    return [each.status for each in simulation.results]


def printed_by(simulation):
    return [
        Path(simulation.folder, each.runs[0].folder, "stdout.log").read_text() for each in simulation.results
    ]
