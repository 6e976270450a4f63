import numpy as np
import pytest
from solver_oracles import solve_quadratic_program

from isokernels import Laplace, Power, Stripe
from isokernels.classification.active_set import solve_by_monotone_ascent
from isokernels.classification.iterative_system import IterativeSystem
from isokernels.classification.linear_system import DirectSystem


@pytest.mark.parametrize("kernel", [Laplace(100.0), Laplace(0.5), Power(1.5)], ids=repr)
def test_monotone_ascent_matches_interior_point_solver(kernel, rng):
    X, y = Stripe(3, interfaces=(-0.3, 0.3)).sample(250, rng)
    centering = np.eye(250) - 1 / 250
    expected = solve_quadratic_program(-centering @ kernel.variogram(X) @ centering, y)
    for system in (DirectSystem(kernel, X, y), IterativeSystem(kernel, X, y, 125)):
        solution = solve_by_monotone_ascent(system, np.arange(250) < 20, np.zeros(250), 1e-7)
        np.testing.assert_allclose(solution.dual_coef * y, expected, atol=1e-4 * expected.max())
