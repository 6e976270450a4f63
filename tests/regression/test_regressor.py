import numpy as np
import pytest
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge

from isokernels import Gaussian, Laplace, Matern, Power, PrecisionError, RidgelessRegressor


def predict_kernel_ridge(kernel, ridge, X, y, X_test):
    mean = y.mean(axis=0)
    model = KernelRidge(alpha=ridge, kernel="precomputed").fit(kernel(X), y - mean)
    return mean + model.predict(kernel(X_test, X))


def test_interpolant_matches_kernel_ridge(rng):
    X, Z, y, kernel = rng.random((300, 3)), rng.random((40, 3)), rng.random(300), Matern(0.8, 1)
    model = RidgelessRegressor(kernel).fit(np.vstack([X[:5], X]), np.append(y[:5], y))
    np.testing.assert_allclose(
        model.predict(Z), predict_kernel_ridge(kernel, 0, X, y, Z), rtol=1e-8
    )
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)
    assert model.support_.tolist() == [*range(5), *range(10, 305)]


def test_ridge_matches_kernel_ridge_with_duplicates(rng):
    X, Z = np.tile(rng.random((200, 5)), (2, 1))[:220], rng.random((40, 5))
    y, kernel, sizes = rng.random((220, 3)), Laplace(1.0), [100, 220]
    models = RidgelessRegressor(kernel, ridge=0.3).fit_nested(X, y, sizes)
    for p, model in zip(sizes, models, strict=True):
        expected = predict_kernel_ridge(kernel, 0.3, X[:p], y[:p], Z)
        np.testing.assert_allclose(model.predict(Z), expected)
        assert model.support_.tolist() == list(range(p))


@pytest.mark.parametrize("target_shape", [(), (3,)])
def test_aggregate_matches_vanishing_ridge(target_shape, rng):
    X, Z = rng.integers(0, 2, (400, 6)).astype(float), rng.random((40, 6))
    X[1] = X[0]
    y, kernel, sizes = rng.random((400, *target_shape)), Laplace(2.0), [2, 30, 350, 400]
    template = RidgelessRegressor(kernel, on_conflict="aggregate")
    for p, model in zip(sizes, template.fit_nested(X, y, sizes), strict=True):
        expected = predict_kernel_ridge(kernel, 1e-7, X[:p], y[:p], Z)
        np.testing.assert_allclose(model.predict(Z), expected, atol=1e-6)
        separate = clone(template).fit(X[:p], y[:p])
        np.testing.assert_allclose(separate.predict(Z), expected, atol=1e-6)
        assert np.array_equal(model.X_fit_, X[model.support_])
        assert len(model.support_) == len(np.unique(X[:p], axis=0))


@pytest.mark.parametrize("kernel", [Laplace(), Laplace(0.1)], ids=repr)
def test_target_offset_shifts_predictions(kernel, rng):
    X, Z = rng.standard_normal((2, 100, 2))
    original, shifted = (
        RidgelessRegressor(kernel).fit(X, np.sin(X[:, 0]) + offset).predict(Z)
        for offset in (0, 300)
    )
    np.testing.assert_allclose(shifted - 300, original, atol=1e-8)


@pytest.mark.parametrize("y", [[1, None, 3], ["1", "two", "3"], [1, {}, 3]])
def test_non_numeric_targets_raise(y):
    with pytest.raises(ValueError, match="y "):
        RidgelessRegressor().fit([[0], [1], [2]], y)


def test_unsolvable_problems_raise(rng):
    with pytest.raises(ValueError, match=r"rows 0 and 2.*different targets"):
        RidgelessRegressor().fit([[0], [1], [0]], [1, 2, 3])
    with pytest.raises(ValueError, match="positive definite"):
        RidgelessRegressor(Power()).fit([[0], [1]], [1, 2])
    with pytest.raises(PrecisionError, match="precision limit"):
        RidgelessRegressor(Gaussian(100.0)).fit(rng.random((200, 2)), rng.random(200))


@pytest.mark.integration
def test_size_larger_than_memory_raises(rng):
    X = rng.standard_normal((1_000_000, 1))
    with pytest.raises(MemoryError, match="GB"):
        RidgelessRegressor().fit(X, X[:, 0])
