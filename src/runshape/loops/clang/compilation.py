"""How one source file is compiled."""

from dataclasses import dataclass, field

from runshape.base.errors import RunshapeError


class CompileError(RunshapeError):
    """The message is the compiler's own."""


@dataclass(frozen=True)
class Compilation:
    source: str
    """An absolute path."""
    flags: tuple[str, ...]
    """As the build gives them, perhaps for GCC. The source and the output may be among them."""
    directory: str
    is_cxx_driver: bool = False
    """Whether the build runs `g++` or the like, which reads a .c file as C++."""
    needs: "tuple[Compilation, ...]" = field(default=(), compare=False, repr=False)
    """For Fortran: the sources of the modules that it uses, directly or not, in an order that compiles."""
    modules_folder: str = field(default="", compare=False, repr=False)
    """A temporary one, in which all the sources share their .mod files."""
