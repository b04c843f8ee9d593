"""The verbs that start a program, with what differs between runs or machines masked."""

import re
import subprocess
from pathlib import Path

import pytest
from support import assemble

_MASKS = (
    (r'"(architecture|recorder|engine|host)": "[^"]*"', r'"\1": <text>'),
    (r"0x[0-9a-f]+", "<address>"),
    (r"with the \w+ engine", "with <engine>"),
    (r"\([\d.]+ k?B\)", "(<size>)"),
    (r"^(?!status |\$ ).*", lambda line: re.sub(r" +", " ", re.sub(r"\d+([.,]\d+)*", "N", line[0]))),
)
"""No figure is kept: those of stored recordings and samples are pinned by the other tests."""


@pytest.fixture
def program(transcript):
    """Two loops, with the same counts of instructions on both architectures."""
    assemble(
        Path(),
        x86_64="mov $60000, %ecx; 1: dec %ecx; jnz 1b; mov $20000, %ecx; 2: nop; nop; dec %ecx; jnz 2b",
        arm64="mov w1, #60000; 1: subs w1, w1, #1; b.ne 1b; "
        "mov w1, #20000; 2: nop; nop; subs w1, w1, #1; b.ne 2b",
    )


def _list_files(transcript, folder):
    paths = (str(path) for path in Path(folder).rglob("*") if path.is_file() and ".suite" not in path.parts)
    transcript.add(f"files in {folder}", "".join(f"{path}\n" for path in sorted(paths)))


def test_record(program, transcript, golden):
    transcript.run_apart("record -o out --interval 10k -- ./program")
    transcript.run_apart("record -o out --force --json --detail code --skip 5k --length 50k -- ./program")
    _list_files(transcript, "out")
    golden(transcript.text(), _MASKS)


def test_run(program, transcript, golden):
    transcript.run_apart("run -o out --interval 10k --detail code --points 2 -- ./program")
    transcript.run_apart("run -o out --interval 10k --detail code --points 2 --force --json -- ./program")
    _list_files(transcript, "out")
    transcript.add_files(["out/points.simpoints", "out/points.weights"])
    golden(transcript.text(), _MASKS)


def test_sample(transcript, golden):
    """A program that ends at once, at a frequency at which no sample falls, since real ones differ."""
    transcript.run_apart("sample -o out --event cpu-clock --frequency 1 -- true")
    transcript.run_apart("sample -o out --event cpu-clock --frequency 1 --force --json -- true")
    golden(transcript.text(), _MASKS)


def test_suite(program, transcript, golden):
    Path("suite.toml").write_text(
        '[defaults]\ndetail = "code"\ninterval = "10k"\npoints = 2\n'
        '[[workload]]\nname = "first"\ncommand = ["./program"]\n'
        '[[workload]]\nname = "second"\ncommand = ["./program"]\n'
    )
    transcript.run_apart("suite suite.toml -o out -j 1")
    transcript.run_apart("suite suite.toml -o out -j 1 --json")
    _list_files(transcript, "out")
    transcript.add_files([*Path("out").glob("summary.*"), "out/index.html"])
    golden(transcript.text(), _MASKS)


def test_doctor(transcript, golden):
    transcript.run_apart("doctor")
    transcript.run_apart("doctor --json")
    masks = (
        (
            r'(recorder: |"recorder",[^}]*"detail": ").*; a trial recorded [\d,]+',
            r"\1<recorder>; a trial recorded N",
        ),
        (r"^.*QEMU for.*\n", ""),  # Which guests and whether it loads plugins depend on the machine.
        (r"it samples [\w-]+", "it samples <event>"),
        (r'([cf]lang) \d+ is [^"\n]+', r"\1 <version> is <path>"),
    )
    golden(transcript.text(), masks)


@pytest.mark.parametrize(("verb", "language"), [("cc", "c"), ("c++", "c++")], ids=["cc", "cxx"])
def test_compiler(verb, language, transcript, golden):
    Path("twice.c").write_text(
        "int values[8];\nint main(void)\n{\n    for (int i = 0; i < 8; i++)\n        values[i] = 2 * i;\n}\n"
    )
    transcript.run_apart(f"{verb} -x {language} twice.c -o twice")
    subprocess.run(["./twice"], check=True)
    transcript.add("traces", f"{len(list(Path('runshape-trace').iterdir()))}\n")
    golden(transcript.text())
