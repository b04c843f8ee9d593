import pytest
from drawn_samples import drawn
from pgo_support import INTERPRETER, PROFILING, compiled


@pytest.fixture(scope="session")
def interpreter(tmp_path_factory):
    """A PIE from clang and lld, in which segments share pages of the file, with `samples` beside it."""
    flags = (*PROFILING, "-fuse-ld=lld", "-pie", "-fPIE", "-Wl,--build-id,--emit-relocs")
    program = compiled(tmp_path_factory.mktemp("interpreter") / "program", "clang", *flags, INTERPRETER)
    drawn(program)
    return program
