"""`runshape structures`."""

from goldens import cases


@cases(
    {
        "memory": ["structures memory --points 4", "structures memory --points 4 --json"],
        "code_with_metrics": [
            "structures code --points 4 --metrics metrics.csv",
            "structures code --points 4 --metrics metrics.csv --json",
        ],
        "chosen": [
            "structures memory --points 3 --structure loops+reuse --structure blocks:bits --interval 500k"
            " --seed 1"
        ],
    }
)
def test_structures(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
