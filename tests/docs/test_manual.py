"""The manual's generated pages are current, and what it and the code point to exists."""

import re
import runpy
import tomllib
from dataclasses import asdict

from support import TESTS

from runshape.loops.result.accelerator import Design

ROOT = TESTS.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_the_reference_is_current():
    for name, page in runpy.run_path(str(ROOT / "scripts/reference"))["PAGES"].items():
        assert page() == (ROOT / "docs/reference" / name).read_text(), (
            "Run .venv/bin/python scripts/reference"
        )


def test_the_default_accelerator_is_current():
    settings = tomllib.loads((ROOT / "examples/default-accelerator.toml").read_text())
    assert settings | {"area_budget": None} == asdict(Design())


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


def test_the_pages_that_the_code_names_exist():
    """Stored inputs are left out, as their text must not change."""
    folders = ["src", "native", "tests", "benchmarks", "scripts", "examples"]
    named = {
        (path, file.name)
        for file in files_in(*folders)
        if TESTS / "data" not in file.parents
        for path in re.findall(r"\bdocs/[\w/-]+\.\w+", file.read_text(errors="replace"))
    }
    assert named
    assert [(path, by) for path, by in sorted(named) if not (ROOT / path).exists()] == []


def test_the_source_files_that_the_manual_names_exist():
    """By the end of their path."""
    files = (
        "\n".join(map(str, files_in("src", "native", "tests", "benchmarks", "scripts", "examples"))) + "\n"
    )
    named = {
        path
        for page in PAGES
        if page.parent.name in ("internals", "reference") or page.name == "CONTRIBUTING.md"
        for path in re.findall(r"`([a-z_/0-9]+\.(?:py|c|h))`", page.read_text())
    }
    assert named
    assert [path for path in sorted(named) if f"/{path}\n" not in files] == []


def files_in(*folders):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [path for path in found if path.is_file() and path.suffix not in (".pyc", ".so")]
