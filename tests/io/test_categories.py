"""Text features become category codes, unless they are identifiers or free text."""

import numpy as np
import pytest
from table_samples import create_table_with_column, read_text


def test_codes_follow_sorted_categories_and_notes_give_counts(tmp_path):
    text = "sex,age,empty,kind\nm,30,,x\nf,,,y\n m ,NA,,x\n?,50,,y\nf,60,,x\n"
    dataset = read_text(tmp_path, text)
    np.testing.assert_array_equal(dataset.X.T, [[1, 0, 1, np.nan, 0], [30, np.nan, np.nan, 50, 60]])
    assert (dataset.column_names, dataset.categorical_columns) == (["sex", "age"], (0,))
    assert dataset.notes[:3] == [
        "Skipped empty columns: 'empty'",
        "One-hot encoded: 'sex' (2 categories, and one for 1 missing)",
        "Missing values (2) are imputed with the mean of each training set: 'age' (2)",
    ]


@pytest.mark.parametrize(
    ("name", "cells", "problem"),
    [
        ("comment", [f"note {'x' * i}" for i in range(30)], "free text or an identifier"),
        ("who", [f"S{i // 8}" for i in range(160)], "identifier of subjects"),
        ("who", ["x" * (1 + i // 4) for i in range(400)], "identifier of subjects"),
        ("Speaker_Name", ["ann", "bob", "cy"] * 10, "identifier of subjects"),
        ("donorID", ["ann", "bob", "cy"] * 10, "identifier of subjects"),
        ("day", ["2021-03-01", "2021-03-02"] * 10, "dates"),
        ("price", ["$5", "$7.50"] * 10, "unit"),
    ],
)
def test_non_categorical_text_needs_ignore_groups_or_keep(tmp_path, name, cells, problem):
    text = create_table_with_column(name, cells)
    with pytest.raises(ValueError, match=f"'{name}'.*{problem}.*ignore.*groups.*keep"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, ignore=name).column_names == ["a"]
    assert read_text(tmp_path, text, groups=name).groups.max() + 1 == len(set(cells))
    assert read_text(tmp_path, text, keep=name).categorical_columns == (1,)


@pytest.mark.parametrize(
    ("name", "categories"),
    [("patient_sex", "fm"), ("fluid", "abc"), ("age", ["20-29", "30-39"]), ("c", ["A11", "A12"])],
)
def test_ordinary_categories_are_accepted(tmp_path, name, categories):
    dataset = read_text(tmp_path, create_table_with_column(name, [*categories] * 10))
    assert dataset.categorical_columns == (1,)


def test_rare_spelling_variants_are_merged_and_frequent_ones_are_not(tmp_path):
    cells = ["Male", "male.", *["male", "a", "A"] * 10]
    dataset = read_text(tmp_path, create_table_with_column("b", cells))
    assert dataset.X[:, 1].tolist() == [2, 2, *[2, 1, 0] * 10]


def test_keep_does_not_lift_category_limit(tmp_path):
    text = create_table_with_column("key", [f"k{i}" for i in range(1001)])
    with pytest.raises(ValueError, match="1,001 values") as raised:
        read_text(tmp_path, text, keep="key")
    assert "keep" not in str(raised.value)
