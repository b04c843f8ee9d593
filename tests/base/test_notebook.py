"""What a notebook makes of any summary."""

import re

from runshape.base.colours import phase_colour
from runshape.base.notebook import Shown
from runshape.base.summary import Cell, Hint, Summary, Table, number


def html_of(summary):
    result = Shown()
    result.summary = lambda: summary
    return result._repr_html_()


def test_it_shows_the_chosen_columns_of_the_first_rows_as_text():
    rows = [
        {"Name": Cell("<i>\x1b"), "Count": number(1000 + each), "More": Cell("wide")} for each in range(45)
    ]
    html = html_of(Summary(["Caption", Table("t", rows, ["Name", "Count"]), Hint("Try --flag.")]))
    assert html.count("&lt;i&gt;\\x1b") == 40 and "1,039" in html and "And 5 more rows." in html
    assert "wide" not in html and "--flag" not in html


def test_the_strip_is_in_proportion_to_the_lengths():
    html = html_of(Summary(["Caption"], labels=[0, 0, 1, 0], lengths=[10, 10, 60, 20]))
    assert re.findall(r'x="(\S+)" width="(\S+)" height="1" fill="(\S+)"', html) == [
        ("0.00000", "0.20000", phase_colour(0)),
        ("0.20000", "0.60000", phase_colour(1)),
        ("0.80000", "0.20000", phase_colour(0)),
    ]
