"""Numbers and users' text as people read them, in the terminal and in the report alike."""

import shlex
from collections.abc import Iterable, Sequence

_NAMED_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}
# Python decodes a byte that is not UTF-8, in a path or an argument, to this plus the byte.
_RAW_BYTE_BASE = 0xDC00


def count_text(count: float) -> str:
    """A count to three digits: "950", "10M", "3.21G"."""
    return _scaled(count, ("", "k", "M", "G", "T", "P"))


def bytes_text(size_bytes: float) -> str:
    """A size to three digits, in powers of 1,000: "950 B", "1.5 MB"."""
    return _scaled(size_bytes, (" B", " kB", " MB", " GB", " TB", " PB"))


def cache_text(size_bytes: int) -> str:
    """A cache's size, in powers of 1,024: "512 KiB", "1.5 MiB"."""
    return f"{size_bytes / 2**20:.4g} MiB" if size_bytes >= 2**20 else f"{size_bytes / 2**10:.4g} KiB"


def duration_text(nanoseconds: float) -> str:
    """A time to three digits: "500 us", "50 ms", "1.5 s", "3600 s"."""
    return _scaled(nanoseconds, (" ns", " us", " ms", " s"))


def percent_text(share: float) -> str:
    """A share of 1 as "37.5%" or "0.042%". Only nothing is "0%", and only everything is "100%"."""
    percent = 100 * share
    if percent == 0:
        return "0%"
    if abs(percent - 100) < 1e-9:
        return "100%"
    if 0 < percent < 0.001:
        return "<0.001%"
    if 0 < percent < 0.995:
        return f"{percent:#.2g}%"
    if 99.9 < percent < 100:
        return ">99.9%"
    return f"{percent:.1f}%"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """A count with its noun: "1 phase", "1,200 intervals". `nouns` gives an irregular plural."""
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "x", "ch", "sh")) else "s"
    return f"{count:,} {nouns or noun + ending}"


def listed(words: Sequence[str], joint: str = "and") -> str:
    """As "a, b and c"."""
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else "".join(words)


def printable(text: str) -> str:
    """`text` with escapes in place of control characters, undecodable bytes and direction overrides."""
    return text if text.isprintable() else "".join(map(_visible, text))


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters of `text`, ending in an ellipsis if any were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def command_text(command: Iterable[str]) -> str:
    """A command on one printable line, which bash or zsh reads back as the same arguments."""
    return " ".join(map(_quoted, command))


def _scaled(number: float, units: Sequence[str]) -> str:
    step = 0
    while abs(number) >= 999.5 and step < len(units) - 1:
        number /= 1000
        step += 1
    return f"{float(f'{number:.3g}'):g}{units[step]}"


def _visible(character: str) -> str:
    code = ord(character)
    if character.isprintable():
        return character
    if character in _NAMED_ESCAPES:
        return _NAMED_ESCAPES[character]
    if code < 0x80:
        return f"\\x{code:02x}"
    if 0x80 <= code - _RAW_BYTE_BASE <= 0xFF:
        return f"\\x{code - _RAW_BYTE_BASE:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def _quoted(argument: str) -> str:
    if argument.isprintable():
        return shlex.quote(argument)
    return "$'" + printable(argument.replace("\\", "\\\\").replace("'", "\\'")) + "'"
