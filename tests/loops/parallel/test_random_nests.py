"""Seeded loop nests, whose verdicts are checked by brute force and whose pragmas are built and run."""

import random
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass

import pytest

import runshape
from runshape.loops.clang.driver import find_clang

NESTS = 60
SIZES = [(2, 3), (3, 2), (5, 5), (4, 7), (9, 8)]
MIDDLE = 2000
BYTES = {"a": 4, "b": 4, "half": 2, "tmp": 4}
PRELUDE = f"""#include <stdio.h>
union {{ unsigned a[{2 * MIDDLE}]; unsigned short half[{4 * MIDDLE}]; }} both;
unsigned b[{2 * MIDDLE}];
#define a both.a
#define half both.half
"""


@dataclass
class Loop:
    counter: str
    start: str
    test: str
    step: int
    body: list
    line: int = 0


@dataclass
class Branch:
    condition: str
    body: list


@dataclass
class Assignment:
    target: tuple
    operator: str
    sources: list


class Generator:
    """Expressions mean the same in C and Python, as only counters, which are never negative, are divided."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def loop(self, outer):
        pick, counter = self.random.choice, "ijk"[len(outer)]
        low, high = pick(["0", "0", "1", "2", *outer]), pick(["n", "m", "n - 1", "4", "6", *outer])
        body = self.statements([*outer, counter])
        if self.random.random() < 0.25:
            return Loop(counter, high, f"{counter} {pick(['>', '>='])} {low}", pick([-1, -2]), body)
        return Loop(counter, low, f"{counter} {pick(['<', '<', '<='])} {high}", pick([1, 1, 1, 2, 3]), body)

    def statements(self, counters):
        return [self.statement(counters) for _ in range(self.random.choice([1, 1, 2, 2, 3]))]

    def statement(self, counters):
        pick, chance = self.random.choice, self.random.random()
        if chance < 0.4 / len(counters) and len(counters) < 3:
            return self.loop(counters)
        if chance > 0.85:
            left = pick(counters) + pick(["", "", " % 2", " + 1"])
            right = pick(["0", "1", "3", "n", *counters])
            return Branch(f"{left} {pick(['<', '==', '!=', '>='])} {right}", [self.statement(counters)])
        target = self.place(counters)
        sources = [self.place(counters) for _ in range(pick([0, 1, 1, 2]))]
        if target[0] in ("a", "b") and self.random.random() < 0.3:
            sources = [(target[0], target[1] + pick(["", " + 1", " - 1", " + m", " + 9"]))]
        return Assignment(target, pick(["=", "=", "+=", "^="]), sources)

    def place(self, counters):
        pick = self.random.choice
        name = pick(["a", "a", "a", "b", "b", "b", "half", "tmp", "s", "t"])
        if name in ("s", "t"):
            return name, None
        if name == "tmp":
            return name, pick(["0", "1", f"{counters[-1]} % 2"])
        terms = [f"{MIDDLE * 4 // BYTES[name] + pick([0, 0, 0, 1, -1, 2])}"]
        for counter in counters:
            forms = [
                "0",
                "{}",
                "{}",
                "{}",
                "2 * {}",
                "-{}",
                "{} * m",
                "{} * n",
                "{} / 2",
                "{} % 3",
                "10 * {}",
            ]
            terms.append(pick(forms).format(counter))
        return name, " + ".join(terms + pick([[], [], [], ["n"], ["-m"]]))


def write(statement, lines, counters=()):
    if isinstance(statement, Assignment):
        target, *sources = (
            name if index is None else f"{name}[{index}]"
            for name, index in [statement.target, *statement.sources]
        )
        lines.append(f"{target} {statement.operator} {' + '.join([*sources, *counters, '1'])};")
        return
    if isinstance(statement, Loop):
        name, statement.line = statement.counter, len(lines) + 1
        lines.append(f"for (int {name} = {statement.start}; {statement.test}; {name} += {statement.step}) {{")
        counters = (*counters, name)
    else:
        lines.append(f"if ({statement.condition}) {{")
    for each in statement.body:
        write(each, lines, counters)
    lines.append("}")


def storage_of(variable):
    name = re.match(r"\w+", variable)[0]
    return "both" if name in ("a", "half") else name


def value_of(expression, values):
    return eval(expression.replace("/", "//"), {}, values)


def run(statement, values, carried):
    """Returns the accesses, and adds each loop's dependences to `carried` as (kind, variable, distance)."""
    if isinstance(statement, Assignment):
        reads = [*statement.sources, *[statement.target] * (statement.operator != "=")]
        return [
            (is_write, storage_of(name), byte)
            for is_write, places in ((False, reads), (True, [statement.target]))
            for name, index in places
            for start in [value_of(index, values) * BYTES[name] if index else 0]
            for byte in range(start, start + BYTES.get(name, 2), 2)
        ]
    if isinstance(statement, Branch):
        taken = statement.body if value_of(statement.condition, values) else []
        return [access for each in taken for access in run(each, values, carried)]
    values = {**values, statement.counter: value_of(statement.start, values)}
    everything, history, iteration = [], defaultdict(set), 0
    while value_of(statement.test, values):
        accesses = [access for each in statement.body for access in run(each, values, carried)]
        written = set()
        for is_write, name, byte in accesses:
            for wrote, earlier in history[name, byte]:
                if (wrote or is_write) and earlier < iteration:
                    kind = f"{'W' if is_write else 'R'}A{'W' if wrote else 'R'}"
                    carried[statement.line].add((kind, name, iteration - earlier))
                    if kind == "RAW" and (name, byte) not in written:
                        carried[statement.line].add(("flow", name, None))
            history[name, byte].add((is_write, iteration))
            written |= {(name, byte)} if is_write else set()
        everything += accesses
        values[statement.counter] += statement.step
        iteration += 1
    return everything


