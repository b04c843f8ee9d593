"""`runshape estimate`."""

from goldens import cases


@cases(
    {
        "table": [
            "#phases code --points 4 -o phases.json",
            "estimate phases.json metrics.csv --ratio miss_rate=misses/accesses",
            "estimate phases.json metrics.csv --ratio miss_rate=misses/accesses --json",
        ],
        "bounds": [
            "#phases code --error-bars --points 16 -o phases.json",
            "estimate phases.json metrics.csv --precision 2%",
            "estimate phases.json metrics.csv --precision 2% --json",
        ],
        "bounds_versus": [
            "#phases code --error-bars --points 16 -o phases.json",
            "estimate phases.json metrics.csv --versus faster.csv",
            "estimate phases.json metrics.csv --versus faster.csv --json",
        ],
        "simpoint_files": [
            "estimate three.simpoints --weights three.weights metrics.csv",
            "estimate three.simpoints --weights three.weights metrics.csv --json",
        ],
        "gem5": [
            "estimate three.simpoints --weights three.weights gem5-0.txt gem5-1.txt gem5-2.txt --stat 'l2.*'",
            "estimate three.simpoints --weights three.weights gem5-0.txt gem5-1.txt gem5-2.txt --stat "
            "'l2.*' --json",
        ],
        "champsim": [
            "estimate three.simpoints --weights three.weights champsim-0.txt champsim-1.txt champsim-2.txt",
            "estimate three.simpoints --weights three.weights champsim-0.txt champsim-1.txt "
            "champsim-2.txt --json",
        ],
        "champsim_json": [
            "estimate three.simpoints --weights three.weights champsim-0.json champsim-1.json "
            "champsim-2.json",
            "estimate three.simpoints --weights three.weights champsim-0.json champsim-1.json "
            "champsim-2.json --json",
        ],
        "other_length": [
            "estimate three.simpoints --weights three.weights gem5-0.txt gem5-1.txt gem5-2.txt --interval"
            " 50k --any-length"
        ],
    }
)
def test_estimate(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
