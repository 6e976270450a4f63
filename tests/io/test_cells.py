"""Decimal marks, thousands separators, booleans and missing values."""

import numpy as np
import pytest
from table_samples import CLEAN, EXPECTED_X, create_table_with_column, read_text


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["True", "false"], {}, [1, 0]),
        (["TRUE", "", "FALSE"], {}, [1, np.nan, 0]),
        (["true", "", "0.5"], {}, [1, np.nan, 0.5]),
        (["1", "?", " NA ", "N/a", "null", "#N/A", "NaN", " "], {}, [1, *[np.nan] * 7]),
        (["1,234", "0,5"], {}, [1.234, 0.5]),
        (["1.234", "2"], {}, [1.234, 2]),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2]),
        (["1,234", "2"], {"decimal": "."}, [1234, 2]),
        (["1,234.5", "1,234,567"], {}, [1234.5, 1234567]),
        (["1.234,5", "1 234,5", "-0,5e1"], {}, [1234.5, 1234.5, -5]),
        (["1" + "0" * 30, "2"], {}, [1e30, 2]),
    ],
)
def test_cells_are_parsed_as_numbers(tmp_path, cells, options, expected):
    dataset = read_text(tmp_path, create_table_with_column("b", cells, ";"), **options)
    np.testing.assert_array_equal(dataset.X[:, 1], expected)
    assert dataset.categorical_columns == ()


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["2", "1,234"], {}, r"line 3, column 'b' is '1,234'.*thousands.*data\.decimal: \",\""),
        (["1,234", "2,345"] * 9, {}, "line 2, column 'b' is '1,234'.*thousands"),
        (["0,5", "1.234"], {}, "line 3, column 'b' is '1.234'.*thousands"),
        (["0.5", "0,5"], {}, "line 3, column 'b' is '0,5'.*one decimal mark"),
        (["0,5", "1,5"], {"decimal": "."}, "line 2, column 'b' is '0,5'.*decimal"),
        (["0.5", "1.5"], {"decimal": ","}, "line 2, column 'b' is '0.5'"),
        (["1", "2", "inf"], {}, "line 4, column 'b' is 'inf', not a finite number"),
        (["1", "2", "1e999"], {}, "line 4, column 'b' is '1e999'"),
        (["1", "2", "1_0"], {}, "line 4, column 'b' is '1_0'"),
    ],
)
def test_ambiguous_or_invalid_number_names_line_and_value(tmp_path, cells, options, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, create_table_with_column("b", cells, ";"), **options)


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_decimal_commas_in_quotes_leave_labels_unchanged(tmp_path, options):
    text = 'a,b,kind\n"0,5",1,c.t\n"1,5",-2,d.g\n"2,5","0,3",c.t'
    dataset = read_text(tmp_path, text, positive="d.g", **options)
    assert (dataset.X.tolist(), dataset.y.tolist()) == (EXPECTED_X, [-1, 1, -1])


def test_ignored_column_does_not_decide_decimal_mark(tmp_path):
    text = CLEAN.replace(",", ";").replace(".", ",").replace("\n", ";1.5\n")
    assert read_text(tmp_path, text.replace("1.5", "v", 1), ignore="v").X.tolist() == EXPECTED_X
