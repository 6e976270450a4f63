import numpy as np
import pytest
from sklearn.svm import SVC

from isokernels import Gaussian, HardMarginSVC, Laplace, Stripe


@pytest.mark.parametrize(
    ("kernel", "C"),
    [
        (Laplace(2.0), 0.01),
        (Laplace(2.0), 3.0),
        pytest.param(Gaussian(2.0), 1e4, marks=pytest.mark.integration),
    ],
)
def test_soft_margin_satisfies_kkt_conditions_on_conflicting_rows(kernel, C, rng):
    X = np.tile(Stripe(2).sample(200, rng)[0], (2, 1))[:300]
    y = np.sign(X[:, 0] + rng.standard_normal(300))
    with pytest.raises(ValueError, match=r"one of \d+ such points.*set C"):
        HardMarginSVC(kernel).fit(X, y)
    model, K = HardMarginSVC(kernel, C=C).fit(X, y), kernel(X)
    alpha = np.zeros(300)
    alpha[model.support_] = model.dual_coef_[0] * y[model.support_]
    margins = y * (K @ (alpha * y) + model.intercept_)
    assert 0 <= alpha.min() <= alpha.max() <= C * (1 + 1e-12)
    assert margins[alpha < C * (1 - 1e-12)].min() > 1 - 1e-3
    assert margins[alpha > 0].max() < 1 + 1e-3
    expected = SVC(kernel="precomputed", C=C).fit(K, y).decision_function(K)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=0.1 if C > 10 else 5e-3)
