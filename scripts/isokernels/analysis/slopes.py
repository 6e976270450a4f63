"""Log-log slopes, their jackknife intervals, and the rule that turns them into verdicts."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import stdtrit

WINDOW_SIZE = 5  # slopes against p use the largest five sizes
MIN_FIT_POINTS = 3
CONFIDENCE = 0.95
RELATIVE_TOLERANCE = 0.15  # of a predicted slope, on either side
NOTHING_LEARNED = "nothing is learned"
_ZERO_SLOPE_TOLERANCE = 0.04
_MAX_BASELINE_FRACTION = 0.9  # an error above this fraction of the baseline counts as unlearned
# A row of a data set is both tested on and trained on. Omitting folds measures the variance from
# the first role. That from the second would need new fits, and is assumed to be equal, as it is
# when two rows affect each other's loss alike. See docs/intervals.md.
_ROLES_PER_ROW = 2
_ROUNDING_ERROR = 1e-11  # relative, of errors that were stored as text


@dataclass(frozen=True)
class Slope:
    """A slope, or another statistic of mean curves, with its jackknife replicates."""

    value: float
    leave_one_out: np.ndarray  # (realizations,) the value with each realization omitted
    problem: str = ""  # why there is no value or no interval
    # (realizations,) equal for realizations that cover the same sizes. Empty if all do.
    strata: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    # (realizations, folds) from `compute_fold_effects`. None if each realization has fresh data.
    fold_effects: np.ndarray | None = None

    @property
    def interval(self) -> tuple[float, float]:
        """The confidence interval at level `CONFIDENCE`, or NaN if there is a `problem`."""
        if self.problem:
            return np.nan, np.nan
        values, strata = self._pad_replicates(len(self.leave_one_out))
        replicates = [values[strata == stratum] for stratum in np.unique(strata)]
        stratum_degrees = np.array([len(members) - 1 for members in replicates])
        stratum_variances = stratum_degrees * np.array([members.var() for members in replicates])
        dataset_variance, dataset_variance_noise = _estimate_dataset_variance(self.fold_effects)
        variance = stratum_variances.sum() + dataset_variance
        if not variance > 0:
            return self.value, self.value
        # Satterthwaite: the degrees of freedom are 2 variance^2 / (its own sampling variance).
        inverse_degrees = np.sum(
            (stratum_variances / variance) ** 2 / np.maximum(stratum_degrees, 1)
        )
        inverse_degrees += dataset_variance_noise / variance / variance / 2
        degrees_of_freedom = max(1 / inverse_degrees, 1) if inverse_degrees else np.inf
        half_width = stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
        return self.value - half_width, self.value + half_width

    def __sub__(self, other: "Slope") -> "Slope":
        """Return the difference, paired by realization and by fold."""
        difference = self.value - other.value
        if problem := self.problem or other.problem:
            return Slope(difference, np.empty(0), problem)
        realization_count = max(len(self.leave_one_out), len(other.leave_one_out))
        left_values, left_strata = self._pad_replicates(realization_count)
        right_values, right_strata = other._pad_replicates(realization_count)
        _, strata = np.unique([left_strata, right_strata], axis=1, return_inverse=True)
        fold_effects = None
        if self.fold_effects is not None or other.fold_effects is not None:
            fold_effects = self._pad_fold_effects(realization_count)
            fold_effects = fold_effects - other._pad_fold_effects(realization_count)
        return Slope(difference, left_values - right_values, "", strata.ravel(), fold_effects)

    def compute_distance(self, predicted: float) -> "Slope":
        """Return |value - predicted|, with replicates of the same sign convention."""
        sign = 1 if self.value >= predicted else -1
        return Slope(
            sign * (self.value - predicted),
            sign * (self.leave_one_out - predicted),
            self.problem,
            self.strata,
            None if self.fold_effects is None else sign * self.fold_effects,
        )

    def _pad_replicates(self, realization_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return `leave_one_out` and `strata`, extended by realizations that were not run."""
        values, strata = np.full(realization_count, self.value), np.zeros(realization_count, int)
        values[: len(self.leave_one_out)] = self.leave_one_out
        strata[: len(self.leave_one_out)] = self.strata if len(self.strata) else 1
        return values, strata

    def _pad_fold_effects(self, realization_count: int) -> np.ndarray:
        """Return `fold_effects`, with zeros for realizations that were not run."""
        if self.fold_effects is None:
            return np.zeros((realization_count, 1))
        return np.pad(self.fold_effects, [(0, realization_count - len(self.fold_effects)), (0, 0)])


