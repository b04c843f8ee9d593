"""Made-up analyses and recordings of any size."""

from dataclasses import replace

import numpy as np

from runshape.phases.result import FunctionShare, Phase, Phases, Point
from runshape.report.api import sections_of
from runshape.report.context import Context
from runshape.report.page import render_page
from runshape.runs.recording.info import RecordingInfo, StreamInfo

LONG_NAME = "ns::Solver<" + "std::vector<std::pair<int, double>>, " * 8 + "true>::step(double const&)"
NAMES = ("bt4_find_func", LONG_NAME, "lzma_lzma_optimum_normal", "rc_encode", "__memcpy_avx_unaligned")


def made_phases(labels, lengths=None, names=NAMES, points_per_phase=1, skipped=0, **changes):
    labels = np.array(labels)
    rng = np.random.default_rng(1)
    lengths = np.array(lengths or 10_000_000 + rng.integers(0, 20, len(labels)))
    starts = skipped + np.cumsum(lengths) - lengths
    phases, points = [], []
    for number in range(labels.max() + 1):
        members = np.flatnonzero((labels == number) & (lengths > 0))
        share = float(lengths[members].sum() / lengths.sum())
        functions = tuple(
            FunctionShare(names[(number + rank) % len(names)], "liblzma.so.5", 0.5 ** (rank + 1))
            for rank in range(len(names))
        )
        phases.append(Phase(number, functions[0].name if names else "", share, len(members), functions))
        chosen = members[len(members) // 2 :][:points_per_phase]
        points += [
            Point(int(i), number, share / len(chosen), int(starts[i]), int(lengths[i])) for i in chosen
        ]
    vectors = rng.normal(0, 0.1, (len(phases), 15))[labels] + rng.normal(0, 0.01, (len(labels), 15))
    made = Phases(
        source="out/recording",
        stream=0,
        structure="blocks",
        seed=42,
        method="k-means, with k chosen by BIC",
        interval_length=10_000_000,
        labels=tuple(labels.tolist()),
        lengths=tuple(lengths.tolist()),
        skipped_instructions=skipped,
        phases=tuple(phases),
        points=tuple(points),
        warnings=(),
        _vectors=vectors.astype(np.float32),
    )
    return replace(made, **changes)


def wandering_labels(intervals, phases):
    """Long stretches of each phase, with one interval in ten taken by another."""
    rng = np.random.default_rng(2)
    stretches = np.concatenate((np.arange(phases), rng.integers(0, phases, phases)))
    labels = stretches[np.arange(intervals) * len(stretches) // intervals]
    return np.where(rng.random(intervals) < 0.1, rng.integers(0, phases, intervals), labels)


def made_info(phases, command=("xz", "-6", "-k", "big file.txt"), streams=2, **changes):
    counts = [phases.instructions, *range(1000, 999 + streams)]
    made = RecordingInfo(
        path=phases.source,
        format_version=1,
        command=command,
        directory="/data",
        started="2026-01-02T03:04:05Z",
        architecture="x86-64",
        recorder="Runshape 0.1.0 on Valgrind 3.19.0",
        detail="code",
        machine=None,
        interval_length=phases.interval_length,
        region=None,
        instructions=sum(counts),
        intervals=phases.intervals,
        complete=True,
        exit_status=0,
        size_bytes=1_234_567,
        streams=tuple(
            StreamInfo(index, 4321, index + 1, command, count, 1 if index else phases.intervals, 0, True)
            for index, count in enumerate(counts)
        ),
        warnings=(),
    )
    return replace(made, **changes)


def made_context(phases, info=None):
    context = Context([phases])
    context.info = info
    return context


def write_report(folder, phases, info=None, title="xz -6 -k 'big file.txt'"):
    path = folder / "report.html"
    context = made_context(phases, info)
    path.write_text(render_page(title, sections_of(context), groups=context.groups), encoding="utf-8")
    return path
