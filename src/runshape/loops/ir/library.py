"""What the functions of the C, C++ and Fortran libraries, and LLVM's intrinsics, do to memory."""

import re
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from runshape.loops.ir.instructions import CALLS, Instruction, Value
from runshape.loops.ir.module import Module
from runshape.loops.ir.tokens import unquoted


class Effect(Enum):
    MARKER = auto()
    """A note to the compiler, which is no work at run time."""
    PURE = auto()
    MATH = auto()
    """Pure, but that it may set errno."""
    COPY = auto()
    """Writes as many bytes as its third argument says at its first, and reads them at its second."""
    FILL = auto()
    READS_ARGUMENTS = auto()
    OUTPUTS = auto()
    """Touches only a few bytes at each pointer that it is given, as `frexp` does. See `outputs_of`."""
    ALLOCATES = auto()
    FREES = auto()
    ABORTS = auto()
    """Ends the program."""
    INPUT_OUTPUT = auto()
    HIDDEN_STATE = auto()
    """Each call changes what the next returns, as with `rand`."""
    PER_THREAD = auto()
    """Gives each thread another answer."""
    ASSEMBLY = auto()
    DEFINED = auto()
    """Its body is in this module."""
    UNKNOWN = auto()
    NO_CALL = auto()
    """Of any other instruction."""


class Output(NamedTuple):
    position: int
    size_bytes: int
    is_read_first: bool = False


_OUTPUTS = {
    "rand_r": (Output(0, 4, is_read_first=True),),
    **dict.fromkeys(["frexp", "frexpf", "frexpl", "lgamma_r", "lgammaf_r", "modff"], (Output(1, 4),)),
    **dict.fromkeys(["remquo", "remquof", "remquol"], (Output(2, 4),)),
    "modf": (Output(1, 8),),
    "sincos": (Output(1, 8), Output(2, 8)),
    "sincosf": (Output(1, 4), Output(2, 4)),
}
_STREAM_FIRST = re.compile(r"(?:__isoc\d\d_|__)?v?f(?:printf|scanf)(?:_chk)?|f?getc|read|write|fflush|_Z.*")
_STREAM_LAST = re.compile(r"f?putc|f(?:puts|gets|read|write)|getline")
_MATH = (
    "a?(?:sin|cos|tan)h?|atan2|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?|tgamma|fmod"
    "|remainder|fabs|fm(?:in|ax|a)|fdim|floor|ceil|trunc|l{0,2}round|l{0,2}rint|nearbyint|copysign|ldexp"
    "|scalbn|nextafter|c(?:abs|arg|exp|log|pow|sqrt|sin|cos)"
)
_BY_NAME = {
    Effect.MARKER: r"llvm\.(?:lifetime|dbg|assume|experimental\.noalias|invariant|stacksave|stackrestore"
    r"|prefetch|donothing|var\.annotation|fake\.use).*",
    Effect.COPY: r"llvm\.mem(?:cpy|move)\..*|memcpy|memmove",
    Effect.FILL: r"llvm\.memset\..*|memset",
    Effect.MATH: rf"(?:{_MATH})[fl]?",
    Effect.PURE: r"l{0,2}abs|__(?:mul|div)[sdxt]c3|llvm\.(?:expect|is\.constant|objectsize)\..*",
    Effect.READS_ARGUMENTS: r"strn?len|strn?cmp|memcmp|bcmp|strc?spn",
    Effect.OUTPUTS: "|".join(_OUTPUTS),
    Effect.ALLOCATES: r"malloc|calloc|aligned_alloc|_Zn[wa][mj](?:St11align_val_t)?",
    Effect.FREES: r"free|_Zd[la]Pv[mj]?(?:St11align_val_t)?",
    Effect.ABORTS: r"abort|exit|_[eE]xit|quick_exit|__assert_fail|llvm\.(?:ubsan)?trap"
    r"|_ZSt21__glibcxx_assert_fail.*",
    Effect.INPUT_OUTPUT: r"(?:__isoc\d\d_|__)?v?f?(?:printf|scanf)(?:_chk)?|f?(?:put|get)[cs]|(?:put|get)char"
    r"|f?(?:read|write)|fflush|perror|getline|_ZNS[oi](?:ls|rs|5flush|3put|5write).*"
    r"|_ZSt(?:ls|rs|4endl|16__ostream_insert).*basic_[io]stream.*",
    Effect.HIDDEN_STATE: r"rand|random|[dlm]rand48|strtok",
    Effect.PER_THREAD: r"__errno_location|__h_errno_location|pthread_self|omp_get_thread_num"
    r"|llvm\.(?:threadlocal\.address|thread\.pointer|frameaddress|returnaddress).*",
}
# Of flang's library, each after `_FortranA`. Reading and writing a string has no order, and is left unknown.
_FORTRAN = {
    Effect.MARKER: "ioEndIoStatement|ioEnableHandlers",
    Effect.PURE: r"(?:Mod(?:ulo)?(?:Real|Integer)|Exponent|Fraction|Nearest|(?:RR)?Spacing|Scale|SetExponent"
    r"|Ceiling|Floor|Nint|FPow)\d\w*|[cz]pow[ik]",
    Effect.ABORTS: "StopStatement(?:Text)?|Exit|Abort|ReportFatalUserError",
    Effect.INPUT_OUTPUT: "io(?!BeginInternal).*",
    Effect.HIDDEN_STATE: "Random(?:Number|Seed.*|Init)",
}
_BY_NAME |= {effect: f"{_BY_NAME[effect]}|_FortranA(?:{names})" for effect, names in _FORTRAN.items()}
_PATTERN = re.compile("|".join(f"(?P<{effect.name}>{names})" for effect, names in _BY_NAME.items()))


