"""A toy simulator of ChampSim traces: a cycle for each instruction, and 100 for each miss of one LRU cache.

python3 cache_model.py TRACE WARMUP LENGTH CACHE_KIB
"""

import json
import lzma
import struct
import sys
from collections import OrderedDict

RECORD = struct.Struct("<Q8x6Q")  # The instruction's address, then those of its stores and loads.

warmup, length, cache_kib = map(int, sys.argv[2:])
lines, misses = OrderedDict(), 0
with lzma.open(sys.argv[1]) as trace:
    for position in range(warmup + length):
        for address in filter(None, RECORD.unpack(trace.read(RECORD.size))):
            is_hit = lines.pop(address // 64, False)
            lines[address // 64] = True
            if len(lines) > cache_kib * 1024 // 64:
                lines.popitem(last=False)
            if not is_hit and position >= warmup:
                misses += 1
print(json.dumps({"instructions": length, "cycles": length + 100 * misses, "misses": misses}))
