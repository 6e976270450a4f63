import numpy as np
import pytest
from solver_oracles import compute_reference_variogram

from isokernels import Gaussian, Laplace, Matern, Power, Stripe
from isokernels.classification import mixed_precision
from isokernels.classification.iterative_system import IterativeSystem
from isokernels.classification.linear_system import DirectSystem
from isokernels.linalg import ConvergenceError


@pytest.mark.parametrize(
    "kernel", [Laplace(100.0), Laplace(0.3), Power(0.5), Matern(0.7, 9.0)], ids=repr
)
@pytest.mark.parametrize(
    ("d", "max_stored_size"), [(2, 10_000), (8, 10_000), (60, 10_000), (60, 0)]
)
def test_both_systems_match_dense_solve(kernel, d, max_stored_size, rng, monkeypatch):
    monkeypatch.setattr(mixed_precision, "_MAX_FLOAT64_STORED_SIZE", max_stored_size)
    X, y = Stripe(d).sample(400, rng)
    active, ones = rng.random(400) < 0.7, np.ones((1, 400))
    G = compute_reference_variogram(kernel, X, X)
    matrix, mask = np.block([[-G, ones.T], [ones, 0]]), np.append(active, True)
    *q, b = np.linalg.solve(matrix[mask][:, mask], np.append(y, 0)[mask])
    for system in (DirectSystem(kernel, X, y), IterativeSystem(kernel, X, y, 280)):
        dual_coef, bias, margins = system.solve(active, np.zeros(400), 1e-8)
        np.testing.assert_allclose(dual_coef[active], q, atol=1e-5 * np.abs(q).max())
        np.testing.assert_allclose(margins, y * (b - G[:, active] @ q), atol=1e-6)
        assert bias == pytest.approx(b, abs=1e-5)


def test_conjugate_gradients_raise_on_singular_system(rng):
    X, y = rng.standard_normal((600, 2)), rng.choice([-1.0, 1.0], 600)
    with pytest.raises(ConvergenceError, match="conjugate gradients"):
        IterativeSystem(Gaussian(0.7), X, y, 600).solve(np.ones(600, bool), np.zeros(600), 1e-4)
