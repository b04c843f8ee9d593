"""One page from a recording, samples and loops; and results in a notebook."""

import shutil
from html.parser import HTMLParser

import pytest
from browser import chromium, visit
from drawn_samples import drawn
from IPython.core.formatters import DisplayFormatter
from playwright.sync_api import expect
from recordings import record, source_of
from support import build, cli

import runshape
from runshape.report.phase_loops import loops_of_phases

SOURCE = """#include <stdlib.h>
double a[4096], b[4096];
static inline void scale(void) {
    for (int i = 0; i < 4096; i++) a[i] = 2 * b[i] + 1;
}
__attribute__((noinline)) void chain(void) {
    for (int i = 1; i < 4096; i++) b[i] = b[i - 1] / 2 + a[i]; /* <img src=x onerror=alert(1)> */
}
int main(int argc, char **argv) {
    int rounds = atoi(argv[1]);
    for (int round = 0; round < rounds; round++) { scale(); b[round % 4096] = a[7]; }
    for (int round = 0; round < rounds; round++) chain();
    return b[9] < 0;
}
"""


@pytest.fixture(scope="module")
def joined(tmp_path_factory):
    folder = tmp_path_factory.mktemp("joined")
    program = build(folder, SOURCE, "-g", name="<b>app")
    recording = record(folder, program, "200", detail="memory", interval=400_000)
    drawn(program)
    cli("loops", folder / "<b>app.c", "--run", "4", "-o", folder / "loops.json", cwd=folder)
    phases = runshape.find_phases(recording.folder, points=2, structure="blocks")
    return folder, source_of(recording), phases, runshape.load_loops(folder / "loops.json")


def lines_of(shares, loops):
    return [{loops.loops[index].line: share for index, share in own.items()} for own in shares]


def test_each_phase_gets_the_loops_that_it_runs(joined, tmp_path):
    folder, source, phases, loops = joined
    first, second = lines_of(loops_of_phases(phases, source, loops, None), loops)
    # `scale` is inlined, so the loop around its call holds it. `chain` is not.
    assert 0.9 < first[4] <= first[11] < 1
    assert second[7] > 0.9 and 12 not in second and second.get(4, 0) < 0.05

    moved = shutil.move(folder / "<b>app", tmp_path / "moved")
    try:
        assert lines_of(loops_of_phases(phases, source, loops, moved), loops) == [first, second]
        by_function = lines_of(loops_of_phases(phases, source, loops, None), loops)
    finally:
        shutil.move(moved, folder / "<b>app")
    assert by_function[1][7] is None and 11 in by_function[0]


def test_choosing_a_phase_shows_its_functions_complexity_and_loops(joined):
    folder, _, phases, _ = joined
    runshape.save_phases(phases, folder / "phases.json")
    cli("report", "loops.json", "samples", "recording", "phases.json", "-o", "page.html", cwd=folder)
    with chromium() as browser, visit(browser, folder / "page.html") as seen:
        page = seen.page
        for anchor in ("timeline", "complexity", "hot-functions", "loop-gains", "loop-table"):
            expect(page.locator(f"#{anchor}")).to_be_visible()
        shown = page.locator("#phase-detail [data-group]:visible")
        page.locator('#timeline button[data-key="0"]').click()
        expect(shown.locator("tr", has_text="<b>app.c:4")).to_contain_text("proven")
        page.locator('#timeline button[data-key="1"]').click()
        expect(shown.locator(".function").first).to_contain_text("chain")
        expect(shown.locator(".behaviour")).to_contain_text("sample every")
        row = shown.locator("tbody tr").first
        expect(row.locator("td")).to_contain_text(["<b>app.c:7", "chain", "%", "no", "x", "x"])
        row.locator("a").click()
        expect(page.locator("#loop-table .source")).to_contain_text("<img src=x onerror=alert(1)>")


def test_phases_of_samples_show_their_loops_too(joined):
    folder, *_ = joined
    runshape.write_report([folder / "samples", folder / "loops.json"], folder / "sampled.html")
    detail = (
        (folder / "sampled.html").read_text().partition('id="phase-detail"')[2].partition("</section>")[0]
    )
    assert "app.c:7" in detail and "not known" in detail


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names.append(tag)

    def handle_data(self, data):
        self.text += data


def test_results_show_in_a_notebook(joined):
    folder, source, phases, loops = joined
    (folder / "results.csv").write_text(
        "interval,cpi\n" + "".join(f"{each.interval},2\n" for each in phases.points)
    )
    results = [
        (phases, "chain"),
        (loops, "<b>app.c:7"),
        (runshape.info(source.name), "<b>app"),
        (runshape.info(folder / "samples"), "<b>app"),
        (runshape.infer(folder / "samples"), "chain"),
        (runshape.estimate(phases, folder / "results.csv"), "0.5"),
        (runshape.find_complexity(source.name), "modelled ipc"),
        (runshape.compare_structures(source.name, structures=["loops"]), "random"),
    ]
    for result, expected in results:
        shown, _ = DisplayFormatter().format(result)
        tags = Tags(shown["text/html"])
        assert expected in tags.text
        assert tags.names.count("b") == 1 and "script" not in tags.names
        assert len(shown["text/plain"]) < 300
