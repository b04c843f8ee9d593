import csv

from runshape.io.csv_output import write_csv


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    row = ["=1+1", "@x", "-y", " =z", -2, 0.5, None, float("nan"), 'a,"b"\nc']
    write_csv(tmp_path / "t.csv", ["+name"], [row])
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["'+name"],
            ["'=1+1", "'@x", "'-y", "' =z", "-2", "0.5", "", "", 'a,"b"\nc'],
        ]
