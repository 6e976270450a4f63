import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.preprocessing import scale

from isokernels import GammaExponential, Gaussian, Laplace, Power
from isokernels.kernels.bandwidth import choose_bandwidth, compute_rms_distance


def compute_reference_rms(X):
    return np.sqrt(cdist(X, X, "sqeuclidean").mean())


@pytest.mark.parametrize(
    "kernel", [Laplace(), Gaussian(), *map(GammaExponential, (0.25, 0.5, 0.8, 1.5))], ids=repr
)
@pytest.mark.parametrize("regularized", [False, True])
def test_no_standardized_column_count_is_a_rounding_tie(kernel, regularized):
    for column_count in range(1, 2049):
        distances = np.sqrt(2 * column_count) * np.array([1 - 1e-9, 1 + 1e-9])
        assert len({choose_bandwidth(kernel, r, regularized) for r in distances}) == 1


@pytest.mark.parametrize(
    ("column_count", "regularized", "expected"),
    [(4, True, 2), (16, True, 4), (64, True, 8), (5, False, 100), (500, False, 1000)],
)
def test_choice_is_independent_of_row_order_and_ddof(column_count, regularized, expected, rng):
    X = scale(rng.standard_normal((100, column_count)))
    for points in [X / X.std(axis=0, ddof=1), *(rng.permutation(X) for _ in range(10))]:
        assert choose_bandwidth(Laplace(), compute_rms_distance(points), regularized) == expected


def test_choice_without_a_scale_is_one():
    assert choose_bandwidth(Power(), 50.0, False) == choose_bandwidth(Laplace(), 0.0, True) == 1


def test_rms_distance_is_exact_without_gross_outliers(rng):
    datasets = [
        load(return_X_y=True)[0][:600] for load in (load_wine, load_breast_cancer, load_digits)
    ]
    mostly_constant = np.where(np.arange(200) < 3, 9.0, 0.1)[:, None]
    few_rows = np.array([[0.0], [0.01], [50.0]])
    for X in [
        *datasets,
        *map(scale, datasets),
        rng.lognormal(size=(600, 3)),
        mostly_constant,
        few_rows,
    ]:
        assert compute_rms_distance(X) == pytest.approx(compute_reference_rms(X), rel=1e-12)


@pytest.mark.parametrize(
    "outliers",
    [{7: 99999}, {599: -9999}, dict.fromkeys(range(0, 600, 40), -9999), {1: 1e30, 2: 1e9, 3: 1e4}],
)
@pytest.mark.parametrize("columns", [3, slice(None)])
def test_rms_distance_ignores_gross_outliers(outliers, columns, rng):
    X = rng.standard_normal((600, 5))
    expected = compute_reference_rms(np.delete(X, list(outliers), axis=0))
    for row, value in outliers.items():
        X[row, columns] = value
    assert compute_rms_distance(X) == pytest.approx(expected, rel=1e-12)
