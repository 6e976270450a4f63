import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from isokernels import Laplace, PrecisionError
from isokernels.classification import shared_matrix
from isokernels.classification.shared_matrix import SharedMatrix

X, DIGITS = load_digits(return_X_y=True)
X, DIGITS, KERNEL, TEST_ROWS = X[:900], DIGITS[:900], Laplace(1e4), np.arange(700, 900)


@pytest.mark.parametrize("class_count", [2, 3])
def test_predictions_match_scikit_learn(class_count, rng, monkeypatch):
    monkeypatch.setattr(shared_matrix, "_WORKING_SET_OFFSET", 0)  # so several rounds are needed
    y, rows, sizes = DIGITS % class_count, rng.permutation(700), [40, 200, 700]
    predictions = SharedMatrix(KERNEL, X, 700, 1e-3).predict_nested(y, rows, TEST_ROWS, sizes)
    matrix = -KERNEL.variogram(X)
    for p, actual in zip(sizes, predictions, strict=True):
        svc = SVC(kernel="precomputed", C=1e20, break_ties=True)
        svc.fit(matrix[np.ix_(rows[:p], rows[:p])], y[rows[:p]])
        assert np.array_equal(actual, svc.predict(matrix[np.ix_(TEST_ROWS, rows[:p])]))


def test_single_class_prefix_predicts_that_class():
    rows = np.flatnonzero(DIGITS[:700] == 3)
    (actual,) = SharedMatrix(KERNEL, X, 700, 1e-3).predict_nested(DIGITS, rows, TEST_ROWS, [5])
    assert actual.tolist() == [3] * len(TEST_ROWS)


def test_tolerance_below_float32_rounding_raises():
    matrix = SharedMatrix(KERNEL, X, 700, 1e-9)
    with pytest.raises(PrecisionError, match="tol=1e-09"):
        next(matrix.predict_nested(DIGITS % 2, np.arange(700), TEST_ROWS, [100]))
