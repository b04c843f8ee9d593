"""Words that static verdicts and those from a trace share."""

ACCESS_VERBS = {
    "RAW": ("written", "read"),
    "WAR": ("read", "overwritten"),
    "WAW": ("written", "written again"),
}


def listed(items: list[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else items[0]


def quoted(names: list[str], conjunction: str = "and") -> str:
    return listed([f"`{name}`" for name in names], conjunction)
