"""What the tests of sampling and inference share: LLVM's tools, and programs to profile."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
from support import TESTS

from runshape.binary.control_flow import machine_code
from runshape.binary.elf import ElfFile
from runshape.binary.program import Program

INTERPRETER = TESTS / "programs/interpreter.c"
THROWS = TESTS / "programs/throws.cpp"
PROFILING = ("-O2", "-gline-tables-only", "-fdebug-info-for-profiling")
ROUNDS = 25_000
"""Keeps either program busy for some tenths of a second."""


def llvm_tool(name):
    """From the folder of the clang that scripts/packages installs."""
    clang = Path(shutil.which("clang-19") or shutil.which("clang")).resolve()
    return shutil.which(name, path=clang.parent) or shutil.which(name) or name


def run(*command, **settings):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300, **settings)
    assert done.returncode == 0, done.stderr
    return done


def compiled(output, compiler, *arguments):
    run(llvm_tool(compiler) if compiler.startswith("clang") else compiler, *arguments, "-o", output)
    return output


def all_code(path):
    """The graphs of every function of a binary."""
    program = Program(ElfFile(path))
    return program, machine_code(program, program.functions_at(program.symbols.start))


def edges_of(code, name):
    """Sources, targets and unlikely marks, with blocks numbered as in the whole."""
    graphs, edges = code.graphs, code.graphs.edges_of(code.names.index(name))
    return graphs.source[edges], graphs.target[edges], graphs.is_unlikely[edges]


def widest_branch(code, name):
    return np.bincount(edges_of(code, name)[0]).max()


def calls_of(profile):
    """Each function's entry count."""
    return {function.name: function.blocks[0].count for function in profile.functions}
