"""Faults to plant in the analysis, to show that the checks can fail."""

from unittest.mock import patch

from runshape.loops.memory.privatization import Coverage
from runshape.loops.parallel import pragma, verdict
from runshape.loops.source_text import for_header
from runshape.loops.tracing import verdicts


def _any_step(*arguments):
    header = for_header(*arguments)
    return header and header._replace(needs_an_order=False)


FAULTS = {
    # Each is named for what it makes wrong.
    "proven": lambda: patch.object(Coverage, "is_plainly_covered", lambda *_: True),
    "observed": lambda: patch.object(verdicts, "_HARMLESS_CALLS", (*verdicts._HARMLESS_CALLS, "UNKNOWN")),
    "no": lambda: patch.object(verdict, "find_possible_clauses", lambda *_: None),
    "pragma": lambda: patch.object(pragma, "for_header", _any_step),
}
