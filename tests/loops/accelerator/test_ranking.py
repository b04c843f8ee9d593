"""The example of the tutorial, in the terminal, the query and the report."""

import csv
import json

import pytest
from browser import chromium, visit
from support import TESTS, cli, refusal

import runshape
from runshape.loops.result.accelerator import CLASSES

PLATE = TESTS.parent / "examples/plate.c"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plate")
    outputs = [word for name in ("loops.json", "loops.csv") for word in ("-o", folder / name)]
    return folder, cli("loops", PLATE, "--run", "100 10", "--json", *outputs, cwd=folder)


def test_json(saved):
    folder, done = saved
    loops = json.loads(done.stdout)["loops"]
    gains = [each["accelerator"]["program_speedup"] for each in loops]
    assert gains == sorted(gains, reverse=True)
    assert "step 10: " in done.stderr
    assert sorted(each.name for each in folder.iterdir()) == ["loops.csv", "loops.json"]
    by_line = {each["line"]: each for each in loops}
    stencil, probe = by_line[9], by_line[24]
    assert (stencil["iterations"], by_line[10]["iterations"]) == (980, 980 * 98)
    assert stencil["measured"]["bytes_out"] == 10 * 98 * 98 * 8
    assert (stencil["accelerator"]["class"], stencil["accelerator"]["predicted_class"]) == ("excellent",) * 2
    assert (probe["accelerator"]["class"], probe["accelerator"]["limit"]) == ("poor", "dependences")
    assert by_line[18]["parallel"]["verdict"] == "observed"
    assert len(stencil["accelerator"]["sweep"]) == 24
    assert (
        0 < stencil["accelerator"]["best_design"]["area"] <= json.loads(done.stdout)["design"]["area_budget"]
    )
    assert by_line[36]["time_share"] == pytest.approx(
        sum(by_line[each]["time_share"] for each in (9, 18, 24)), abs=0.001
    )


def test_saved_loops_answer_queries(saved):
    path = saved[0] / "loops.json"
    query = {"where": [{"class": "poor"}, {"time-share": ">0.05"}], "order-by": [{"speedup": False}]}
    assert [each.line for each in runshape.find_loops(path, query=query).loops] == [24]
    table = cli("loops", path, "--be-true", "parallel").stdout
    assert "plate.c:9 is " in table
    assert "plate.c:24" not in table
    details = cli("loops", path, "--details", "--where", "line=10").stdout
    assert all(
        word in details
        for word in (
            "measured",
            "`now` +8 B",
            "modelled",
            "predicted",
            "rule",
            "sweep",
            "design",
            "would not pay",
        )
    )
    assert "cannot be traced" in refusal("loops", path, "--run", "")
    rows = list(csv.DictReader((saved[0] / "loops.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert {each["line"]: each["iterations"] for each in rows}["9"] == "980"


def test_another_accelerator(saved, tmp_path):
    (tmp_path / "small.toml").write_text("partitions = 1\nports = 1\n")
    small = runshape.find_loops(PLATE, run=["100", "10"], accelerator=tmp_path / "small.toml")
    usual = runshape.load_loops(saved[0] / "loops.json")
    less, more = (next(loop.accelerator for loop in each.loops if loop.line == 10) for each in (small, usual))
    assert (less.limit, less.best_design) == ("memory ports", None)
    assert less.speedup < more.speedup / 2


def test_the_report(saved, tmp_path):
    runshape.write_report(saved[0] / "loops.json", tmp_path / "loops.html")
    with chromium() as browser, visit(browser, tmp_path / "loops.html") as seen:
        page = seen.page
        page.wait_for_selector("#loop-gains .sweep .scatterlayer .point")
        assert page.locator("#loop-gains .sweep .scatterlayer .point").count() == 24
        assert page.locator("#loop-gains .overview .scatterlayer .point").count() >= 5
        page.click("#loop-gains tr:has-text('plate.c:24')")
        assert "its dependences limit it" in page.inner_text("#loop-gains .sentence")
        assert "plate.c:24" in page.inner_text("#loop-gains .swept")
        assert "plate.c:24" in page.inner_text("#loop-table .detail h3")
        assert "assumed areas" in page.inner_text("#loop-gains .facts")
        page.click("#loop-gains tr:has-text('plate.c:10')")
        assert "would not pay" in page.inner_text("#loop-table .facts")


def test_without_a_run_the_model_ranks():
    found = runshape.find_loops(PLATE)
    ranks = [CLASSES.index(each.prediction.predicted_class) for each in found.loops]
    assert ranks == sorted(ranks, reverse=True)
    assert (found.loops[-1].line, ranks[-1]) == (24, 0)
    shown = found.summary().table("loops").rows[-1]["Predicted"].text
    assert shown == f"poor ({found.loops[-1].prediction.confidence:.0%})"
