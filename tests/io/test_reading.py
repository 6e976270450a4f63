"""Format detection, and combining a training file with a test file."""

import numpy as np
import pytest
from table_samples import CLEAN, EXPECTED_X, HEADERLESS, WITH_NOTES, read_text

from isokernels.errors import ParameterError, format_argument_setting


@pytest.mark.parametrize("name", ["pets.train", "pets", "pets.v1.2", "PETS.TXT"])
def test_unknown_suffix_is_a_table(tmp_path, name):
    assert read_text(tmp_path, CLEAN, name=name).X.tolist() == EXPECTED_X


def test_timestamps_are_not_mistaken_for_libsvm(tmp_path):
    text = "time\ta\tkind\n2021-03-01 12:30\t0.5\tx\n2021-03-01 12:45\t1.5\ty\n"
    assert read_text(tmp_path, text, name="a.txt", ignore="time").X.tolist() == [[0.5], [1.5]]
    options = {"name": "a.txt", "header": False, "label": 1, "ignore": 2}
    assert read_text(tmp_path, "0 12:30 5\n1 12:45 6\n", **options).X.tolist() == [[5], [6]]


@pytest.mark.parametrize(
    ("name", "message"),
    [("data.xlsx", "save the sheet as CSV"), ("a.parquet", "convert it"), ("a.npz", "savez")],
)
def test_unsupported_format_names_remedy(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, b"PK\x03\x04\xff", name=name)


def test_duplicate_rows_are_kept(tmp_path):
    dataset = read_text(tmp_path, CLEAN + HEADERLESS, test_text=CLEAN)
    assert (dataset.X.tolist(), dataset.test_row_count) == (EXPECTED_X * 3, 3)
    assert [dataset.format_location(row) for row in (5, 6)] == ["line 7", "line 2 of the test file"]


def test_test_file_shares_column_types_categories_and_groups(tmp_path):
    training = "who,a,code,id,kind\nann,1,x,7,cat\nbob,2,y,8,dog\nann,3,x,9,cat\nbob,4,y,6,dog\n"
    test = "kind;code;a;who\ncat;1;0,5;bob\ndog;;;cy\n"
    dataset = read_text(tmp_path, training, test_text=test, keep="code", groups="who", ignore="id")
    np.testing.assert_array_equal(dataset.X.T, [[1, 2, 3, 4, 0.5, np.nan], [1, 2, 1, 2, 0, np.nan]])
    assert dataset.groups.tolist() == [0, 1, 0, 1, 1, 2]
    assert dataset.group_candidates["id"].tolist() == [0, 1, 2, 3, 4, 5]


def test_column_without_training_values_is_skipped_in_test_file(tmp_path):
    test = WITH_NOTES.format("x", 2, "")
    assert read_text(tmp_path, WITH_NOTES.format("", "", ""), test_text=test).X.shape == (6, 2)


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("a,kind\n9,dog\n", "column 'b' is missing from the test set"),
        ("a,b,c,kind\n9,9,9,dog\n", "column 'c' is in the test set only"),
        ("a,b,kind\n9,x,dog\n", r"data\.test: line 2, column 'b' is 'x'"),
        ("a,b,c\n9,9,dog\n", r"data\.test: data\.label: unknown column 'kind'"),
    ],
)
def test_test_file_must_match_training_file(tmp_path, test, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, CLEAN, test_text=test)


def test_constant_target_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="'kind' is the same in all training rows"):
        read_text(tmp_path, "a,kind\n1,2\n3,2\n", classify=False)


def test_settings_are_reformatted_and_cell_text_is_not(tmp_path):
    with pytest.raises(ParameterError) as raised:
        read_text(tmp_path, CLEAN, test_text="a,b,kind\n9,data.ignore,dog\n")
    message = raised.value.format_message(format_argument_setting)
    assert message.startswith("`test`: line 2, column 'b' is 'data.ignore'")
    assert "under `ignore`" in message
