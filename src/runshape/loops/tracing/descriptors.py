"""A traced function's description of itself, which goes from the compiler through the program to a trace."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from runshape.io.compression import MAX_RATIO
from runshape.loops.result.loops import LoopId
from runshape.loops.tracing.trace import FunctionCode, Kind, LoopSite, Operation, Place, Point, Site

MAX_DESCRIPTION_BYTES = 1 << 28
_FREE_BYTES = 1 << 16
_MEMORY_OPERANDS = {Kind.LOAD: 1, Kind.STORE: 2, Kind.BULK_LOAD: 1, Kind.BULK_STORE: 1}


def source_digest(path: str) -> str:
    """Empty if the file cannot be read. Line endings do not count."""
    try:
        content = Path(path).read_bytes() if Path(path).is_file() else None
    except (OSError, ValueError):
        return ""
    return "" if content is None else hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


class CodeWriter:
    def __init__(self) -> None:
        self._digest = cache(source_digest)

    def __call__(self, points: Sequence[Point]) -> bytes:
        files: dict[str, int] = {}

        def places(given: Sequence[Place]) -> list[tuple[int, int]]:
            return [(files.setdefault(file, len(files)), line) for file, line in given]

        def row(point: Point) -> list[object]:
            if isinstance(point, LoopSite):
                own = Place(point.id.file, point.id.line)
                return ["loop", places([own, *point.callers]), *point.id[2:]]
            if isinstance(point, Site):
                return [
                    "site",
                    places(point.places),
                    point.names,
                    point.size_bytes,
                    point.effect,
                    *point.traits,
                ]
            return ["run", *point]

        rows = [row(point) for point in points]
        document = {"points": rows, "files": [(file, self._digest(file)) for file in files], "hazards": True}
        return zlib.compress(json.dumps(document, separators=(",", ":")).encode())


def read_code(description: bytes) -> FunctionCode:
    """Raises ValueError if it is malformed."""
    limit_bytes = min(MAX_DESCRIPTION_BYTES, _FREE_BYTES + MAX_RATIO * len(description))
    try:
        document = json.loads(zlib.decompressobj().decompress(description, limit_bytes))
        files = [(str(file), str(digest)) for file, digest in document["files"]]
        points = tuple(_point(row, files) for row in document["points"])
        for point in points:
            if not isinstance(point, Site | LoopSite):
                _check_accesses(point, points)
    except (zlib.error, LookupError, TypeError, RecursionError, OverflowError) as error:
        raise ValueError("a function's description is malformed") from error
    return FunctionCode(points, dict(files), notes_hazards="hazards" in document)


def _point(row: list[Any], files: list[tuple[str, str]]) -> Point:
    if row[0] == "run":
        return tuple(
            Operation(Kind(kind), int(result), tuple(map(int, operands)), int(detail))
            for kind, result, operands, detail in row[1:]
        )
    places = tuple(Place(files[file][0], int(line)) for file, line in row[1])
    if row[0] == "site":
        return Site(
            (str(row[2][0]), *map(str, row[2][1:])),
            places,
            int(row[3]),
            str(row[4]),
            tuple(map(str, row[5:])),
        )
    return LoopSite(LoopId(*places[0], int(row[2]), str(row[3]), int(row[4])), places[1:])


def _check_accesses(run: Sequence[Operation], points: Sequence[Point]) -> None:
    for operation in run:
        operands = _MEMORY_OPERANDS.get(Kind(operation.kind))
        if not operands:
            continue
        if len(operation.operands) != operands or not isinstance(points[operation.detail], Site):
            raise ValueError("an access is malformed")
