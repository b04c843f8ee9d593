import pytest
from simulators import write_regions


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The current folder, which has `regions` and a name that a shell would split and expand."""
    folder = tmp_path / "it's $(a) {out} b" / "here"
    write_regions(folder / "regions")
    monkeypatch.chdir(folder)
    return folder
