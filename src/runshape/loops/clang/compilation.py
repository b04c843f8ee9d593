"""How one source file is compiled."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Compilation:
    source: str
    """An absolute path."""
    flags: tuple[str, ...]
    """As the build gives them, perhaps for GCC. The source and the output may be among them."""
    directory: str
    is_cxx_driver: bool = False
    """Whether the build runs `g++` or the like, which reads a .c file as C++."""
