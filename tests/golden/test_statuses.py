"""Wrong input ends with the same status as ever. Its wording is free to improve."""

import pytest

_WRONG_INPUT = [
    "info missing",
    "info acts.c",
    "info two-phases.bb",
    "phases missing",
    "phases acts",
    "phases graphs.json",
    "phases samples --error-bars",
    "phases two-phases.bb --structure loops",
    "structures two-phases.bb",
    "structures samples",
    "complexity samples",
    "complexity series.csv --column missing",
    "estimate phases-v1-sampled.json metrics.csv",
    "estimate phases-v1.json missing",
    "estimate code metrics.csv",
    "export samples --format gem5 -o out",
    "export phases-v1.json --format bbv -o out",
    "export loops-v1.json --format csv -o out",
    "infer two-phases.bb --json",
    "infer phases-v1.json --json",
    "infer samples --binary acts.c --json",
    "loops samples",
    "loops plate.ll --trace samples",
    "train plate.ll -o model.json",
    "report acts -o out.html",
    "report graphs.json -o out.html",
    "report code memory -o out.html",
    "simpoint -loadFVFile missing -k 2",
    "suite missing.toml -o out",
]
_STATUSES = {
    **dict.fromkeys(_WRONG_INPUT, 1),
    "nonsense": 2,
    "phases": 2,
    "phases code --nonsense": 2,
    "export code --format nonsense -o out": 2,
    "infer samples": 2,
}


@pytest.mark.parametrize(("command", "status"), _STATUSES.items(), ids=_STATUSES)
def test_status(command, status, transcript):
    transcript.run(command)
    assert transcript.text().splitlines()[1:3] == [f"status {status}", "--- stderr"]
