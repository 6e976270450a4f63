import numpy as np
import pytest
from solver_oracles import (
    KERNELS,
    PlainCauchy,
    TwoScaleKernel,
    compute_reference_variogram,
    sample_zero_sum_weights,
)

from isokernels import HardMarginSVC, Laplace
from isokernels.classification.decision import DecisionFunction


@pytest.mark.parametrize(
    "kernel", [*KERNELS, Laplace(0.01), Laplace(1e9), PlainCauchy(20.0), TwoScaleKernel()], ids=repr
)
def test_compiled_evaluation_is_accurate_to_rounding(kernel, rng):
    sources, dual_coef = 1e3 + rng.standard_normal((400, 3)), sample_zero_sum_weights(400, rng)
    nearby = sources + 10 ** rng.uniform(-13, 0, (400, 1))
    X = np.vstack([sources, nearby, 1e3 + rng.standard_normal((201, 3)), [[1e9, 0, 0]]])
    f = DecisionFunction(kernel, sources, dual_coef, 0.5, expected_call_count=1000)
    actual, expected = f(X), 0.5 - compute_reference_variogram(kernel, X, sources) @ dual_coef
    atol = 10 * f.estimate_rounding_error() + 2e-16
    np.testing.assert_allclose(actual[:-1], expected[:-1], rtol=0, atol=atol)
    assert actual[-1] == pytest.approx(expected[-1], abs=1e-11 * kernel.evaluate_variogram_at(1e9))


def test_compiled_evaluation_keeps_sign_in_kernel_tails():
    sources = np.linspace(0, 1, 2000)[:, None]
    f = DecisionFunction(Laplace(1e-6), sources, np.resize([1.0, -1.0], 2000), 0.0)
    assert np.array_equal(np.sign(f(sources + 1e-4)), f.dual_coef)


def test_tiled_evaluation_keeps_sign_in_kernel_tails():
    # Beyond 37 bandwidths, K - K(0) would round to -1 for both support vectors.
    model = HardMarginSVC(Laplace(0.01)).fit([[0.0], [1.0]], [0, 1])
    assert model.predict([[0.45], [0.55]]).tolist() == [0, 1]
