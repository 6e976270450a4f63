"""The default bandwidth, chosen from the training data."""

from math import isfinite, log2, log10

import numpy as np

from isokernels.kernels.base import Kernel
from isokernels.kernels.distances import compute_squared_radii

# K(0) - K between two typical points in the large-bandwidth regime, where only the cusp matters.
_TYPICAL_VARIOGRAM = 0.01
# With c standardized columns the distance is exactly sqrt(2 c), which is a rounding tie for
# c = 4, 16, 64 (base 2) and c = 5, 500 (base 10). This factor moves the ties to non-integer c.
_THRESHOLD_FACTOR = 1.0125
_MAX_OUTLIER_FRACTION = 0.05
_OUTLIER_RADIUS_RATIO = 10  # relative to the radius that contains all but that fraction of rows


def compute_rms_distance(X: np.ndarray) -> float:
    """Return the root mean square distance between two rows of X (n, d).

    A few gross outliers are excluded if they account for most of the variance.
    """
    squared_radii = compute_squared_radii(X, X.mean(axis=0))
    rank = len(X) - 1 - int(_MAX_OUTLIER_FRACTION * len(X))
    is_outlier = squared_radii > _OUTLIER_RADIUS_RATIO**2 * np.partition(squared_radii, rank)[rank]
    if squared_radii[is_outlier].sum() > squared_radii.sum() / 2:
        inliers = X[~is_outlier]
        if (inliers != inliers[0]).any():
            return compute_rms_distance(inliers)
    return float(np.sqrt(2 * squared_radii.mean()))


def choose_bandwidth(kernel: Kernel, distance: float, regularized: bool) -> float:
    """Return a bandwidth for points whose RMS distance is `distance`.

    A kernel with a cusp gets the paper's large-bandwidth regime, where the fit no longer depends
    on the bandwidth. A smooth kernel would be nearly constant there, and so would any kernel that
    is `regularized` by a typical `C` or `ridge`: these get the distance itself. The result is
    rounded to a power of 10 or 2, so that a subset of the data rarely changes it.
    """
    if not (distance > 0 and (kernel.positive_definite or regularized)):
        return 1.0  # with a hard margin, the power kernel is scale invariant
    if not isfinite(distance):
        raise ValueError("squared distances between the rows of X overflow float64. Rescale X.")
    distance /= _THRESHOLD_FACTOR
    if kernel.xi < 2 and not regularized:
        return 10.0 ** round(log10(distance) - log10(_TYPICAL_VARIOGRAM) / max(kernel.xi, 0.25))
    return 2.0 ** round(log2(distance))
