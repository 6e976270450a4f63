"""A quantile regression for the change of log error beyond the largest measured size.

Distances in size are in doublings, and a decrease is a drop in natural log error. Every function
takes n curves at once, so benchmarks/forecast_accuracy.py fits the coefficients through this code.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from isokernels.analysis.mean_curve import MeanCurve

STEP_COUNT = 4
MIN_DECREASE = 0.002  # per doubling. A forecast decreases strictly, so it has an inverse
_NOISE_RESOLUTION = 0.003  # smaller noise and roughness are not told apart
_STRAIGHT_ROUGHNESS = 0.02  # relative roughness below which damping is switched off


class Coefficients(NamedTuple):
    """The weights that turn features into the scores of the three `predict_` functions."""

    median: np.ndarray  # (features, 5)
    lower: np.ndarray  # (features, 3)
    upper: np.ndarray  # (features, 3)


class Trend(NamedTuple):
    """The last four doublings of n curves."""

    decreases: np.ndarray  # (n, STEP_COUNT) over each doubling, the latest first
    level_noise: np.ndarray  # (n,) of the last log error
    step_noise: np.ndarray  # (n,) of a decrease
    missing_doublings: np.ndarray  # (n,) by which the sizes span fewer than STEP_COUNT
    degrees_of_freedom: np.ndarray  # (n,) of the noise estimates

    @property
    def roughness(self) -> np.ndarray:
        """The departure from a straight line, noise included, (n,)."""
        return np.hypot(self.decreases.std(axis=1), self.step_noise)


class Median(NamedTuple):
    """The median forecast of n curves: a straight line plus a part that decays. Fields are (n,)."""

    offset: np.ndarray  # of the log error at the largest size, from its noisy measurement
    lasting_decrease: np.ndarray
    decaying_decrease: np.ndarray
    decay_rate: np.ndarray

    def compute_decrease(self, doublings: np.ndarray) -> np.ndarray:
        """Return the total decrease over `doublings` beyond the largest size."""
        decayed_doublings = -np.expm1(-self.decay_rate * doublings) / self.decay_rate
        return self.lasting_decrease * doublings + self.decaying_decrease * decayed_doublings


def measure_trend(curve: MeanCurve) -> Trend:
    """Return the trend of one smoothed curve. A shorter curve is continued along its first step."""
    doublings, log_means = curve.doublings, np.log(curve.means)
    grid = -np.arange(STEP_COUNT + 1.0)
    first_step = min(1.0, -doublings[0])
    first_decrease = log_means[0] - np.interp(doublings[0] + first_step, doublings, log_means)
    continuation = np.maximum(doublings[0] - grid, 0) * first_decrease / first_step
    decreases = np.diff(np.interp(grid, doublings, log_means) + continuation)
    step_variance = 2 * np.mean(np.interp(grid[:3], doublings, curve.shape_noise) ** 2)
    return Trend(
        decreases[None],
        curve.level_noise[-1:],
        np.array([np.sqrt(step_variance) / first_step]),
        np.array([max(STEP_COUNT + doublings[0], 0)]),
        np.array([curve.degrees_of_freedom]),
    )


def compute_features(trend: Trend) -> np.ndarray:
    """Return the regressors (n, features). None depends on the unit of the errors or the sizes."""

    def compute_log(magnitude: np.ndarray) -> np.ndarray:
        return np.log(np.hypot(np.minimum(magnitude, 3), _NOISE_RESOLUTION) / 0.05)

    decreases, mean = trend.decreases, trend.decreases.mean(axis=1)
    roughness = np.hypot(trend.roughness, _NOISE_RESOLUTION)
    latest, recent = decreases[:, 0], decreases[:, :2].mean(axis=1)
    return np.column_stack(
        [
            np.ones(len(mean)),
            compute_log(trend.level_noise),
            compute_log(trend.step_noise),
            compute_log(trend.roughness),
            compute_log(np.hypot(np.maximum(mean, 0), trend.step_noise / 4)),
            compute_log(np.hypot(np.maximum(recent, 0), trend.step_noise / 2)),
            compute_log(np.hypot(latest, trend.step_noise)),
            compute_log(np.hypot(np.minimum(decreases.min(axis=1), 0), trend.step_noise)),
            (latest - mean) / roughness,
            (recent - mean) / roughness,
            np.tanh(recent / roughness),
            np.tanh(latest / roughness),
            trend.missing_doublings / 2,
            2 / np.sqrt(trend.degrees_of_freedom),
        ]
    )


def predict_median(trend: Trend, scores: np.ndarray) -> Median:
    """Return the median forecast, for `scores` (n, 5) = features @ coefficients.median."""
    smoothing, memory, damping, decay_rate = expit(scores[:, :4].T)
    decreases, roughness = trend.decreases, trend.roughness
    weights = memory[:, None] ** np.arange(STEP_COUNT) * [2, 3, 3, 2]  # least squares at memory=1
    decrease = np.maximum((weights * decreases).sum(axis=1) / weights.sum(axis=1), 0)
    # Whatever the coefficients, an exact power law is continued exactly.
    damping *= roughness**2 / (roughness**2 + (_STRAIGHT_ROUGHNESS * decrease) ** 2 + 1e-30)
    innovation = decreases[:, 0] - decreases[:, 1:3].mean(axis=1)
    return Median(
        offset=smoothing * np.clip(innovation, -trend.step_noise, trend.step_noise),
        lasting_decrease=np.maximum((1 - damping) * decrease, MIN_DECREASE),
        decaying_decrease=damping * np.hypot(decrease, roughness / 2) * 2 * expit(scores[:, 4]),
        decay_rate=0.1 + decay_rate,
    )


def predict_lower_bound(median: Median, scores: np.ndarray, doublings: np.ndarray) -> np.ndarray:
    """Return the lower bound of the change in log error, for `scores` (n, 3)."""
    noise, drift = np.exp(scores[:, :2].T) / 10
    margin = np.hypot(noise, drift * doublings ** expit(scores[:, 2]))
    return median.offset - median.compute_decrease(doublings) - margin


def predict_upper_bound(median: Median, scores: np.ndarray, doublings: np.ndarray) -> np.ndarray:
    """Return the upper bound of the change in log error, for `scores` (n, 3).

    The bound levels off, since a floor beyond the measured sizes can never be excluded.
    """
    noise, drift = np.exp(scores[:, :2].T) / 10
    horizon = 12 * expit(scores[:, 2]) + 1e-6
    trusted_doublings = -horizon * np.expm1(-doublings / horizon)
    margin = np.hypot(noise, drift * -np.expm1(-doublings / 3))
    return median.offset - median.compute_decrease(trusted_doublings) + margin
