import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from isokernels import HardMarginSVC, Laplace

X, DIGITS = load_digits(return_X_y=True)
X_TEST = X[-300:]


@pytest.mark.parametrize(("bandwidth", "C"), [(1e4, None), (20.0, None), (50.0, 1.0)])
def test_multiclass_fit_matches_scikit_learn(bandwidth, C):
    kernel, labels = Laplace(bandwidth), np.array(list("qwertyuiop"))[DIGITS[:400]]
    actual = HardMarginSVC(kernel, tol=1e-6, C=C).fit(X[:400], labels)
    expected = SVC(kernel="precomputed", C=C or 1e20, tol=1e-7, break_ties=True)
    expected.fit(-kernel.variogram(X[:400]), labels)
    test_matrix = -kernel.variogram(X_TEST, X[:400])
    assert np.array_equal(actual.support_, expected.support_)
    assert np.array_equal(actual.n_support_, expected.n_support_)
    scale = np.abs(expected.dual_coef_).max()
    np.testing.assert_allclose(actual.dual_coef_, expected.dual_coef_, atol=1e-4 * scale)
    np.testing.assert_allclose(actual.intercept_, expected.intercept_, atol=1e-4)
    np.testing.assert_allclose(
        actual.decision_function(X_TEST), expected.decision_function(test_matrix), atol=1e-4
    )
    assert np.array_equal(actual.predict(X_TEST), expected.predict(test_matrix))
    assert actual.certificate_.is_satisfied(1e-6)


def test_prefix_with_missing_classes_equals_separate_fit():
    template, sizes = HardMarginSVC(Laplace(1e4), tol=1e-6), [2, 5, 100]
    order = np.arange(100)[::-1]
    for p, model in zip(sizes, template.fit_nested(X[order], DIGITS[order], sizes), strict=True):
        separate = clone(template).fit(X[order[:p]], DIGITS[order[:p]])
        assert model.classes_.tolist() == sorted(set(DIGITS[order[:p]]))
        np.testing.assert_allclose(
            model.decision_function(X_TEST), separate.decision_function(X_TEST), atol=1e-4
        )
