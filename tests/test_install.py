"""Installs into new environments, which borrow this one's dependencies, and works outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest
from pgo_support import llvm_tool
from simulators import write_champsim
from support import TESTS
from transcripts import follow

BUILT_FROM = ("CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml", "native", "src")
PIP = [sys.executable, "-m", "pip", "--quiet"]


def copy_source(parent):
    folder = parent / "source"
    folder.mkdir()
    for name in BUILT_FROM:
        (shutil.copytree if (TESTS.parent / name).is_dir() else shutil.copy)(
            TESTS.parent / name, folder / name
        )
    return folder


def install(folder, requirement, **variables):
    """A function that runs a shell script in `folder`, with the installed command on its PATH."""
    home = folder / "new environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    command = [*PIP, "--python", home / "bin/python", "install", "--no-deps", "--no-cache-dir", requirement]
    subprocess.run(command, check=True, env={**os.environ, **variables})
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    (home / "bin/clang").symlink_to(llvm_tool("clang"))
    environment = {**os.environ, "PATH": f"{home / 'bin'}:{os.environ['PATH']}"}
    return lambda script, cwd=folder: subprocess.run(
        ["bash", "-ec", script], cwd=cwd, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """With a wheel that was built from a git URL, whose source is gone."""
    folder = tmp_path_factory.mktemp("wheel")
    source = copy_source(folder)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=source, check=True)
    subprocess.run([*PIP, "wheel", "--no-deps", "-w", folder, f"git+{source.as_uri()}"], check=True)
    shutil.rmtree(source)
    return install(folder, next(folder.glob("runshape-*-py3-none-linux_*.whl")))


def test_the_wheel_does_the_main_job(shell, tmp_path):
    done = shell("runshape run -o out --interval=100k -- sh -c 'seq 100000 | tail -1'", tmp_path)
    assert (done.returncode, done.stdout) == (0, "100000\n"), done.stderr
    assert done.stderr.startswith("Recorded")
    assert (tmp_path / "out/report.html").stat().st_size > 100_000
    assert shell("runshape doctor").returncode == 0


def follow_tutorial(shell, name, folder):
    shutil.copytree(TESTS.parent / "examples", folder / "examples")
    return follow(shell, TESTS.parent / "docs/tutorials" / name, folder)


def test_the_architects_tutorial(shell, tmp_path):
    write_champsim(tmp_path / "bin/champsim", sets=8192)
    write_champsim(tmp_path / "bin/champsim-small", sets=512)
    output = follow_tutorial(shell, "choosing-points.md", tmp_path)
    speedup, low, high = map(float, re.search(r"\nspeedup +(\S+) +(\S+) +(\S+)", output).groups())
    base, small, _ = map(float, re.findall(r"\ncpi +(\d\S+)", output)[1:])
    assert 1 < low < speedup < high
    assert speedup == pytest.approx(small / base, rel=1e-3)


def test_the_performance_engineers_tutorial(shell, tmp_path):
    output = follow_tutorial(shell, "pgo.md", tmp_path)
    before, after = re.findall(r"^checksum .*", output, re.MULTILINE)
    assert before == after
    assert (tmp_path / "app").read_bytes() != (tmp_path / "tuned").read_bytes()


def test_the_hpc_developers_tutorial(shell, tmp_path):
    output = follow_tutorial(shell, "accelerating-loops.md", tmp_path)
    assert re.search(r"plate.c:9 +spread +observed", output)
    assert re.search(r"plate.c:24 +read_probe +no", output)


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("loops one.c", "loops"),
        ("cc -c one.c", "loops"),
        ("train -o model.json", "loops"),
        ("suite suite.toml -o out --scheduler tcp://127.0.0.1:1", "cluster"),
    ],
    ids=["loops", "cc", "train", "suite"],
)
def test_without_an_extra_its_verbs_say_what_to_install(shell, tmp_path, command, extra):
    modules = ["llvmlite", "islpy", "dask", "distributed", "dask_jobqueue"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({modules}))")
    (tmp_path / "one.c").write_text("void f(int *a) { for (int i = 0; i < 9; i++) a[i] = 0; }")
    (tmp_path / "suite.toml").write_text('[[workload]]\nname = "a"\ncommand = ["true"]')
    done = shell(f"PYTHONPATH=. runshape {command}", tmp_path)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert f"pip install 'runshape[{extra}]'" in done.stderr


def test_without_valgrind_files_can_still_be_analysed(tmp_path):
    shell = install(tmp_path, copy_source(tmp_path), PKG_CONFIG_LIBDIR=str(tmp_path), PKG_CONFIG_PATH="")
    assert shell(f"runshape phases {TESTS}/data/bbv/clean.bb").returncode == 0
    recording, doctor = shell("runshape record -o out -- true"), shell("runshape doctor")
    assert (recording.returncode, doctor.returncode) == (125, 1)
    assert "apt install valgrind" in recording.stderr
    assert "apt install valgrind" in doctor.stdout
