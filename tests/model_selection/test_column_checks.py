import numpy as np
import pytest
from sklearn import datasets
from sklearn.preprocessing import scale

from isokernels.model_selection.column_checks import (
    find_dominant_column,
    find_identifier_columns,
    find_outlier,
)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def gaussian_rows(rng):
    return rng.standard_normal((6000, 5))


ORDER = np.random.default_rng(1).permutation(200)
SPARSE_INTEGERS = np.random.default_rng(1).choice(10**6, 200, replace=False)


@pytest.mark.parametrize(
    ("name", "column", "is_identifier"),
    [
        ("a", np.arange(200), True),
        ("a", -np.sort(SPARSE_INTEGERS), True),
        ("a", ORDER + 1, True),
        ("a", ORDER + 1000 * (ORDER >= 100), True),  # a range for each class
        ("a", np.r_[:120, :80], True),
        ("a", np.r_[np.nan, 1:200], True),
        ("id", SPARSE_INTEGERS, True),
        ("PassengerId", SPARSE_INTEGERS, True),
        ("Unnamed: 0", SPARSE_INTEGERS, True),
        ("paid", SPARSE_INTEGERS, False),
        ("id", ORDER // 4, False),
        ("hour", np.arange(200) % 24, False),
        ("a", np.linspace(0, 1, 200), False),
    ],
)
def test_identifier_columns(rng, name, column, is_identifier):
    X = np.column_stack([rng.random(200), column])
    assert find_identifier_columns(X, ["x", name]) == [1] * is_identifier


@pytest.mark.parametrize("row", [0, 6, 7, 5999])
def test_outlier_is_found_in_any_row(gaussian_rows, row):
    gaussian_rows[::10, 3] = np.nan
    gaussian_rows[row, 3] = 99999
    assert find_outlier(gaussian_rows) == (row, 3)
    assert find_outlier(gaussian_rows, skipped_columns=[3]) is None


@pytest.mark.parametrize("rows", [[7], [7, 8], list(range(7, 6000, 40))])
def test_rows_of_a_sentinel_value_are_found(gaussian_rows, rows):
    gaussian_rows[rows] = -9999
    assert find_outlier(gaussian_rows)[0] == 7


@pytest.mark.parametrize("column", [0, 8, 20])  # constant, sparse and dense pixels
def test_outlier_is_found_among_pixels(column):
    X = datasets.load_digits().data
    X[7, column] = 99999
    assert find_outlier(X) == (7, column)


@pytest.mark.parametrize("probability", [0.02, 0.5])
def test_outlier_is_found_in_a_binary_column(rng, probability):
    X = (rng.random((1000, 4)) < probability).astype(float)
    X[7, 1] = -9999
    assert find_outlier(X) == (7, 1)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_standard_data_sets_have_no_outlier_or_identifier(name):
    X = getattr(datasets, f"load_{name}")().data
    assert find_outlier(X) is find_outlier(scale(X)) is None
    assert find_identifier_columns(X, ["x"] * X.shape[1]) == []


@pytest.mark.parametrize("row_count", [50, 5000])
def test_heavy_tails_and_sparse_columns_are_not_outliers(rng, row_count):
    for _ in range(10):
        columns = [
            rng.lognormal(0, 1.5, row_count),
            rng.standard_t(3, row_count),
            rng.pareto(2.5, row_count),
            rng.random(row_count) < 0.01,
            np.full(row_count, np.nan),
        ]
        assert find_outlier(np.column_stack(columns)) is None


def test_rare_amounts_are_not_outliers(rng, gaussian_rows):
    gaussian_rows[:, 0] = (rng.random(6000) < 0.02) * rng.uniform(1000, 3000, 6000)
    assert find_outlier(gaussian_rows) is None


def test_dominant_column_matches_the_variances_of_all_rows(gaussian_rows):
    assert find_dominant_column(gaussian_rows + 1e9) is None
    gaussian_rows[1::2, 2] *= 30
    gaussian_rows[::7, 2] = np.nan
    variances = np.nanvar(gaussian_rows, axis=0)
    assert find_dominant_column(gaussian_rows) == (2, pytest.approx(variances[2] / variances.sum()))
    assert find_dominant_column(gaussian_rows, skipped_columns=[2]) is None


def test_only_varying_column_is_not_dominant(gaussian_rows):
    gaussian_rows[:, 1:] = 0.1, np.nan, 7, 0
    assert find_dominant_column(gaussian_rows) is None


@pytest.mark.parametrize("shape", [(100, 0), (3, 2)])
def test_checks_accept_degenerate_shapes(shape):
    X = np.zeros(shape)
    assert find_outlier(X) is find_dominant_column(X) is None
    assert find_identifier_columns(X, ["a", "b"]) == []
