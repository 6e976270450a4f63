import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.signal import lfilter
from sklearn import datasets
from sklearn.neighbors import KNeighborsClassifier

from isokernels.errors import ParameterError, format_argument_setting
from isokernels.model_selection.leakage import create_splitter

SUBJECTS = np.arange(600) // 10


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def check_dataset(X, y, **options):
    return create_splitter(X, y, classify=np.asarray(y).dtype.kind != "f", **options)


def sample_subjects(rng, subjects=SUBJECTS, noise=0.4):
    """Return rows around each subject's center, and a random label for each subject."""
    centers = rng.standard_normal((subjects.max() + 1, 8))
    X = centers[subjects] + noise * rng.standard_normal((len(subjects), 8))
    return X, rng.integers(2, size=len(centers))[subjects]


def measure_neighbor_error(X, y, splitter):
    errors = []
    for realization in range(4):
        train, test = splitter.split([splitter.default_train_size], None, 0, realization)
        errors.append(1 - KNeighborsClassifier(1).fit(X[train], y[train]).score(X[test], y[test]))
    return np.mean(errors)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
@pytest.mark.parametrize("sort", [False, True])
def test_standard_data_sets_need_no_option(name, sort):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    order = np.argsort(y, kind="stable") if sort else np.arange(len(y))
    assert check_dataset(X[order], y[order]).row_count == len(np.unique(X, axis=0))


@pytest.mark.parametrize("dimension", [1, 2, 5])
@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("key", ["feature", "target", "target and feature"])
def test_sorted_independent_rows_are_accepted(rng, dimension, classify, key):
    X = rng.standard_normal((500, dimension))
    y = np.sin(3 * X[:, 0]) > 0 if classify else np.sin(3 * X[:, 0])
    order = np.lexsort({"feature": [-X[:, 0]], "target": [y]}.get(key, [X[:, 0], y]))
    assert check_dataset(np.c_[X, np.exp(X[:, 0])][order], y[order]).row_count == 500


def test_grid_and_expanded_frequency_table_are_accepted(rng):
    grid = np.indices((8, 8, 8)).reshape(3, -1).T
    assert check_dataset(grid, np.sin(grid).sum(axis=1)).row_count == 512
    cells = np.indices((4, 3, 3)).reshape(3, -1).T.repeat(rng.integers(5, 30, 36), axis=0)
    frame = pd.DataFrame(np.array(["low", "medium", "high", "top"])[cells])
    assert check_dataset(frame, cells.sum(axis=1) % 2).row_count == len(cells)


def test_small_independent_data_sets_are_accepted(rng):
    for row_count in rng.integers(2, 120, 60):
        X = rng.standard_normal((row_count, rng.integers(1, 6)))
        y = X[:, 0] + rng.standard_normal(row_count)
        assert check_dataset(X, y if row_count % 2 else y > 0).row_count == row_count


def test_error_for_adjacent_subjects_has_both_errors_and_the_remedies(rng):
    with pytest.raises(ParameterError, match="adjacent rows are dependent") as caught:
        check_dataset(*sample_subjects(rng))
    message = caught.value.format_message(format_argument_setting)
    shuffled_error, held_out_error = map(float, re.findall(r"\b0(?:\.\d+)?\b", message))
    assert shuffled_error < 0.05
    assert held_out_error == pytest.approx(0.5, abs=0.15)
    assert all(remedy in message for remedy in ("`groups`", "split='blocks'", "split='shuffle'"))


