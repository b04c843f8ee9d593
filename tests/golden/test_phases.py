"""`runshape phases`, of instructions and of samples."""

from goldens import cases


@cases(
    {
        "bbv": ["phases two-phases.bb -o phases.json", "phases two-phases.bb --json"],
        "real_bbv": ["phases bzip2.bb.gz --max-points 8 -o phases.json"],
        "metrics": ["phases bzip2.bb.gz --points 6 --metrics bzip2.metrics.csv -o phases.json"],
        "error_bars": ["phases bzip2.bb.gz --error-bars --points 12 --seed 3 -o phases.json"],
        "code": ["phases code -o phases.json", "phases code --json"],
        "memory": ["phases memory -o phases.json", "phases memory --json"],
        "memory_error_bars": ["phases memory --error-bars --points 10 -o phases.json"],
        "merged": ["phases memory --interval 500k --points 3 --stream 0 -o phases.json"],
        "structure_loops": ["phases code --structure loops --points 4 -o phases.json"],
        "structure_joined": ["phases memory --structure blocks+working-set:bits --points 4 -o phases.json"],
        "samples": ["phases samples -o phases.json", "phases samples --json"],
        "samples_with_settings": [
            "phases samples --interval 30ms --points 3 --seed 2 --stream 0 --binary acts -o phases.json"
        ],
        "samples_at_most": ["phases samples --max-points 2 -o phases.json"],
        "perf_script": ["phases script.txt --interval 40ms -o phases.json"],
    }
)
def test_phases(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
