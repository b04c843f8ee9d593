import os
import subprocess

import pytest

import runshape
from runshape.loops.tracing.trace_file import read_traces


@pytest.fixture(scope="session")
def analysed(tmp_path_factory):
    """The loops of some source text, by line."""

    def analyse(source, *flags, suffix=".c", **settings):
        path = tmp_path_factory.mktemp("loops") / f"a{suffix}"
        path.write_text(source)
        found = runshape.find_loops(path, flags=flags, **settings)
        assert not found.failures, found.failures[0].message
        return {loop.line: loop for loop in sorted(found.loops, key=lambda loop: loop.id, reverse=True)}

    return analyse


class TracedProgram:
    def __init__(self, folder, source, *flags):
        self.source, self.path, self._runs = folder / "program.c", folder / "program", 0
        self.source.write_text(source)
        runshape.compile_traced([str(self.source), *flags, "-o", str(self.path)])

    def run(self, *arguments, status=0, **settings):
        """The folder of its traces."""
        self._runs += 1
        folder = self.path.with_name(f"traces-{self._runs}")
        environment = {**os.environ, "RUNSHAPE_TRACE": str(folder)}
        done = subprocess.run([self.path, *map(str, arguments)], env=environment, timeout=120, **settings)
        assert done.returncode == status
        return folder

    def records(self, *arguments, **settings):
        """By the line of each loop."""
        trace = read_traces([self.run(*arguments, **settings)])
        return {site.id.line: record for site, record in trace.loops.items()}

    def line(self, text):
        return next(
            number for number, line in enumerate(self.source.read_text().split("\n"), 1) if text in line
        )


@pytest.fixture(scope="session")
def traced(tmp_path_factory):
    return lambda source, *flags: TracedProgram(tmp_path_factory.mktemp("traced"), source, *flags)
