"""A folder for each section of the report, with its code, template, style and script.

Each defines `section(context)`, which returns None if the inputs have nothing for it.
"""

SECTIONS = (
    "timeline",
    "phase_detail",
    "threads",
    "similarity",
    "phase_table",
    "timing",
    "structures",
    "complexity",
    "hot_functions",
    "loop_gains",
    "loop_table",
    "provenance",
)
"""In the page's order."""
