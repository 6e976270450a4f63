"""Forecast the error at a size, and the size for an error, from one tabulated curve."""

import sys
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import stdtrit

from isokernels.analysis.estimate import Estimate
from isokernels.analysis.extrapolation import (
    MIN_DECREASE,
    Coefficients,
    compute_features,
    measure_trend,
    predict_lower_bound,
    predict_median,
    predict_upper_bound,
)
from isokernels.analysis.mean_curve import MeanCurve

if TYPE_CHECKING:
    from isokernels.analysis.error_curve import ErrorCurve

# Knots beyond the largest size, in doublings. The last one lies past the largest float.
_FUTURE_DOUBLINGS = np.concatenate([np.arange(0, 8, 0.25), np.arange(8, 41), [1100]])
# Per doubling, between the last two knots: with no floor, any practical error has a finite size.
_MIN_TAIL_DECREASE = 0.05
_MAX_FLOOR_UNDERCUT = 0.9  # public curves rarely fall below this fraction of a named floor
_MAX_PRINTED_FACTOR = 1e6


@dataclass(frozen=True)
class Forecast:
    """Three curves, linear in log-log coordinates between m knots, so each has an exact inverse."""

    log_sizes: np.ndarray  # (m,) increasing, from the smallest measured size
    log_excess: np.ndarray  # (m,) of the error over the floor, strictly decreasing
    log_lower: np.ndarray  # (m,) of the error's 95% interval
    log_upper: np.ndarray  # (m,)
    floor: float

    def predict_error(self, size: float) -> Estimate:
        """Return the error at `size`. Before the first knot, the first segment is continued."""
        log_size = np.log(size)
        log_excess, log_lower, log_upper = (
            np.interp(log_size, self.log_sizes, values)
            for values in (self.log_excess, self.log_lower, self.log_upper)
        )
        if (distance := self.log_sizes[0] - log_size) > 0:
            exponent = -np.diff(self.log_excess[:2])[0] / np.diff(self.log_sizes[:2])[0]
            log_excess += exponent * distance
            log_upper += (exponent + 1) * distance
        error = self.floor + np.exp(log_excess)
        return Estimate(error, (min(np.exp(log_lower), error), max(np.exp(log_upper), error)))

    def predict_size(self, error: float) -> Estimate:
        """Return the size at which the forecast reaches `error`, and those at which its bounds do.

        No size is below the first knot.
        """
        size = np.inf
        if error > self.floor:
            size = self._find_first_crossing(self.log_excess, error - self.floor)
            size = min(size, sys.float_info.max)
        low = self._find_first_crossing(self.log_lower, error)
        high = self._find_first_crossing(self.log_upper, error)
        return Estimate(size, (min(low, size), max(high, size)))

    def _find_first_crossing(self, log_values: np.ndarray, value: float) -> float:
        """Return the smallest size at which `log_values` (m,) is at most log(value), or inf."""
        indices = np.flatnonzero(log_values <= np.log(value))
        if not len(indices):
            return np.inf
        segment = [indices[0], max(indices[0] - 1, 0)]
        with np.errstate(over="ignore"):
            return np.exp(np.interp(np.log(value), log_values[segment], self.log_sizes[segment]))


