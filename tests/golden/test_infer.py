"""`runshape infer`."""

from goldens import cases


@cases(
    {
        "graphs_by_likelihood": ["infer graphs.json --method likelihood -o profile.json"],
        "graphs_by_profi": ["infer graphs.json --method profi -o profile.json"],
        "graphs_by_mcf": ["infer graphs.json --method mcf -o profile.json"],
        "graphs_by_propagate": ["infer graphs.json --method propagate -o profile.json"],
        "graphs_by_static": ["infer graphs.json --method static -o profile.json"],
        "graphs_by_raw": ["infer graphs.json --method raw -o profile.json"],
        "samples_by_likelihood": ["infer samples --method likelihood --json"],
        "samples_by_profi": ["infer samples --method profi --json"],
        "samples_by_mcf": ["infer samples --method mcf --json"],
        "samples_by_propagate": ["infer samples --method propagate --json"],
        "samples_by_static": ["infer samples --method static --json"],
        "samples_by_raw": ["infer samples --method raw --json"],
        "graphs_with_costs": ["infer graphs.json --cost block_increase=1 --cost block_decrease=90 --json"],
        "samples_to_json": ["infer samples -o profile.json"],
        "samples_to_llvm": ["infer samples -o acts.prof"],
        "samples_to_gcc": ["infer samples --binary acts -o acts.afdo"],
        "samples_to_bolt": ["infer samples -o acts.fdata"],
        "recording_to_json": ["infer code -o profile.json"],
        "recording_to_llvm": ["infer code --format llvm -o profile"],
        "recording_to_gcc": ["infer code -o acts.afdo"],
        "recording_to_bolt": ["infer code -o acts.fdata"],
        "perf_script": ["infer script.txt -o acts.prof"],
        "two_runs": ["infer samples samples -o acts.prof"],
        "truth": ["infer samples --truth code"],
    }
)
def test_infer(commands, transcript, golden):
    transcript.run(*commands)
    golden(transcript.text())
