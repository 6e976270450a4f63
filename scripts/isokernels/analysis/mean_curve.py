"""The mean error at each size with its noise: the input of floor fits and forecasts."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

# Sizes that were rounded to integers still count as a factor apart.
ROUNDING_MARGIN = 1.1
_NOISE_SIZE_RATIO = 32  # residuals within this factor of the largest size estimate the noise
_MIN_KNOT_SPACING = 0.4  # in doublings
_SMOOTHING_RADIUS = 0.85  # in doublings, so that sizes a doubling apart are not smoothed


@dataclass(frozen=True)
class MeanCurve:
    """Positive mean errors at k increasing sizes. Noise is a standard error over the mean."""

    sizes: np.ndarray  # (k,)
    means: np.ndarray  # (k,)
    level_noise: np.ndarray  # (k,) of each mean
    shape_noise: np.ndarray  # (k,) without the part that adjacent sizes share
    degrees_of_freedom: float  # of the noise estimates

    @classmethod
    def from_realizations(cls, sizes: np.ndarray, errors: np.ndarray, is_paired: bool) -> Self:
        """Summarize `errors` (realizations, k), which is NaN where a realization was not run.

        `is_paired` says that a row is one realization, whose sizes share a test set. Unless the
        largest sizes are all repeated, the noise comes from the residuals of a smooth curve.
        """
        counts, means = (~np.isnan(errors)).sum(axis=0), np.nanmean(errors, axis=0)
        deviations = np.nan_to_num(errors / means - 1)
        is_recent = sizes * _NOISE_SIZE_RATIO * ROUNDING_MARGIN >= sizes[-1]
        is_recent[-3:] = True
        if counts[is_recent].min() < 2:
            noise, degrees_of_freedom = _estimate_residual_noise(
                sizes[is_recent], means[is_recent], counts[is_recent], deviations[:, is_recent]
            )
            level_noise = noise / np.sqrt(counts)
            return cls(sizes, means, level_noise, level_noise, degrees_of_freedom)
        influences = deviations / np.sqrt(counts * np.maximum(counts - 1, 1))
        level_noise = shape_noise = np.linalg.norm(influences, axis=0)
        if is_paired:
            step_variances = np.pad((np.diff(influences) ** 2).sum(axis=0), 1, mode="edge")
            shape_noise = np.sqrt((step_variances[:-1] + step_variances[1:]) / 4)
        return cls(sizes, means, level_noise, shape_noise, float(counts[-3:].sum() - 3))

    @property
    def doublings(self) -> np.ndarray:
        """log2 of each size over the largest, (k,)."""
        return np.log2(self.sizes / self.sizes[-1])

    def select_sizes(self, indices: slice | np.ndarray) -> Self:
        """Return the curve at `sizes[indices]`."""
        return replace(
            self,
            sizes=self.sizes[indices],
            means=self.means[indices],
            level_noise=self.level_noise[indices],
            shape_noise=self.shape_noise[indices],
        )

    def smooth_dense_sizes(self) -> Self:
        """Return local linear fits in log-log coordinates, at two or three sizes per doubling.

        A power law is unchanged, and so is a curve whose sizes are a doubling or more apart.
        """
        doublings = self.doublings
        knots = [len(doublings) - 1]
        while knots[-1] > 0:
            previous = np.searchsorted(doublings, doublings[knots[-1]] - _MIN_KNOT_SPACING, "right")
            knots.append(max(int(previous) - 1, 0))
        indices = np.array(knots[::-1])
        offsets = doublings - doublings[indices, None]
        kernel = np.maximum(1 - (offsets / _SMOOTHING_RADIUS) ** 2, 0)
        kernel /= kernel.sum(axis=1, keepdims=True)
        centres = (kernel * offsets).sum(axis=1, keepdims=True)
        variances = (kernel * (offsets - centres) ** 2).sum(axis=1, keepdims=True)
        weights = kernel * (1 - centres * (offsets - centres) / np.maximum(variances, 1e-30))
        shared_variance = np.maximum(self.level_noise**2 - self.shape_noise**2, 0)[indices]
        independent_noise = np.minimum(self.level_noise, self.shape_noise)
        return replace(
            self,
            sizes=self.sizes[indices],
            means=np.exp(weights @ np.log(self.means)),
            level_noise=np.sqrt(shared_variance + weights**2 @ independent_noise**2),
            shape_noise=np.sqrt(weights**2 @ self.shape_noise**2),
        )


def _estimate_residual_noise(
    sizes: np.ndarray, means: np.ndarray, counts: np.ndarray, deviations: np.ndarray
) -> tuple[float, float]:
    """Return the relative noise of one run about a log-log parabola, and its degrees of freedom.

    `deviations` (runs, k) are the runs' relative deviations from `means`. Three sizes get a line.
    """
    degree = min(2, len(sizes) - 2)
    design = np.vander(np.log(sizes / sizes[-1]), degree + 1) * np.sqrt(counts)[:, None]
    targets = np.log(means) * np.sqrt(counts)
    residuals = targets - design @ np.linalg.lstsq(design, targets)[0]
    degrees_of_freedom = float(counts.sum() - degree - 1)
    squares = residuals @ residuals + (deviations**2).sum()
    return float(np.sqrt(squares / degrees_of_freedom)), degrees_of_freedom
