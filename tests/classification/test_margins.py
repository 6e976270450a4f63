import numpy as np
import pytest
from solver_oracles import compute_reference_variogram

from isokernels import HardMarginSVC, Laplace, Matern, Power, Sphere, Stripe
from isokernels.classification.margins import compute_certified_margins
from isokernels.classification.problem import Problem


@pytest.mark.parametrize(
    "kernel", [Laplace(100.0), Laplace(0.7), Power(1.6), Matern(0.2, 1.0)], ids=repr
)
@pytest.mark.parametrize("data", [Stripe(2), Sphere(3), Stripe(2, compression=1000)], ids=repr)
@pytest.mark.parametrize(
    ("train_size", "scan_size"),
    [(300, 2500), pytest.param(1500, 12_000, marks=pytest.mark.integration)],
)
def test_certified_margins_find_every_violator(kernel, data, train_size, scan_size, rng):
    f = HardMarginSVC(kernel).fit(*data.sample(train_size, rng)).function_
    X, y = data.sample(scan_size, rng)
    y[::1000] *= -1
    X[7] *= 1e4
    exact = y * (f.bias - compute_reference_variogram(kernel, X, f.support_vectors) @ f.dual_coef)
    actual = compute_certified_margins(Problem(kernel, X, y, 1e-3, max_size=len(X)), f)
    np.testing.assert_allclose(actual[exact < 1], exact[exact < 1], atol=1e-7, rtol=1e-6)
    assert (actual[exact > 1] > 1 - 1e-7).all()
