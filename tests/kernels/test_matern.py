import mpmath
import numpy as np
import pytest

from isokernels import Matern

# Bessel functions of integer order are slow in mpmath.
INTEGER_ORDERS = [pytest.param(nu, marks=pytest.mark.integration) for nu in (1.0, 2.0, 4.0, 100.0)]


@pytest.mark.parametrize("nu", [0.05, 0.3, 0.5, 1.0000001, 17.3, *INTEGER_ORDERS])
def test_matern_matches_arbitrary_precision(nu, rng):
    r = np.concatenate([10 ** rng.uniform(-14, 1.3, 40), [1e-30]])
    with mpmath.workdps(85):
        order = mpmath.mpf(nu)
        z = [mpmath.sqrt(2 * order) * mpmath.mpf(x) for x in r]
        exact = [2 * (x / 2) ** order * mpmath.besselk(order, x) / mpmath.gamma(order) for x in z]
        values, variograms = [float(k) for k in exact], [float(1 - k) for k in exact]
    kernel, points, origin = Matern(nu), r[:, None], [[0.0]]
    np.testing.assert_allclose(kernel(origin, points)[0], values, rtol=1e-12)
    np.testing.assert_allclose(kernel.variogram(origin, points)[0], variograms, rtol=2e-13)
    assert kernel(origin, [[0.0], [1e6], [1e30]]).tolist() == [[1, 0, 0]]
