import difflib
import itertools
import re
import shutil

import pytest
from goldens import Transcript, agree
from support import TESTS

_MOST_LINES_SHOWN = 80
_OTHER_INPUTS = (
    "bbv/two-phases.bb",
    "estimate-v1.json",
    "graphs.json",
    "loops-v1.json",
    "patch-v1.json",
    "pgo-v1.json",
    "phases-v1.json",
    "phases-v1-sample.json",
    "phases-v1-sampled.json",
    "runs/bzip2.bb.gz",
    "runs/bzip2.metrics.csv",
    "runs/bzip2.truth.csv",
    "samples-v1",
)


@pytest.fixture
def transcript(tmp_path, monkeypatch, capfd):
    """In a fresh folder with the stored inputs."""
    folder = shutil.copytree(TESTS / "data/golden", tmp_path / "here")
    for name in _OTHER_INPUTS:
        shutil.copy(TESTS / "data" / name, folder)
    for name in ("recording-v1", "recording-v1-memory"):
        shutil.copytree(TESTS / "data" / name, folder / name)
    monkeypatch.chdir(folder)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "RUNSHAPE_TRACE", "RUNSHAPE_VALGRIND_OPTIONS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "100")
    return Transcript(capfd)


@pytest.fixture
def golden(request):
    """Compares text with expected/SUBJECT/CASE.txt. Each mask is a pattern and what takes its place."""
    spec = getattr(request.node, "callspec", None)
    case = spec.id if spec else request.node.name.removeprefix("test_")
    path = request.path.parent / "expected" / request.path.stem.removeprefix("test_") / f"{case}.txt"

    def compare(text, masks=()):
        for pattern, replacement in masks:
            text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
        expected = path.read_text(encoding="utf-8") if path.exists() else None
        if expected is not None and agree(expected, text):
            return
        if request.config.getoption("--update-goldens"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            return
        lines = difflib.unified_diff(
            (expected or "").split("\n"), text.split("\n"), str(path), "now", lineterm=""
        )
        shown = "\n".join(itertools.islice(lines, _MOST_LINES_SHOWN))
        pytest.fail(f"{shown}\nIf this change is meant, run pytest with --update-goldens.", pytrace=False)

    return compare
