"""Each section's opening answer against the figures under it, and its command by running it."""

import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from browser import visit
from playwright.sync_api import expect
from report.made_runs import made_phases
from support import cli, refusal

import runshape
from runshape.complexity.result import Classification
from runshape.report import context as report_context
from runshape.report.api import sections_of
from runshape.report.context import Context
from runshape.report.sections.similarity import explained_share

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def page(browser, whole_page):
    with visit(browser, whole_page) as seen:
        yield seen.page


def answer(page, anchor):
    return page.locator(f"#{anchor} .answer:visible").first.inner_text()


def column(page, anchor, label):
    cells = page.locator(f'#{anchor} td[data-label="{label}"]')
    return cells.evaluate_all("all => all.map(each => Number(each.dataset.value))")


def test_every_section_opens_with_an_answer(page):
    sections = page.locator("section")
    assert sections.count() == 13
    for section in sections.all():
        expect(section.locator("p:visible").first).to_have_class("answer")


def test_the_best_structure_has_the_least_error(page):
    errors, names = (
        column(page, "structures", "CPI error"),
        page.locator("#structures td code").all_inner_texts(),
    )
    assert errors == sorted(errors) and {"default", "random", "blocks"} <= set(names)
    best = next(each for each in names if each != "random")
    assert re.match(f"(The )?{best} suits this run best", answer(page, "structures"))


def test_a_class_has_one_period_everywhere(page):
    captions = page.locator("#complexity figcaption").all_inner_texts()
    periods = {str(label): re.search(r"every (\S+)", text)[1] for label, text in enumerate(captions)}
    of_phases = set(
        re.findall(r"class (\d+): sample every (\S+)", page.locator("#phase-detail").text_content())
    )
    assert of_phases == set(periods.items())
    assert all(f"every {each}" in answer(page, "complexity") for each in periods.values())


def test_the_comparison_of_classes_names_its_true_winner(whole_page):
    found = runshape.find_complexity(whole_page.parent / "recording")

    def sentence(own, rival):
        scores = (Classification("ipc xcor", {"ipc": own}), Classification("mean ipc", {"ipc": rival}))
        return replace(found, comparison=scores).summary().parts[-2]

    assert "none does better than ipc xcor" in sentence(0.1, 0.2)
    assert "mean ipc has 10.0%, against 20.0% for ipc xcor" in sentence(0.2, 0.1)


def test_the_loops_that_are_advised_are_parallel(page):
    for anchor, verb in (("loop-table", "Parallelise"), ("loop-gains", "Offload")):
        place = re.match(rf"{verb} (app\.c:\d+)", answer(page, anchor))[1]
        row = page.locator(f"#{anchor} tbody tr", has=page.locator(f"text='{place}'"))
        assert row.locator(".verdict").inner_text() in ("proven", "observed")
        expect(page.locator(".finding", has_text=f"{verb} {place}")).to_be_visible()
    verdicts = page.locator("#loop-table tbody .verdict").all_inner_texts()
    assert "observed" in verdicts
    parallel = verdicts.count("proven") + verdicts.count("observed")
    expect(page.locator(".finding", has_text="only observed")).to_contain_text(f"{parallel} of 7 loops")


def test_inputs_of_different_runs_are_named(page):
    expect(page.locator("h1")).to_contain_text("app 200, and 4 other runs")
    warning = page.locator(".warning", has_text="different runs")
    expect(warning).to_contain_text("The trace of the loops is of the arguments 4.")
    expect(warning).to_contain_text("The timing of PGO is of ./app 1.")


def test_inputs_of_one_command_get_no_warning(whole_page):
    folder = whole_page.parent
    loops = runshape.load_loops(folder / "loops.json")
    same = replace(loops, run=replace(loops.run, arguments=("200",)))
    inputs = sections_of(Context([folder / "recording", same]))[-1]
    assert not inputs.warnings and "all of one command" in inputs.html


def test_a_bbv_file_is_not_taken_for_the_traced_run(whole_page):
    inputs = sections_of(Context([DATA / "bbv/two-phases.bb", whole_page.parent / "loops.json"]))[-1]
    assert "It is not known whether" in inputs.html


def test_two_designs_are_compared_phase_by_phase(page, whole_page):
    phases = runshape.load_phases(whole_page.parent / "phases.json")
    numbers = map(int, page.locator("#estimate td.name b").all_inner_texts())
    speedups = dict(zip(numbers, column(page, "estimate", "Speed-up"), strict=True))
    assert speedups == pytest.approx(
        {each.phase: 2 if each.phase in phases.stages[0].phases else 1 for each in phases.phases}
    )
    assert sum(column(page, "estimate", "Share of the time")) == pytest.approx(1)
    weight = sum(each.weight for each in phases.points if each.phase in phases.stages[0].phases)
    assert f"{1 / (1 - weight / 2):.4g} times as fast as the first, with 95% bounds" in answer(
        page, "estimate"
    )
    assert re.search(r"best in scale.*, at 2\.000", answer(page, "estimate"))


