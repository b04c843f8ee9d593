"""Mutated files, through each parser and the analysis behind it. They must open, or be refused clearly."""

import random
import re
import shutil

import pytest
from mutations import FACTOR, SEED, mutate_bytes, mutate_chunks, mutate_elf, mutate_json, mutate_text

RUN, PROCESS = "recording/run", "recording/9195-0.process"
SIMPOINT = "simpoint -k 2 -numInitSeeds 1 -fixedLength on"
VECTORS = "simpoint -fixedLength on -loadVectorsTxtFmt vectors.txt"
ESTIMATE = "estimate points --weights weights"
TRACED = "fuzz_targets:traced tiny.trace accelerator.toml model.json"
# The file to mutate, how, the usual number of rounds, and the commands, which take turns.
TARGETS = [
    ("run.bb", mutate_text, 12, ["phases run.bb --points 2", f"{SIMPOINT} -loadFVFile run.bb"]),
    ("run.pc", mutate_text, 6, ["phases run.bb --points 2"]),
    ("points", mutate_text, 6, [f"{ESTIMATE} results.csv"]),
    ("weights", mutate_text, 6, [f"{ESTIMATE} results.csv"]),
    ("vectors.txt", mutate_text, 10, [f"{SIMPOINT} -loadVectorsTxtFmt vectors.txt"]),
    ("vectors.bin", mutate_bytes, 10, [f"{SIMPOINT} -loadVectorsBinFmt vectors.bin"]),
    (
        "projection.txt",
        mutate_text,
        6,
        [f"{SIMPOINT} -loadFVFile run.bb -loadProjMatrixTxtFmt projection.txt"],
    ),
    ("vector-weights", mutate_text, 6, [f"{SIMPOINT} -loadFVFile run.bb -loadVectorWeights vector-weights"]),
    (
        "centres.txt",
        mutate_text,
        6,
        [f"{VECTORS} -loadInitCtrs centres.txt"],
    ),
    (
        "labels",
        mutate_text,
        6,
        [f"{VECTORS} -loadInitLabels labels"],
    ),
    ("metrics.csv", mutate_text, 6, ["phases counts --points 2 --metrics metrics.csv"]),
    ("results.csv", mutate_text, 12, ["estimate phases.json results.csv --json"]),
    ("series.csv", mutate_text, 10, ["complexity series.csv --samples-per-interval 8 --classes 2"]),
    ("stat.txt", mutate_text, 10, ["complexity stat.txt --samples-per-interval 8 --classes 2 --json"]),
    ("stat.json", mutate_text, 10, ["complexity stat.json --samples-per-interval 8 --classes 2"]),
    ("labels.csv", mutate_text, 12, ["fuzz_targets:labels labels.csv"]),
    ("gem5.txt", mutate_text, 12, [f"{ESTIMATE} gem5.txt --json"]),
    ("champsim.txt", mutate_text, 12, [f"{ESTIMATE} champsim.txt --json"]),
    ("champsim.json", mutate_json, 12, [f"{ESTIMATE} champsim.json --json"]),
    ("regions.json", mutate_json, 8, ["estimate regions.json results.json --clock 1GHz --json"]),
    ("results.json", mutate_json, 8, ["estimate regions.json results.json --json"]),
    ("interval-0/out/counts.json", mutate_json, 8, ["estimate regions.json results.json --json"]),
    ("scores.csv", mutate_text, 8, ["score scores.csv --clock 1GHz --json"]),
    (
        "phases.json",
        mutate_json,
        15,
        [
            "estimate phases.json results.csv",
            "report phases.json -o out",
            *(f"export phases.json --format {each} -o out-{each}" for each in ("gem5", "pinpoints", "csv")),
        ],
    ),
    (
        "loops.json",
        mutate_json,
        15,
        ["loops loops.json --details -o out.csv", "loops loops.json --groups", "report loops.json -o out"],
    ),
    ("graphs.json", mutate_json, 12, ["infer graphs.json --json", "infer graphs.json --method mcf -o out"]),
    ("query.json", mutate_json, 12, ["loops loops.json --query query.json --json"]),
    ("model.json", mutate_json, 6, [TRACED]),
    ("compile_commands.json", mutate_json, 15, ["fuzz_targets:build compile_commands.json"]),
    ("flags", mutate_text, 6, ["fuzz_targets:build compile_commands.json"]),
    ("machine.toml", mutate_text, 15, ["fuzz_targets:machine machine.toml"]),
    ("suite.toml", mutate_text, 15, ["fuzz_targets:suite suite.toml"]),
    ("accelerator.toml", mutate_text, 6, [TRACED]),
    (
        RUN,
        mutate_chunks,
        12,
        ["info recording", "phases recording --points 2 --json", "report recording -o out"],
    ),
    (
        PROCESS,
        mutate_chunks,
        20,
        [
            "phases recording --points 2 --structure loops+opcodes+local-stride-pc+working-set --json",
            "complexity recording --classes 2 --json",
            *(f"export recording --format {each} -o out" for each in ("csv", "callgrind", "pprof")),
        ],
    ),
    ("truth/1-0.process", mutate_chunks, 4, ["infer truth --json", "infer samples --truth truth --json"]),
    ("samples", mutate_chunks, 15, ["info samples", "infer samples --json", "phases samples --points 2"]),
    ("tiny.trace", mutate_chunks, 15, [TRACED]),
    ("perf.data", mutate_bytes, 12, ["fuzz_targets:perf_data perf.data"]),
    ("script.txt", mutate_text, 12, ["infer script.txt --json"]),
    (
        "program",
        mutate_elf,
        20,
        [f"infer samples --binary program -o out.{each}" for each in ("prof", "afdo")],
    ),
    ("tiny.ll", mutate_text, 4, ["fuzz_targets:llvm_ir tiny.ll"]),
    ("remarks.yaml", mutate_text, 15, ["fuzz_targets:remarks remarks.yaml"]),
]


@pytest.mark.parametrize(("name", "mutate", "rounds", "commands"), TARGETS, ids=[each[0] for each in TARGETS])
def test_a_mutated_file_opens_or_is_refused(name, mutate, rounds, commands, good, tmp_path, capped):
    folder, findings = shutil.copytree(good, tmp_path / "files"), {}
    for command in commands:
        outcome = capped.run(folder, command.split(), memory_bytes=None)
        assert outcome.status == 0, outcome.stderr
    for number in range(rounds * FACTOR):
        data = mutate((good / name).read_bytes(), random.Random(f"{SEED} {name} {number}"))
        (folder / name).write_bytes(data)
        outcome = capped.run(folder, (command := commands[number % len(commands)]).split())
        errors = [line for line in outcome.stderr.splitlines() if not line.startswith("warning: ")]
        if outcome.has_crashed or (outcome.status and len(errors) > 2):
            (tmp_path / f"finding-{number}").write_bytes(data)
            place = tuple(re.findall(r'File ".*', outcome.stderr)[-1:])
            findings.setdefault(place, f"{tmp_path}/finding-{number} as {name}: {command}\n{outcome.stderr}")
    if findings:
        pytest.fail("\n".join(findings.values()))
