"""The table of `train --labels`."""

import pytest

from runshape.base.errors import RunshapeError
from runshape.loops.learning.labels import read_labels
from runshape.loops.result.accelerator import Design, class_of


def labels_of(tmp_path, text):
    (tmp_path / "l.csv").write_text(text)
    return read_labels(tmp_path / "l.csv", Design())


def test_a_spreadsheet_on_windows(tmp_path):
    (label,) = labels_of(tmp_path, "File;Line;Unroll;Speed-up;Note\r\nsrc\\a.c;1.204;4;2,5;fast\r\n")
    assert (label.file, label.line, label.design.unroll, label.label) == ("src/a.c", 1204, 4, class_of(2.5))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,line,speedup\na.c,10.5,2\n", "'10.5' in column line"),
        ("file,line,speedup\na.c,10,-1\n", "'-1' in column speedup must be above zero"),
        ("file,line,speedup\na.c,10,2.5x\n", "'2.5x' in column speedup has a unit"),
        ("file;line;speedup\na.c;10;1,200\na.c;12;30\n", "'1,200' .* decimals or thousands"),
        ("file,line,family,speedup\na.c,10,x,2\na.c,12,,2\n", "line 3: the empty cell in column family"),
        ("file,line,Unroll factor,speedup\na.c,10,4,2\n", "unroll_factor would not be used. Call it unroll"),
        ("file,line,pipelined,speedup\na.c,10,no,2\n", "Call it pipelining"),
    ],
)
def test_what_would_be_misread_is_named(tmp_path, text, message):
    with pytest.raises(RunshapeError, match=message):
        labels_of(tmp_path, text)
