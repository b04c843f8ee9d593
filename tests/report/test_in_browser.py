"""`visit` fails each of these tests on a console error or a network request."""

import io
from dataclasses import replace

import pytest
from browser import settled, visit
from PIL import Image
from playwright.sync_api import expect
from report.made_runs import made_info, made_phases, wandering_labels, write_report

from runshape.base.colours import phase_colour
from runshape.report.page import Section, render_page

TIMELINE = "#timeline .plot"
MATRIX = "#similarity .plot"
MARKUP = (
    '<a href="x">a</a><b>&lt;%{x}</b>"\'',
    "</script><!--<script>alert(1)</script>",
    "<img src=x.png onerror=alert(2)>",
)


def position(page, plot, x, y):
    """Where in the window a plot draws (x, y)."""
    page.locator(plot).scroll_into_view_if_needed()
    return page.locator(plot).evaluate(
        """(plot, [x, y]) => {
            const box = plot.getBoundingClientRect(), {xaxis, yaxis} = plot._fullLayout;
            return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
        }""",
        [x, y],
    )


def hover(page, plot, x, y):
    page.mouse.move(*position(page, plot, x, y))
    label = page.locator(f"{plot} .hovertext")
    expect(label).to_be_visible()
    return label


def colour_at(page, plot, x, y):
    """The colour of the plot's main heat map at (x, y), or None where it is clear."""
    settled(page)
    red, green, blue, alpha = page.locator(f"{plot} .subplot.xy .hm image").first.evaluate(
        """async (drawn, [x, y]) => {
            const box = drawn.getBoundingClientRect(), image = new Image();
            image.src = drawn.href.baseVal;
            await image.decode();
            const context = new OffscreenCanvas(box.width, box.height).getContext("2d");
            context.drawImage(image, 0, 0, box.width, box.height);
            return [...context.getImageData(x - box.x, y - box.y, 1, 1).data];
        }""",
        position(page, plot, x, y),
    )
    return f"#{red:02x}{green:02x}{blue:02x}" if alpha else None


def screen_colour(page, plot, x, y):
    settled(page)
    left, top = position(page, plot, x, y)
    pixel = page.screenshot(clip={"x": left, "y": top, "width": 1, "height": 1})
    return Image.open(io.BytesIO(pixel)).convert("RGB").getpixel((0, 0))


def selected_keys(page):
    return page.locator(".selected").evaluate_all("marked => marked.map(element => element.dataset.key)")


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_plots_are_drawn_over_instructions_and_share_a_selection(browser, tmp_path):
    phases = made_phases([0, 1, 1, 0, 2], lengths=[100, 300, 0, 100, 100], skipped=1000)
    with visit(browser, write_report(tmp_path, phases, made_info(phases))) as seen:
        page = seen.page
        assert colour_at(page, TIMELINE, 1020, 0) == phase_colour(0)
        assert colour_at(page, TIMELINE, 1380, 1) == phase_colour(1)
        assert colour_at(page, TIMELINE, 1380, 0) is None
        assert page.locator(f"{TIMELINE} .scatterlayer .point").count() == 3
        expect(hover(page, TIMELINE, 1250, 1)).to_contain_text("point: interval 1, weight 50.0%")
        assert colour_at(page, MATRIX, 1050, 1050) < colour_at(page, MATRIX, 1050, 1450) < "#404040"
        assert colour_at(page, MATRIX, 1050, 1250) > "#808080"

        page.evaluate("window.heard = []; runshape.onSelect('phase', key => heard.push(key))")
        hover(page, TIMELINE, 1380, 1)
        page.mouse.click(*position(page, TIMELINE, 1380, 1))
        assert selected_keys(page) == ["1"] * 3  # in the findings, the timeline and the table
        assert colour_at(page, TIMELINE, 1020, 0) != phase_colour(0)
        assert colour_at(page, TIMELINE, 1380, 1) == phase_colour(1)

        page.click("#phase-table tr[data-key='2']")
        assert set(selected_keys(page)) == {"2"}
        expect(page.locator("#selection")).to_contain_text("Phase 2: lzma_lzma_optimum_normal")
        assert colour_at(page, TIMELINE, 1380, 1) != phase_colour(1)
        faded, kept = (screen_colour(page, MATRIX, place, place) for place in (1050, 1550))
        assert min(faded) > 190 and max(kept) < 60

        hover(page, MATRIX, 1250, 1450)
        page.mouse.click(*position(page, MATRIX, 1250, 1450))
        page.keyboard.press("Escape")
        assert page.evaluate("heard") == ["1", "2", "0", None]
        assert selected_keys(page) == []

        page.click("#phase-table th >> text=Share")
        assert page.locator("#phase-table td.phase b").all_inner_texts() == ["1", "0", "2"]


