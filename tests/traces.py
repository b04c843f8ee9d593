"""Reads ChampSim traces as ChampSim does, and with none of Runshape's code."""

import lzma
import struct
from collections import OrderedDict, namedtuple
from itertools import pairwise
from pathlib import Path

STACK, FLAGS, POINTER = 6, 25, 26
Record = namedtuple("Record", "ip is_branch taken writes reads stores loads")


def read_trace(path):
    def present(values):
        return [each for each in values if each]

    rows = struct.iter_unpack("<Q8B6Q", lzma.decompress(Path(path).read_bytes(), lzma.FORMAT_XZ))
    return [Record(*row[:3], *map(present, (row[3:5], row[5:9], row[9:11], row[11:]))) for row in rows]


def read_addresses(path):
    """Seven for each record, of which those that are not 0 count. It is much quicker than `read_trace`."""
    words = memoryview(lzma.decompress(Path(path).read_bytes(), lzma.FORMAT_XZ)).cast("Q").tolist()
    del words[1::8]
    return words


def parts_of(regions, region):
    """The replay, the real warm-up, the region and the tail."""
    records = read_trace(Path(regions.folder) / region.file)
    edges = [0, region.replay, region.warmup, region.warmup + region.length, len(records)]
    return [records[start:end] for start, end in pairwise(edges)]


def branch_kind(writes, reads):
    if POINTER not in writes:
        return None
    other = bool(set(reads) - {STACK, FLAGS, POINTER})
    match STACK in reads, STACK in writes, POINTER in reads, FLAGS in reads, other:
        case False, _, _, False, False:
            return "jump"
        case False, _, False, False, True:
            return "indirect jump"
        case False, False, True, _, _:
            return "conditional"
        case True, True, True, False, _:
            return "indirect call" if other else "call"
        case True, True, False, _, _:
            return "return"
    return "other"


class Cache:
    """Least recently used, for code and data together."""

    def __init__(self, sets, ways):
        self._sets, self._ways = [OrderedDict() for _ in range(sets)], ways

    def misses(self, records):
        return self.misses_at(address for each in records for address in (each.ip, *each.loads, *each.stores))

    def misses_at(self, addresses):
        count, sets = 0, len(self._sets)
        for address in addresses:
            line = address // 64
            lines = self._sets[line % sets]
            if line in lines:
                lines.move_to_end(line)
                continue
            count += 1
            lines[line] = True
            if len(lines) > self._ways:
                lines.popitem(last=False)
        return count
