"""The run-time library against brute force, on random accesses of every size and alignment."""

import random
from itertools import product

INTERPRETER = r"""
#include <stdint.h>
#include <stdio.h>
#include <string.h>
static _Alignas(65536) char memory[2 * 65536];
#define middle (memory + 65536 - 16)
#define ACCESS(type) { typedef type __attribute__((aligned(1))) loose; \
    if (is_write) *(volatile loose *)at = 1; else (void)*(volatile loose *)at; }
/* The script is read by untraced code, into variables that are new each time. */
static void step(void) {
    int fields[3];
    if (scanf("%d %d %d", fields, fields + 1, fields + 2) != 3) return;
    int is_write = fields[0], size = fields[2];
    char *at = middle + fields[1], spare[32];
    if (size == 1) ACCESS(uint8_t) else if (size == 2) ACCESS(uint16_t) else if (size == 4) ACCESS(uint32_t)
    else if (size == 8) ACCESS(uint64_t) else if (is_write) memset(at, 1, size); else memcpy(spare, at, size);
}
int main(int argc, char **argv) {
    for (int nest = 0; nest < 3000; nest++) {
        int skips = nest < 2999;
        for (int i = 0; i < 3; i++) { // outer
            if (!skips) step();
            for (int j = 0; j < 2; j++) { // middle
                for (int k = 0; k < 2; k++) // inner
                    if (!skips) step();
                if (!skips) step();
            }
        }
    }
}
"""


def iterations():
    for i in range(3):
        yield (i,)
        for j in range(2):
            yield from ((i, j, k) for k in range(2))
            yield (i, j)


def random_script(generator):
    write_share, idle_share = generator.choice([0.1, 0.3, 0.6]), generator.choice([0, 0.6, 0.85])
    sizes = generator.choice([[8], [4, 8], [1, 4, 8], [1, 2, 3, 4, 8, 13]])
    script = []
    for _ in iterations():
        size = 0 if generator.random() < idle_share else generator.choice(sizes)
        offset = generator.randrange(32)
        script.append(
            (
                int(generator.random() < write_share),
                offset if 2 in sizes else offset // max(size, 1) * size,
                size,
            )
        )
    return script


def brute_force(script, depth):
    """Whether the loop has a conflict, whether a value flows between iterations, and its bytes in and out."""
    accesses = [
        (place[:depth], place[depth] if len(place) > depth else None, is_write, byte)
        for place, (is_write, offset, size) in zip(iterations(), script, strict=True)
        for byte in range(offset, offset + size)
    ]
    inside = [each for each in accesses if each[1] is not None]
    conflicts = any(
        a[0] == b[0] and a[3] == b[3] and a[1] != b[1] and (a[2] or b[2])
        for a, b in product(inside, repeat=2)
    )
    first, writers, flows = {}, {}, False
    for entry, iteration, is_write, byte in inside:
        first.setdefault((entry, byte), is_write)
        if is_write:
            writers[entry, byte] = iteration
        else:
            flows |= writers.get((entry, byte), iteration) != iteration
    return conflicts, flows, list(first.values()).count(0), len(writers)


def test_dependences_and_bytes_are_exact(traced):
    """The idle rounds come first so that the last is seldom sampled, and takes the quick paths."""
    program, generator, outcomes = traced(INTERPRETER), random.Random(7), set()
    lines = [program.line(f"// {name}") for name in ("outer", "middle", "inner")]
    for _ in range(150):
        script = random_script(generator)
        records = program.records(input="\n".join(" ".join(map(str, each)) for each in script).encode())
        for depth, line in enumerate(lines):
            record = records[line]
            kinds = {kind for kind, _, _ in record.dependences}
            expected = brute_force(script, depth)
            assert (bool(kinds), "RAW" in kinds, record.bytes_in, record.bytes_out) == expected, (
                script,
                depth,
            )
            outcomes.add((depth, *expected[:2]))
    assert len(outcomes) == 9
