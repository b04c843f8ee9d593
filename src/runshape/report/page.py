"""One offline HTML page, put together from sections that know nothing of one another.

A section is a package NAME that calls `build_section`, and holds NAME.html, and optionally NAME.js and
NAME.css. Its script may use what the modules in `assets/scripts` add to `runshape`.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources, util
from importlib.resources.abc import Traversable
from pathlib import Path

import jinja2
from markupsafe import Markup

from runshape.base import wording
from runshape.base.errors import RunshapeError
from runshape.report.phase_groups import PhaseGroups

_ASSETS = resources.files("runshape.report") / "assets"
_SCRIPTS = ("text", "store", "theme", "phases", "tables", "copying", "zoom", "charts")


@dataclass(frozen=True)
class Bar:
    """One of the few things that a finding ranks."""

    label: str
    share: float
    colour: str
    selects: tuple[str, int | str]
    """The kind and key that a click selects, such as `("phase", 3)`."""


@dataclass(frozen=True)
class Finding:
    """A card at the top of the page: a short answer, a line that explains it, and perhaps a ranking."""

    headline: str
    detail: str
    bars: tuple[Bar, ...] = ()


@dataclass(frozen=True)
class Section:
    """A part of the page. `html`, `script` and `style` are trusted; all else is escaped."""

    anchor: str
    title: str
    html: str
    data: Mapping[str, object] = field(default_factory=dict)
    """Reaches the script through JSON."""
    script: str = ""
    """The body of a function of `root` (the section's element) and `data`."""
    style: str = ""
    findings: tuple[Finding, ...] = ()
    warnings: tuple[str, ...] = ()
    """Shown above all findings, each once however many sections give it."""
    uses_plotly: bool = False
    follows: tuple[str, ...] = ()
    """The kinds of selection that it shows. The page says that it does not follow the others."""


def build_section(
    package: str,
    title: str,
    variables: Mapping[str, object],
    *,
    data: Mapping[str, object] | None = None,
    findings: Sequence[Finding] = (),
    warnings: Sequence[str] = (),
    uses_plotly: bool = False,
    follows: Sequence[str] = (),
) -> Section:
    """The section made of the files in `package`. Its template gets `variables`."""
    name, folder = package.rpartition(".")[2], resources.files(package)
    return Section(
        anchor=name.replace("_", "-"),
        title=title,
        html=_template(_text(folder / f"{name}.html")).render(variables),
        data=data or {},
        script=_text(folder / f"{name}.js"),
        style=_text(folder / f"{name}.css"),
        findings=tuple(findings),
        warnings=tuple(warnings),
        uses_plotly=uses_plotly,
        follows=tuple(follows),
    )


def render_page(
    title: str,
    sections: Sequence[Section],
    warnings: Sequence[str] = (),
    groups: PhaseGroups | None = None,
    index: str | None = None,
) -> str:
    """The whole page: warnings, findings, then the sections in their order. It links back to `index`."""
    anchors = [section.anchor for section in sections]
    if len(set(anchors)) < len(anchors):
        raise ValueError(f"Sections share an anchor: {anchors}")
    warnings = [*(warning for section in sections for warning in section.warnings), *warnings]
    return _template(_text(_ASSETS / "page.html")).render(
        title=title,
        sections=sections,
        warnings=list(dict.fromkeys(warnings)),
        style=_text(_ASSETS / "page.css"),
        scripts=[_text(_ASSETS / "scripts" / f"{name}.js") for name in _SCRIPTS],
        groups=groups.legend() if groups else {},
        index=index,
        plotly=_plotly_script() if any(section.uses_plotly for section in sections) else None,
    )


def _text(file: Traversable) -> str:
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def _plotly_script() -> str:
    # Finding the package does not import it, which would take longer than the rest of the report.
    spec = util.find_spec("plotly")
    for folder in (spec and spec.submodule_search_locations) or ():
        file = Path(folder, "package_data", "plotly.min.js")
        if file.is_file():
            return file.read_text(encoding="utf-8")
    raise RunshapeError("The report needs plotly.min.js, which is missing. Run: pip install -U plotly")


def _script_json(data: object) -> Markup:
    # With no "<" left, no text can close the script element or open a comment in it.
    return Markup(json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))


def _worded(text: str) -> Markup:
    """With its `names` as code."""
    parts = enumerate(wording.printable(text).split("`"))
    return Markup().join(
        Markup('<code class="name">{}</code>').format(part) if place % 2 else part for place, part in parts
    )


def _visible(value: object) -> object:
    return wording.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _template(source: str) -> jinja2.Template:
    return _environment().from_string(source)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        bytes_text=wording.bytes_text,
        command_text=wording.command_text,
        count_text=wording.count_text,
        listed=wording.listed,
        exact="{:,}".format,
        percent_text=wording.percent_text,
        plural=wording.plural,
        script_json=_script_json,
        worded=_worded,
    )
    environment.globals["draw"] = environment.from_string(_text(_ASSETS / "macros.html")).module
    return environment