def effect_of(call: Instruction, module: Module) -> Effect:
    """A function that the module defines is taken as written, whatever its name."""
    if call.opcode not in CALLS:
        return Effect.NO_CALL
    symbol = call.callee
    if symbol is None:
        return Effect.ASSEMBLY if call.parts.callee and call.parts.callee.text == "asm" else Effect.UNKNOWN
    function = module.functions.get(symbol)
    if function is None:
        return Effect.UNKNOWN
    effect = _effect_by_name(symbol)
    if function.is_defined and not (effect is Effect.INPUT_OUTPUT and symbol.startswith("@_Z")):
        return Effect.UNKNOWN if function.keywords & {"weak", "linkonce"} else Effect.DEFINED
    attributes = function.attributes + module.attribute_groups.get(call.parts.attribute_group, "")
    touches_nothing = "memory(none)" in attributes and "nounwind" in attributes
    if effect in (None, Effect.MATH) and touches_nothing:
        return Effect.PURE
    if effect in (Effect.COPY, Effect.FILL) and len(call.operands) < 3:
        return Effect.UNKNOWN
    if effect is Effect.MATH and any(each.type == "ptr" for each in call.operands):
        return Effect.UNKNOWN
    if effect is Effect.OUTPUTS:
        pointers = [place for place, each in enumerate(call.operands) if each.type == "ptr"]
        return effect if pointers == [each.position for each in outputs_of(call)] else Effect.UNKNOWN
    return effect or Effect.UNKNOWN


@cache
def _effect_by_name(symbol: str) -> Effect | None:
    named = _PATTERN.fullmatch(unquoted(symbol))
    return Effect[named.lastgroup] if named and named.lastgroup else None


def outputs_of(call: Instruction) -> tuple[Output, ...]:
    return _OUTPUTS[unquoted(call.callee or "")]


def stream_of(call: Instruction) -> Value | None:
    """The file or stream of a call that does input or output. None if it takes none, as `puts` does."""
    name = unquoted(call.callee or "")
    if call.operands and name.startswith("_FortranAio"):
        # A statement's first call takes the unit, and the others take what that one returns.
        units = (each for each in call.operands if each.type == "i32" and "Begin" in name)
        unit = next(units, call.operands[0])
        return None if unit.integer is not None else unit
    if call.operands and _STREAM_FIRST.fullmatch(name):
        return call.operands[0]
    return call.operands[-1] if call.operands and _STREAM_LAST.fullmatch(name) else None


def is_pure_call(call: Instruction, module: Module) -> bool:
    """Apart from errno."""
    return effect_of(call, module) in (Effect.PURE, Effect.MATH)


def never_returns(call: Instruction, module: Module) -> bool:
    function = module.functions.get(call.callee or "")
    group = module.attribute_groups.get(call.parts.attribute_group, "")
    return " noreturn " in group or (function is not None and " noreturn " in function.attributes)
