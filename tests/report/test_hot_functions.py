"""The report of samples, in Chromium."""

import pytest
from browser import chromium, visit
from drawn_samples import drawn
from pgo_support import PROFILING, THROWS, compiled
from recordings import record
from support import cli

import runshape
from runshape.base.progress import no_progress
from runshape.inputs import Input
from runshape.report.sections.hot_functions.advice import sampling_advice
from runshape.report.sections.hot_functions.hot_code import hot_code


def test_hot_functions_show_sampled_inferred_and_exact_counts(tmp_path):
    program = compiled(tmp_path / "<b>program", "clang++", *PROFILING, THROWS)
    samples, recording = drawn(program), record(tmp_path, program, "200", interval=10**5).folder
    cli("report", samples, "-o", tmp_path / "alone.html")
    runshape.write_report([recording, samples], tmp_path / "both.html")
    profile = runshape.infer(samples, truth=recording)
    functions = {function.name: function for function in profile.functions}

    with chromium() as browser:
        with visit(browser, tmp_path / "alone.html") as seen:
            page = seen.page
            assert "<b>program" in page.inner_text("h1")
            assert page.inner_text(".function-graph:visible h3") == "work"
            assert "line 1" in page.inner_text(".function-graph:visible tbody")
            page.click("#hot-functions tr[title=risky]")
            graph = page.locator(".function-graph:visible")
            assert graph.locator("th").all_inner_texts()[-2:] == ["Sampled", "Inferred"]
            entry, cells = (
                functions["risky"].blocks[0],
                graph.locator("tbody tr").first.locator("td").all_inner_texts(),
            )
            assert (cells[1], cells[4]) == (hex(entry.address), f"{entry.samples:,}")
            dot, row = graph.evaluate(
                """graph => ["circle", "tr"].map((tag) => {
                    const box = [...graph.querySelectorAll(tag)].at(-1).getBoundingClientRect();
                    return box.y + box.height / 2;
                })"""
            )
            assert dot == pytest.approx(row, abs=2)
            assert page.locator(".function-graph g.back").count() > 0
        with visit(browser, tmp_path / "both.html") as seen:
            assert seen.page.locator(".function-graph:visible th").all_inner_texts()[-1] == "Exact"
            assert f"{profile.accuracy[0].block_overlap:.3f}" in seen.page.inner_text("#accuracy")
            assert seen.page.locator("#timeline").count() == 1


def test_whether_there_are_enough_samples(tmp_path):
    program = compiled(tmp_path / "program", "clang++", *PROFILING, THROWS)
    few, many = (
        hot_code([Input(drawn(program, count=each)).samples()], None, None, no_progress)
        for each in (300, 30_000)
    )
    assert 0 < 3 * many.timer_change < few.timer_change

    def answer(hot, change):
        return sampling_advice(hot.profile, change, [runshape.info(tmp_path / "samples")])[0]

    assert "too few to judge by" in answer(few, 0.001)
    assert "are enough" in answer(many, many.timer_change)
    assert "too few: more would change about 9.0%" in answer(many, 0.09) and "9 times as many" in answer(
        many, 0.089
    )
