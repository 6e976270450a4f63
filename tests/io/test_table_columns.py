"""Telling numeric columns from text, and the columns that are not features."""

import numpy as np
import pytest
from table_samples import CLEAN, EXPECTED_X, WITH_NOTES, create_table_with_column, read_text


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "tall", "1"], r"line 4, column 'b' is 'tall'.*data\.keep"),
        (["kg", *range(50)], "line 2, column 'b' is 'kg'"),
        ([0.5, 1.5, 2.5, *"-" * 20], "line 5, column 'b' is '-'"),
        ([*[0] * 20, "O"], "line 22, column 'b' is 'O'"),
    ],
)
def test_word_in_numeric_column_is_an_error(tmp_path, cells, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, create_table_with_column("b", cells))


def test_keep_makes_categories_of_few_mixed_values_only(tmp_path):
    dataset = read_text(tmp_path, create_table_with_column("b", [2, 4, "5more"] * 3), keep="b")
    assert (dataset.categorical_columns, dataset.kept_columns) == ((1,), (1,))
    with pytest.raises(ValueError, match="line 52, column 'b' is 'tall'"):
        read_text(tmp_path, create_table_with_column("b", [*range(50), "tall"]), keep="b")


def test_regression_on_class_names_suggests_categorical(tmp_path):
    with pytest.raises(ValueError, match=r"line 2, column 'kind' is 'cat'.*data\.categorical"):
        read_text(tmp_path, CLEAN, classify=False)


def test_groups_and_ignored_columns_are_encoded_and_are_not_features(tmp_path):
    text = WITH_NOTES.format("ann", "bob", " ann")
    grouped = read_text(tmp_path, text, groups="note")
    assert (grouped.X.tolist(), grouped.groups.tolist()) == (EXPECTED_X, [0, 1, 0])
    assert grouped.group_candidates == {}
    ignored = read_text(tmp_path, WITH_NOTES.format("ann", "", "ann") + "1,1,cat,\n", ignore="note")
    assert ignored.groups is None
    assert ignored.group_candidates["note"].tolist() == [0, 1, 0, 2]


def test_row_names_can_be_groups(tmp_path):
    text = ",a,kind\nann,0.5,x\nbob,1.5,y\nann,2.5,x\n"
    (name, codes), *_ = read_text(tmp_path, text).group_candidates.items()
    np.testing.assert_array_equal(read_text(tmp_path, text, groups=name).groups, codes)
    assert codes.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": "note"}, r"data\.groups: the group of line 3 is missing"),
        ({"groups": "kind"}, r"data\.groups names the label"),
        ({"groups": "nite"}, r"data\.groups: unknown column 'nite'"),
        ({"ignore": "nite"}, r"data\.ignore: unknown column 'nite'"),
        ({"ignore": "a", "keep": "a"}, r"data\.keep: column 'a' is not a feature"),
    ],
)
def test_invalid_column_role_names_key(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, WITH_NOTES.format("x", "", "x"), **options)
