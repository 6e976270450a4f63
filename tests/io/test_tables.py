"""The two table parsers give correctly rounded numbers, and agree with each other."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from table_samples import read_text

from isokernels.io.tables import read_frame


@pytest.mark.parametrize("last_row", ["", ",1\n"], ids=["complete", "empty cell"])
@pytest.mark.parametrize("decimal", ".,")
def test_numbers_are_rounded_correctly(tmp_path, rng, last_row, decimal):
    values = [1.6e-19, *(rng.standard_normal(200) * 10.0 ** rng.integers(-30, 30, 200)).tolist()]
    cells = ["0.00000000000000000016", *map(repr, values[1:])]
    text = "a,kind\n" + "".join(f"{cell},{cell}\n" for cell in cells) + last_row
    dataset = read_text(tmp_path, text.replace(",", ";").replace(".", decimal), classify=False)
    assert dataset.X[:201, 0].tolist() == dataset.y[:201].tolist() == values


@pytest.mark.parametrize("seed", range(16))
def test_random_table_survives_round_trip_through_csv_writer(tmp_path, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((12, 3)).round(4)
    X[1:][rng.random((11, 3)) < rng.choice([0, 0.2])] = np.nan
    words = ["a, b; c", "plain", 'say "hi"', "two\nlines, too", "x|y\tz"]
    X[:, 1] = np.arange(12) % 5
    decimal, separator = rng.choice([".", ","]), str(rng.choice([",", ";", "\t", "|"]))
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)]
    writer = csv.writer(buffer := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerow(["first, cm", "word", "last", "kind"])
    for i, row in enumerate(X):
        cells = ["" if np.isnan(value) else f"{value:.4f}".replace(".", decimal) for value in row]
        writer.writerow([cells[0], words[i % 5], cells[2], "xy"[i % 2]])
    dataset = read_text(tmp_path, "A title\n" * rng.integers(2) + buffer.getvalue())
    np.testing.assert_array_equal(dataset.X, X)
    assert dataset.y.tolist() == [-1, 1] * 6


def test_booleans_beside_floats(tmp_path):
    assert read_text(tmp_path, "a,b,kind\n0.5,True,x\n1.5,false,y\n").X[:, 1].tolist() == [1, 0]


def test_missing_markers_stay_text_in_label_column(tmp_path):
    dataset = read_text(tmp_path, "a,kind\nNA,NA\n1,007\n2,7\n", positive="NA")
    assert dataset.notes[-2:] == ["Label +1 (1) is 'NA' (1)", "Label -1 (2) is '007' (1), '7' (1)"]


def test_wide_table(tmp_path, rng):
    X = rng.integers(9, size=(4, 20_000))
    rows = [[*(f"gene_{i}" for i in range(20_000)), "kind"], *np.c_[X, [0, 1, 0, 1]].astype(str)]
    assert np.array_equal(read_text(tmp_path, "\n".join(map(",".join, rows))).X, X)


def test_read_frame_returns_numbers_text_and_line_numbers(tmp_path):
    path = tmp_path / "errors.csv"
    path.write_text("Run 3\nsize;error;model;time\n\n100;0,5; a ;1,5\n200;;b;slow\n")
    frame, line_numbers = read_frame(path)
    expected = {"size": [100.0, 200], "error": [0.5, np.nan], "model": ["a", "b"]}
    pd.testing.assert_frame_equal(frame, pd.DataFrame(expected | {"time": [1.5, "slow"]}))
    assert line_numbers.tolist() == [4, 5]
