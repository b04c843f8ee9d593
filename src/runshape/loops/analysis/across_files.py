"""A second look at the loops that call into other files of the build."""

from collections.abc import Mapping, Sequence

from runshape.base.errors import RunshapeError
from runshape.base.isolation import run_isolated
from runshape.loops.analysis.linking import plan_links, with_linked_verdict
from runshape.loops.analysis.merging import merge_copies
from runshape.loops.analysis.one_file import FileJob, FileResult, LinkJob, analyse_linked
from runshape.loops.project_files import Tools


def follow_calls(
    files: Sequence[FileJob], outcomes: Mapping[int, FileResult | RunshapeError], tools: Tools
) -> None:
    """Replaces rows of the results. Where files cannot be linked, the first verdicts stand."""
    results = {number: each for number, each in sorted(outcomes.items()) if isinstance(each, FileResult)}
    links = list(plan_links({number: each.interface for number, each in results.items()}).items())
    jobs = [
        LinkJob(
            files[number],
            tuple((files[other].compilation, symbols) for other, symbols in sorted(link.symbols.items())),
            frozenset(link.loops),
        )
        for number, link in links
    ]
    for done, (index, rows) in enumerate(run_isolated(analyse_linked, jobs, tools.processes), 1):
        tools.progress("Following calls into other files", done, len(jobs))
        if isinstance(rows, RunshapeError):
            continue
        number, link = links[index]
        result = results[number]
        alone = {row.id: row for row in merge_copies(result.rows)}
        linked = {}
        for row in merge_copies(rows):
            sources = (files[other].compilation.source for other in link.loops[row.id])
            linked[row.id] = with_linked_verdict(alone[row.id], row, sources)
        result.rows = [*(row for row in result.rows if row.id not in linked), *linked.values()]
