"""From a build's compiler flags to those for an analysis, which writes no file and stops at no warning."""

from collections.abc import Sequence

from runshape.loops.clang.compilation import Compilation

C_SUFFIXES = (".c", ".i", ".h")
CXX_SUFFIXES = (".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".ii", ".hh", ".hpp", ".hxx")

_DROPPED_WITH_VALUE = frozenset(
    {"-o", "-x", "-MF", "-MT", "-MQ", "-MJ", "--param", "-Xlinker", "-Xassembler", "-include-pch"}
    | {"--serialize-diagnostics", "-dumpbase", "-dumpdir", "-aux-info", "-l", "-L", "--output"}
)
_KEPT_WITH_VALUE = frozenset(
    {"-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot"}
    | {"-iprefix", "-iwithprefix", "-target", "-Xclang", "-Xpreprocessor", "-mllvm", "-B", "-ivfsoverlay"}
)
_DROPPED = frozenset({"-c", "-S", "-E", "-v", "-p", "-pg", "-pipe", "-emit-llvm", "--", "-###"})
_DROPPED_PREFIXES = (
    *("-o", "-x", "-M", "-W", "-O", "-g", "-l", "-L", "-pedantic", "--param=", "--output=", "--coverage"),
    *("-save-temps", "--save-temps", "-fsyntax-only", "-fopenmp", "-qopenmp", "-fopenacc", "-flto"),
    *("-fsanitize", "-fprofile", "-fcs-profile", "-fauto-profile", "-fcoverage", "-ftest-coverage"),
    *("-finstrument", "-fplugin", "-fpass-plugin", "-ftime-", "-fdiagnostics", "-fcolor-diagnostics"),
    *("-fdebug-", "-ffile-prefix-map", "-ffile-compilation-dir", "-fsave-optimization", "-R", "-fopt-info"),
    *("-fdump-", "-fstack-usage", "-fno-inline", "-ftrivial-auto-var-init", "-fwhole-program"),
    *("-fmodules-ts", "-fmodule-mapper", "-fdeps-"),
)
# GCC before version 14 only warns of these.
_LENIENT = (
    *("-w", "-Wno-implicit-function-declaration", "-Wno-implicit-int", "-Wno-int-conversion"),
    *("-Wno-incompatible-function-pointer-types", "-Wno-incompatible-pointer-types", "-Wno-return-type"),
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal"),
)


def language_of(compilation: Compilation) -> str:
    """As clang's -x names it."""
    flags = compilation.flags
    for index, flag in enumerate(flags):
        if flag.startswith("-x") and (named := flag[2:] or "".join(flags[index + 1 : index + 2])):
            language = named.removesuffix("-header")
            if language in ("c", "c++"):
                return language
    return "c++" if compilation.is_cxx_driver or compilation.source.endswith(CXX_SUFFIXES) else "c"


def uses_openmp(flags: Sequence[str]) -> bool:
    return any(flag.partition("=")[0] in ("-fopenmp", "-qopenmp") for flag in flags)


def analysis_flags(compilation: Compilation) -> list[str]:
    """The flags that decide what the code means. The level is the build's -O3 or -Ofast, or else -O2."""
    kept: list[str] = []
    level = "-O2"
    flags = iter(compilation.flags)
    for flag in flags:
        if flag in _DROPPED_WITH_VALUE:
            next(flags, None)
        elif flag in _KEPT_WITH_VALUE:
            value = next(flags, "")
            if value == "-include-pch":
                next(flags, None)
                next(flags, None)
            elif value not in ("-fopenmp", "-emit-pch"):
                kept += [flag, value]
        elif flag.startswith("-O"):
            level = flag if flag in ("-O3", "-Ofast") else "-O2"
        elif flag.startswith("-Wp,"):
            kept += [each for each in flag.split(",") if each.startswith(("-D", "-U", "-I"))]
        elif flag[:1] == "-" and flag not in _DROPPED and not flag.startswith(_DROPPED_PREFIXES):
            kept.append(flag)
    kept = [flag for flag in kept if not _is_other_standard(flag, language_of(compilation))]
    return [*kept, level, "-U_FORTIFY_SOURCE", "-fno-color-diagnostics", *_LENIENT]


def _is_other_standard(flag: str, language: str) -> bool:
    """One list of flags may serve both C and C++ files."""
    return flag.startswith("-std=") and ("++" in flag) != (language == "c++")
