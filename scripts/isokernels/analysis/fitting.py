"""Fit a learning curve to errors that were measured elsewhere."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.mean_curve import ROUNDING_MARGIN
from isokernels.analysis.slopes import MIN_FIT_POINTS, WINDOW_SIZE, Slope

_WINDOW_RATIO = 2 ** (WINDOW_SIZE - 1)  # the range that WINDOW_SIZE doubling sizes cover
_MIN_RESIDUAL_FRACTION = 0.4  # 1 - leverage at the ends of five doublings; less is unstable
_MAX_SIZE = 2**62
_MAX_ERROR_CELLS = 10**7  # distinct sizes times the repeats of the most frequent one


@dataclass(frozen=True)
class _ResidualSlope(Slope):
    """A slope whose interval comes from the residuals of its fit."""

    margin: float = field(kw_only=True)

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin


@dataclass(frozen=True, eq=False, repr=False)
class FittedCurve(ErrorCurve):
    """The result of `fit_learning_curve`: an `ErrorCurve` of independent runs.

    Each column of `errors` holds the runs of one size, padded with NaN.
    """

    _is_paired: ClassVar[bool] = False

    @property
    def _window_start(self) -> int:
        start = int(np.searchsorted(self.sizes, self.sizes[-1] / _WINDOW_RATIO / ROUNDING_MARGIN))
        return max(min(start, len(self.sizes) - MIN_FIT_POINTS), self._baseline_count)

    def _fit_slope(self, window: slice, min_size_count: int) -> Slope:
        """Fit a line to the log means, weighted by their runs, with Student's interval."""
        sizes, means, errors = self.sizes[window], self._means[window], self.errors[:, window]
        if not means.all():
            return Slope(np.nan, np.empty(0), f"the mean is zero at {sizes[means == 0][0]:g}")
        counts, log_means = (~np.isnan(errors)).sum(axis=0), np.log(means)
        centred = np.log(sizes) - np.average(np.log(sizes), weights=counts)
        weights = counts * centred / (counts @ centred**2)
        slope = float(weights @ log_means)
        if (degrees_of_freedom := counts.sum() - 2) < 1:
            return Slope(slope, np.empty(0), "two runs below the baseline error give no interval")
        misfits = log_means - np.average(log_means, weights=counts) - slope * centred
        scatter = np.nansum((errors / means - 1) ** 2, axis=0)
        pooled_variance = (scatter.sum() + counts @ misfits**2) / degrees_of_freedom
        # The noise is often largest at an end of the window, where it moves the slope most.
        # A single run's variance is its squared leave-one-out residual (the HC3 estimator).
        leverages = counts / counts.sum() + weights * centred
        own_variances = np.where(
            counts > 1,
            scatter / np.maximum(counts - 1, 1),
            (misfits / np.maximum(1 - leverages, _MIN_RESIDUAL_FRACTION)) ** 2,
        )
        variance = max(weights**2 @ (v / counts) for v in (pooled_variance, own_variances))
        margin = stdtrit(degrees_of_freedom, 0.975) * np.sqrt(variance)
        return _ResidualSlope(slope, np.empty(0), margin=float(margin))


def fit_learning_curve(
    sizes: ArrayLike, errors: ArrayLike, *, baseline_error: float | None = None
) -> FittedCurve:
    """Fit the exponent, floor and forecasts of test errors that were measured elsewhere.

    The exponent is fitted on the sizes from 1/16 of the largest, and on at least three. Its
    interval comes from the residuals, so one run at each size is enough.

    Parameters
    ----------
    sizes : array-like of shape (runs,)
        The number of training rows of each run, in any order. A size may repeat.
    errors : array-like of shape (runs,)
        The test error of each run: a non-negative loss, in any unit.
    baseline_error : float, optional
        The error of the best constant prediction. Sizes that do no better are not fitted.

    Returns
    -------
    ErrorCurve
        With `beta`, `interval`, `window`, `floor`, `caveat`, `table`, `samples_for`, `error_at`
        and `plot`, as the result of `learning_curve` has them.

    Examples
    --------
    >>> from isokernels import fit_learning_curve
    >>> curve = fit_learning_curve([1000, 2000, 4000, 8000], [0.201, 0.158, 0.127, 0.099])
    >>> print(curve)
    β = 0.338 (95%: 0.313 to 0.363), from p = 1,000 to 8,000, where the error is 0.099
    >>> round(curve.error_at(64_000), 2)
    0.05
    """
    sizes, errors = _convert_to_vector("sizes", sizes), _convert_to_vector("errors", errors)
    if len(sizes) != len(errors):
        raise ValueError(
            f"sizes has {len(sizes)} values and errors has {len(errors)}. "
            "Pass one size and one error for each run"
        )
    if (index := find_invalid_size(sizes)) is not None:
        raise ValueError(f"sizes[{index}] is {sizes[index]:g}, but {SIZE_REQUIREMENT}")
    if (index := find_invalid_error(errors)) is not None:
        raise ValueError(f"errors[{index}] is {errors[index]:g}, but {ERROR_REQUIREMENT}")
    if baseline_error is not None and not 0 < baseline_error < np.inf:
        raise ValueError(f"baseline_error must be a number greater than 0, not {baseline_error!r}")
    # Sorting the errors too makes the result independent of the order of the runs.
    order = np.lexsort([errors, sizes])
    distinct_sizes, starts, columns, counts = np.unique(
        np.rint(sizes[order]).astype(np.int64), True, True, True
    )
    if len(distinct_sizes) < MIN_FIT_POINTS:
        raise ValueError(
            f"a fit needs {MIN_FIT_POINTS} distinct sizes, and there are {len(distinct_sizes)}: "
            f"{distinct_sizes.tolist()}. Measure the error at more sizes"
        )
    if counts.max() * len(counts) > _MAX_ERROR_CELLS:
        raise ValueError(
            f"{len(counts):,} distinct sizes with up to {counts.max():,} runs each exceed the "
            f"limit of {_MAX_ERROR_CELLS:,} for their product. Average the runs of each size first"
        )
    table = np.full((counts.max(), len(counts)), np.nan)
    table[np.arange(len(order)) - starts[columns], columns] = errors[order]
    return FittedCurve(distinct_sizes, table, np.nan if baseline_error is None else baseline_error)


SIZE_REQUIREMENT = "a size must be a number of training rows, 1 or more"
ERROR_REQUIREMENT = "an error must be a finite number, 0 or more. Convert a score to a loss"


def find_invalid_size(sizes: np.ndarray) -> int | None:
    """Return the index of the first size that is no number of rows. Fractions are rounded later."""
    return _find_first(~((sizes >= 1) & (sizes <= _MAX_SIZE)))


def find_invalid_error(errors: np.ndarray) -> int | None:
    """Return the index of the first error that is negative, infinite or NaN."""
    return _find_first(~((errors >= 0) & np.isfinite(errors)))


def _find_first(mask: np.ndarray) -> int | None:
    return int(mask.argmax()) if mask.any() else None


def _convert_to_vector(name: str, values: ArrayLike) -> np.ndarray:
    try:
        vector = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a 1-D array of numbers: {error}") from None
    if vector.ndim != 1:
        raise ValueError(
            f"{name} must be 1-D, with one value for each run, not of shape {vector.shape}. "
            "For repeated runs, repeat the size"
        )
    return vector
