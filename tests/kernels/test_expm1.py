import numpy as np

from isokernels.kernels.expm1 import compute_one_minus_exp


def test_one_minus_exp_matches_numpy(rng):
    for max_z in 10.0 ** np.arange(-18, 1, 0.7):
        z = max_z * rng.random(1000)
        np.testing.assert_allclose(compute_one_minus_exp(z.copy()), -np.expm1(-z), rtol=1e-15)
