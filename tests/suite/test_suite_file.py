import codecs
import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import refusal

from runshape import RunshapeError
from runshape.suite.suite_toml import read_suite

ONE = '[[workload]]\nname = "a"\ncommand = ["true"]\n'
FULL = """
[defaults]
interval = "1M"
points = 5
env = { LC_ALL = "C", N = 1 }

[[workload]]
name = "größe 1"
command = ["./run", 3, ""]
cwd = "bin"
stdin = "data/in"
env = { N = 2 }
timeout = "1.5h"
max_points = 9

[[workload]]
name = "b"
command = ["true"]
interval = 1e7
"""


def named(name):
    return f'[[workload]]\nname = "{name}"\ncommand = ["true"]\n'


def test_defaults_apply_and_paths_start_at_the_file(tmp_path):
    (tmp_path / "s.toml").write_text(FULL)
    first, second = read_suite(tmp_path / "s.toml").workloads
    assert (first.name, first.command, first.env) == (
        "größe 1",
        ("./run", "3", ""),
        {"LC_ALL": "C", "N": "2"},
    )
    assert (first.cwd, first.stdin) == (f"{tmp_path}/bin", f"{tmp_path}/data/in")
    assert (first.timeout, first.interval, first.points, first.max_points) == (5400, 10**6, None, 9)
    assert (second.cwd, second.interval, second.points, second.detail) == (str(tmp_path), 10**7, 5, "memory")


def test_however_it_was_saved(tmp_path):
    plans = []
    windows = FULL.replace("\n", "\r\n")
    for data in (FULL.encode(), codecs.BOM_UTF8 + windows.encode(), windows.encode("utf-16")):
        for saved in (data, gzip.compress(data)):
            (tmp_path / "s.toml").write_bytes(saved)
            plans.append(read_suite(tmp_path / "s.toml"))
    assert all(plan == plans[0] for plan in plans)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing", "has no workloads"),
        ("[[workload]\n", "not valid TOML.*line 1"),
        (ONE.replace("workload", "workloads"), "Did you mean workload"),
        (ONE.replace("[[workload]]", "[workload]"), "double brackets"),
        ("workload = [1]", "double brackets"),
        ("defaults = 1\n" + ONE, "one table"),
        ('[defaults]\nname = "x"\n' + ONE, r"\[defaults\] has no setting called name"),
        (ONE + '\n[[workload]]\ncommand = ["true"]', "line 5: workload 2 has no name"),
        ('[[workload]]\nname = "a"', "line 1: workload a has no command"),
        (ONE + named("A"), "line 4: workload A would share a folder with a"),
        (named(r"\u00e9") + named(r"e\u0301"), "share a folder"),
        *((named(name), "names a folder") for name in ("..", "../x", "/tmp/x", ".suite", "a ")),
        (named(r"a\nb"), "U.000A, a control character"),
        *((named(name), "Choose another") for name in ("index.html", "Summary.json", "a.failed")),
        (named("my\u00a0job"), r"workload my\\u00a0job, name: it has U\+00A0, a no-break space"),
        (named("job\u200b"), "a zero width space"),
        (ONE + "timeout\u00a0= 1", "line 4, column 8 has U.00A0, a no-break space"),
        (ONE + '"timeout\u2060" = 1', "a word joiner"),
        (ONE + 'env = { "LC_ALL\u00a0" = "C" }', "LC_ALL.* a no-break space"),
        (ONE + '"\u0441wd" = "x"', "cyrillic small letter es.*Did you mean cwd"),
        (ONE + "cwd = \u201cx\u201d", "line 4, column 7 has U.201C, a left double quotation mark"),
        (ONE + 'name = "b"', "line 4 repeats the key name"),
        (ONE + 'name = "b"\n', "line 4 repeats the key name"),
        (ONE + '[cluster]\nknid = "pbs"', "knid.*Did you mean kind"),
        (ONE + '[cluster]\nkind = "pbs"\njob-name = "a"\njob_name = "b"', "both job-name and job_name"),
        (named(""), "give some text"),
        (named("x" * 201), "shorten it"),
        *((ONE.replace('["true"]', bad), "command: give a list") for bad in ('"ls -l"', "[]", '[""]')),
        (ONE.replace('"true"', '"x", 1.10'), "in quotes"),
        (ONE.replace('"true"', r'"x\u0000"'), "NUL"),
        (ONE + "timout = 1", "Did you mean timeout"),
        *((f"{ONE}timeout = {bad}", "timeout: give seconds") for bad in ("0", "nan", "true", '"soon"')),
        *((f"{ONE}interval = {bad}", "interval: ") for bad in ("0", "-1", "1.5", "true", '"10 million"')),
        (ONE + "interval = 100.000", "line 4: interval = 100.000 could be a fraction or thousands"),
        (ONE + 'detail = "all"', 'choose "code" or "memory"'),
        (ONE + 'env = ["A=1"]', "env: give a table"),
        (ONE + 'env = { "A=B" = "1" }', "variable's name"),
        (ONE + "cwd = 1", "cwd: give some text"),
        (ONE + "exit_statuses = [256]", "0 to 255"),
        (ONE + 'error_bars = "yes"', "true or false"),
        (ONE + "points = 3\nmax_points = 4", "Leave out one"),
        (ONE + "points = 1\nerror_bars = true", "no error bars"),
        (ONE + 'machine = "none.toml"', "machine: .*none.toml"),
        (ONE + "[cluster]\njobs = 2", "needs a kind"),
        (ONE + '[cluster]\nkind = "slurm"\njobs = 0', "jobs: give a whole number"),
        (ONE + '[cluster]\nkind = "pbs"\nprocesses = 2', "cannot set processes"),
        pytest.param(ONE * 1001, "more than 1,000", id="many"),
        pytest.param("a = " + "[" * 10_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_file_is_refused_in_a_line(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(RunshapeError, match=message) as caught:
        read_suite(tmp_path / "s.toml")
    assert "s.toml" in str(caught.value)


VALUES = st.recursive(
    st.sampled_from(["1", "-1", "0.5", "inf", "true", '"a"', '""', '"~nobody-here/x"', '"1h"', "2020-01-01"]),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | inner.map(lambda item: f"{{ a = {item} }}")
    ),
    max_leaves=3,
)
KEYS = "name command cwd stdin env timeout inputs exit_statuses interval detail machine points error_bars"


@given(VALUES)
def test_no_value_gives_another_kind_of_error(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "values.toml"
    for key in KEYS.split():
        settings = {"name": '"a"', "command": '["true"]', key: value}
        path.write_text("[[workload]]\n" + "".join(f"{name} = {each}\n" for name, each in settings.items()))
        with suppress(RunshapeError):
            assert len(read_suite(path).workloads) == 1


def test_the_command_writes_nothing_for_a_bad_file_or_folder(tmp_path):
    assert "s.toml" in refusal("suite", "s.toml", "-o", "out", cwd=tmp_path)
    (tmp_path / "s.toml").write_text(ONE)
    assert "Cannot write s.toml/out" in refusal("suite", "s.toml", "-o", "s.toml/out", cwd=tmp_path)
    (tmp_path / "a").mkdir()
    (tmp_path / "a/thesis.tex").touch()
    assert "was not written by a suite" in refusal("suite", "s.toml", "-o", ".", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "s.toml", "thesis.tex"]
