"""`runshape estimate`."""

import shutil
from pathlib import Path

from goldens import cases
from simulators import write_champsim, write_regions
from support import TESTS

import runshape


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
        "clock": [
            "estimate three.simpoints --weights three.weights metrics.csv --instructions 4.7M --clock 3GHz"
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


def test_regions(transcript, golden):
    write_regions(Path("regions"))
    for name, sets in (("base", 8), ("large", 12)):
        runshape.simulate("regions", name, champsim=write_champsim(Path("bin", name), sets))
    shutil.copytree(TESTS / "data/regions-v1", "one")
    shutil.copytree(TESTS / "data/results-v1", "counted")
    transcript.run(
        "estimate regions base --versus large",
        "estimate one counted --clock 1MHz",
        "estimate one counted --clock 1MHz --json",
    )
    golden(transcript.text())


def test_cold(transcript, golden):
    shutil.copytree(TESTS / "data/champsim", "perl")
    results = " ".join(map(str, sorted(Path("perl/short").iterdir())))
    transcript.run(f"estimate perl/regions {results} --cache-size 2MiB --clock 4GHz")
    golden(transcript.text())
