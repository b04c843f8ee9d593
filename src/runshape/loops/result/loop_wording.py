"""Facts about loops in words, for the terminal and the report alike."""

from pathlib import Path

from runshape.loops.result.loops import Dependence, FeatureValue, Loop, Parallel


def short_path(file: str) -> str:
    path, here = Path(file), Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else file


def place_of(loop: Loop) -> str:
    return f"{short_path(loop.file)}:{loop.line}"


def headline_of(parallel: Parallel) -> str:
    """The pragma, or what stands most in its way."""
    if parallel.pragma:
        return f"{parallel.pragma} ({parallel.cost_note})" if parallel.cost_note else parallel.pragma
    if parallel.rewrite:
        return f"first {parallel.rewrite}"
    more = f" (and {len(parallel.blockers) - 1} more)" if len(parallel.blockers) > 1 else ""
    return parallel.blockers[0] + more if parallel.blockers else ""


def simd_text(parallel: Parallel) -> str:
    if parallel.simd_max_lanes:
        return f"safe to {parallel.simd_max_lanes:,} lanes"
    return "safe" if parallel.simd == "proven" else parallel.simd


def dependence_text(dependence: Dependence) -> str:
    parts = [
        f"{'' if dependence.certain else 'possible '}{dependence.kind} on {dependence.variable}",
        f"line {dependence.source_line} to {dependence.sink_line}",
    ]
    if dependence.directions:
        parts.append("directions " + " ".join(f"({','.join(each)})" for each in dependence.directions))
    if dependence.distance:
        parts.append(f"distance {dependence.distance:,}")
    if dependence.removed_by:
        parts.append(f"removed by {dependence.removed_by}")
    return ", ".join(parts)


def value_text(value: FeatureValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else value or ""
