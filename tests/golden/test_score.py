"""`runshape score`."""

from pathlib import Path


def test_score(transcript, golden):
    Path("suite.csv").write_text(
        "workload,points,results,reference\nfirst,a.json,metrics.csv,0.01\nsecond,b.json,faster.csv,0.02\n"
    )
    transcript.run(
        "#phases code --error-bars --points 20 -o a.json",
        "#phases code --error-bars --points 20 --seed 1 -o b.json",
        "score suite.csv --clock 2GHz",
        "score suite.csv --clock 2GHz --json",
    )
    golden(transcript.text())
