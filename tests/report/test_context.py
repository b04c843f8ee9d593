"""However many sections need an input, the report reads it once."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import TESTS

import runshape
from runshape.io.chunks import ChunkReader


@pytest.mark.parametrize("inputs", [["memory"], ["samples"], ["memory", "samples", "acts-loops.json"]])
def test_each_input_is_parsed_and_checksummed_once(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(TESTS / "data/golden", tmp_path / "here"))
    passes, parsed = Counter(), []
    chunks, loads = ChunkReader.__iter__, json.loads

    def counted_chunks(reader):
        passes[reader.path.resolve()] += 1
        return chunks(reader)

    def noted_loads(text, **settings):
        parsed.append(text)
        return loads(text, **settings)

    monkeypatch.setattr(ChunkReader, "__iter__", counted_chunks)
    monkeypatch.setattr(json, "loads", noted_loads)
    runshape.write_report(inputs, "report.html")

    assert {path.relative_to(Path.cwd()).parts[0] for path in passes} == set(inputs) - {"acts-loops.json"}
    assert set(passes.values()) == {1}
    assert parsed.count(Path("acts-loops.json").read_text()) == inputs.count("acts-loops.json")
