"""The guide's commands run, and print what it shows. tests/test_install.py does the same for tutorials."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import IS_X86, TESTS
from transcripts import follow, steps

GUIDE = TESTS.parent / "docs/guide"
FIRST_PAGE = GUIDE / "getting-started.md"
PAGES = sorted(GUIDE.glob("*.md"))


def shell(script, folder):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def first_folder(tmp_path_factory):
    """What a reader has after the first page."""
    folder = tmp_path_factory.mktemp("guide")
    shutil.copytree(TESTS.parent / "examples", folder / "examples")
    follow(shell, FIRST_PAGE, folder)
    return folder


@pytest.mark.parametrize("page", [each for each in PAGES if each != FIRST_PAGE], ids=lambda page: page.stem)
def test_a_page_needs_only_the_first_and_prints_what_it_shows(first_folder, tmp_path, page):
    shutil.copytree(first_folder, tmp_path, dirs_exist_ok=True)
    if page.stem == "checkpoints" and not IS_X86:
        assert "only for x86-64" in shell(steps(page)[0][0], tmp_path).stderr
    else:
        follow(shell, page, tmp_path)


def test_each_page_opens_with_a_question_and_a_command():
    opening = re.compile(r"# .*\n\n\*\*.*\?\*\*\n\n    \$ ")
    assert [page.name for page in PAGES if not opening.match(page.read_text())] == []


@pytest.mark.parametrize(
    "transcript",
    ["$ echo Took 3 samples\nLost 3 samples", "$ echo 3 rows\n4 rows\n\n...\nName  Share", "$ echo a; false"],
    ids=["first line", "later line", "failure"],
)
def test_a_stale_transcript_is_noticed(tmp_path, transcript):
    (tmp_path / "page.md").write_text("".join(f"    {line}\n" for line in transcript.splitlines()))
    with pytest.raises(AssertionError):
        follow(shell, tmp_path / "page.md", tmp_path)
