"""Reads the command line that a build gives its compiler."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runshape.loops.clang.flags import CXX_SUFFIXES
from runshape.loops.clang.response_files import with_response_files

_SOURCE_SUFFIXES = (".c", ".i", *(each for each in CXX_SUFFIXES if not each.startswith(".h")))
_WITH_VALUE = frozenset(
    {"-o", "-x", "-I", "-D", "-U", "-L", "-l", "-B", "-T", "-u", "-z", "-e", "-MF", "-MT", "-MQ", "-MJ"}
    | {"-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-iprefix", "-iwithprefix"}
    | {"-include-pch", "-ivfsoverlay", "-target", "-mllvm", "--sysroot", "--param", "--serialize-diagnostics"}
    | {"-Xclang", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-dumpbase", "-dumpdir", "-aux-info", "-rpath"}
)
_MAKES_NO_OBJECT = frozenset({"-E", "-M", "-MM", "-S", "-fsyntax-only", "-emit-llvm", "-###", "--precompile"})


@dataclass(frozen=True)
class Argument:
    """A flag with its value, or an input."""

    words: tuple[str, ...]
    is_input: bool = False
    language: str | None = None
    """For an input, what -x says of it."""

    @property
    def is_source(self) -> bool:
        if self.is_input and self.language:
            return self.language in ("c", "c++", "cpp-output", "c++-cpp-output")
        return self.is_input and self.words[0].endswith(_SOURCE_SUFFIXES)

    @property
    def spelled(self) -> tuple[str, ...]:
        return ("-x", self.language, *self.words, "-x", "none") if self.language else self.words


class CompilerCommand:
    def __init__(self, words: Sequence[str]) -> None:
        self.arguments: list[Argument] = []
        """All but -o and -x."""
        self.output: str | None = None
        language, rest = None, iter(with_response_files(words, "."))
        for word in rest:
            value = [next(rest, "")] if word in _WITH_VALUE else []
            if word.startswith("-o"):
                self.output = "".join([word[2:], *value])
            elif word.startswith("-x"):
                language = "".join([word[2:], *value])
            elif word == "-" or not word.startswith("-"):
                self.arguments.append(Argument((word,), True, None if language == "none" else language))
            else:
                self.arguments.append(Argument((word, *value)))
        self.inputs = [each for each in self.arguments if each.is_input]
        self.flags = [word for each in self.arguments if not each.is_input for word in each.words]

    def has(self, *flags: str) -> bool:
        return any(each.words[0] in flags for each in self.arguments)

    @property
    def makes_code(self) -> bool:
        """False for questions such as --version, for preprocessing and for precompiled headers."""
        is_header = (
            (each.language or "").endswith("-header") or each.words[0].endswith((".h", ".hh", ".hpp", ".hxx"))
            for each in self.inputs
        )
        return not all(is_header) and not self.has(*_MAKES_NO_OBJECT)

    @property
    def wants_debug_info(self) -> bool:
        levels = [each.words[0] for each in self.arguments if each.words[0].startswith("-g")]
        return bool(levels) and levels[-1] != "-g0"

    def dependency_flags(self, target: str) -> list[str]:
        """Those that write a makefile's rule for `target`, with the names that the compiler would choose."""
        if not self.has("-MD", "-MMD") and not any(each.startswith("-Wp,-M") for each in self.flags):
            return []
        flags = [
            word
            for each in self.arguments
            if each.words[0].startswith(("-M", "-Wp,-M"))
            for word in each.words
        ]
        if not any(each.startswith(("-MF", "-Wp,")) for each in flags):
            flags += ["-MF", str(Path(target).with_suffix(".d"))]
        if not any(each.startswith(("-MT", "-MQ")) for each in flags):
            flags += ["-MQ", target]
        return flags
