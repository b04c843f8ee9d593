"""Selecting, resizing, sorting, filtering, going back and the keyboard, by what is on the screen."""

from xml.etree import ElementTree

import pytest
from browser import serious_findings, settled, visit
from playwright.sync_api import expect

NARROW = {"width": 390, "height": 800}
LOOP_ROWS = "#loop-table tbody tr:visible"


@pytest.fixture
def page(browser, whole_page):
    with visit(browser, whole_page, permissions=["clipboard-read", "clipboard-write"]) as seen:
        yield seen.page


def lane(page, name):
    return page.locator("#timeline .names .stage", has_text=name)


def loop_lines(page, rows=LOOP_ROWS):
    return [int(text.split(":")[1]) for text in page.locator(f"{rows} td button").all_inner_texts()]


def charts_fill_their_boxes(page):
    settled(page)
    sizes = page.locator(".plot").evaluate_all(
        """plots => plots.map(plot => [plot, plot.querySelector(".main-svg")].map(
            each => [each.clientWidth, each.clientHeight]))"""
    )
    assert len(sizes) > 8
    return all(box == drawn and box[1] > 100 for box, drawn in sizes)


def test_a_selection_survives_resizing(page):
    lane(page, "chain").click()
    for width in (700, 1500):
        page.set_viewport_size({"width": width, "height": 800})
        assert charts_fill_their_boxes(page)
        expect(page.locator("#selection")).to_contain_text("Stage chain")
        expect(page.locator("#selection button")).to_be_in_viewport(ratio=1)
        expect(page.locator("nav a", has_text="Timeline")).to_be_in_viewport()


def test_a_stage_reaches_every_section_or_it_says_so(page):
    lane(page, "scale").click()
    settled(page)

    def contents():
        return dict(page.locator("section").evaluate_all("all => all.map(each => [each.id, each.innerHTML])"))

    before = contents()
    lane(page, "chain").click()
    settled(page)
    unchanged = [anchor for anchor, html in contents().items() if before[anchor] == html]
    ignoring = page.locator("section", has_text="Does not follow the selected stage")
    assert ignoring.evaluate_all("all => all.map(each => each.id)") == unchanged
    assert unchanged == ["structures", "measured-gains", "provenance"]
    expect(page.locator("#phase-detail .answer:visible")).to_contain_text("Stage chain is")
    expect(page.locator("#timing .whose")).to_have_text("Stage chain")
    expect(page.locator("#hot-functions .sortable tbody tr:visible").first).to_contain_text("chain")
    for rows in (LOOP_ROWS, "#loop-gains tbody tr:visible"):
        assert 10 in loop_lines(page, rows) and 17 not in loop_lines(page, rows)
    assert all("chain" in each for each in page.locator("#phase-table .within .name").all_inner_texts())


def test_phases_are_one_level_down(page):
    lanes = page.locator("#timeline .names [data-key]:visible .clip")
    expect(lanes).to_have_text(["scale", "chain", "scatter"])
    page.click("text=Show the phases")
    assert lanes.count() == 3 + page.locator("#phase-table .sortable tbody tr").count()
    names, plot = (
        page.locator(f"#timeline {each}").bounding_box() for each in (".names", ".subplot.xy .hm image")
    )
    last = page.locator("#timeline .names .phase").last.bounding_box()
    assert plot["y"] > names["y"] and plot["y"] + plot["height"] == pytest.approx(
        last["y"] + last["height"], abs=3
    )


def test_a_class_that_a_stage_lacks_is_said_to_be_so(page):
    lane(page, "scale").click()
    own = page.locator("#phase-detail .behaviour:visible").inner_text()
    figures = page.locator("#complexity figure")
    missing = next(label for label in range(figures.count()) if f"class {label}:" not in own)
    figures.nth(missing).locator("figcaption button").press("Enter")
    expect(page.locator("#complexity .overlap")).to_contain_text(
        f"Stage scale has no interval in class {missing}"
    )


def test_sorting(page):
    page.click("#loop-table th >> text=Loop")
    assert loop_lines(page) == [7, 10, 13, 17, 18, 19, 23]
    page.click("#loop-table th >> text=Loop")
    assert loop_lines(page) == [23, 19, 18, 17, 13, 10, 7]
    for section, heading, label in (
        ("loop-gains", "Iterations", "Iterations"),
        ("loop-table", "Gain", "Program"),
    ):
        page.click(f"#{section} th >> text='{heading}'")
        cells = page.locator(f"#{section} td[data-label='{label}']")
        values = cells.evaluate_all("all => all.map(each => Number(each.dataset.value))")
        assert values == sorted(values, reverse=True) and values[0] > values[-1]


def test_filtering(page):
    box, status = page.locator("#loop-table input"), page.locator("#loop-table .status")
    box.fill("printf")
    assert loop_lines(page) == [19]
    expect(status).to_have_text("1 of 7 loops with “printf”.")
    box.fill("no")
    assert set(page.locator(f"{LOOP_ROWS} .verdict").all_inner_texts()) == {"no"}
    box.fill("nothing like it")
    expect(status).to_have_text("No loop with “nothing like it”.")


