import numpy as np
import pytest
from sklearn.datasets import load_digits

from isokernels import Laplace, RidgelessRegressor
from isokernels.kernels import stored
from isokernels.regression import conjugate_gradient, nested, solver_limits

X, DIGITS = load_digits(return_X_y=True)
X_TEST, KERNEL = X[-300:], Laplace(1e4)


@pytest.fixture(autouse=True)
def small_iterative_threshold(monkeypatch):
    for module in nested, solver_limits:
        monkeypatch.setattr(module, "MAX_DIRECT_SIZE", 200)
    monkeypatch.setattr(conjugate_gradient, "ELIMINATED_SIZE", 128)


def predict_directly(points, y, mean, ridge=0):
    dual_coef = np.linalg.solve(KERNEL(points) + ridge * np.eye(len(y)), y - mean)
    return mean + KERNEL(X_TEST, points) @ dual_coef


@pytest.mark.integration
@pytest.mark.parametrize(("ridge", "is_quantized"), [(0, False), (1e-3, False), (0, True)])
def test_iterative_solution_matches_direct_solve(ridge, is_quantized, monkeypatch):
    monkeypatch.setattr(stored, "_MAX_FLOAT32_SIZE", 1 if is_quantized else 10**6)
    y, sizes = np.eye(11)[DIGITS], [150, 700, 1450]  # the last column is constant
    models = RidgelessRegressor(KERNEL, ridge).fit_nested(X, y, sizes)
    for p, model in zip(sizes, models, strict=True):
        exact = predict_directly(X[:p], y[:p], y[:p].mean(axis=0), ridge)
        error = np.linalg.norm(model.predict(X_TEST) - exact) / np.linalg.norm(exact - y[-300:])
        assert error < 1e-8 if p == 150 else 1e-8 < error < (1e-2 if is_quantized else 1e-4)


def test_repeated_points_update_aggregated_targets(rng):
    # The last size adds no new point, but changes every mean target.
    y = np.tile(DIGITS[:400], 2) + rng.standard_normal(800)
    template = RidgelessRegressor(KERNEL, on_conflict="aggregate")
    *_, model = template.fit_nested(np.tile(X[:400], (2, 1)), y, [150, 400, 800])
    expected = predict_directly(X[:400], (y[:400] + y[400:]) / 2, y.mean())
    assert 1e-9 < np.abs(model.predict(X_TEST) - expected).max() < 1e-2


def test_imprecise_packed_matrix_falls_back_to_cholesky(monkeypatch, rng):
    monkeypatch.setattr(stored, "_MAX_FLOAT32_SIZE", 1)
    points = rng.random((600, 1)) * np.ones(64)  # closer together than 16 bits can resolve
    y = np.sin(9 * points[:, 0])
    *_, model = RidgelessRegressor().fit_nested(points, y, [150, 600])
    np.testing.assert_allclose(model.predict(points), y, atol=1e-9)
