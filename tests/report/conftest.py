"""One page that has nearly every section, from real runs of a program of three stages."""

from pathlib import Path

import pytest
from browser import chromium
from drawn_samples import drawn
from recordings import record
from support import build, cli

import runshape

DATA = Path(__file__).parents[1] / "data"
SOURCE = """#include <stdio.h>
#include <stdlib.h>
double a[4096], b[4096];
int order[4096], far[1 << 20];
#define STAGE __attribute__((noinline)) void
STAGE scale(void) {
    for (int i = 0; i < 4096; i++) a[i] = 2 * b[i] + 1;
}
STAGE chain(void) {
    for (int i = 1; i < 4096; i++) b[i] = b[i - 1] / 2 + a[i];
}
STAGE scatter(int step) {
    for (int i = 0; i < 4096; i++) far[(order[i] * step) & ((1 << 20) - 1)] = i;
}
int main(int argc, char **argv) {
    int rounds = atoi(argv[1]);
    for (int i = 0; i < 4096; i++) order[i] = i;
    for (int round = 0; round < rounds; round++) scale();
    for (int round = 0; round < rounds; round++) {
        chain();
        if (b[round] < 0) printf("%d\\n", round);
    }
    for (int round = 0; round < rounds; round++) scatter(2 * round < rounds ? 1 : 129);
    return 0;
}
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def whole_page(tmp_path_factory):
    """The second design halves the CPI of the first stage, `scale`."""
    folder = tmp_path_factory.mktemp("whole")
    program = build(folder, SOURCE, "-g", name="app")
    record(folder, program, "200", detail="memory", interval=200_000)
    drawn(program)
    cli("loops", "app.c", "--run", "4", "-o", "loops.json", cwd=folder)
    cli("phases", "recording", "--error-bars", "--points", "16", "-o", "phases.json", cwd=folder)
    phases = runshape.load_phases(folder / "phases.json")
    for name, faster in (("first.csv", ()), ("second.csv", phases.stages[0].phases)):
        rows = (f"{each.interval},{1 if each.phase in faster else 2}\n" for each in phases.points)
        (folder / name).write_text("interval,cpi\n" + "".join(rows))
    estimated = cli("estimate", "phases.json", "first.csv", "--versus", "second.csv", "--json", cwd=folder)
    (folder / "estimate.json").write_text(estimated.stdout)
    inputs = ("recording", "phases.json", "samples", "loops.json", "estimate.json")
    cli("report", *inputs, DATA / "pgo-v1.json", DATA / "patch-v1.json", "-o", "page.html", cwd=folder)
    return folder / "page.html"
