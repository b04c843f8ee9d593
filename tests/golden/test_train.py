"""`runshape train`."""

from pathlib import Path

from goldens import cases


@cases(
    {
        "trace": ["train plate.ll --trace plate.trace --no-evaluate -o model.json --json"],
    }
)
def test_train(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())


def test_labels(transcript, golden):
    """Labels are matched with the end of a full path, which the stored IR cannot have."""
    stored = Path("plate.ll").read_text()
    Path("plate.ll").write_text(stored.replace('directory: "."', f'directory: "{Path.cwd()}"'))
    transcript.run(
        "train plate.ll --labels labels.csv -o model.json", "loops plate.ll --model model.json -o loops.csv"
    )
    golden(transcript.text())
