"""`runshape export`, in every format."""

from goldens import cases


@cases(
    {
        "bbv_of_recording": ["export memory --format bbv -o out.bb"],
        "bbv_of_bbv": ["export two-phases.bb --format bbv -o out.bb"],
        "csv_of_recording": ["export memory --format csv -o out.csv"],
        "csv_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format csv -o out.csv --json",
        ],
        "csv_of_bbv": ["export two-phases.bb --format csv -o out.csv"],
        "csv_of_samples": ["export samples --format csv -o out.csv"],
        "csv_of_sampled_phases": [
            "#phases samples --points 3 -o phases.json",
            "export phases.json --format csv -o out.csv --json",
        ],
        "simpoint_of_recording": ["export memory --format simpoint -o out"],
        "simpoint_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format simpoint -o out --json",
        ],
        "simpoint_of_bbv": ["export two-phases.bb --format simpoint -o out"],
        "gem5_of_recording": ["export memory --format gem5 -o out"],
        "gem5_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format gem5 -o out --json",
        ],
        "gem5_of_bbv": ["export two-phases.bb --format gem5 -o out"],
        "champsim_of_recording": ["export memory --format champsim -o out"],
        "champsim_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format champsim -o out --json",
        ],
        "champsim_of_bbv": ["export two-phases.bb --format champsim -o out"],
        "pinpoints_of_recording": ["export memory --format pinpoints -o out"],
        "pinpoints_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format pinpoints -o out --json",
        ],
        "pinpoints_of_bbv": ["export two-phases.bb --format pinpoints -o out"],
        "pprof_of_recording": ["export memory --format pprof -o out.pprof"],
        "pprof_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format pprof -o out.pprof --json",
        ],
        "pprof_of_samples": ["export samples --format pprof -o out.pprof"],
        "pprof_of_sampled_phases": [
            "#phases samples --points 3 -o phases.json",
            "export phases.json --format pprof -o out.pprof --json",
        ],
        "callgrind_of_recording": ["export memory --format callgrind -o callgrind.out"],
        "callgrind_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format callgrind -o callgrind.out --json",
        ],
        "callgrind_of_samples": ["export samples --format callgrind -o callgrind.out"],
        "callgrind_of_sampled_phases": [
            "#phases samples --points 3 -o phases.json",
            "export phases.json --format callgrind -o callgrind.out --json",
        ],
        "perfetto_of_recording": ["export memory --format perfetto -o out.pftrace"],
        "perfetto_of_phases": [
            "#phases code --points 3 -o phases.json",
            "export phases.json --format perfetto -o out.pftrace --json",
        ],
        "perfetto_of_samples": ["export samples --format perfetto -o out.pftrace"],
        "perfetto_of_sampled_phases": [
            "#phases samples --points 3 -o phases.json",
            "export phases.json --format perfetto -o out.pftrace --json",
        ],
        "gem5_with_settings": [
            "export code --format gem5 -o out --warmup 30k --rep each --simulator-instructions 5M"
        ],
        "csv_of_structure": ["export memory --format csv --structure loops --interval 1M -o out.csv"],
        "bbv_of_structure": [
            "export memory --format bbv --structure working-set:bits --interval 1M -o out.bb"
        ],
    }
)
def test_export(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