VARIANTS = {
    "regression": lambda X, y: (X, y + SUBJECTS / 100),
    "two targets": lambda X, y: (X, np.c_[y, SUBJECTS % 3].astype(float)),
    "sorted by class": lambda X, y: (X[np.argsort(y, kind="stable")], np.sort(y)),
    "time column": lambda X, y: (np.c_[np.arange(600) / 7, X], y),
    "missing values": lambda X, y: (np.where(X * 1000 % 1 < 0.05, np.nan, X), y),
    "outlier": lambda X, y: (np.vstack([X[:-1], np.full(8, 1e9)]), y),
    "column of large scale": lambda X, y: (np.c_[X, 1e6 * np.sin(1e4 * X[:, 0])], y),
    "sparse": lambda X, y: (sparse.csr_array(X * (X > 0)), y),
    "wide": lambda X, y: (np.tile(X, 40), y),
    "text columns": lambda X, y: (pd.DataFrame(np.tile(X, 2).round().astype(str)), y),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_adjacent_subjects_are_detected(rng, variant):
    with pytest.raises(ParameterError, match="adjacent rows are dependent"):
        check_dataset(*VARIANTS[variant](*sample_subjects(rng)), duplicates="merge")


def test_adjacent_subjects_are_detected_in_a_long_file(rng):
    with pytest.raises(ParameterError, match="adjacent rows are dependent"):
        check_dataset(*sample_subjects(rng, np.arange(30_000) // 3))


def test_adjacent_subjects_are_detected_in_a_kernel_matrix(rng):
    X, y = sample_subjects(rng)
    with pytest.raises(ParameterError, match="adjacent rows are dependent"):
        check_dataset(X @ X.T, y, is_pairwise=True)


def test_recording_is_detected_and_blocks_remove_the_leak(rng):
    X = lfilter([1], [1, -0.98], rng.standard_normal((1500, 8)), axis=0)
    y = rng.integers(2, size=75).repeat(20)
    with pytest.raises(ParameterError, match="adjacent rows are dependent"):
        check_dataset(X, y)
    assert measure_neighbor_error(X, y, check_dataset(X, y, split="shuffle")) < 0.1
    assert measure_neighbor_error(X, y, check_dataset(X, y, split="blocks")) > 0.4


@pytest.mark.parametrize("subject_size", [5, 30, 75])
def test_gap_between_blocks_separates_subjects(rng, subject_size):
    subjects = np.arange(750) // subject_size
    X, _ = sample_subjects(rng, subjects)
    splitter = check_dataset(X, subjects % 2, split="blocks")
    assert splitter.gap <= max(4 * subject_size, 12)
    for realization in range(8):
        train, test = splitter.split([splitter.default_train_size], None, 0, realization)
        assert np.isin(subjects[test], subjects[train]).mean() < 0.05


def test_groups_remove_the_leak(rng):
    X, y = sample_subjects(rng)
    splitter = check_dataset(X, y, groups=[f"subject {index}" for index in SUBJECTS])
    assert measure_neighbor_error(X, y, splitter) > 0.35


@pytest.mark.parametrize("name", ["patient_id", "Subject", "x9"])
@pytest.mark.parametrize("role", ["integer feature", "text feature", "ignored"])
def test_subject_column_is_detected_in_shuffled_rows(rng, name, role):
    subjects = rng.permutation(SUBJECTS)
    X, y = sample_subjects(rng, subjects)
    frame, candidates = pd.DataFrame(X), {name: subjects} if role == "ignored" else {}
    if role != "ignored":
        frame[name] = subjects if role == "integer feature" else subjects.astype(str)
    with pytest.raises(ParameterError, match=f"Set data.groups to column '{name}'"):
        check_dataset(frame, y, group_candidates=candidates)


def test_subject_column_is_detected_in_a_long_file(rng):
    subjects = rng.permutation(30_000) // 3
    X, y = sample_subjects(rng, subjects)
    with pytest.raises(ParameterError, match="column '8'"):
        check_dataset(np.c_[X, subjects], y)


def test_named_identifier_that_alone_predicts_the_label_is_detected(rng):
    subjects = rng.permutation(SUBJECTS)
    frame = pd.DataFrame({"user_id": subjects, "x": rng.random(600)})
    with pytest.raises(ParameterError, match="column 'user_id'"):
        check_dataset(frame, rng.integers(2, size=60)[subjects])


def test_columns_that_do_not_leak_are_accepted(rng):
    city, age = rng.integers(30, size=600), rng.integers(18, 50, size=600)
    frame = pd.DataFrame({"city": city.astype(str), "age": age, "age_squared": age**2})
    frame["tenure"], frame["site_id"] = age + rng.normal(0, 0.3, 600), rng.integers(40, size=600)
    for y in city % 2, age % 2, city % 10, rng.standard_normal(30)[city]:
        assert check_dataset(
            frame, y, group_candidates={"batch": rng.permutation(SUBJECTS)}
        ).row_count


def test_ignored_encoding_of_the_target_is_accepted(rng):
    X, y = datasets.make_blobs(400, 8, centers=40, cluster_std=0.1, random_state=0)
    assert check_dataset(X, y, group_candidates={"subject": y + 1}).row_count == 400
    X = rng.random((400, 2))
    assert check_dataset(X, X[:, 0], group_candidates={"grade": X[:, 0] // 0.1}).row_count == 400


@pytest.mark.parametrize("target", ["random", "learnable", "real"])
def test_shuffled_near_duplicates_are_detected(rng, target):
    X, y = sample_subjects(rng, rng.permutation(900) // 3, noise=0.01)
    y = {"random": y, "learnable": X[:, 0] > 0, "real": X[:, 0]}[target]
    with pytest.raises(ParameterError, match="rows have near-duplicates"):
        check_dataset(X, y)


def test_duplicates_that_differ_only_in_an_identifier_are_detected(rng):
    X, y = sample_subjects(rng, rng.permutation(600) // 2, noise=0)
    frame = pd.DataFrame(X).assign(id=np.arange(600), name=[f"r{i}" for i in range(600)])
    with pytest.raises(ParameterError, match="rows have near-duplicates"):
        check_dataset(frame, y)


def test_modes_and_rounding_are_not_near_duplicates(rng):
    X, blobs = datasets.make_blobs(600, 5, centers=12, cluster_std=0.1, random_state=0)
    assert check_dataset(X, blobs % 2).row_count == 600
    X = np.c_[rng.integers(60, size=600), rng.integers(2, size=(600, 12))]
    assert check_dataset(X, np.sin(X[:, 0])).row_count > 590


def test_row_order_is_irrelevant_with_an_independent_test_set(rng):
    X, y = sample_subjects(rng)
    splitter = check_dataset(X, y, test_row_count=200, group_candidates={"subject": SUBJECTS})
    assert (splitter.row_count, splitter.test_row_count) == (400, 200)


def test_subjects_shared_with_the_test_set_are_detected(rng):
    subjects = rng.permutation(SUBJECTS)
    X, y = sample_subjects(rng, subjects)
    with pytest.raises(ParameterError, match="column 'subject'"):
        check_dataset(X, y, test_row_count=200, group_candidates={"subject": subjects})
    with pytest.raises(ParameterError, match="every group of the test set occurs"):
        check_dataset(X, y, test_row_count=50, groups=subjects)
    with pytest.raises(ParameterError, match="test rows have near-duplicates"):
        check_dataset(*sample_subjects(rng, subjects, noise=0.01), test_row_count=200)


def test_test_rows_of_training_groups_are_left_out(rng):
    splitter = check_dataset(*sample_subjects(rng), test_row_count=205, groups=SUBJECTS)
    np.testing.assert_array_equal(splitter.test_rows, np.arange(400, 600))
    assert splitter.notes == ("Left out 5 test rows whose groups occur in the training rows",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "time"}, "data.split must be one of .* not 'time'"),
        ({"duplicates": True}, "data.duplicates must be one of .* not True"),
        ({"groups": SUBJECTS, "split": "blocks"}, "Set only one"),
        ({"groups": SUBJECTS[1:]}, r"each of the 600 rows, not shape \(599,\)"),
        ({"groups": "subject"}, r"each of the 600 rows, not shape \(\)"),
        ({"groups": np.zeros(600)}, "one value in all rows"),
        ({"groups": ["a", None, *SUBJECTS[2:]]}, "missing in row 1"),
        (
            {"groups": [np.nan, *SUBJECTS[1:]], "format_location": lambda row: f"line {row + 2}"},
            "missing in line 2",
        ),
    ],
)
def test_invalid_options_are_rejected(rng, options, message):
    with pytest.raises(ParameterError, match=message):
        check_dataset(*sample_subjects(rng), **options)
