import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import special_ortho_group
from sklearn.gaussian_process import kernels as sklearn_kernels
from solver_oracles import KERNELS

from isokernels import GammaExponential, Gaussian, Laplace, Matern, Power

parametrize_kernels = pytest.mark.parametrize("kernel", KERNELS, ids=repr)


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        (Laplace(), lambda r: np.exp(-r)),
        (Laplace(3.0), lambda r: np.exp(-r / 3)),
        (Laplace(300.0), lambda r: np.exp(-r / 300)),
        (GammaExponential(0.5, 3.0), lambda r: np.exp(-((r / 3) ** 0.5))),
        (GammaExponential(1.5, 3.0), lambda r: np.exp(-((r / 3) ** 1.5))),
        (Gaussian(3.0), lambda r: np.exp(-(r**2) / 18)),
        (Power(0.7, 3.0), lambda r: -((r / 3) ** 0.7)),
    ],
)
def test_matrices_match_closed_form(kernel, formula, rng):
    X, Y = rng.standard_normal((450, 4)), rng.standard_normal((230, 4))
    np.testing.assert_allclose(kernel(X, Y), formula(cdist(X, Y)), rtol=1e-12)
    np.testing.assert_allclose(kernel(X), formula(cdist(X, X)), rtol=1e-12)
    expected_variogram = formula(0) - formula(cdist(X, Y))
    np.testing.assert_allclose(kernel.variogram(X, Y), expected_variogram, rtol=1e-11)


@pytest.mark.parametrize("nu", [0.3, 1.5, 4.0])
def test_matern_matches_scikit_learn(nu, rng):
    X = rng.standard_normal((40, 3))
    np.testing.assert_allclose(Matern(nu, 2.0)(X), sklearn_kernels.Matern(2.0, nu=nu)(X), rtol=1e-9)


@parametrize_kernels
def test_matrix_is_invariant_under_rotation_and_translation(kernel, rng):
    X = np.round(rng.standard_normal((60, 5)) * 2**20) / 2**20  # so that the translation is exact
    rotation = special_ortho_group.rvs(5, random_state=rng)
    np.testing.assert_allclose(kernel(X @ rotation), kernel(X), rtol=1e-11)
    np.testing.assert_allclose(kernel(X + 2.0**30), kernel(X), rtol=1e-11)


@parametrize_kernels
def test_variogram_is_accurate_for_duplicates_and_close_points(kernel, rng):
    X = 1e3 + rng.standard_normal((300, 3))
    assert not kernel.variogram(X, X.copy()).diagonal().any()
    nearby = X + 1e-9 * rng.standard_normal(X.shape)
    expected = kernel.evaluate_variogram(np.square((nearby - X) / kernel.bandwidth).sum(axis=1))
    np.testing.assert_allclose(kernel.variogram(X, nearby).diagonal(), expected, rtol=1e-12)


@parametrize_kernels
def test_matrix_is_positive_definite_on_zero_sum_vectors(kernel, rng):
    centering = np.eye(50) - 1 / 50
    matrix = centering @ kernel(rng.standard_normal((50, 3))) @ centering
    assert np.linalg.eigvalsh(matrix)[1] > 0


@parametrize_kernels
def test_xi_equals_measured_cusp_exponent(kernel):
    measured = np.log2(kernel.evaluate_variogram_at(2e-20) / kernel.evaluate_variogram_at(1e-20))
    assert measured == pytest.approx(kernel.xi, abs=1e-4)


@parametrize_kernels
@pytest.mark.parametrize("max_s", [1e-12, 1e-3, 0.05, 0.9, 30.0])
def test_variogram_is_accurate_in_float32(kernel, max_s, rng):
    s = (max_s * 10 ** rng.uniform(-6, 0, 5000)).astype(np.float32)
    actual, expected = (
        kernel.evaluate_variogram(s.copy()),
        kernel.evaluate_variogram(s.astype(float)),
    )
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, rtol=6e-6, atol=3e-7 * expected.max())


@pytest.mark.parametrize(
    ("kernel_class", "params"),
    [
        (Laplace, {"bandwidth": 0}),
        (Laplace, {"bandwidth": float("nan")}),
        (Matern, {"nu": -1}),
        (Power, {"exponent": 2}),
        (GammaExponential, {"exponent": 2.1}),
    ],
)
def test_invalid_parameter_is_named(kernel_class, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        kernel_class(**params)
