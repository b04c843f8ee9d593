"""The phases of samples as the terminal shows them."""

from runshape.base.wording import duration_text, percent_text, plural, shortened
from runshape.cli.terminal import print_table, say
from runshape.sampled_phases.result import NOT_FOR_SIMULATORS, SampledPhases


def print_sampled_phases(phases: SampledPhases) -> None:
    threads = "all threads" if phases.stream is None else f"stream {phases.stream}"
    say(
        f"{plural(len(phases.phases), 'phase')} in {plural(phases.intervals, 'slice')} of "
        f"{duration_text(phases.slice_cpu_ns)} of CPU time, "
        f"from {plural(phases.samples, 'sample')} of {threads}."
    )
    rows = [
        (
            point.phase,
            percent_text(point.weight),
            f"{phases.phases[point.phase].intervals:,}",
            point.interval,
            f"{point.start_ns / 1e9:,.3f} s",
            shortened(phases.phases[point.phase].name, 70),
        )
        for point in sorted(phases.points, key=lambda point: (-point.weight, point.phase))
    ]
    print_table([">Phase", ">CPU time", ">Slices", ">Typical", ">Seen at", "Hottest functions"], rows)
    bases = (f"{each.basis} for {percent_text(each.samples / phases.samples)}" for each in phases.bases)
    say(f"Vectors: {' and '.join(bases)} of the samples.")
    say(NOT_FOR_SIMULATORS)
