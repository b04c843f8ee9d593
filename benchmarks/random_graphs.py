"""Seeded control-flow graphs with noisy weights, and LLVM's `opt` as a peer that infers counts on them."""

import random
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Graph = dict[str, Any]
"""A function, as `runshape infer` reads it from JSON."""

SHAPES = ("structured", "tangled", "scattered")


def random_graph(size: int, seed: int, shape: str = "structured") -> Graph:
    """About `size` blocks, each of which lies on a path from the entry to an exit.

    `structured` nests branches and loops as source code does, with a goto from one block in fifty.
    The others are chains in which half of the blocks also jump, forwards or back, and so are irreducible:
    by up to 20 blocks if `tangled`, and to anywhere if `scattered`.
    """
    rng = random.Random(seed)
    if shape == "structured":
        counts, edges = _nested(size, rng)
        jumps, reach = len(counts) // 50, 20
    else:
        counts, edges = [rng.randrange(1000) for _ in range(size)], _chain(size)
        jumps, reach = size // 2, 20 if shape == "tangled" else size
    last = len(counts) - 1
    for source in rng.sample(range(last), jumps):
        edges.append((source, rng.randint(max(1, source - reach), min(last, source + reach))))
    weights = [None if rng.random() < 0.15 else round(count * rng.uniform(0.5, 1.5)) for count in counts]
    weights[0] = max(1, round(counts[0]))
    return {
        "name": f"{shape}_{seed}",
        "blocks": [{"id": block, "weight": weight} for block, weight in enumerate(weights)],
        "edges": [{"from": source, "to": target} for source, target in dict.fromkeys(edges)],
    }


def _chain(size: int) -> list[tuple[int, int]]:
    return [(i, i + 1) for i in range(size - 1)]


REGULAR_SHAPES: dict[str, Callable[[int], list[tuple[int, int]]]] = {
    "ladder": lambda n: [(i, j) for i in range(n) for j in (i + 1, i + 2) if j < n],
    "braid": lambda n: _chain(n) + [(i, i + 8) for i in range(n - 8)],
    "two-way": lambda n: _chain(n) + [(i, i - 2) for i in range(3, n - 1)],
    "early-exits": lambda n: _chain(n) + [(i, n - 1) for i in range(n - 2)],
    "continues": lambda n: _chain(n) + [(i, 1) for i in range(2, n - 1)],
    "switch": lambda n: _chain(n) + [(1, i) for i in range(3, n)] + [(i, 1) for i in range(2, n - 1, 2)],
    "nested-ifs": lambda n: _chain(n) + [(i, n - 1 - i) for i in range(n // 2 - 1)],
    "nested-loops": lambda n: _chain(n) + [(n - 1 - i, i) for i in range(1, n // 2)],
    "cleanups": lambda n: _chain(n) + [(i, i + n // 2) for i in range(n // 2 - 1)],
    "self-loops": lambda n: _chain(n) + [(i, i) for i in range(1, n - 1)],
}
"""The edges of so many blocks. Generated code has such shapes, and each is some algorithm's worst case."""
WEIGHTS: dict[str, Callable[[random.Random], int | None]] = {
    "even": lambda rng: rng.randint(500, 1000),
    "large": lambda rng: rng.randint(10**6, 10**9),
    "cold": lambda rng: rng.randint(500, 1000) if rng.random() < 0.1 else 0,
    "unknown": lambda rng: rng.randint(500, 1000) if rng.random() < 0.1 else None,
}


def regular_graph(size: int, seed: int, shape: str, weights: str = "even") -> Graph:
    rng = random.Random(seed)
    return {
        "name": f"{shape}_{weights}_{seed}",
        "blocks": [{"id": block, "weight": WEIGHTS[weights](rng)} for block in range(size)],
        "edges": [{"from": source, "to": target} for source, target in REGULAR_SHAPES[shape](size)],
    }


def _nested(size: int, rng: random.Random) -> tuple[list[float], list[tuple[int, int]]]:
    counts: list[float] = [1000.0]
    edges: list[tuple[int, int]] = []

    def block(count: float, *sources: int) -> int:
        edges.extend((source, len(counts)) for source in sources)
        counts.append(count)
        return len(counts) - 1

    def statements(last: int, count: float, room: int) -> int:
        end = len(counts) + room
        while (left := end - len(counts)) > 0:
            inner, kind, share = min(left, int(rng.paretovariate(0.8))), rng.random(), rng.random()
            if kind < 0.35:
                last = block(count, last, statements(block(count * share, last), count * share, inner - 1))
            elif kind < 0.7:
                arms = (count * share, count * (1 - share))
                last = block(count, *(statements(block(arm, last), arm, inner // 2) for arm in arms))
            elif kind < 0.85:
                trips = min(count * (1 + 9 * share), 1e5)
                header = block(trips, last)
                latch = statements(header, trips, inner - 1)
                edges.append((latch, header))
                last = block(count, latch)
            else:
                last = block(count, last)
        return last

    block(counts[0], statements(0, counts[0], size - 2))
    return counts, edges


def opt_command(graphs: list[Graph], folder: Path, opt: str) -> list[str]:
    """Write the graphs as IR with a call per block, and their weights as a profile of those calls' lines."""
    code, profile = ["declare void @work(i32)"], []
    notes = [
        "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}",
        "!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)",
        '!1 = !DIFile(filename: "a.c", directory: "")\n!2 = !{i32 2, !"Debug Info Version", i32 3}',
        "!3 = !DISubroutineType(types: !{})",
    ]
    for scope, graph in enumerate(graphs, 4):
        name, blocks = graph["name"], graph["blocks"]
        notes.append(
            f'!{scope} = distinct !DISubprogram(name: "{name}", file: !1, line: 1, type: !3, unit: !0, '
            "spFlags: DISPFlagDefinition)"
        )
        successors: list[list[int]] = [[] for _ in blocks]
        for edge in graph["edges"]:
            successors[edge["from"]].append(edge["to"])
        code.append(f'define void @{name}(i32 %x) "use-sample-profile" !dbg !{scope} {{')
        for block, targets in enumerate(successors):
            place = f"!DILocation(line: {block + 2}, scope: !{scope})"
            code.append(f"b{block}: call void @work(i32 {block}), !dbg {place}")
            cases = " ".join(f"i32 {case}, label %b{target}" for case, target in enumerate(targets[1:]))
            code.append(f"switch i32 %x, label %b{targets[0]} [{cases}]" if targets else "ret void")
        code.append("}")
        known = {block["id"]: block["weight"] for block in blocks if block["weight"] is not None}
        profile.append(f"{name}:{sum(known.values())}:{known[0]}")
        profile += (f" {block + 1}: {weight}" for block, weight in known.items())
    (folder / "graphs.ll").write_text("\n".join(code + notes) + "\n")
    (folder / "graphs.prof").write_text("\n".join(profile) + "\n")
    flags = ["-S", "-passes=sample-profile", "-sample-profile-use-profi"]
    return [opt, *flags, f"-sample-profile-file={folder / 'graphs.prof'}", str(folder / "graphs.ll")]


def opt_counts(output: str) -> list[list[int]]:
    """Each function's block counts, from what `opt_command` printed."""
    weights = dict(re.findall(r'^(!\d+) = !\{!"branch_weights", i32 (\d+)\}', output, re.MULTILINE))
    return [
        [int(weights.get(note, 0)) for note in re.findall(r"call void @work.*?(?:!prof (!\d+))?\n", body)]
        for body in output.split("\ndefine ")[1:]
    ]
