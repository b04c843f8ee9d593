"""The same files give the same result in every locale, whatever bytes their paths have."""

import json
import os
import subprocess

import pytest
from support import RUNSHAPE, TESTS

GERMAN = "de_DE.ISO-8859-1"
"""It has a decimal comma too."""
LOCALES = {"C": {"LC_ALL": "C"}, "POSIX": {"LC_ALL": "POSIX", "PYTHONUTF8": "0"}, GERMAN: {"LC_ALL": GERMAN}}
LATIN_NAME = os.fsdecode(b"caf\xe9")


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / GERMAN], check=True)
    environment = {**os.environ, "LOCPATH": str(folder), "LC_ALL": GERMAN}
    assert subprocess.check_output(["locale", "decimal_point"], env=environment) == b",\n"
    return folder


@pytest.fixture
def run_in(locales, tmp_path):
    def run(locale, *arguments):
        environment = {**os.environ, "LOCPATH": str(locales), **LOCALES[locale]}
        command = [*RUNSHAPE, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    return run


@pytest.mark.parametrize("locale", LOCALES)
def test_simpoint(run_in, tmp_path, locale):
    (tmp_path / LATIN_NAME).write_text("T:1:10\nT:3:5\nT:3:5\n")
    (tmp_path / "日本").write_text("0.25\n0.25\n0.5\n")
    flags = ("-loadFVFile", LATIN_NAME, "-loadVectorWeights", "日本", "-k", 2, "-initkm", "ff")
    run_in(locale, "simpoint", *flags, "-saveSimpointWeights", f"{LATIN_NAME}.weights")
    assert sorted((tmp_path / f"{LATIN_NAME}.weights").read_text().split()[::2]) == ["0.25", "0.75"]


def test_a_build_with_paths_in_two_encodings(run_in, tmp_path):
    """CMake writes a path's bytes as they are."""
    entries = []
    for folder in (tmp_path / LATIN_NAME, tmp_path / "größe 日本"):
        folder.mkdir()
        (folder / "a.c").write_text("void f(int *a) { for (int i = 0; i < N; i++) a[i] = 0; }")
        entries.append({"directory": str(folder), "file": "a.c", "command": f"cc -DN={8 + len(entries)} a.c"})
    (tmp_path / "compile_commands.json").write_bytes(os.fsencode(json.dumps(entries, ensure_ascii=False)))
    loops = json.loads(run_in(GERMAN, "loops", "-p", ".", "--json"))["loops"]
    assert {loop["file"]: loop["features"]["trip-count"] for loop in loops} == {
        f"{entry['directory']}/a.c": 8 + number for number, entry in enumerate(entries)
    }


def test_a_suite_gives_its_program_the_bytes_of_its_file(run_in, tmp_path):
    (tmp_path / "日本").write_bytes((TESTS / "data/bbv/clean.bb").read_bytes())
    suite = 'name = "größe"\ncommand = ["echo", "é"]\nstdin = "日本"\ndetail = "code"\ninterval = "100k"'
    (tmp_path / "s.toml").write_text(f"[[workload]]\n{suite}")
    assert "größe" in run_in(GERMAN, "suite", "s.toml", "-o", "out")
    assert (tmp_path / "out/größe/stdout.log").read_text() == "é\n"