def test_back_keeps_the_filter_and_the_selection(page):
    lane(page, "chain").click()
    page.fill("#loop-table input", "proven")
    shown = loop_lines(page)
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#loop-table input")).to_have_value("proven")
    expect(page.locator("#loop-table .status")).to_contain_text("with “proven” in Stage chain")
    expect(page.locator("#selection")).to_contain_text("Stage chain")
    assert loop_lines(page) == shown


def test_a_jump_takes_the_focus_and_back_returns(page):
    page.locator("#loop-gains tbody tr", has_text="app.c:10").click()
    link = page.locator("#loop-gains .sentence a")
    link.press("Enter")
    expect(page.locator("#loop-source")).to_be_focused()
    expect(page.locator("#loop-source h3")).to_be_in_viewport()
    expect(page.locator("#loop-source .blocked")).to_contain_text("b[i - 1] / 2")
    page.go_back()
    expect(link).to_be_in_viewport()
    expect(page.locator("#selection")).to_contain_text("app.c:10")


def test_a_row_stays_under_the_pointer(page):
    for line in (19, 17):
        row = page.locator(LOOP_ROWS, has_text=f"app.c:{line}")
        row.scroll_into_view_if_needed()
        before = row.bounding_box()
        page.mouse.dblclick(before["x"] + 5, before["y"] + 5)
        settled(page)
        assert row.bounding_box()["y"] == pytest.approx(before["y"], abs=1)
        expect(page.locator("#loop-source h3")).to_contain_text(f"app.c:{line}")
        expect(page.locator("#selection")).to_contain_text(f"app.c:{line}")


def tab_to(page, text):
    for _ in range(40):
        page.keyboard.press("Tab")
        if text in page.evaluate("document.activeElement.innerText"):
            return
    raise AssertionError(f"Tab does not reach {text}")


def test_the_keyboard_selects_zooms_and_copies(page):
    ticks = page.locator("#timeline .xtick text")
    whole = ticks.all_text_contents()
    tab_to(page, "Timeline")
    page.keyboard.press("Enter")
    expect(page.locator("#timeline")).to_be_focused()
    tab_to(page, "scatter")
    page.keyboard.press("Space")
    expect(lane(page, "scatter")).to_have_attribute("aria-pressed", "true")
    seen = [whole]
    for control in ("Zoom in", "Earlier", "Whole run"):
        tab_to(page, control)
        page.keyboard.press("Enter")
        seen.append(ticks.all_text_contents())
    assert "0" not in seen[1] and seen[2][0] == "0" and seen[2] != whole == seen[3]
    page.keyboard.press("Escape")
    expect(page.locator("#selection button")).to_be_hidden()

    page.locator("#loop-table input").fill("app.c:7")
    tab_to(page, "app.c:7")
    page.keyboard.press("Enter")
    tab_to(page, "Copy")
    page.keyboard.press("Enter")
    expect(page.locator("#loop-source .copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith("#pragma omp parallel for")


def test_a_narrow_window_shows_what_decides(page):
    page.set_viewport_size(NARROW)
    lane(page, "scale").click()
    assert charts_fill_their_boxes(page)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    deciding = {
        "structures": "CPI error",
        "loop-gains": "Program",
        "loop-table": "Program",
        "estimate": "Speed-up",
    }
    for anchor, label in deciding.items():
        cell = page.locator(f"#{anchor} td[data-label='{label}']:visible").first.bounding_box()
        assert cell["x"] + cell["width"] < NARROW["width"] - 20, anchor
    legend, title = (
        page.locator(f"#timing .over-time {each}").bounding_box() for each in (".legend", ".g-xtitle")
    )
    assert legend["y"] >= title["y"] + title["height"]
    expect(page.locator("#selection button")).to_be_in_viewport(ratio=1)
    assert serious_findings(page) == {}


@pytest.mark.parametrize(("scheme", "paper"), [("light", "rgb(255, 255, 255)"), ("dark", "rgb(26, 32, 42)")])
def test_both_themes_follow_the_system_and_are_accessible(browser, whole_page, scheme, paper):
    with visit(browser, whole_page, color_scheme=scheme) as seen:
        page = seen.page
        lane(page, "chain").click()
        page.locator(LOOP_ROWS, has_text="app.c:10").click()
        papers = page.locator("#timeline"), page.locator("#timeline .main-svg").first
        for each in papers:
            expect(each).to_have_css("background-color", paper)
        assert serious_findings(page) == {}
        page.click("#theme")
        for each in papers:
            expect(each).not_to_have_css("background-color", paper)


def test_axe_notices_a_fault(page):
    page.evaluate("document.querySelector('#theme').textContent = ''")
    assert list(serious_findings(page)) == ["button-name"]


def test_every_chart_is_saved_as_svg_on_white(browser, whole_page):
    with visit(browser, whole_page, color_scheme="dark") as seen:
        buttons, texts = seen.page.locator("text=Save SVG").all(), []
        assert len(buttons) == seen.page.locator(".plot").count()
        for button in buttons:
            with seen.page.expect_download() as saving:
                button.click()
            picture = ElementTree.parse(saving.value.path()).getroot()
            assert saving.value.suggested_filename.endswith(".svg")
            assert "rgb(255, 255, 255)" in picture[0].get("style")
            texts.append(" ".join(picture.itertext()))
        assert "Stage scatter" in texts[0] and "Instructions executed" in texts[0]
