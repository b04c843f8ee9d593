"""Builds nests as C programs, traced or with pragmas, and runs them."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import runshape
from random_nests.brute_force import data_set
from random_nests.syntax import Input, Nest

HERE = Path(__file__).parent
THREADS = 4
_SECONDS = 1800


class Trial(NamedTuple):
    """A pragma, and the inputs to run it on."""

    nest: Nest
    line: int
    pragma: str
    inputs: Sequence[Input]


class Builder:
    def __init__(self, folder: Path, compilers: Sequence[str]) -> None:
        self.folder, self._compilers = folder, compilers
        self.source, self.flags = folder / "nests.c", [f"-I{HERE}"]
        self._texts: dict[Nest, tuple[int, list[str]]] = {}
        for name in ("harness", "library", "elsewhere"):
            subprocess.run(["gcc", "-O2", "-c", HERE / f"{name}.c"], cwd=folder, check=True)
        runshape.compile_traced(["-c", str(HERE / "elsewhere.c"), "-o", str(folder / "traced.o")])

    def write(self, nests: Sequence[Nest]) -> None:
        lines, self._texts = ['#include "nests.h"'], {}
        for nest in nests:
            self._texts[nest] = len(lines) + 1, nest.text(len(lines) + 1)
            lines += self._texts[nest][1]
        self.source.write_text("\n".join(lines) + "\n")

    def text_of(self, nest: Nest, line: int, note: str) -> str:
        """With `note` on a line of its own, before `line`."""
        first, lines = self._texts[nest]
        return "\n".join([*lines[: line - first], note, *lines[line - first :]])

    def trace(self, inputs: dict[Nest, list[Input]]) -> Path:
        """Returns the trace's file."""
        rows = [_row(nest.name, "0", 0, each) for nest, given in inputs.items() for each in given]
        declarations = [f"nest {nest.name};" for nest in inputs]
        (self.folder / "table.c").write_text("\n".join(['#include "nests.h"', *declarations, *_tables(rows)]))
        subprocess.run(["gcc", *self.flags, "-c", "table.c"], cwd=self.folder, check=True)
        objects = [str(self.folder / f"{name}.o") for name in ("table", "harness", "library", "traced")]
        runshape.compile_traced(
            [*self.flags, str(self.source), *objects, "-lm", "-o", str(self.folder / "traced")]
        )
        for old in self.folder.glob("traces/*"):
            old.unlink()
        subprocess.run(
            ["./traced"], cwd=self.folder, env={"RUNSHAPE_TRACE": "traces"}, check=True, timeout=_SECONDS
        )
        return next(self.folder.glob("traces/*"))

    def failures(self, trials: Sequence[Trial]) -> list[tuple[int, str]]:
        """The line of each pragma that fails, and how. Each gets a copy of its nest to itself."""
        parts = [
            '#include "nests.h"',
            *("\n".join(self._texts[nest][1]) for nest in {each.nest: 0 for each in trials}),
        ]
        rows = []
        for number, (nest, line, pragma, inputs) in enumerate(trials):
            name = f"{nest.name}_{number}"
            parts += [f'#line 1 "loop-{line}"', self.text_of(nest, line, pragma).replace(nest.name, name)]
            rows += [_row(nest.name, name, line, each) for each in inputs]
        (self.folder / "parallel.c").write_text("\n".join([*parts, *_tables(rows)]))
        return [failure for compiler in self._compilers for failure in self._try(compiler)]

    def _try(self, compiler: str) -> list[tuple[int, str]]:
        name, objects = Path(compiler).name, ["harness.o", "library.o", "elsewhere.o"]
        command = [compiler, "-w", "-fopenmp", *self.flags, "parallel.c", *objects, "-lm", "-o", "parallel"]
        built = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if built.returncode:
            errors = re.findall(r"^loop-(\d+):\d+:\d+: error: (.*)", built.stderr, re.MULTILINE)
            if not errors:
                raise RuntimeError(built.stderr)
            return [(int(line), f"{name} refuses the pragma: {message}") for line, message in errors]
        settings = {
            **os.environ,
            "OMP_NUM_THREADS": str(THREADS),
            "OMP_WAIT_POLICY": "passive",
            "OMP_DYNAMIC": "false",
        }
        output = subprocess.check_output(["./parallel"], cwd=self.folder, env=settings, timeout=_SECONDS)
        return [(int(line), f"with {name} the pragma changes the result") for line in set(output.split())]


def _row(serial: str, parallel: str, line: int, given: Input) -> str:
    return f"{{{serial}, {parallel}, {line}, {', '.join(map(str, given))}}},"


def _tables(rows: list[str]) -> list[str]:
    picks, flags = (
        str(list(each)).replace("[", "{").replace("]", "}")
        for each in zip(data_set(0), data_set(1), strict=True)
    )
    data = f"const int picks[][DATA] = {picks}, flags[][DATA] = {flags};"
    return [data, "const struct trial trials[] = {", *rows, "{0}};"]
