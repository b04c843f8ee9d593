"""`runshape report`: each section's visible text, and the data of its plots."""

from goldens import cases


@cases(
    {
        "bbv": ["report two-phases.bb -o report.html"],
        "saved_phases": ["report phases-v1-sample.json -o report.html"],
        "code": ["report code -o report.html"],
        "memory": ["report memory -o report.html"],
        "memory_with_phases": [
            "#phases memory --error-bars --points 6 --interval 500k -o phases.json",
            "report memory phases.json -o report.html",
        ],
        "samples": ["report samples -o report.html"],
        "samples_with_truth": ["report code samples -o report.html"],
        "sampled_phases": ["#phases samples --points 3 -o phases.json", "report phases.json -o report.html"],
        "sampled_phases_with_samples": [
            "#phases samples --points 3 -o phases.json",
            "report phases.json samples -o report.html",
        ],
        "results": ["report estimate-v1.json pgo-v1.json patch-v1.json -o report.html"],
        "loops": ["loops plate.ll -o loops.html"],
        "traced_loops": ["report plate-loops.json -o report.html"],
        "recording_with_loops": ["report memory acts-loops.json -o report.html"],
        "samples_with_loops": ["report samples acts-loops.json -o report.html"],
    }
)
def test_report(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
