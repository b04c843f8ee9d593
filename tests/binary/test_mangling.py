"""Symbols that are worked out from debug information, against those that GCC gave."""

import os

from pgo_support import all_code, compiled
from support import TESTS

from runshape.binary.debug_info.libdw import Die, Entry
from runshape.binary.debug_info.located import located, strings
from runshape.binary.debug_info.mangling import mangled
from runshape.binary.debug_info.origins import compiler_of
from runshape.binary.demangling import demangled

SOURCE = TESTS / "programs/private.cpp"


def test_private_functions_and_lambdas_get_gccs_own_symbols(tmp_path):
    """Without optimisation each has code, and so a symbol. $CXX names another GCC."""
    program, code = all_code(compiled(tmp_path / "program", os.environ.get("CXX", "g++"), "-g", SOURCE))
    with located(program.debug, code.block_address[code.graphs.entries]) as found:
        version, children = compiler_of(strings(found.units["producer"])[0].decode()).version, {}
        guesses = {
            symbol: mangled(Entry(Die(*found.scopes["declaration"][scope].tolist()), children), version)
            for symbol, scope, file in zip(
                code.names, found.places["scope"], strings(found.places["file"]), strict=True
            )
            if file.endswith(b"private.cpp") and symbol.startswith("_Z")
        }
    assert guesses.pop("_Z7unusualM5PointiRA3_i") == ""
    assert len(guesses) >= 25
    assert {
        demangled(symbol): guess
        for symbol, guess in guesses.items()
        if guess != symbol.replace("C1E", "C2E").replace("D1E", "D2E")
    } == {}
