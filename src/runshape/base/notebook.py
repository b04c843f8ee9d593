"""Lets a result show itself in Jupyter."""

from typing import Any


class Shown:
    """report/notebook.py draws it, and is imported only when a notebook asks."""

    def _repr_html_(self) -> str:
        from runshape.report.notebook import result_html

        return result_html(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """In place of `repr`, which for a long run would put megabytes into the notebook."""
        from runshape.report.notebook import result_view

        return {"text/plain": f"<{type(self).__name__}: {result_view(self).caption}>"}
