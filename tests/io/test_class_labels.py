"""Class labels: spelling, missing values, and targets that are not classes."""

import numpy as np
import pytest
import yaml
from table_samples import CLEAN, create_table_with_labels, read_text


@pytest.mark.parametrize(
    ("labels", "positive", "expected"),
    [
        (["Cat", "dog", "cat"], "[]", [-1, 1, -1]),
        (["0", "1", "0.0"], "[]", [-1, 1, -1]),
        (["cat", "None", "cat"], "[]", [-1, 1, -1]),
        (["cat", "dog", "Eel", "cat"], "[]", [0, 1, 2, 0]),
        (["TRUE", "true", "false"] * 20, "[]", [1, 1, -1] * 20),
        (["A+", "A-"] * 10, "[]", [-1, 1] * 10),
        (["cat", "Yes", "cat"], "[true]", [-1, 1, -1]),
        (["cat", "?", "cat"], '["?"]', [-1, 1, -1]),
        (["008", "010", "012"], '["010"]', [-1, 1, -1]),
        (["010", "020", "030"], "[010]", [1, -1, -1]),
        (["1.1", "1.10", "2"], '["1.10"]', [-1, 1, -1]),
        (["1.0", "2.0", "1"], "[1]", [1, -1, 1]),
        (["on", "off", "idle"], "[off]", [-1, 1, -1]),
        (["<" * 40_000, "9" * 40_000], "[]", [1, -1]),
    ],
)
def test_labels_are_encoded(tmp_path, labels, positive, expected):
    text = create_table_with_labels(*labels)
    assert read_text(tmp_path, text, positive=yaml.safe_load(positive)).y.tolist() == expected


@pytest.mark.parametrize(
    ("labels", "positive", "message"),
    [
        (["cat", "dog", ""], "[]", "line 4, column 'kind' is missing"),
        (["cat", "dog", "NA"], "[cat]", "line 4, column 'kind' is missing"),
        (["cat", "dog", "?"], "[cat]", r"line 4, column 'kind' is missing: '\?'"),
        (["cat", "dog"], "[cow]", "unknown class 'cow'"),
        (["cat", "dog"], "[cat, dog]", "one class"),
        (["cat", "Cat"], "[]", "one class"),
        (["008", "010", "012"], "[010]", "in quotes"),
        (["1.1", "1.10", "2"], "[1.10]", "in quotes"),
        (["cat", "dog"], "[?]", "in quotes"),
        (np.arange(50) / 7, "[]", "50 different values.*task: regression"),
        ([*["cat", "dog"] * 10, "cat."], "[]", r"line 22.* is 'cat\.', and other rows"),
        (["yes", "no", "yes.", "no."] * 20, "[]", r"line 5.* is 'no\.', and other rows have 'no'"),
        ([*["cat", "dog"] * 10, "<b>cat</b>"], "[]", "line 22.*other rows have 'cat'"),
        (["a", "A", "b"] * 4, "[]", r"'a' \(4 rows\) and 'A' \(4 rows\) differ only in case"),
        (["a", "A"] * 20, "[]", "'a'.*'A'.* differ only in case"),
        (["CO"] * 200 + ["Co", "N"] * 10, "[CO]", "'CO'.*'Co'.* differ only in case"),
    ],
)
def test_invalid_labels_are_named(tmp_path, labels, positive, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, create_table_with_labels(*labels), positive=yaml.safe_load(positive))


def test_integer_target_with_rare_values_suggests_regression(tmp_path, rng):
    text = create_table_with_labels(*rng.poisson(20, 1000))
    with pytest.raises(ValueError, match=r"task: regression.*data\.categorical: true"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, categorical=True).y.max() > 20
    assert read_text(tmp_path, create_table_with_labels(*[*range(28)] * 10)).y.max() == 27


def test_notes_give_class_counts_and_merged_spellings(tmp_path):
    assert read_text(tmp_path, CLEAN + "7,7,Eel\n8,8,CAT\n", positive="dog").notes == [
        "The label 'CAT' is read as 'cat'",
        "Label +1 (1) is 'dog' (1)",
        "Label -1 (4) is 'cat' (3), 'Eel' (1)",
    ]


@pytest.mark.parametrize("positive", [[], "yes"])
@pytest.mark.parametrize(("label", "hint"), [("yes.", ", but some have 'yes'"), ("maybe", r"\.")])
def test_test_label_must_occur_in_training(tmp_path, label, hint, positive):
    training, test = create_table_with_labels("yes", "no"), create_table_with_labels("No", label)
    message = f"line 3 of the test file, column 'kind' is '{label}', which no training row has"
    with pytest.raises(ValueError, match=message + hint):
        read_text(tmp_path, training, test_text=test, positive=positive)