def _estimate_dataset_variance(fold_effects: np.ndarray | None) -> tuple[float, float]:
    """Return the variance from sampling the data set, and the sampling variance of that estimate.

    The jackknife over folds sums the squares of the column sums of `fold_effects`. The squares of
    single entries are noise that the jackknife over realizations already counts, so only the
    products of different realizations are kept.
    """
    if fold_effects is None:
        return 0.0, 0.0
    effects = fold_effects[:, fold_effects.any(axis=0)]  # folds without held-out rows do not count
    realization_count, fold_count = effects.shape
    if fold_count < 2 or realization_count < 2:
        return 0.0, 0.0
    effects = effects - effects.mean(axis=1, keepdims=True)
    cross_products = effects.sum(axis=0) ** 2 - np.sum(effects**2, axis=0)
    scale = (fold_count - 1) / fold_count * realization_count / (realization_count - 1)
    terms = _ROLES_PER_ROW * scale * cross_products
    return max(terms.sum(), 0.0), fold_count * terms.var(ddof=1)


def compute_fold_effects(
    gradient: np.ndarray, values: np.ndarray, fold_errors: np.ndarray
) -> np.ndarray:
    """Return the change in a statistic when one fold is omitted from one realization's test set.

    `gradient` (k,) is the derivative of the statistic with respect to the mean at each size.
    `values` and `fold_errors` are as in `fit_slope`. The result is (realizations, folds).
    """
    counts, values = np.sum(~np.isnan(values), axis=0), values[:, None, :]
    # A realization whose error is undefined without a fold is omitted together with that fold.
    is_omitted = np.isnan(fold_errors) & ~np.isnan(values)
    remaining_counts = np.maximum(counts - is_omitted.sum(axis=0), 1)
    changes = np.where(
        is_omitted,
        (np.nansum(values, axis=0) / counts - values) / remaining_counts,
        (fold_errors - values) / counts,
    )
    is_significant = np.abs(changes * counts) > _ROUNDING_ERROR * np.abs(values)
    return np.where(is_significant, changes, 0) @ gradient


def compute_slope_weights(x: np.ndarray) -> np.ndarray:
    """Return the weights that map values of log y to their least-squares slope on log x."""
    centered = np.log(x) - np.log(x).mean()
    return centered / (centered @ centered)


def fit_slope(
    x: np.ndarray,
    values: np.ndarray,
    min_points: int = MIN_FIT_POINTS,
    *,
    fold_errors: np.ndarray | None = None,
) -> Slope:
    """Return the slope of log(mean over realizations) on log x.

    `x` is (k,), and `values` is (realizations, k) with NaN where a realization was not run. If the
    realizations are splits of one data set, pass `fold_errors` (realizations, folds, k) from
    `Metric.compute_fold_errors`, so that the interval also covers the sampling of that data set.
    """

    def create_failure(problem: str, slope: float = np.nan) -> Slope:
        return Slope(slope, np.empty(0), problem)

    if len(set(x)) < min_points:
        return create_failure(f"a fit needs {min_points} points, and there are {len(set(x))}")
    is_present = ~np.isnan(values)
    filled = np.where(is_present, values, 0)
    totals, counts = filled.sum(axis=0), is_present.sum(axis=0)
    if not (is_usable := (totals > 0) & np.isfinite(totals)).all():
        return create_failure(
            f"the mean is {'zero' if totals.min() <= 0 else 'infinite'} at {x[~is_usable][0]:g}"
        )
    weights = compute_slope_weights(x)
    slope = float(np.log(totals / counts) @ weights)
    if counts.min() < 2:
        return create_failure("one realization gives no interval", slope)
    if (has_one_nonzero := (filled > 0).sum(axis=0) < 2).any():
        problem = f"only one realization is above zero at {x[has_one_nonzero][0]:g}"
        return create_failure(problem, slope)
    leave_one_out = np.log((totals - filled) / (counts - is_present)) @ weights
    fold_effects = None
    if fold_errors is not None:
        fold_effects = compute_fold_effects(weights * counts / totals, values, fold_errors)
    return Slope(slope, leave_one_out, "", is_present.sum(axis=1), fold_effects)


def describe_unlearned(error: float, baseline_error: float) -> str | None:
    """Return a message if `error` is not clearly below that of the best constant prediction."""
    if not error > _MAX_BASELINE_FRACTION * baseline_error:
        return None
    return (
        f"{NOTHING_LEARNED}: the error is {error:.2g}, and a constant guess's {baseline_error:.2g}"
    )


def compute_tolerance(predicted: float) -> float:
    """Return the largest deviation from a predicted slope that counts as agreement."""
    return RELATIVE_TOLERANCE * abs(predicted) or _ZERO_SLOPE_TOLERANCE


def determine_verdict(
    slope: Slope,
    predicted: float | None,
    unmet_condition: str | None = None,
    no_law_reason: str = "no law applies",
) -> tuple[str, str]:
    """Return the verdict on `slope`, and a reason unless the numbers show it."""
    if slope.problem:
        return "undecided", slope.problem
    if predicted is None:
        return "no_prediction", no_law_reason
    if unmet_condition:
        return "out_of_range", unmet_condition
    low, high = (bound - predicted for bound in slope.interval)
    tolerance = compute_tolerance(predicted)
    if -tolerance <= low and high <= tolerance:
        return ("agrees" if low <= 1e-12 and high >= -1e-12 else "near"), ""
    if high < -tolerance or low > tolerance:
        return "differs", ""
    return "undecided", "the interval crosses an edge of the band"
