"""Words that static verdicts and those from a trace share."""

from runshape.base.wording import listed

ACCESS_VERBS = {
    "RAW": ("written", "read"),
    "WAR": ("read", "overwritten"),
    "WAW": ("written", "written again"),
}


def quoted(names: list[str], conjunction: str = "and") -> str:
    return listed([f"`{name}`" for name in names], conjunction)
