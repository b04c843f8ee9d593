"""The one guard between a verb's outputs and the user's files."""

import os
from collections.abc import Iterable
from pathlib import Path

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.inputs import Input, Kind

_SOURCE_SUFFIXES = {
    *(".c", ".h", ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".h++", ".inc", ".inl", ".ipp"),
    *(".tcc", ".tpp", ".cppm", ".cu", ".cuh", ".cl", ".hip", ".m", ".mm", ".s", ".asm"),
    *(".f", ".for", ".ftn", ".fpp", ".f77", ".f90", ".f95", ".f03", ".f08"),
    *(".rs", ".go", ".zig", ".swift", ".java", ".py", ".pl", ".lua", ".jl", ".sh"),
}
_HARD_TO_MAKE_AGAIN = (Kind.RECORDING_PART, Kind.SAMPLES, Kind.BBV, Kind.TRACE, Kind.SIMULATED, Kind.PROGRAM)


def check_outputs(
    outputs: Iterable[StrPath | None], inputs: Iterable[object] = (), *, makes: Kind | None = None
) -> None:
    """Refuse an output that would replace an input, source code, a program or what a run left behind.

    Those of `inputs` that are not paths are passed over. A verb that `makes` such files may replace them.
    Call this before the work, so that a refusal costs none.
    """
    read = [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]
    for output in outputs:
        if output and Path(output).is_file():
            if any(_is_same_file(Path(output), each) for each in read):
                raise RunshapeError(f"{output} is an input, and would be lost. Name another output.")
            kind = _kind_to_keep(Path(output))
            if kind and kind is not makes:
                held = "source code" if kind is Kind.SOURCE else kind.value
                raise RunshapeError(f"{output} holds {held}, which would be lost. Name another output.")


def _is_same_file(output: Path, read: Path) -> bool:
    try:
        return output.samefile("/dev/stdin" if str(read) == "-" else read)
    except OSError:
        return False


def _kind_to_keep(path: Path) -> Kind | None:
    """Source code has no mark, so its name tells. A link is followed, as it is in writing."""
    if not path.stat().st_size:
        return None
    if {path.suffix.lower(), path.resolve().suffix.lower()} & _SOURCE_SUFFIXES:
        return Kind.SOURCE
    try:
        held = Input(path)
    except RunshapeError:
        return None
    if held.kind is Kind.OTHER_JSON and b'"roi":' in held.head:
        return Kind.SIMULATED  # ChampSim's, told without parsing it all
    return held.kind if held.kind in _HARD_TO_MAKE_AGAIN else None