def create_forecast(
    measured: MeanCurve,
    learned: MeanCurve,
    coefficients: Coefficients,
    *,
    dataset_margin: float,
    floor: Estimate,
    floor_beta: float,
) -> Forecast:
    """Interpolate `measured`, and extrapolate `learned`, its last three or more sizes.

    `dataset_margin` is the 95% margin that the finite data set adds to the last log mean.
    If `floor` is positive, the excess over it decays with the exponent `floor_beta`.
    """
    learned = learned.smooth_dense_sizes()
    future, future_lower, future_upper = _extrapolate_log_errors(learned, coefficients)
    if floor:
        excess = max(np.exp(future[0]) - floor, 1e-3 * floor)
        future_excess = np.log(excess) - floor_beta * np.log(2) * _FUTURE_DOUBLINGS
        future = np.logaddexp(np.log(floor), future_excess)
    else:
        future_excess = future

    smoothed = measured.smooth_dense_sizes()
    doublings, log_means = smoothed.doublings[:-1], np.log(smoothed.means[:-1])
    # Tilting by the minimum decrease makes the monotone fit strictly monotone.
    tilt = MIN_DECREASE * doublings
    past = np.maximum(isotonic_regression(log_means + tilt, increasing=False).x, future[0]) - tilt
    past_margins = stdtrit(smoothed.degrees_of_freedom, 0.975) * smoothed.level_noise[:-1]

    log_errors = np.append(past, future)
    lower_margins = log_errors - np.append(log_means - past_margins, future_lower)
    upper_margins = np.append(log_means + past_margins, future_upper) - log_errors
    log_lower = log_errors - np.hypot(np.maximum(lower_margins, 0), dataset_margin)
    if floor and floor.interval[0] > 0:
        log_lower = np.maximum(log_lower, np.log(_MAX_FLOOR_UNDERCUT * floor.interval[0]))
    return Forecast(
        np.log(measured.sizes[-1]) + np.log(2) * np.append(doublings, _FUTURE_DOUBLINGS),
        np.append(np.log(np.exp(past) - floor), future_excess),
        log_lower,
        log_errors + np.hypot(np.maximum(upper_margins, 0), dataset_margin),
        float(floor),
    )


def _extrapolate_log_errors(curve: MeanCurve, coefficients: Coefficients) -> np.ndarray:
    """Return the median, lower and upper log errors at _FUTURE_DOUBLINGS, (3, knots)."""
    trend = measure_trend(curve)
    features = compute_features(trend)
    median = predict_median(trend, features @ coefficients.median)
    changes = np.array(
        [
            median.offset - median.compute_decrease(_FUTURE_DOUBLINGS),
            predict_lower_bound(median, features @ coefficients.lower, _FUTURE_DOUBLINGS),
            predict_upper_bound(median, features @ coefficients.upper, _FUTURE_DOUBLINGS),
        ]
    )
    tail = changes[:2, -2] - _MIN_TAIL_DECREASE * (_FUTURE_DOUBLINGS[-1] - _FUTURE_DOUBLINGS[-2])
    changes[:2, -1] = np.minimum(changes[:2, -1], tail)
    return np.log(curve.means[-1]) + changes


def format_size_forecast(curve: "ErrorCurve", error: float) -> str:
    """Return one line on the training rows that `error` needs, or on why there is no forecast."""
    subject = f"An error of {error:g}"
    try:
        size = curve.samples_for(error)
    except ValueError as reason:
        return f"{subject}: {reason}"
    if np.isinf(size):
        return f"{subject} is not reached at any size: the floor is {curve.floor:.4g}"
    limit, (low, high) = _MAX_PRINTED_FACTOR * curve.sizes[-1], size.interval
    if high <= curve.sizes[0] * (1 + 1e-9):
        return f"{subject} is already reached at {curve.sizes[0]:,.0f} rows, the smallest size"
    rows = f"{size:,.0f}" if size <= limit else f"more than {limit:,.0f}"
    interval = f"{low:,.0f} to {high:,.0f}" if high <= limit else f"{min(low, limit):,.0f} or more"
    return f"{subject} needs {rows} rows (95%: {interval})"


def format_error_forecast(curve: "ErrorCurve", size: float) -> str:
    """Return one line on the error at `size` training rows, or on why there is no forecast."""
    subject = f"At {size:,.0f} rows"
    try:
        error = curve.error_at(size)
    except ValueError as reason:
        return f"{subject}: {reason}"
    low, high = error.interval
    return f"{subject} the error is {error:.4g} (95%: {low:.4g} to {high:.4g})"
