"""`runshape loops`, on stored IR, so that this machine's clang has no say."""

from goldens import cases


@cases(
    {
        "text": ["loops plate.ll", "loops plate.ll --details", "loops plate.ll --groups"],
        "json": ["loops plate.ll --json"],
        "csv": ["loops plate.ll -o loops.csv"],
        "query": [
            "loops plate.ll --query query.json",
            "loops plate.ll --where 'fp-ops>=1' --be-true innermost --order-by fp-ops --limit 2",
            "loops plate.ll --preset simd",
        ],
        "traced": [
            "loops plate.ll --trace plate.trace -o loops.json -o loops.csv",
            "loops plate.ll --trace plate.trace --details",
        ],
        "accelerator": ["loops plate.ll --trace plate.trace --accelerator accelerator.toml -o loops.csv"],
        "saved": ["loops plate-loops.json --details", "loops plate-loops.json --preset threads --json"],
        "first_saved": ["loops loops-v1.json", "loops loops-v1.json --json"],
    }
)
def test_loops(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
