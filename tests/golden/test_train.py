"""`runshape train`."""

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
    transcript.run(
        "train plate.ll --labels labels.csv -o model.json", "loops plate.ll --model model.json -o loops.csv"
    )
    golden(transcript.text())