def test_an_estimate_of_other_points_does_not_follow_the_selection(whole_page):
    (section,) = (
        each
        for each in sections_of(Context([made_phases([0, 1]), whole_page.parent / "estimate.json"]))
        if each.anchor == "estimate"
    )
    assert not section.follows and "of other points" in section.warnings[-1]


def test_measured_gains_show_every_turn(page):
    turns = [
        len(json.loads((DATA / name).read_text())["seconds"]) for name in ("pgo-v1.json", "patch-v1.json")
    ]
    assert [each.locator(".point").count() for each in page.locator(".turns").all()] == [
        2 * each for each in turns
    ]
    expect(page.locator("#measured-gains .answer")).to_contain_text(
        ["No speed-up is shown", "1.07 times as fast"]
    )


@pytest.mark.parametrize("anchor", ["phase-table", "timing", "structures", "complexity"])
def test_the_commands_run(page, whole_page, anchor):
    words = shlex.split(page.locator(f"#{anchor} .command code").last.text_content())
    assert words[0] == "runshape"
    if "-o" in words:
        words[words.index("-o") + 1] = output = f"{anchor}.out"
    printed = cli(*words[1:], cwd=whole_page.parent).stdout
    assert (whole_page.parent / output).exists() if "-o" in words else "XCOR of 0.9" in printed


def test_saved_phases_are_drawn_by_what_was_clustered(whole_page, tmp_path):
    recording = whole_page.parent / "recording"
    for settings in ({}, {"error_bars": True}, {"structure": "blocks"}, {"structure": "loops+reuse"}):
        phases = runshape.find_phases(recording, **settings)
        runshape.save_phases(phases, tmp_path / "phases.json")
        assert np.array_equal(Context([recording, tmp_path / "phases.json"]).phases._vectors, phases._vectors)


def test_one_loop_at_two_speeds_is_not_drawn_as_alike(whole_page):
    phases = runshape.find_phases(whole_page.parent / "recording")
    *_, last = phases.stages
    rows = phases._vectors[np.isin(phases.labels, last.phases)]
    fast, slow = rows[len(rows) // 4], rows[3 * len(rows) // 4]
    assert np.linalg.norm(fast - slow) > 20 * np.linalg.norm(fast[:15] - slow[:15])


def test_the_share_of_variance_that_phases_explain():
    phases = made_phases([0, 0, 1, 1], lengths=[5, 5, 5, 5])
    assert explained_share(phases, np.array([[0.0], [2], [4], [6]])) == pytest.approx(4 / 5)


def test_methods_are_compared_on_part_of_a_long_run(whole_page, monkeypatch):
    monkeypatch.setattr(report_context, "MOST_COMPARED_INTERVALS", 40)
    context = Context([whole_page.parent / "recording"])
    html = {each.anchor: " ".join(each.html.split()) for each in sections_of(context)}
    assert f"of 40 of the {context.phases.intervals} intervals, drawn at random" in html["structures"]
    assert "tried on 40 of the intervals" in html["complexity"]
    assert context.complexity.labels == runshape.find_complexity(whole_page.parent / "recording").labels
    pairs = [
        set(zip(each.lengths, each.totals["accesses"], strict=True))
        for each in (context.drawn, context.source)
    ]
    assert pairs[0] < pairs[1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("estimate-v1.json", "1.445"),
        ("pgo-v1.json", "1.021 times"),
        ("patch-v1.json", "patch -p1 -i plate.patch"),
    ],
)
def test_a_stored_result_makes_a_page_by_itself(browser, tmp_path, name, text):
    cli("report", DATA / name, "-o", tmp_path / "page.html")
    with visit(browser, tmp_path / "page.html") as seen:
        expect(seen.page.locator("section").first).to_contain_text(text)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("estimate-v1.json", {"metrics": {}}, "it has no metrics"),
        (
            "estimate-v1.json",
            {"columns": [{"name": "a", "kind": "b", "reason": ""}]},
            "kind has the wrong type",
        ),
        ("pgo-v1.json", {"seconds": []}, "times of its turns"),
        ("patch-v1.json", {"serial_seconds": [1]}, "times of its turns"),
    ],
)
def test_a_result_that_contradicts_itself_is_refused(tmp_path, name, change, cause):
    (tmp_path / name).write_text(json.dumps(json.loads((DATA / name).read_text()) | change))
    assert cause in refusal("report", tmp_path / name, "-o", tmp_path / "page.html")


def test_the_folder_of_pgo_stands_for_its_result(tmp_path):
    (tmp_path / "pgo.json").write_bytes((DATA / "pgo-v1.json").read_bytes())
    assert Context([tmp_path]).given.pgo.evidence == "bursts"
    assert "one result of pgo" in refusal("report", tmp_path, tmp_path, "-o", tmp_path / "page.html")
