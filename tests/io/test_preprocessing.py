"""The preprocessor, compared with closed forms and numpy's SVD."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

from isokernels.io.preprocessing import create_preprocessor

pytestmark = pytest.mark.filterwarnings("error")


def test_identity_needs_no_preprocessor():
    assert create_preprocessor([], False, False, None) is None


def test_statistics_and_categories_come_from_training_rows():
    training = np.array([[0, 1], [2, np.nan], [np.nan, 5], [2, 6]])
    test = np.array([[2, np.nan], [1, 100], [np.nan, 0]])
    fitted = clone(create_preprocessor([0], True, False, None)).fit(training)
    expected = [[4, 0, 1, 0], [100, 0, 0, 0], [0, 0, 0, 1]]
    assert pickle.loads(pickle.dumps(fitted)).transform(test).tolist() == expected


def test_standardize_leaves_rare_indicator_at_one(rng):
    X = np.c_[rng.normal(5, 3, 1000), np.arange(1000) == 0]
    actual = create_preprocessor([1], False, True, None).fit_transform(X)
    np.testing.assert_allclose(actual[:, 0], (X[:, 0] - X[:, 0].mean()) / X[:, 0].std())
    np.testing.assert_array_equal(actual[:, 2], X[:, 1])


@pytest.mark.parametrize("standardize", [False, True])
def test_column_that_is_empty_or_constant_in_training_adds_no_distance(rng, standardize):
    training = np.c_[np.full(16, np.nan), np.full(16, 0.1), rng.random(16)]
    fitted = create_preprocessor([], True, standardize, None).fit(training)
    actual = fitted.transform(np.r_[training, [[5e4, 0.1, 0.5]]])
    np.testing.assert_allclose(np.ptp(actual[:, :2], axis=0), 0, atol=1e-12)


@pytest.mark.parametrize("shape", [(200, 6), (8, 30)])
def test_components_match_svd_despite_large_offset(rng, shape):
    X = rng.standard_normal(shape) * np.arange(1, shape[1] + 1) + 1e8
    centred = X - X.mean(axis=0)
    expected = centred @ np.linalg.svd(centred)[2][:3].T
    actual = create_preprocessor([], False, False, 3).fit(X).transform(X)
    np.testing.assert_allclose(np.abs(actual), np.abs(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("training", "rank"), [([[0, 0], [1, 1], [0, 1]], 2), ([[0, 0], [1, 1]], 1), ([[1, 1]] * 4, 0)]
)
def test_components_beyond_rank_are_zero(training, rank):
    fitted = create_preprocessor([0, 1], False, True, 6).fit(np.array(training, float))
    actual = fitted.transform(np.array([[0.0, 2], [1, 1], [3, 0]]))
    assert actual.any(axis=0).tolist() == [True] * rank + [False] * (6 - rank)
