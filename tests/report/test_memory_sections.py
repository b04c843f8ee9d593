"""The sections that memory detail adds, on a real recording."""

import json

import numpy as np
import pytest
from browser import chromium, settled, visit
from playwright.sync_api import expect
from report.made_runs import made_phases

import runshape
from runshape.report.columns import Columns


def test_they_show_the_analyses_and_follow_the_selection(example_run):
    folder, _ = example_run
    found = runshape.find_complexity(folder)
    phase = json.loads((folder / "phases.json").read_text())["labels"][0]
    with chromium() as browser, visit(browser, folder / "report.html") as seen:
        page = seen.page

        def drawn(plot, field, trace=0):
            settled(page)
            return page.locator(plot).evaluate(f"plot => plot.data.at({trace}).{field}")

        expect(page.locator("#findings")).to_contain_text("Modelled, not measured")
        expect(page.locator("#structures tbody tr")).to_have_count(14)
        expect(page.locator("#complexity figure .main-svg .legend")).to_have_count(len(found.classes))
        assert np.transpose(drawn("#complexity .map", "z")) == pytest.approx(np.array(found.xcor), abs=1e-4)
        assert len(drawn("#timing .over-time", "y", -1)) == len(found.labels)
        whole_run = drawn("#timing .curve", "y")

        page.locator(f'#phase-table tr[data-key="{phase}"] button').click()
        expect(page.locator("#phase-detail [data-group]:visible")).to_contain_text([f"Phase {phase}:"])
        expect(page.locator("#timing .whose")).to_contain_text(f"Phase {phase}")
        assert drawn("#timing .curve", "y") != whole_run
        page.keyboard.press("Escape")
        page.locator("#complexity figcaption").last.click()
        shown = list(map(bool, drawn("#complexity .map", "z", 1)[0]))
        assert shown == [label == len(found.classes) - 1 for label in found.labels]


def test_a_long_run_is_drawn_in_few_columns():
    phases = made_phases([0] * 1501 + [1] * 1000)
    columns = Columns(phases)
    assert (columns.step, len(columns.layout["edges"])) == (3, 835)
    assert columns.layout["phases"] == [0] * 500 + [1] * 334
    assert columns.means(phases.labels)[499:502] == pytest.approx([0, 2 / 3, 1], abs=1e-3)
