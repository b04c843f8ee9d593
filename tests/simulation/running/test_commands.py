"""`simulate --command`: its words, its paths, and what it depends on."""

import json
import shlex
import sys
from pathlib import Path

from simulators import INTERVALS, printed_by, statuses_of, trace_bytes, write_script

import runshape

PYTHON = f"{shlex.quote(sys.executable)} -S"


def simulate(command, **settings):
    return runshape.simulate("regions", "base", command=command, **settings)


def test_each_placeholder_is_one_argument_and_files_left_are_kept(here):
    write_script(here / "m5out/stats.txt", "by hand")
    write_script(here / "beside.txt", "beside")
    write_script(
        here / "sim.py",
        "import json, sys\nfrom pathlib import Path\n"
        "Path('m5out').mkdir()\nPath('m5out/stats.txt').write_text(sys.argv[3])\n"
        "Path(sys.argv[2], 'own').write_text(Path(__file__).with_name('beside.txt').read_text())\n"
        "print(json.dumps([sys.argv[1], *sys.argv[3:]]))",
    )
    tail = """{interval} -w={warmup} {length},{start} m5out '{"a": {{b}}}' '|'"""
    result = simulate(f"{PYTHON} sim.py --trace={{file}} {{out}} {tail}")
    trace = f"--trace={here}/regions/interval-3.champsimtrace.xz"
    assert json.loads(printed_by(result)[0]) == [trace, "3", "-w=30", "403,3000", "m5out", '{"a": {b}}', "|"]
    for interval, each in zip(INTERVALS, result.results, strict=True):
        (run,) = each.runs
        contents = {name: Path("base", run.folder, name).read_text() for name in run.files}
        assert contents == {"out/m5out/stats.txt": str(interval), "out/own": "beside"}
    assert (Path("m5out/stats.txt").read_text(), result.warnings) == ("by hand", ())


def test_relative_paths_and_placeholders_work_in_a_shells_line(here):
    for name in ("bare", "sub/nested", "../above", "design-3", "design-8"):
        write_script(here / name, f"{name} ")
    paths = "bare sub/nested ../above design-{interval}"
    expected = [f"bare sub/nested ../above design-{each} " for each in INTERVALS]
    assert printed_by(simulate(f"cat {paths}")) == expected
    result = simulate(f"cat {paths} && cd / && wc -c < {{file}} && cat '{{file}}' > {{out}}/copy")
    sizes = [len(trace_bytes(each)) for each in INTERVALS]
    assert printed_by(result) == [f"{text}{size}\n" for text, size in zip(expected, sizes, strict=True)]
    assert [path.name for path in Path("base/interval-3/out").iterdir()] == ["copy"]
    assert Path("base/interval-3/out/copy").read_bytes() == trace_bytes(3)
    assert statuses_of(simulate("false {file} | cat")) == ["failed", "failed"]


def test_a_change_in_any_file_of_the_design_causes_a_new_run(here, monkeypatch):
    write_script(here / "bin/simulator", '#!/bin/sh\ncat "${1#*=}" "$2"/* unnamed\n')
    monkeypatch.setenv("PATH", f"{here}/bin:/usr/bin:/bin")
    for name in ("design.ini", "parts/cache", "unnamed"):
        write_script(here / name, "a")

    def run():
        return simulate("env simulator --design=design.ini parts {file}", depends=["unnamed"])

    assert printed_by(run())[0] == "aaa"
    assert statuses_of(run()) == ["cached", "cached"]
    for name, printed in {"design.ini": "baa", "parts/core": "baba", "unnamed": "babb"}.items():
        write_script(here / name, "b")
        assert printed_by(run())[0] == printed
    write_script(here / "bin/simulator", "#!/bin/sh\nprintf new\n")
    assert printed_by(run())[0] == "new"


def test_a_log_is_no_part_of_the_design_but_an_edit_meanwhile_is(here):
    write_script(here / "log", '#!/bin/sh\necho $1 | tee -a "$2"\n')
    Path("calls").write_text("0\n")
    assert "calls grew during the runs" in simulate("./log {interval} calls", jobs=1).warnings[0]
    assert statuses_of(simulate("./log {interval} calls")) == ["cached", "cached"]
    assert Path("calls").read_text() == "0\n8\n3\n"

    # The first run stands in for a user who adds a line to the design.
    write_script(
        here / "edit", '#!/bin/sh\nwc -l < "$2"; [ $1 = 3 ] || grep -q more "$2" || echo more >> "$2"\n'
    )
    Path("design").write_text("line\n")
    assert "design changed meanwhile" in simulate("./edit {interval} design", jobs=1).results[0].error
    assert printed_by(simulate("./edit {interval} design")) == ["2\n", "2\n"]

    Path("shared.txt").write_text("0")
    result = simulate("cp {file} shared.txt")
    assert ["write that into {out}" in each.error for each in result.results] == [True, True]


def test_a_timeout_a_signal_and_a_command_that_does_nothing(here):
    killed, slow = simulate("sh -c '[ {interval} = 3 ] && kill -9 $$; sleep 600'", timeout=0.5).results
    assert ("by signal 9" in killed.error, "timed out after 0.5 s" in slow.error) == (True, True)
    no_file, silent = simulate("true").warnings
    assert ("has no {file}" in no_file, "2 runs printed nothing" in silent) == (True, True)
