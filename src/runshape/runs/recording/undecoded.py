"""Explains an instruction that Valgrind could not run."""

from runshape.runs.recording.process import Undecoded

_X86_PREFIXES = b"\x26\x2e\x36\x3e\x64\x65\x67"
_X86_TRAPS = (b"\x0f\x0b", b"\x0f\xb9", b"\x0f\xff")
_MASK_OPCODES = {*range(0x41, 0x4C), 0x90, 0x91, 0x92, 0x93, 0x98, 0x99}


def explain_undecoded(instruction: Undecoded, architecture: str) -> str | None:
    """The cause and the fix; None if the instruction is meant to trap, and would without Valgrind too."""
    code = instruction.code
    if architecture == "x86_64":
        code = code.lstrip(_X86_PREFIXES)
        if code.startswith(_X86_TRAPS):
            return None
        extension = "AVX-512" if _is_avx512(code) else None
        flags = "-march=x86-64-v3"
    else:
        word = int.from_bytes(code[:4], "little")
        if word >> 16 == 0:  # udf
            return None
        extension = "SVE" if (word >> 25) & 0xF == 2 else None
        flags = "-march=armv8-a"
    what = f"an {extension} instruction" if extension else f"an instruction (bytes {code[:8].hex(' ')})"
    function = instruction.function
    return (
        f"The program reached {what} at {instruction.address:#x} in {function.name} "
        f"({function.module.name}), which Valgrind cannot run, and got SIGILL. "
        f"Rebuild it with {flags}, not -march=native."
    )


def _is_avx512(code: bytes) -> bool:
    """An EVEX prefix, or one of the instructions on mask registers, which have a VEX prefix."""
    first, second, third, fourth = code[:4].ljust(4, b"\0")
    if first == 0xC5:
        return third in _MASK_OPCODES
    return first == 0x62 or (first == 0xC4 and second & 0x1F == 1 and fourth in _MASK_OPCODES)
