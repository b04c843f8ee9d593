"""RISC-V's opcodes and registers, against LLVM's disassembler."""

import random
import re
import subprocess

from pgo_support import llvm_tool

from runshape.binary.riscv import decode

EXTENSIONS = "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs"
MAJORS = bytes.fromhex("03 07 13 17 1b 23 27 2f 33 37 3b 43 47 4b 4f 53 57 57 57 57 57 57 63 67 6f")


def disassembled(codes):
    text = "".join(f"[{' '.join(map(hex, code))}]\n" for code in codes)
    flags = (
        "--disassemble",
        "--triple=riscv64",
        f"--mattr={EXTENSIONS}",
        "-M",
        "no-aliases",
        "-M",
        "numeric",
    )
    done = subprocess.run(
        [llvm_tool("llvm-mc"), *flags, "--show-encoding"], input=text, text=True, capture_output=True
    )
    for name, operands, encoding in re.findall(
        r"(?m)^\t(\w\S*)[ \t]*(.*?) *# encoding: \[(.*)\]", done.stdout
    ):
        yield bytes(int(each, 16) for each in encoding.split(",")), name, operands


def test_random_instructions():
    rng = random.Random(0)
    codes = [(rng.getrandbits(25) << 7 | rng.choice(MAJORS)).to_bytes(4, "little") for _ in range(150_000)]
    codes += [number.to_bytes(2, "little") for number in range(1, 1 << 16, 5) if number & 3 < 3]
    names, wrong = set(), {}
    for code, name, operands in disassembled(codes):
        ours, uses, definitions = decode(code) or ("", set(), set())
        registers = set(re.findall(r"\b[xfv]\d+\b", operands)) - {"x0"}
        implied = {"vl", "x1"} if ours == "c.jalr" else {"vl"}
        is_named = f"{name}.".startswith(f"{ours}.") or name == f"{ours}64"  # A shift by 0.
        if not is_named or (uses | definitions) - implied != registers - implied:
            wrong[name] = code.hex(), operands, ours, uses, definitions
        names.add(ours)
    assert wrong == {} and len(names) > 450


def test_what_is_read_and_what_is_written():
    expected = {
        "2330b500": ("sd", {"x10", "x11"}, set()),
        "0285": ("c.jr", {"x10"}, set()),
        "53a5b5a2": ("feq.d", {"f11"}, {"x10"}),
        "576115b4": ("vmacc", {"v0", "v1", "v2", "vl", "x10"}, {"v2"}),
    }
    assert {code: decode(bytes.fromhex(code)) for code in expected} == expected
