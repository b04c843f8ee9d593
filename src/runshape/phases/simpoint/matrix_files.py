"""SimPoint's matrices, as text or binary: projected vectors, centres, and the projection itself."""

import re
import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runshape.base.arguments import StrPath
from runshape.base.errors import RunshapeError
from runshape.io.compression import input_name, read_bytes
from runshape.io.text import read_text

MAX_BYTES = 512 << 20
_LARGEST_VALUE = 1e100


@dataclass(frozen=True)
class Matrix:
    rows: NDArray[np.float64]
    weights: NDArray[np.float64] | None = None


def read_text_matrix(path: StrPath) -> Matrix:
    name = input_name(path)
    lines = [(n, line) for n, line in enumerate(read_text(path, MAX_BYTES).splitlines(), 1) if line.strip()]
    header = re.fullmatch(r"\s*(\d{1,10})\s*:\s*(w?)\s*", lines[0][1]) if lines else None
    if not header:
        raise RunshapeError(f"{name} does not start with ROWS: or ROWS:w. Is it a SimPoint text matrix?")
    if int(header[1]) != len(lines) - 1:
        raise RunshapeError(f"{name} states {header[1]} rows but has {len(lines) - 1}. Save it again.")
    rows: list[NDArray[np.float64]] = []
    weights: list[float] = []
    for number, line in lines[1:]:
        before, _, after = line.partition(":")
        try:
            *weight, size = before.split()
            rows.append(np.array(after.split(), np.float64))
            weights += map(float, weight)
            if len(weight) != len(header[2]) or not int(size) == len(rows[-1]) == len(rows[0]):
                raise ValueError
        except ValueError:
            form = f"{'WEIGHT DIM' if header[2] else 'DIM'}: and then DIM numbers"
            raise RunshapeError(f"{name}, line {number}: every row must read {form}, with one DIM.") from None
    return _checked(name, Matrix(np.array(rows), np.array(weights) if header[2] else None))


def read_binary_matrix(path: StrPath) -> Matrix:
    name = input_name(path)
    data = read_bytes(path, MAX_BYTES)
    damaged = RunshapeError(f"{name} is cut short, or is not a SimPoint binary matrix. Save it again.")
    if len(data) < 20:
        raise damaged
    count, weighted = struct.unpack_from("=II", data)
    (dimensions,) = struct.unpack_from("=I", data, 16 if weighted else 8)
    row_bytes = (8 if weighted else 0) + 4 + 8 * dimensions
    if not count or len(data) != 8 + count * row_bytes:
        raise damaged
    records = np.frombuffer(data, _record(dimensions, bool(weighted)), offset=8)
    if np.any(records["size"] != dimensions):
        raise damaged
    return _checked(name, Matrix(records["values"].copy(), records["weight"].copy() if weighted else None))


def text_matrix(matrix: Matrix) -> bytes:
    """With enough digits to be read back exactly."""
    count, dimensions = matrix.rows.shape
    weights = [""] * count if matrix.weights is None else [f"{each!r} " for each in matrix.weights.tolist()]
    lines = (
        f"{weight}{dimensions}: {' '.join(map(repr, row.tolist()))}\n"
        for weight, row in zip(weights, matrix.rows, strict=True)
    )
    return f"{count}:{'' if matrix.weights is None else 'w'}\n{''.join(lines)}".encode()


def binary_matrix(matrix: Matrix) -> bytes:
    count, dimensions = matrix.rows.shape
    records = np.empty(count, _record(dimensions, matrix.weights is not None))
    records["size"], records["values"] = dimensions, matrix.rows
    if matrix.weights is not None:
        records["weight"] = matrix.weights
    return struct.pack("=II", count, matrix.weights is not None) + records.tobytes()


def _record(dimensions: int, weighted: bool) -> np.dtype[np.void]:
    weight = [("weight", "=f8")] if weighted else []
    return np.dtype([*weight, ("size", "=u4"), ("values", "=f8", (dimensions,))])


def _checked(name: str, matrix: Matrix) -> Matrix:
    if not matrix.rows.size:
        raise RunshapeError(f"{name} holds no values. Save it again.")
    fine = (np.abs(matrix.rows) < _LARGEST_VALUE).all(axis=1)
    if matrix.weights is not None:
        fine &= (matrix.weights >= 0) & (matrix.weights < _LARGEST_VALUE)
    if not fine.all():
        raise RunshapeError(
            f"{name}, row {fine.argmin() + 1}: a value is not finite, or the weight is negative. Correct it."
        )
    return matrix