def test_a_double_click_zooms_out_and_selects_nothing(browser, tmp_path):
    with visit(browser, write_report(tmp_path, made_phases([0, 0, 1, 1]))) as seen:
        page = seen.page
        page.locator(TIMELINE).evaluate("plot => void Plotly.relayout(plot, {'xaxis.range[1]': 1e7})")
        last_tick = page.locator(f"{TIMELINE} .xtick").last
        expect(last_tick).to_have_text("10M")
        hover(page, TIMELINE, 5e6, 0)
        page.mouse.dblclick(*position(page, TIMELINE, 5e6, 0))
        expect(last_tick).to_have_text("40M")
        expect(page.locator("#selection button")).to_be_hidden()


def test_markup_stays_text(browser, tmp_path):
    text = " ".join(MARKUP) + "\x1b\udcff"
    shown = " ".join(MARKUP) + r"\x1b\xff"
    phases = made_phases([0, 1, 2], names=MARKUP, source=text, method=text, warnings=(text,))
    info = made_info(phases, command=MARKUP, directory=text, region=text)
    with visit(browser, write_report(tmp_path, phases, info, title=text)) as seen:
        page = seen.page
        assert page.inner_text("h1") == shown
        assert page.inner_text(".warning") == f"Warning {shown}"
        assert page.inner_text("#provenance").count(shown) == 5
        assert page.locator("#phase-table .name").all_inner_texts() == list(MARKUP)
        for phase, name in enumerate(MARKUP):
            expect(hover(page, TIMELINE, 1e6, phase)).to_contain_text(name)
            expect(hover(page, TIMELINE, (phase + 0.5) * 1e7, phase)).to_contain_text(f"{name}simulation")
        expect(hover(page, MATRIX, 5e6, -6e5)).to_contain_text(MARKUP[0])
        page.click("#timeline button[data-key='2']")
        expect(page.locator("#selection")).to_contain_text(MARKUP[2])
        assert page.locator("img, a[href=x], svg a").count() == 0


def test_a_long_run_is_small_and_zooms_to_single_intervals(browser, tmp_path):
    phases = made_phases(wandering_labels(100_000, 32), points_per_phase=2)
    path = write_report(tmp_path, phases, made_info(phases))
    assert path.stat().st_size < 15e6
    with visit(browser, path) as seen:
        page = seen.page
        note = page.locator("#timeline .binning")
        expect(note).to_contain_text("Each column merges")
        expect(page.locator("#similarity .binning")).to_contain_text("mean of 250 intervals")
        assert page.locator(f"{TIMELINE} .scatterlayer .point").count() == 64
        for _ in range(2):
            start, end = page.locator(TIMELINE).evaluate("plot => plot.layout.xaxis.range")
            page.mouse.move(*position(page, TIMELINE, start + 0.50 * (end - start), 5))
            page.mouse.down()
            page.mouse.move(*position(page, TIMELINE, start + 0.53 * (end - start), 5), steps=2)
            page.mouse.up()
            page.wait_for_timeout(400)  # or the next press makes a double click
        expect(note).to_have_text("Every interval in view is drawn.")
        start, end = page.locator(TIMELINE).evaluate("plot => plot.layout.xaxis.range")
        interval = round((start + end) / 2e7)
        phase = phases.labels[interval]
        assert colour_at(page, TIMELINE, sum(phases.lengths[:interval]) + 5e6, phase) == phase_colour(phase)
        page.click("#timeline >> text=Whole run")
        expect(note).to_contain_text("Each column merges")


def test_long_names_fit_and_the_matrix_stays_square_as_the_window_narrows(browser, tmp_path):
    phases = made_phases(wandering_labels(40, 5))
    with visit(browser, write_report(tmp_path, phases, made_info(phases, command=("x" * 900,)))) as seen:
        page = seen.page
        page.click("#phase-table tr[data-key='1']")
        assert fits_the_window(page)
        page.set_viewport_size({"width": 400, "height": 800})
        expect(page.locator(f"{MATRIX} .main-svg").first).to_have_attribute("height", "290")
        area = page.locator(f"{MATRIX} .subplot.xy .hm image").first.bounding_box()
        assert area["width"] == pytest.approx(area["height"], abs=2)
        assert fits_the_window(page)


def test_one_interval_without_names_or_a_recording(browser, tmp_path):
    phases = replace(made_phases([0], lengths=[1000], names=()), stream=None)
    with visit(browser, write_report(tmp_path, phases)) as seen:
        assert colour_at(seen.page, TIMELINE, 20, 0) == colour_at(seen.page, TIMELINE, 980, 0) == "#2f6fce"
        assert "Hottest" not in seen.page.inner_text("#phase-table")


@pytest.mark.parametrize("script", ["console.error('no')", "missing()", "new Image().src = 'beside.png'"])
def test_a_faulty_section_is_noticed(browser, tmp_path, script):
    path = tmp_path / "faulty.html"
    path.write_text(render_page("t", [Section("faulty", "Faulty", "", script=script)]), encoding="utf-8")
    with pytest.raises(AssertionError), visit(browser, path) as seen:
        seen.page.wait_for_timeout(100)
