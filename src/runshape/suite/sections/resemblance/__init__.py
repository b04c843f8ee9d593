"""How much a suite's workloads overlap, as a matrix."""

from runshape.base.wording import percent_text, printable, shortened
from runshape.report.page import Finding, Section, build_section
from runshape.suite.result import Suite

MAX_MATRIX_WORKLOADS = 150


def section(suite: Suite) -> Section | None:
    if not (resemblance := suite.resemblance):
        return None
    first, second, overlap = max(
        ((name, *resemblance.nearest(name)) for name in resemblance.names), key=lambda pair: pair[2]
    )
    pair = shortened(f"{first}, {second}", 300)
    fits = len(resemblance.names) <= MAX_MATRIX_WORKLOADS
    matrices = {"overall": resemblance.overall, **resemblance.by_structure} if fits else {}
    return build_section(
        __name__,
        "Which resemble one another",
        {
            "first": first,
            "second": second,
            "overlap": overlap,
            "resemblance": resemblance,
            "views": list(matrices),
            "limit": MAX_MATRIX_WORKLOADS,
        },
        data={"names": list(map(printable, resemblance.names)), "matrices": matrices},
        findings=[Finding(percent_text(overlap), f"overlap of the closest pair: {pair}")],
        follows=["workload"],
    )
