"""Starting ChampSim on a trace, and telling whether it simulated the region, the whole region and no more."""

import lzma
import re
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.simulation.cutting.result import Region
from runshape.simulation.running.workplace import Workplace

_RECORD_BYTES = 64
_OVERSHOOT = 256
"""A phase ends with a whole cycle, in which several instructions retire."""
_FLAG_REFUSED = re.compile(
    r"(unrecognized|unknown|invalid|not expected|required).*warmup[-_]instructions", re.IGNORECASE
)
_WARMED = re.compile(r"Warmup complete CPU \d+ instructions: (\d{1,19})\s")
_FINISHED = re.compile(r"Finished CPU|Simulation finished CPU")


def flag_spellings(program: Path) -> tuple[str, ...]:
    """What joins the words of its flags: `_` until 2023. A wrapper does not show which, so both are tried."""
    content = program.read_bytes()
    return tuple(joint for joint in "-_" if f"warmup{joint}instructions".encode() in content) or ("-", "_")


def refused_flags(output: str) -> bool:
    return _FLAG_REFUSED.search(output) is not None


def champsim_command(program: Path, joint: str, region: Region, trace: Path, place: Workplace) -> list[str]:
    """ChampSim tells the compression by the name, and old ones split that name and give it to a shell."""
    usual_name = f"interval-{region.interval}.champsimtrace.xz"
    path = place.plain(trace, usual_name) if trace.name == usual_name else place.link(usual_name, trace)
    return [
        str(program),
        *(f"--warmup{joint}instructions", str(region.warmup)),
        *(f"--simulation{joint}instructions", str(region.length)),
        *(["-traces"] if joint == "_" and b"-traces\0" in program.read_bytes() else []),
        path,
    ]


def check_trace(trace: Path, region: Region) -> None:
    """ChampSim stops before a trace's checksum, and starts a short or unreadable trace again for ever."""
    size = 0
    try:
        with lzma.open(trace, format=lzma.FORMAT_XZ) as file:
            while block := file.read(1 << 20):
                size += len(block)
    except (lzma.LZMAError, EOFError) as error:
        raise RunshapeError(f"{region.file} is damaged. Copy or cut it again.") from error
    if size // _RECORD_BYTES < region.warmup + region.length:
        raise RunshapeError(
            f"{region.file} holds {size // _RECORD_BYTES:,} of its {region.warmup + region.length:,} "
            "instructions. Cut it again."
        )


def region_figures(output: str, region: Region) -> dict[str, int]:
    from runshape.simulation.champsim.output import parse_output

    result = parse_output(output, "Its output")
    ran = round(result.instructions or 0)
    if "Reached end of trace" in _FINISHED.split(output)[0]:
        raise RunshapeError(
            "ChampSim reached the trace's end before the region's, and started it again. "
            "Does it read standard records of 64 bytes?"
        )
    phases = [(int(count), region.warmup, "warm-up") for count in _WARMED.findall(output)]
    for count, wanted, phase in [*phases, (ran, region.length, "region")]:
        if not wanted <= count <= wanted + _OVERSHOOT:
            raise RunshapeError(
                f"ChampSim ran {count:,} instructions for a {phase} of {wanted:,}. Does it heed its flags?"
            )
    return {"instructions": ran, "cycles": round(ran * result.rates["cpi"])}
