"""What `pgo` and `parallelize` gained by the clock, with the time of every turn."""

from collections.abc import Sequence
from dataclasses import dataclass

from runshape.base.summary import Part
from runshape.base.wording import command_text
from runshape.loops.apply.result import Patch
from runshape.pgo.result import PgoBuild
from runshape.report.context import Context
from runshape.report.page import Finding, Section, build_section


@dataclass(frozen=True)
class _Gain:
    title: str
    parts: Sequence[Part]
    """Of its summary, whose first is the answer."""
    commands: Sequence[tuple[str, str]]
    seconds: dict[str, Sequence[float]]
    """Of each turn, by build. Empty if nothing was timed."""
    finding: Finding


def section(context: Context) -> Section | None:
    pgo, patch = context.given.pgo, context.given.patch
    gains = [*([_of_pgo(pgo)] if pgo else []), *([_of_patch(patch)] if patch else [])]
    if not gains:
        return None
    timed = [{"name": each.title, "seconds": each.seconds} for each in gains if each.seconds]
    return build_section(
        __name__,
        "Measured gains",
        {"gains": gains},
        data={"timed": timed},
        findings=[each.finding for each in gains],
        warnings=[warning for each in (pgo, patch) if each for warning in each.warnings],
        uses_plotly=bool(timed),
    )


def _of_pgo(pgo: PgoBuild) -> _Gain:
    settings = command_text(["export", *(f"{name}={value}" for name, value in pgo.variables.items())])
    commands = {
        "Add these flags to your build:": pgo.flags,
        "Set this for it:": settings if pgo.variables else None,
        "Then run:": pgo.bolt_command,
    }
    return _Gain(
        "Profile-guided optimisation",
        [pgo.summary().parts[0], pgo._facts()],
        [(purpose, text) for purpose, text in commands.items() if text],
        {"plain": pgo.plain_seconds, "with the profile": pgo.seconds},
        _finding(pgo, "the profile"),
    )


def _of_patch(patch: Patch) -> _Gain:
    title, parts = "The patch of OpenMP directives", patch.summary().parts
    if not any(each.kept for each in patch.loops):
        return _Gain(title, parts, [], {}, Finding("An empty patch", "No loop is worth a directive"))
    apply = (f"Apply it, and build with {patch.flags}:", command_text(["patch", "-p1", "-i", patch.patch]))
    seconds: dict[str, Sequence[float]] = {"serial": patch.serial_seconds, "patched": patch.seconds}
    return _Gain(title, parts, [apply], seconds, _finding(patch, "the patch"))


def _finding(result: PgoBuild | Patch, cause: str) -> Finding:
    bounds = f"measured; 95% bounds of {result.low:.2f} and {result.high:.2f}"
    if result.low > 1:
        return Finding(f"{result.speedup:.2f}x", f"as fast with {cause}, {bounds}")
    return Finding("No gain is shown", f"with {cause}: {result.speedup:.2f}x, {bounds}")
