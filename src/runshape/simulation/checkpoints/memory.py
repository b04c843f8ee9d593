"""The memory that a window uses: at its start, as system calls change it, and at its end."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from runshape.base.errors import RunshapeError
from runshape.simulation.checkpoints.course import CODE_CHANGES, Course
from runshape.simulation.checkpoints.state import State

PAGE_BYTES, LINE_BYTES = 4096, 64
_ALL_LINES = (1 << 64) - 1


class Piece(NamedTuple):
    address: int
    data: bytes


class Memory:
    """A page has several versions if a system call maps another in its place, as in loading a library."""

    def __init__(self, state: State, course: Course) -> None:
        self._used, self._final = state.ending.used, state.ending.final
        self._first = {page: bytearray(data) for page, data in state.pages.items()}
        self._writes: dict[int, list[tuple[int, bytearray]]] = defaultdict(list)
        versions = {page: [data] for page, data in self._first.items()}
        for call, address, written in state.writes:
            self._writes[call].append((address, data := bytearray(written)))
            if len(data) == PAGE_BYTES:
                versions[address].append(data)
        self._code: dict[int, list[bytearray]] = {}
        """The versions that hold the code that ran."""
        self._has_run: dict[int, bytes] = {}
        self._patched: dict[int, int] = defaultdict(int)
        self._find_code(course, versions)
        self._replaced = {page for page in self._code if len(versions[page]) > 1}

    @property
    def pages(self) -> list[int]:
        return list(self._first)

    def is_spare(self, address: int) -> bool:
        """Whether a byte lies among the code, and is neither run nor read."""
        page, offset = _split(address)
        return page in self._code and not self._has_run[page][offset] and not self._is_data(address)

    def is_plain_code(self, address: int) -> bool:
        """Whether a byte of code can be changed at any time, without the program's seeing or undoing that."""
        return _split(address)[0] not in self._replaced and not self._is_data(address)

    def code_at(self, address: int, size_bytes: int) -> bytes:
        places = map(_split, range(address, address + size_bytes))
        return bytes(self._code[page][0][offset] for page, offset in places)

    def patch(self, piece: Piece) -> None:
        for (page, offset), byte in zip(map(_split, _span(piece)), piece.data, strict=True):
            self._patched[page] |= 1 << offset // LINE_BYTES
            for version in self._code[page]:
                version[offset] = byte

    def first_contents(self) -> Iterator[Piece]:
        """Only the lines that are used and not zero, but whole pages of code, for a core's wrong paths."""
        for page, data in sorted(self._first.items()):
            is_filled = np.frombuffer(data, np.uint64).reshape(-1, LINE_BYTES // 8).any(axis=1)
            filled = int.from_bytes(np.packbits(is_filled, bitorder="little").tobytes(), "little")
            yield from _pieces(page, data, self._wanted(page) & filled)

    def written_by(self, call: int) -> Iterator[Piece]:
        for address, data in self._writes.get(call, ()):
            yield from _pieces(address, data, self._wanted(_split(address)[0]))

    def last_contents(self, left_out: range) -> Iterator[Piece]:
        """The lines that the window stored to."""
        for page, (lines, data) in sorted(self._final.items()):
            for address, whole in _pieces(page, data, lines & ~self._patched[page]):
                if address not in left_out:
                    yield Piece(address, whole)
                elif kept := whole[left_out.stop - address :]:
                    yield Piece(left_out.stop, kept)

    def _wanted(self, page: int) -> int:
        return _ALL_LINES if page in self._code else self._used.get(page, 0)

    def _is_data(self, address: int) -> bool:
        page, offset = _split(address)
        return bool(self._used.get(page, 0) >> offset // LINE_BYTES & 1)

    def _find_code(self, course: Course, versions: dict[int, list[bytearray]]) -> None:
        order = np.argsort(course.byte_addresses, kind="stable")
        addresses, values = course.byte_addresses[order], course.byte_values[order]
        pages, firsts = np.unique(addresses & -PAGE_BYTES, return_index=True)
        groups = np.split(addresses % PAGE_BYTES, firsts[1:]), np.split(values, firsts[1:])
        for page, offsets, ran in zip(pages.tolist(), *groups, strict=True):
            self._code[page] = [
                each
                for each in versions.get(page, ())
                if (np.frombuffer(each, np.uint8)[offsets] == ran).all()
            ]
            if not self._code[page]:
                raise RunshapeError(CODE_CHANGES)
            self._has_run[page] = (np.bincount(offsets, minlength=PAGE_BYTES) > 0).tobytes()


def _split(address: int) -> tuple[int, int]:
    return address & -PAGE_BYTES, address % PAGE_BYTES


def _span(piece: Piece) -> range:
    return range(piece.address, piece.address + len(piece.data))


def _pieces(address: int, data: bytes | bytearray, lines: int) -> Iterator[Piece]:
    """The parts of some bytes within a page that lie in the chosen lines."""
    page, offset = _split(address)
    while lines:
        lowest = lines & -lines
        past = (lines + lowest) & ~lines
        lines &= -past
        first = max((lowest.bit_length() - 1) * LINE_BYTES, offset)
        last = min((past.bit_length() - 1) * LINE_BYTES, offset + len(data))
        if first < last:
            yield Piece(page + first, bytes(data[first - offset : last - offset]))
