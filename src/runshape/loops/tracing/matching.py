"""Which of a trace's loops stand behind each row of the analysis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from runshape.base.errors import RunshapeError
from runshape.base.wording import plural
from runshape.loops.result.loops import Loop, LoopId
from runshape.loops.tracing.trace import LoopSite, Place, Trace

_AGAIN = "Build it again with `runshape cc`, remove the old traces, and run it."


@dataclass
class Matching:
    copies: dict[LoopId, list[LoopSite]]
    """For the rows that ran."""
    paths: dict[str, str]
    """A file's path as the analysis has it, by the one that it had in the build."""
    warnings: list[str]


def match(loops: Sequence[Loop], trace: Trace, digest_of: Callable[[str], str]) -> Matching:
    """Files are the same if their text is, so a trace made on another machine fits."""
    own_files = {each.file for each in loops}
    by_digest = {(PurePath(file).name, digest_of(file)): file for file in sorted(own_files)}
    own_names = {name for name, _ in by_digest}
    paths, changed = {}, []
    for file, digests in sorted(trace.digests.items()):
        name, now = PurePath(file).name, digest_of(file)
        moved = by_digest.get((name, min(digests))) if len(digests) == 1 and file not in own_files else None
        if moved or digests == {now} or not (now or name in own_names):
            paths[file] = moved or file
        else:
            changed.append(file)

    rows = {each.id for each in loops if not each.via}
    through: dict[tuple[Place, LoopId], LoopId] = {
        (Place(each.file, each.line), origin): each.id
        for each in loops
        if each.via
        for origin in each._origins
    }
    copies: dict[LoopId, list[LoopSite]] = {}
    strangers = set()
    for site, record in trace.loops.items():
        if site.id.file not in paths or not record.entries:
            continue
        own = site.id._replace(file=paths[site.id.file])
        callers = (Place(paths.get(file, ""), line) for file, line in site.callers)
        rows_of_callers = (through[each, own] for each in callers if (each, own) in through)
        row = own if own in rows else next(rows_of_callers, None)
        if row:
            copies.setdefault(row, []).append(site)
        elif own.file in own_files:
            strangers.add(own)

    warnings = []
    if changed:
        others = f" and {plural(len(changed) - 1, 'other file')}" if changed[1:] else ""
        stale = f"The trace no longer matches {changed[0]}{others}"
        if not copies:
            raise RunshapeError(f"{stale}. {_AGAIN}")
        warnings.append(f"{stale}, whose loops are not ranked and whose callers' figures are old. {_AGAIN}")
    if strangers:
        first = min(strangers)
        warnings.append(
            f"{plural(len(strangers), 'loop')} ran that the analysis did not find, as at {first.file}:"
            f"{first.line}. Give it the same files and flags as the build."
        )
    if not copies:
        files = sorted({site.id.file for site in trace.loops})
        if not files:
            message = "No loop ran in the traced code. Trace a run that does some work."
            raise RunshapeError(" ".join([*trace.warnings[:1], message]))
        raise RunshapeError(
            f"None of these files' loops ran. The trace has loops of others, such as {files[0]}: "
            "name the traced program's sources, with the flags of its build."
        )
    return Matching(copies, paths, warnings)
