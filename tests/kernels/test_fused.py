import numpy as np
import pytest
from solver_oracles import KERNELS, compute_reference_variogram, sample_zero_sum_weights

from isokernels import Laplace, Power
from isokernels.kernels.fused import FusedOperator, compute_enclosing_ball


@pytest.mark.parametrize("kernel", [*KERNELS, Laplace(100.0), Laplace(0.05), Power(0.25)], ids=repr)
@pytest.mark.parametrize("d", [1, 2, 10, pytest.param(100, marks=pytest.mark.integration)])
def test_float32_error_bound_holds_and_is_small(kernel, d, rng):
    sources = 50 + rng.standard_normal((200, d)) / d**0.5
    nearby = sources + 10 ** rng.uniform(-9, -1, (200, 1))
    X = np.vstack([nearby, 50 + 1.2 * rng.standard_normal((1000, d)) / d**0.5])
    ball, _ = compute_enclosing_ball(X, sources)
    for weights in (np.ones(200), np.ones(1)):  # errors can neither cancel nor average out
        subset = sources[: len(weights)]
        operator = FusedOperator.from_ball(X, subset, kernel, ball, np.float32)
        sums, is_bounded = operator.matvec_with_mask(weights)
        errors = abs(sums - compute_reference_variogram(kernel, X, subset) @ weights)
        assert errors[is_bounded].max() <= operator.compute_error_bound() * weights.sum()
    assert is_bounded.mean() > 0.8
    assert operator.compute_error_bound() < 1e-3 * operator.approximation.max_value


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-13)])
@pytest.mark.parametrize(
    ("n", "d"), [(2, 1), (64, 3), (333, 20), pytest.param(3001, 2, marks=pytest.mark.integration)]
)
def test_symmetric_sum_matches_dense_product(n, d, dtype, tolerance, rng):
    kernel, X, weights = (
        Laplace(2.0),
        5 + rng.standard_normal((n, d)),
        sample_zero_sum_weights(n, rng),
    )
    operator = FusedOperator.from_ball(X, X, kernel, compute_enclosing_ball(X, X)[0], dtype)
    expected = compute_reference_variogram(kernel, X, X) @ weights
    errors = operator.matvec(weights, np.arange(n)) - expected
    assert np.abs(errors).max() < tolerance * np.linalg.norm(weights)