def program(seeds):
    lines, nests = PRELUDE.splitlines(), {}
    for seed in seeds:
        nest = nests[f"nest{seed}"] = Generator(seed).loop([])
        lines.append(f"unsigned nest{seed}(int n, int m) {{ unsigned s = 1, t = 2, tmp[2] = {{3, 4}};")
        write(nest, lines)
        lines.append(f"return s{' + t' * (seed % 2)}{' + tmp[1]' * (seed % 3 == 0)}; }}")
    lines.append(
        "void show(unsigned sum) {"
        f" for (int i = 0; i < {2 * MIDDLE}; i++) sum = sum * 31 + a[i] + b[i] * 7, a[i] = i, b[i] = i * i;"
        ' printf("%u\\n", sum); }'
    )
    calls = " ".join(f"show(nest{seed}({n}, {m}));" for seed in seeds for n, m in SIZES)
    return [*lines, f"int main() {{ {calls} }}"], nests


def analyse(folder, seeds):
    lines, nests = program(seeds)
    (folder / "nests.c").write_text("\n".join(lines))
    found = runshape.find_loops(folder / "nests.c")
    assert not found.failures, found.failures
    return lines, nests, [loop for loop in found.loops if loop.function != "show"]


def rests_on_row_lengths(loop):
    return any(each.kind == "row-length" for each in loop.parallel.assumptions)


def check_verdicts(nests, loops):
    has_row_lengths = {name: "* m" in str(nest) or "* n" in str(nest) for name, nest in nests.items()}
    carried = defaultdict(set)
    for nest in nests.values():
        for n, m in SIZES:
            run(nest, {"n": n, "m": m}, carried)
    for loop in loops:
        seen = carried[loop.line]
        if loop.parallel.verdict == "proven" and not rests_on_row_lengths(loop):
            for kind, name, _ in seen:
                clauses = {each.kind for each in loop.parallel.clauses if storage_of(each.variable) == name}
                assert clauses & {"reduction", "linear"} if kind == "flow" else clauses, (loop, kind, name)
        for kind, name, distance in seen if loop.features["memory-deps"] is not None else ():
            if name in ("both", "b") and kind != "flow" and not has_row_lengths[loop.function]:
                listed = [
                    each
                    for each in loop.dependences
                    if (each.kind, storage_of(each.variable)) == (kind, name)
                ]
                assert any(each.distance in (None, distance) for each in listed), (loop, kind, distance)
    return carried


def check_pragmas(folder, lines, loops, compiler):
    pragmas = {loop.line: loop.parallel.pragma for loop in loops if not rests_on_row_lengths(loop)}
    marked = [f"{pragmas.get(number) or ''}\n{line}" for number, line in enumerate(lines, 1)]
    (folder / "marked.c").write_text("\n".join(marked))
    outputs = []
    for options in ([], ["-fopenmp"]):
        subprocess.run([compiler, "-w", *options, "marked.c", "-o", "marked"], cwd=folder, check=True)
        environment = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
        outputs.append(subprocess.check_output(folder / "marked", env=environment, timeout=300).split())
    assert outputs[0] == outputs[1]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nests")
    return folder, *analyse(folder, range(NESTS))


def test_verdicts_agree_with_brute_force(generated):
    _, _, nests, loops = generated
    carried = check_verdicts(nests, loops)
    proven = [loop for loop in loops if loop.parallel.verdict == "proven"]
    refuted = [loop for loop in loops if loop.parallel.verdict == "no"]
    assert len(proven) > len(loops) / 5 and len(refuted) > len(loops) / 5
    # A dependence may need larger sizes than those tried.
    assert sum(bool(carried[loop.line]) for loop in refuted) > 0.9 * len(refuted)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_pragmas_leave_the_output_unchanged(generated, compiler):
    folder, lines, _, loops = generated
    assert sum("(" in (loop.parallel.pragma or "") for loop in loops) >= 5
    check_pragmas(folder, lines, loops, find_clang().path if compiler == "clang" else compiler)
