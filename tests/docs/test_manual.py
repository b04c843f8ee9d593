"""The manual's generated pages are current, and what it and the code point to exists."""

import re
import runpy

from support import TESTS

ROOT = TESTS.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_the_reference_is_current():
    for name, page in runpy.run_path(str(ROOT / "scripts/reference"))["PAGES"].items():
        assert page() == (ROOT / "docs/reference" / name).read_text(), (
            "Run .venv/bin/python scripts/reference"
        )


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in ROOT.glob("docs/**/*.md") if str(page.relative_to(ROOT)) not in readme] == []


def test_every_picture_is_shown_and_has_a_script_that_draws_it():
    manual, script = "".join(page.read_text() for page in PAGES), (ROOT / "scripts/pictures").read_text()
    for picture in (ROOT / "docs/pictures").iterdir():
        assert f"pictures/{picture.name})" in manual
        assert f'"{picture.name}"' in script
