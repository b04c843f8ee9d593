"""Users' tables, as spreadsheets and scripts save them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runshape.base.errors import RunshapeError
from runshape.io.table import parse_table, read_table
from runshape.phases.metrics_table import read_metrics

SAVED = {
    "clean": "interval,l1_misses,ipc\n0,1200,1.5\n1,996,0.25\n",
    "semicolons": "Interval;L1 Misses;IPC\r\n0;1.200;1,5\r\n1;996;0,25\r\n",
    "title": "\ufeffResults, 3,,\nExported,2024,\n,,\nINTERVAL,L1-misses,IPC\n\n0,1200,1.5\n1,996,.25\n,,",
    "quoted": '"interval","l1 misses","ipc"\r"0","1,200","1.5"\r"1","996","25%"\r',
    "tabs": "\tinterval\tl1_misses\tipc\t\n\t0\t1\u202f200\t1,5\t\n\t1\t996\t2,5E-01\t\n",
    "hint": "sep=;\ninterval;l1_misses;ipc\n0;1200;1.5\ninterval;l1_misses;ipc\n1;996;0.25\n",
    "aligned": "My run\n interval  l1_misses   ipc\n 0  1200  1.5\n 1   996  0.25\n",
    "savetxt": "# interval l1_misses ipc\n0.0e+00 1.2e+03 1.5e+00\n1.0e+00 9.96e+02 2.5e-01\n",
    "markdown": "| interval | l1_misses | ipc |\n|---|---|---|\n| 0 | 1200 | 1.5 |\n| 1 | 996 | 0.25 |\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(tmp_path, form, encoding):
    (tmp_path / "t.csv").write_bytes(SAVED[form].encode(encoding))
    table = read_table(tmp_path / "t.csv")
    assert {name: table.numbers(name).tolist() for name in table.columns} == {
        "interval": [0, 1],
        "l1_misses": [1200, 996],
        "ipc": [1.5, 0.25],
    }


@pytest.mark.parametrize(
    ("text", "column"),
    [("1.5\n0.25\n", "column_1"), ("1,5\n0,25\n", "column_1"), ("Watts used\n1,5\n\n0,25\n", "watts_used")],
)
def test_a_single_column(text, column):
    table = parse_table(text, "t")
    assert table.columns == (column,)
    assert table.numbers(column).tolist() == [1.5, 0.25]


def test_gaps_are_nan_only_on_request():
    table = parse_table("t,x\n0,\n\n1,#N/A\n2,4\n3,5\n4,6\n", "t")
    assert list(table.lines) == [2, 4, 5, 6, 7]
    np.testing.assert_equal(table.numbers("x", empty_as_nan=True), [np.nan, np.nan, 4, 5, 6])
    with pytest.raises(RunshapeError, match="line 2: the empty cell in column x"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x\n0,1\n1,fast\n", "line 3: 'fast' in column x is not a number"),
        ("t,x\n0,1e999\n", "line 2: '1e999' in column x is not a number"),
        ('t,x\n0,"1,234"\n', "line 2: '1,234' in column x could have decimals or thousands"),
        ("t;x\n0;1,5\n1;2.5\n", "line 3: '2.5' in column x has another decimal mark"),
        ("t,x\n0,1\n1,2\n2,2,5\n", "line 4: 3 cells"),
        ('t,x\n0,1\n1,"2\n2,3\n', "line 3: a quote is never closed"),
        ("x,X\n1,2\n", "two columns named 'x'"),
        ("t,y\n1,2\n", "no column 'x'. It has: t, y"),
        ("t,x\n", "no rows"),
    ],
)
def test_errors_name_the_place(text, message):
    with pytest.raises(RunshapeError, match=message):
        parse_table(text, "t").numbers("x")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text('01.,;\t "\n#e-x', max_size=40))
def test_any_text_is_a_table_or_a_clear_error(text):
    try:
        table = parse_table(text, "t")
        for name in table.columns:
            assert np.isfinite(table.numbers(name)).sum() == len(table)
    except RunshapeError as error:
        assert str(error).startswith("t")


def metrics_of(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    return read_metrics(tmp_path / "m.csv", np.array([100, 0, 300]))


def test_counts_become_rates_in_the_order_of_the_run(tmp_path):
    text = "interval,instructions,cycles,misses,watts,note\n2,300,150,30,2.5,b\n0,100,200,5,1,a\n"
    metrics = metrics_of(tmp_path, text)
    assert {name: rate.tolist() for name, rate in metrics.rates.items()} == {
        "cpi": [2, 0, 0.5],
        "misses": [0.05, 0, 0.1],
        "watts": [1, 0, 2.5],
    }
    assert metrics.mean("cpi") == 350 / 400


def test_metrics_are_read_by_the_same_rules_as_results(tmp_path):
    metrics = metrics_of(
        tmp_path, "interval;insts;IPC (avg);ipc_new;watts\n0;100;1,000;2;3\n2;300;4,000;8;4\n"
    )
    assert {name: rate.tolist() for name, rate in metrics.rates.items()} == {
        "cpi": [1, 0, 0.25],
        "1/ipc_new": [0.5, 0, 0.125],
        "watts": [3, 0, 4],
    }
    assert "'1,000' in column ipc_avg is read as 1, not as 1000" in metrics.warnings[0]


def test_whole_ipc_is_still_a_rate(tmp_path):
    metrics = metrics_of(tmp_path, "interval,instructions,ipc\n0,100,1\n2,300,4\n")
    assert metrics.rates["cpi"].tolist() == [1, 0, 0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("interval,cpi\n0,1\n", "no row for interval 2"),
        ("interval,cpi\n0,1\n2,1\n0,2\n", "line 4: '0' in column interval is a duplicate of line 2"),
        ("interval,cpi\n1,1\n2,1\n3,1\n", "line 4: '3' .* past the end .* from 0"),
        ("interval,instructions,cpi\n0,100,1\n2,30,1\n", "line 3: '30' .* far from the 300"),
        ("interval,ipc\n0,0\n2,1\n", "line 2: '0' in column ipc must be above zero"),
    ],
)
def test_rows_that_do_not_fit_the_run_are_named(tmp_path, text, message):
    with pytest.raises(RunshapeError, match=message):
        metrics_of(tmp_path, text)
