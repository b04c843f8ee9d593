"""How the names of some values start in the IR that is analysed. They tell what Fortran guarantees."""

EXTENT = "%fortran.extent"
"""The number of elements in a dimension of an array."""
UNASKED_EXTENT = f"{EXTENT}.unasked"
"""One in a procedure that calls no `size` or the like, so that it is in an address only as a row's length."""
COLUMN = "%fortran.column"
"""An extent in a procedure that passes an element on. The callee may take that for all that follow it."""
STRIDE = "%fortran.stride"
"""The bytes between them, as a descriptor gives that."""
TARGET = "%fortran.target"
"""A local variable whose address a procedure may keep."""
EQUIVALENCE = "%fortran.equivalence"
"""The memory that several local variables share."""
SCALAR = "%fortran.scalar"
"""A reference to a number or a logical to which nothing else leads."""
TEMPORARY = "%ref.tmp"
"""As clang calls what lasts for one statement."""
TEMPORARY_DESCRIPTOR = f"{TEMPORARY}.descriptor"


def is_own_extent(name: str) -> bool:
    """Whether it is of an array as the function itself declares it. Inlining adds `.i` to a name."""
    return name.startswith(EXTENT) and ".i" not in name
