"""Detect the error that a learning curve tends to, where noise or a poor model leaves one."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import stdtrit

from isokernels.analysis.mean_curve import ROUNDING_MARGIN, MeanCurve
from isokernels.analysis.slopes import compute_slope_weights

MIN_FLOOR_POINTS = 4
_MAX_SIZE_RATIO = 128  # between the largest and the smallest fitted size
_BETA_GRID = np.geomspace(0.05, 2, 30)
_MODEL_ERROR = 0.005  # relative misfit that is tolerated at any noise
_MAX_REDUCED_CHI_SQUARE = 3

# Chosen on the fitting data sets of benchmarks/forecast_accuracy.py, on simulations and on
# Fashion-MNIST.
MIN_FLOOR_FRACTION = 0.6  # of the last error. Curves that tend to zero bend too
_REACHED_FLOOR_FRACTION = 0.85
_MAX_FINAL_RISE = 1.04  # the last error over the lowest
_MAX_LEVEL_NOISE = 0.08
_MIN_TOTAL_DECREASE = 1.05  # the highest error over the last
_MIN_CHI_SQUARE_GAIN = 4
_MAX_FLAT_BASELINE_FRACTION = 0.6
_MIN_FLAT_SIZE_RATIO = 32
_MAX_FLAT_BETA = 0.015
_PLATEAU_SIZE_RATIO = 4  # a flat curve's floor is its mean over this range of final sizes


@dataclass(frozen=True)
class FloorFit:
    """error = floor + excess (p / largest size)^-beta, over the last m sizes of a curve."""

    floor: float
    excess: float
    beta: float
    floor_gradient: np.ndarray  # (m,) with respect to the log mean errors
    beta_gradient: np.ndarray  # (m,)
    reduced_chi_square: float
    chi_square_gain: float  # over a power law with no floor

    @property
    def size_count(self) -> int:
        return len(self.floor_gradient)

    @property
    def has_exponent(self) -> bool:
        """Whether `beta` was determined by the errors, and not by the range searched."""
        return bool(self.excess > 0 and _BETA_GRID[0] * 1.01 < self.beta < _BETA_GRID[-1] * 0.99)


def fit_floor(curve: MeanCurve) -> FloorFit:
    """Fit a power law above a floor to the longest run of final sizes that it describes.

    `curve` has at least MIN_FLOOR_POINTS sizes. The fit starts no earlier than the steepest step,
    because a curve that still steepens has not reached its power law. A flat curve gets a constant.
    """
    last_start = len(curve.sizes) - MIN_FLOOR_POINTS
    smoothed = curve.smooth_dense_sizes()
    if _is_flat(smoothed.means):
        return _fit_plateau(curve)
    steps = np.diff(np.log(smoothed.means)) / np.diff(smoothed.doublings)
    min_size = max(
        smoothed.sizes[np.argmin(steps)], curve.sizes[-1] / _MAX_SIZE_RATIO / ROUNDING_MARGIN
    )
    knots = smoothed.sizes[smoothed.sizes >= min_size]
    for start in np.unique(np.minimum(np.searchsorted(curve.sizes, knots), last_start)):
        fit = _fit_least_squares(curve.select_sizes(slice(start, None)))
        if fit.reduced_chi_square < _MAX_REDUCED_CHI_SQUARE and fit.beta < _BETA_GRID[-1] * 0.99:
            break
    return fit


def is_floor_established(curve: MeanCurve, fit: FloorFit, baseline_error: float) -> bool:
    """Return whether `curve` is seen to settle on the floor of `fit`.

    `baseline_error` is that of the best constant prediction, or NaN if it is unknown.
    """
    means = curve.smooth_dense_sizes().means
    if (
        fit.floor < MIN_FLOOR_FRACTION * means[-1]
        or fit.reduced_chi_square > _MAX_REDUCED_CHI_SQUARE
        or means[-1] > _MAX_FINAL_RISE * means.min()
        or curve.level_noise[-1] > _MAX_LEVEL_NOISE
    ):
        return False
    if _is_flat(means):
        return _is_plateau_established(curve, baseline_error)
    if fit.chi_square_gain < _MIN_CHI_SQUARE_GAIN:
        return False
    fitted = curve.select_sizes(slice(-fit.size_count, None))
    standard_error = np.linalg.norm(fit.floor_gradient * fitted.shape_noise)
    margin = stdtrit(curve.degrees_of_freedom, 0.975) * standard_error
    return bool(margin < _get_max_floor_margin(fitted, fit.floor / means[-1]) * means[-1])


def _is_flat(means: np.ndarray) -> bool:
    return bool(means.max() < _MIN_TOTAL_DECREASE * means[-1])


def _fit_plateau(curve: MeanCurve) -> FloorFit:
    means = curve.means[curve.sizes * _PLATEAU_SIZE_RATIO * ROUNDING_MARGIN >= curve.sizes[-1]]
    return FloorFit(means.mean(), 0.0, 0.0, means / len(means), np.zeros(len(means)), 0.0, 0.0)


def _is_plateau_established(curve: MeanCurve, baseline_error: float) -> bool:
    """Return whether the flat `curve` is long, precise and low enough to be at its floor.

    Otherwise it may belong to an estimator that has yet to start learning.
    """
    weights = compute_slope_weights(curve.sizes)
    margin = stdtrit(curve.degrees_of_freedom, 0.975) * np.linalg.norm(weights * curve.shape_noise)
    return bool(
        curve.means[-1] < _MAX_FLAT_BASELINE_FRACTION * baseline_error
        and curve.sizes[-1] * ROUNDING_MARGIN > _MIN_FLAT_SIZE_RATIO * curve.sizes[0]
        and margin - weights @ np.log(curve.means) < _MAX_FLAT_BETA
    )


def _get_max_floor_margin(curve: MeanCurve, floor_fraction: float) -> float:
    """Return the largest accepted 95% margin of a floor fitted to `curve`, over the last error.

    False floors come from a slow decrease that noise hides. So the margin may be wider where the
    last steps are precise, or where one law describes a long decrease. But a floor that is a small
    `floor_fraction` of the last error is an extrapolation, and needs a nearly exact fit.
    """
    if floor_fraction < _REACHED_FLOOR_FRACTION:
        return 0.01
    smoothed = curve.smooth_dense_sizes()
    step_noise = np.sqrt(2 * np.mean(smoothed.shape_noise[-3:] ** 2))
    is_long = curve.sizes[-1] * ROUNDING_MARGIN > 64 * curve.sizes[0]
    if is_long and smoothed.means[0] > 2 * smoothed.means[-1] and step_noise < 0.025:
        return 0.07
    return 0.04 if step_noise < max(0.01, 0.7 * smoothed.level_noise[-1]) else 0.02


def _fit_least_squares(curve: MeanCurve) -> FloorFit:
    """Minimize the relative residuals over their noise. For a given beta the problem is linear."""
    unit, log_sizes = curve.means[-1], np.log(curve.sizes / curve.sizes[-1])
    means = curve.means / unit
    # Each size's noise estimate is itself noisy, so it is averaged with the typical one.
    variances = (curve.shape_noise**2 + np.median(curve.shape_noise) ** 2) / 2 + _MODEL_ERROR**2
    weights = 1 / (variances * means**2)

    def solve(beta: np.ndarray | float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        powers = np.exp(-np.multiply.outer(beta, log_sizes))
        mean_power = powers @ weights / weights.sum()
        centred = powers - mean_power[..., None]
        excess = np.maximum(centred @ (weights * means) / (centred**2 @ weights), 0)
        floor = means @ weights / weights.sum() - excess * mean_power
        excess = np.where(floor < 0, powers @ (weights * means) / (powers**2 @ weights), excess)
        floor = np.maximum(floor, 0)
        return floor, excess, (floor[..., None] + excess[..., None] * powers - means) ** 2 @ weights

    best = int(np.argmin(solve(_BETA_GRID)[2]))
    bounds = _BETA_GRID[np.clip([best - 1, best + 1], 0, len(_BETA_GRID) - 1)]
    beta = float(minimize_scalar(lambda beta: solve(beta)[2], bounds=bounds, method="bounded").x)
    floor, excess, chi_square = map(float, solve(beta))
    powers = np.exp(-beta * log_sizes)
    jacobian = np.column_stack([np.ones(len(means)), powers, -excess * powers * log_sizes])
    gradients = np.linalg.pinv(jacobian * np.sqrt(weights)[:, None]) * np.sqrt(weights) * means
    line = np.polyfit(log_sizes, np.log(means), 1, w=variances**-0.5)
    return FloorFit(
        floor * unit,
        excess * unit,
        beta,
        gradients[0] * unit,
        gradients[2],
        chi_square / (len(means) - 3),
        np.sum((np.polyval(line, log_sizes) - np.log(means)) ** 2 / variances) - chi_square,
    )
