"""Error curves with a known mean, for the tests of floors and forecasts."""

import numpy as np

from isokernels.analysis.error_curve import ErrorCurve

SIZES = 2 ** np.arange(5, 13)


def simulate_curve(means, rng, noise=0.03, sizes=SIZES, baseline_error=np.nan):
    """Return 8 realizations whose sizes share part of their noise, as they share a test set."""
    log_factors = noise * (rng.standard_normal((8, len(sizes))) + rng.standard_normal((8, 1)))
    return ErrorCurve(sizes, np.asarray(means) * np.exp(log_factors), baseline_error)


def is_covered(value, estimate):
    return estimate.interval[0] <= value <= estimate.interval[1]
