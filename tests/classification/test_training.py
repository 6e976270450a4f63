import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from solver_oracles import assert_optimal
from threadpoolctl import threadpool_limits

from isokernels import (
    GammaExponential,
    Gaussian,
    HardMarginSVC,
    Laplace,
    Matern,
    Power,
    PrecisionError,
    Sphere,
    Stripe,
)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.integration) for n in range(3, 24))]
)
def test_random_problem_is_solved_to_tolerance(seed):
    rng = np.random.default_rng(seed)
    d, bandwidth = int(rng.choice([1, 2, 3, 8])), 10 ** rng.uniform(-0.5, 4)
    xi, tol = rng.uniform(0.3, 1.8), 10.0 ** rng.choice([-3, -6])
    kernels = [Power(xi, bandwidth), GammaExponential(xi, bandwidth), Matern(xi / 2, bandwidth)]
    if seed % 2:
        data = Sphere(d)
    else:
        data = Stripe(d, interfaces=(-0.3, 1), compression=10 ** rng.uniform(0, 4))
    X, y = data.sample(int(rng.integers(1000, 2000)), rng)
    assert_optimal(HardMarginSVC(kernels[seed % 3], tol).fit(X, y), X, y, tol)


@pytest.mark.integration
@pytest.mark.parametrize("solver", ["working_set", "full"])
@pytest.mark.parametrize("bandwidth", [1e4, 1e6, 1e8])
def test_large_bandwidth_converges_to_power_kernel(bandwidth, solver, rng):
    (X, y), (Z, _) = Stripe(5).sample(1500, rng), Stripe(5).sample(200, rng)
    model = HardMarginSVC(Laplace(bandwidth), 1e-6, solver).fit(X, y)
    limit = HardMarginSVC(Power(1.0), 1e-6).fit(X, y)
    assert_optimal(model, X, y, 1e-6)
    np.testing.assert_allclose(
        model.decision_function(Z), limit.decision_function(Z), atol=50 / bandwidth + 1e-4
    )


@pytest.mark.parametrize("bandwidth", [0.5, 10.0, 100.0])
def test_ill_conditioned_gaussian_kernel_is_solved(bandwidth, rng):
    X, y = Stripe(2).sample(3000, rng)
    assert_optimal(HardMarginSVC(Gaussian(bandwidth)).fit(X, y), X, y)


def test_singular_problem_raises_precision_error(rng):
    X = rng.standard_normal((1000, 2))
    with pytest.raises(PrecisionError, match="precision limit"):
        HardMarginSVC(Gaussian(100.0)).fit(X, rng.random(1000) > 0.5)


def test_high_dimensional_problem_is_solved(rng):
    X = rng.standard_normal((2500, 3)) @ rng.standard_normal((3, 150))
    y = np.sign(X[:, 0])
    assert_optimal(HardMarginSVC().fit(X, y), X, y)


@pytest.mark.integration
@pytest.mark.parametrize("kernel", [Laplace(100.0), Power(1.9), Gaussian(2.0)], ids=repr)
@pytest.mark.parametrize("data", [Stripe(2), Stripe(2, interfaces=(-0.05, 0.05))], ids=repr)
def test_large_two_dimensional_problem_is_solved(kernel, data, rng):
    X, y = data.sample(16_000, rng)
    assert_optimal(HardMarginSVC(kernel).fit(X, y), X, y)


@pytest.mark.integration
def test_fit_is_independent_of_thread_count(rng):
    X, y = Stripe(3).sample(20_000, rng)
    with threadpool_limits(2):
        threaded = HardMarginSVC().fit(X, y)
    np.testing.assert_allclose(
        threaded.decision_function(X), HardMarginSVC().fit(X, y).decision_function(X), atol=1e-3
    )


@pytest.mark.integration
def test_concurrent_fits_preserve_results_and_warning_filters(rng):
    samples = [Stripe(3).sample(count, rng) for count in [300, 8000, 1200] * 6]
    expected = [HardMarginSVC().fit(*sample).support_ for sample in samples]
    filters = list(warnings.filters)
    with ThreadPoolExecutor(6) as executor:
        actual = list(executor.map(lambda sample: HardMarginSVC().fit(*sample).support_, samples))
    assert warnings.filters == filters
    assert all(map(np.array_equal, actual, expected))


@pytest.mark.integration
def test_full_matrix_larger_than_memory_raises(rng):
    with pytest.raises(MemoryError, match=r"full kernel matrix.*needs [\d,.]+ GB"):
        HardMarginSVC(solver="full").fit(*Stripe(2).sample(2**20, rng))
