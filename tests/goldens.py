"""Runs commands on stored inputs, and writes down all that they print and write, for tests/golden.

Only the command line and the names in `runshape` itself are used, so modules can move freely.
"""

import gzip
import hashlib
import json
import math
import re
import shlex
import sys
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import pytest
from support import cli

import runshape
from runshape.cli.main import main

_FLOAT = re.compile(r"(?<![\w.])(-?\d+(?:\.\d+(?:e[-+]?\d+)?|e-\d+))(?!\w|\.\d)")
_DIGITS = 6
_NEGLIGIBLE = 1e-9
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(\+00:00|Z| UTC)?")
_BLOCK_TAG = re.compile(r"button|caption|details|div|dt|figcaption|h\d|li|nav|option|p|pre|summary|title|tr")
_LINE_WIDTH = 150
_LONGEST_LIST = 256


def cases(table):
    """Parametrize a test's `commands` with a dict. Each name is that of a golden file."""
    return pytest.mark.parametrize("commands", table.values(), ids=table)


class Transcript:
    """What a user would see, in a folder that has the inputs."""

    def __init__(self, capture):
        self._capture = capture
        self._parts = []

    def prepare(self, command):
        """Run a command that only makes the input of a later one."""
        status, _, errors = self._in_process(command)
        assert status == 0, errors

    def run(self, *commands):
        """A command that starts with # is only prepared."""
        for command in commands:
            if command.startswith("#"):
                self.prepare(command[1:])
                continue
            before = _stamps()
            self._note(command, *self._in_process(command))
            self.add_files(path for path, at in _stamps().items() if before.get(path) != at)

    def run_apart(self, command, *, status=0):
        """In a process of its own, for a verb that starts a program. Its files are left to the test."""
        done = cli(*shlex.split(command), status=status)
        self._note(command, done.returncode, done.stdout, done.stderr)

    def add_files(self, paths):
        for path in sorted(map(Path, paths)):
            self.add(f"file {path}", file_text(path))

    def add(self, title, text):
        if text:
            ending = "" if text.endswith("\n") else "\n(no final newline)\n"
            self._parts.append(f"--- {title}\n{text}{ending}")

    def text(self):
        text = "".join(self._parts).replace(str(Path.cwd()), "<here>").replace(sys.executable, "<python>")
        text = re.sub(rf"(?i)(runshape\W+){re.escape(runshape.__version__)}", r"\1<version>", text)
        return _FLOAT.sub(_rounded, _TIME.sub("<time>", text)).replace("\r", "<CR>")

    def _note(self, command, status, output, errors):
        self._parts.append(f"$ runshape {command}\nstatus {status}\n")
        self.add("stdout", _json_text(output) if output.startswith("{") else output)
        self.add("stderr", errors)

    def _in_process(self, command):
        """As `python -m runshape`, without paying for the imports each time."""
        self._capture.readouterr()
        status = 0
        with mock.patch.object(sys, "argv", ["runshape", *shlex.split(command)]):
            try:
                main()
            except SystemExit as ending:
                status = ending.code or 0
        return status, *self._capture.readouterr()


def _stamps():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}


def file_text(path):
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.decompress(data)
    if path.suffix == ".html":
        return page_text(data.decode())
    if path.suffix == ".json":
        return _json_text(data.decode())
    if path.suffix in (".pprof", ".pftrace"):
        return "".join(f"{field}\n" for field in _protobuf_fields(data))
    if b"\0" in data:
        return f"{len(data)} bytes, SHA-256 {hashlib.sha256(data).hexdigest()}\n"
    return data.decode() or "(empty)\n"


def _json_text(text):
    return _laid_out(json.loads(text)) + "\n"


def _laid_out(value, indent=""):
    """JSON in which whatever is short, or a list of plain values, takes one line. Long series are summed."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + " "
    # The layout must not depend on what is later masked or rounded.
    anywhere = re.sub(r'"(host|processor)": "[^"]*"', "", line.replace(str(Path.cwd()), ""))
    if len(re.sub(r"-?\d[-+.\de]*", "0000", anywhere)) <= _LINE_WIDTH:
        return line
    if isinstance(value, dict):
        rows = [f"{inner}{json.dumps(key)}: {_laid_out(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    if isinstance(value, list) and len(value) > _LONGEST_LIST and {*map(type, value)} <= {int, float}:
        moment = math.fsum(place * each for place, each in enumerate(value, 1)) / len(value)
        return f"<{len(value)} numbers from {value[:8]}, sum {math.fsum(value)}, weighted by place {moment}>"
    return line


def _protobuf_fields(data):
    """Without a schema: bytes are shown as text, or else as a message, or else in hex."""
    fields, rest = [], iter(data)

    def varint(byte):
        return byte if byte < 0x80 else byte & 0x7F | varint(next(rest)) << 7

    for first in rest:
        number, kind = divmod(varint(first), 8)
        if not number or kind > 2:
            raise ValueError("no message")
        if kind == 0:
            value = varint(next(rest))
        elif kind == 1:
            value = memoryview(bytes([next(rest) for _ in range(8)])).cast("d")[0]
        else:
            value = _protobuf_bytes(bytes([next(rest) for _ in range(varint(next(rest)))]))
        fields.append(f"{number}: {value}")
    return fields


def _protobuf_bytes(data):
    text = data.decode(errors="surrogateescape")
    if text.isprintable():
        return json.dumps(text, ensure_ascii=False)
    try:
        return "{" + ", ".join(_protobuf_fields(data)) + "}"
    except (ValueError, StopIteration):
        return f"0x{data.hex()}"


class _Page(HTMLParser):
    """A line for each block or table row, with tooltips in brackets. Of scripts, only their data."""

    def __init__(self):
        super().__init__()
        self.lines = [""]
        self._within = None

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "script" and attributes.get("type") == "application/json":
            self._within = "data"
            self.lines += [f"== data {attributes.get('id')}"]
        elif tag in ("script", "style"):
            self._within = "code"
        elif tag == "section":
            self.lines += [f"== section {attributes.get('id')}", ""]
        elif _BLOCK_TAG.fullmatch(tag):
            self.lines.append("")
        else:
            self._append(" | " if tag in ("td", "th", "dd") else " ")
        if attributes.get("title"):
            self._append(f" [{attributes['title']}] ")

    def handle_endtag(self, tag):
        self._within = None
        if _BLOCK_TAG.fullmatch(tag):
            self.lines.append("")

    def handle_data(self, data):
        if self._within == "data":
            self.lines += [_laid_out(json.loads(data)), ""]
        elif not self._within:
            self._append(data)

    def _append(self, text):
        self.lines[-1] = re.sub(r"\s+", " ", self.lines[-1] + text)


def page_text(html):
    page = _Page()
    page.feed(html)
    page.close()
    return "".join(f"{line.strip()}\n" for line in page.lines if line.strip())


def _rounded(found):
    value = float(found[0])
    if 0 < abs(value) < _NEGLIGIBLE or found[0] == "-0.0":
        return "0.0"
    return repr(float(f"{value:.{_DIGITS}g}")) if _digits(found[0]) > _DIGITS else found[0]


def _digits(number):
    return len(re.sub(r"\D", "", number.partition("e")[0]).lstrip("0"))


def agree(expected, actual):
    """Equal, but that a number which was rounded may have fallen on the other side."""
    ours, theirs = _FLOAT.split(expected), _FLOAT.split(actual)
    return ours[::2] == theirs[::2] and all(
        a == b
        or (max(_digits(a), _digits(b)) >= _DIGITS and math.isclose(float(a), float(b), rel_tol=1.1e-5))
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )
