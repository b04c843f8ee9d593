"""Tells a file's code that was copied to other memory, as servers do for huge pages, from generated code.

The kernel reports the new memory, but neither what it holds nor what was unmapped. So these are assumptions,
which inference checks against the file's instructions.
"""

from collections.abc import Sequence
from dataclasses import replace

from runshape.binary.elf import ElfFile
from runshape.runs.samples.mappings import Mapped, is_library, no_file

_HUGE_PAGE_BYTES = 1 << 21
_PAGE_SIZES = (1 << 12, 1 << 14, 1 << 16, _HUGE_PAGE_BYTES)


def may_be_copy(mapped: Mapped) -> bool:
    """Anonymous memory, a memfd, or a file on hugetlbfs, which is unlinked or named for it."""
    is_scratch = mapped.path.endswith(" (deleted)") or "/huge" in mapped.path.rpartition("/")[0]
    return not mapped.build_id and (is_scratch or no_file(mapped.path) is not None)


def takes_place_of(copy: Mapped, original: Mapped) -> bool:
    """A program is never unloaded. A library may be, and a JIT may then be given some of its addresses."""
    if copy.path.removesuffix(" (deleted)") == original.path.removesuffix(" (deleted)"):
        return False
    if not is_library(original.path):
        return no_file(copy.path) is not None or _lies_within(copy, original, _HUGE_PAGE_BYTES)
    is_huge = not (copy.start | copy.size_bytes) % _HUGE_PAGE_BYTES
    is_same = (copy.start, copy.size_bytes) == (original.start, original.size_bytes)
    return is_same or (is_huge and _lies_within(copy, original, _HUGE_PAGE_BYTES))


def unseen_original(copy: Mapped, files: Sequence[Mapped], binary: ElfFile | None) -> Mapped | None:
    """For code that was moved before sampling began, or run from a memfd. `files` are its process's."""
    programs = [each for each in files if not is_library(each.path)]
    for rest in programs if no_file(copy.path) else ():
        if copy.start == rest.start + rest.size_bytes or rest.start == copy.start + copy.size_bytes:
            return rest
    if not binary or not no_file(copy.path) or (programs and not copy.path.startswith("/memfd:")):
        return None
    for segment in binary.code_segments:
        end = segment.address + segment.size_bytes
        whole = replace(copy, offset=segment.offset, path=str(binary.path))
        if binary.is_fixed:
            if copy.start < end and segment.address < copy.start + copy.size_bytes:
                return replace(whole, start=segment.address)
            continue
        for page in _PAGE_SIZES:
            before = segment.address % page
            is_copy = not programs or copy.offset == segment.offset - before
            if is_copy and copy.size_bytes == before + segment.size_bytes + -end % page:
                return replace(whole, start=copy.start + before)
    return None


def _lies_within(inner: Mapped, outer: Mapped, page: int) -> bool:
    end = outer.start + outer.size_bytes
    return outer.start - outer.start % page <= inner.start <= end + -end % page - inner.size_bytes
