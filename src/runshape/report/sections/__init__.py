"""A folder for each section of the report, with its code, template, style and script.

Each defines `section(context)`, which returns None if the inputs have nothing for it.
"""

SECTIONS = (
    "timeline",
    "phase_detail",
    "threads",
    "similarity",
    "phase_table",
    "estimate",
    "timing",
    "structures",
    "complexity",
    "hot_functions",
    "loop_gains",
    "loop_table",
    "measured_gains",
    "provenance",
)
"""In the page's order."""
