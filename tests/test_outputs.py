"""No verb replaces an input, source code, a program or what a run left. Each replaces its own output."""

import gzip
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import TESTS, cli

import runshape
from runshape.cli.main import verb_group

DATA = TESTS / "data"
READ = {
    "x.bb": "bbv/same-pin.bb",
    "phases.json": "phases-v1.json",
    "loops.json": "loops-v1.json",
    "model.json": "tracing/model-v1.json",
    "graphs.json": "graphs.json",
    "query.json": "golden/query.json",
    "plate.ll": "golden/plate.ll",
    "labels.csv": "golden/labels.csv",
    "accelerator.toml": "golden/accelerator.toml",
}
KEPT = {
    "a.c": "golden/plate.c",
    "A.F90": "golden/plate.c",
    "taken": "samples-v1",
    "vectors": "bbv/same-pin.bb",
    "traced": "tracing/tiny-v1.trace",
    "stats.txt": "golden/gem5-0.txt",
    "champsim.txt": "golden/champsim-0.txt",
    "champsim.json": "golden/champsim-0.json",
    "app": "golden/acts",
}
WRITERS = [
    "phases x.bb -o {}",
    "simpoint -loadFVFile x.bb -k 2 -saveLabels {}",
    "infer graphs.json -o {}",
    "loops loops.json -o {}",
    "report x.bb -o {}",
    "export x.bb --format csv -o {}",
    "export run --format pprof -o {}",
    "export run --format callgrind -o {}",
    "export run --format perfetto -o {}",
]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in (READ | KEPT).items():
        shutil.copy(DATA / source, name)
    shutil.copytree(DATA / "golden/code", "run")


def invoke(command):
    return CliRunner().invoke(verb_group, command.split(), catch_exceptions=False)


def assert_refused(command, path, cause):
    before = Path(path).read_bytes()
    done = invoke(command)
    assert (done.exit_code, Path(path).read_bytes()) == (1, before), command
    assert cause in done.stderr


@pytest.mark.parametrize("command", [*WRITERS, "train plate.ll --labels labels.csv -o {}"])
def test_what_is_hard_to_make_again_is_kept(command):
    Path("link").symlink_to("a.c")
    Path("taken.gz").write_bytes(gzip.compress(Path("taken").read_bytes()))
    for path in (*KEPT, "link", "taken.gz", *map(str, Path("run").iterdir())):
        assert_refused(command.format(path), path, "which would be lost. Name another output.")


@pytest.mark.parametrize("command", [*WRITERS, "export run --format bbv -o {}"])
def test_other_files_are_replaced(command):
    Path("out").write_text("notes\n")
    for _ in range(2):
        done = invoke(command.format("out"))
        assert done.exit_code == 0, done.stderr
    assert Path("out").read_bytes() != b"notes\n"


@pytest.mark.parametrize("format", ["simpoint", "gem5", "champsim", "pinpoints"])
def test_an_export_of_several_files_can_be_repeated(format):
    assert [invoke(f"export run --format {format} -o out").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("phases x.bb -o {}", "x.bb"),
        ("phases x.bb --metrics labels.csv -o {}", "labels.csv"),
        ("export x.bb --format bbv -o {}", "x.bb"),
        ("export phases.json --format csv -o {}", "phases.json"),
        ("report phases.json -o {}", "phases.json"),
        ("infer graphs.json -o {}", "graphs.json"),
        ("loops loops.json -o {}", "loops.json"),
        ("loops plate.ll -o {}", "plate.ll"),
        ("loops a.c --query query.json -o {}", "query.json"),
        ("loops a.c --model model.json -o {}", "model.json"),
        ("loops a.c --accelerator accelerator.toml -o {}", "accelerator.toml"),
        ("train plate.ll --labels labels.csv -o {}", "labels.csv"),
    ],
)
def test_an_input_is_kept_under_any_name(command, path):
    Path("link").symlink_to(path)
    for name in (path, f"run/../{path}", "link"):
        assert_refused(command.format(name), path, "is an input, and would be lost")


def test_an_input_is_kept_from_a_name_that_a_verb_works_out():
    shutil.copy("phases.json", "p.weights")
    assert_refused("export p.weights --format simpoint -o p", "p.weights", "is an input")
    assert invoke("simpoint -loadFVFile x.bb -k 2 -saveVectorWeights w").exit_code == 0
    assert_refused("simpoint -loadFVFile x.bb -loadVectorWeights w -k 2 -saveLabels w", "w", "is an input")


def test_the_compiler_replaces_a_program_but_no_source():
    Path("b.c").write_text("int main(void) { return 0; }\n")
    assert "a.c holds source code" in cli("cc", "b.c", "-o", "a.c", status=1).stderr
    cli("cc", "b.c", "-o", "app")
    assert Path("app").read_bytes() != (DATA / KEPT["app"]).read_bytes()


def test_the_python_functions_keep_the_same_rule():
    with pytest.raises(runshape.RunshapeError, match="holds source code"):
        runshape.save_phases(runshape.load_phases("phases.json"), "a.c")
    with pytest.raises(runshape.RunshapeError, match="holds samples"):
        runshape.save_loops(runshape.load_loops("loops.json"), "taken")
