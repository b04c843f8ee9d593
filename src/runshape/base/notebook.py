"""Lets a result show itself in Jupyter: without scripts, so that any viewer draws it."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import ceil
from typing import Any

from runshape.base.colours import phase_colour
from runshape.base.summary import Summary
from runshape.base.wording import plural, printable

_MOST_ROWS = 40
_MOST_STRIP_COLUMNS = 1000


class Shown:
    def summary(self) -> Summary:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        from importlib import resources

        from jinja2 import Template

        source = resources.files("runshape.base").joinpath("notebook.html").read_text(encoding="utf-8")
        template: Template = Template(source, autoescape=True, finalize=lambda value: printable(str(value)))
        summary = self.summary()
        return template.render(
            caption=summary.caption or summary.parts[0],
            parts=summary.parts if summary.caption else summary.parts[1:],
            strip=list(_strip(summary)),
            warnings=getattr(self, "warnings", ()),
            most_rows=_MOST_ROWS,
            plural=plural,
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """In place of `repr`, which for a long run would put megabytes into the notebook."""
        summary = self.summary()
        return {"text/plain": f"<{type(self).__name__}: {summary.caption or summary.parts[0]}>"}


def _strip(summary: Summary) -> Iterator[tuple[float, float, str]]:
    """The start and width of each stretch of one phase, as shares of the run, and its colour."""
    step = ceil(len(summary.labels) / _MOST_STRIP_COLUMNS) or 1
    firsts = range(0, len(summary.labels), step)
    commonest = {
        first: Counter(summary.labels[first : first + step]).most_common(1)[0][0] for first in firsts
    }
    total, start = sum(summary.lengths), 0.0
    for phase, stretch in groupby(firsts, commonest.__getitem__):
        width = sum(sum(summary.lengths[first : first + step]) for first in stretch) / total
        yield start, width, phase_colour(phase)
        start += width
