"""Test errors against the training size, with their exponent, floor and forecasts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from isokernels.analysis.estimate import Estimate
from isokernels.analysis.extrapolation import Coefficients
from isokernels.analysis.extrapolation_coefficients import COEFFICIENTS
from isokernels.analysis.floors import (
    MIN_FLOOR_FRACTION,
    MIN_FLOOR_POINTS,
    FloorFit,
    fit_floor,
    is_floor_established,
)
from isokernels.analysis.forecasts import Forecast, create_forecast
from isokernels.analysis.mean_curve import MeanCurve
from isokernels.analysis.slopes import (
    MIN_FIT_POINTS,
    WINDOW_SIZE,
    Slope,
    compute_fold_effects,
    describe_unlearned,
    fit_slope,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BASELINE_FRACTION = 0.97  # an error above this fraction of the baseline error is at the baseline
_MIN_RISE = 1.1  # a smaller ratio between two errors is not reported as a rise
_MIN_MISFIT = 1.5  # a smaller ratio between an error and the fitted line is not reported
_FLOOR_GAP = 0.999  # keeps a floor strictly below every measured mean
_UNLEARNED_REMEDY = (
    "With imbalanced classes, `scoring` (balanced_accuracy, roc_auc) may show learning; "
    "a numeric target calls for regression"
)


@dataclass(frozen=True, eq=False, repr=False)
class ErrorCurve:
    """Fit the exponent, floor and forecasts of test errors at increasing training sizes.

    Print it for a summary. `learning_curve` and `fit_learning_curve` return subclasses of it.

    Attributes
    ----------
    sizes : ndarray of shape (k,)
        Increasing numbers of training rows.
    errors : ndarray of shape (realizations, k)
        The test errors. NaN marks a realization that was not run at a size.
    baseline_error : float
        The error of the best constant prediction, or NaN if it is unknown.
    fold_errors : ndarray of shape (realizations, folds, k), optional
        The errors with each fold of the held-out rows omitted. With them, intervals also cover
        the sampling of the data set itself.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import ErrorCurve
    >>> sizes = np.array([100, 200, 400, 800])
    >>> curve = ErrorCurve(sizes, np.outer([0.9, 1.1], sizes**-0.5), baseline_error=0.5)
    >>> round(curve.beta, 3), curve.window
    (0.5, (100, 800))
    """

    sizes: np.ndarray
    errors: np.ndarray
    baseline_error: float
    fold_errors: np.ndarray | None = None

    _is_paired: ClassVar[bool] = True  # whether a row of `errors` is one realization

    @cached_property
    def table(self) -> pd.DataFrame:
        """The size `p`, and the `mean` error with its standard error `sem`."""
        errors = pd.DataFrame(self.errors)
        return pd.DataFrame({"p": self.sizes, "mean": errors.mean(), "sem": errors.sem()})

    @cached_property
    def slope(self) -> Slope:
        """The log-log slope of the error itself, over the largest sizes below the baseline."""
        window = slice(self._window_start, None)
        size_count = len(self.sizes[window])
        if size_count == 1 and len(self.sizes) >= MIN_FIT_POINTS:
            problem = f"only the largest size, {self.sizes[-1]:,}, is below the baseline error"
            return Slope(np.nan, np.empty(0), problem)
        return self._fit_slope(window, 2 if len(self.sizes) >= MIN_FIT_POINTS else MIN_FIT_POINTS)

    @cached_property
    def floor(self) -> Estimate:
        """The error that the curve tends to. It is 0 unless the errors show one."""
        if (fit := self._established_fit) is None:
            return Estimate(0.0)
        floor = min(fit.floor, _FLOOR_GAP * self._means.min())
        margin = self._compute_margin(fit.floor_gradient)
        max_floor = self._means[-1] + self._compute_margin(self._means[-1:])
        low, high = min(fit.floor - margin, floor), min(fit.floor + margin, max_floor)
        return Estimate(floor, (max(low, 0), high))

    @cached_property
    def beta(self) -> Estimate:
        """The exponent in error - floor ~ p^-beta. It is positive when the error falls."""
        if (fit := self._established_fit) and self.is_above_floor:
            margin = self._compute_margin(fit.beta_gradient)
            return Estimate(fit.beta, (max(fit.beta - margin, 0), fit.beta + margin))
        low, high = self.slope.interval
        return Estimate(-self.slope.value, (-high, -low))

    @cached_property
    def is_above_floor(self) -> bool:
        """Whether the curve has a floor, and `beta` is the exponent of its approach to it."""
        if (fit := self._established_fit) is None or not fit.has_exponent:
            return False
        shape_noise = self._learned_curve.shape_noise[-fit.size_count :]
        return bool(fit.beta > np.linalg.norm(fit.beta_gradient * shape_noise))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of `beta`."""
        return self.beta.interval

    @property
    def window(self) -> tuple[int, int]:
        """The smallest and the largest size that `beta` is fitted on."""
        fit = self._established_fit
        start = -fit.size_count if fit and self.is_above_floor else self._window_start
        return int(self.sizes[start]), int(self.sizes[-1])

    @cached_property
    def caveat(self) -> str:
        """Why `slope` may not be the exponent of a power law, or "" if there is no reason."""
        if self._unlearned_reason:
            return f"{self._unlearned_reason}. {_UNLEARNED_REMEDY}"
        if self.slope.problem:
            return self.slope.problem
        if self.floor:
            low, high = self.floor.interval
            return f"the error levels off at a floor of {self.floor:.4g} ({low:.4g} to {high:.4g})"
        if self._learned_count < MIN_FIT_POINTS:
            return "only two sizes are below the baseline error, too few to show a power law"
        if rise := self._find_rise():
            return f"the error rises from p = {rise[0]:,} to {rise[1]:,}, so it is no power law"
        if size := self._find_misfit():
            return f"the error at p = {size:,} is far from the fitted line, so it is no power law"
        if (fit := self._floor_fit) and fit.floor > MIN_FLOOR_FRACTION * self._means[-1]:
            level = min(fit.floor, self._means.min())
            shape = "bends, but too little" if fit.excess else "is flat, but that is not enough"
            return f"the curve {shape} to tell if it has a floor near {level:.3g}"
        return ""

    def samples_for(self, error: float) -> Estimate:
        """Forecast the training size that reaches `error`. This is the inverse of `error_at`.

        Parameters
        ----------
        error : float
            A positive test error.

        Returns
        -------
        Estimate
            The size, which is `inf` at or below `floor` and never below the smallest measured size.
            Its `interval` ends at `inf` if a floor above `error` cannot be excluded.

        Raises
        ------
        ValueError
            If the curve gives no forecast, for instance because nothing is learned.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import ErrorCurve
        >>> sizes = np.array([100, 200, 400, 800])
        >>> curve = ErrorCurve(sizes, np.outer([0.9, 1.1], sizes**-0.5), baseline_error=0.5)
        >>> round(curve.samples_for(0.01))
        10000
        """
        if not error > 0:
            raise ValueError(f"error must be greater than 0, not {error!r}")
        return self._forecast.predict_size(error)

    def error_at(self, size: float) -> Estimate:
        """Forecast the test error at `size` training rows.

        Parameters
        ----------
        size : float
            A positive number of training rows, inside or beyond the measured range.

        Returns
        -------
        Estimate
            The error, which decreases with `size`, and its 95% `interval`.

        Raises
        ------
        ValueError
            If the curve gives no forecast, for instance because nothing is learned.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import ErrorCurve
        >>> sizes = np.array([100, 200, 400, 800])
        >>> curve = ErrorCurve(sizes, np.outer([0.9, 1.1], sizes**-0.5), baseline_error=0.5)
        >>> round(curve.error_at(10_000), 4)
        0.01
        """
        if not size > 0:
            raise ValueError(f"size must be greater than 0, not {size!r}")
        return self._forecast.predict_error(float(size))

    def plot(self, ax: "Axes | None" = None, label: str | None = None, **style: Any) -> "Axes":
        """Draw the mean errors and the fitted curve on log-log axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default, those of a new figure.
        label : str, optional
            The curve's name in the legend.
        **style
            Matplotlib properties of the points, such as `color`.

        Returns
        -------
        matplotlib.axes.Axes
            Pass it to the `plot` of another curve to compare the two.

        Examples
        --------
        >>> import numpy as np
        >>> from matplotlib.figure import Figure
        >>> from isokernels import ErrorCurve
        >>> sizes = np.array([100, 200, 400, 800])
        >>> curve = ErrorCurve(sizes, np.outer([0.9, 1.1], sizes**-0.5), baseline_error=0.5)
        >>> curve.plot(Figure().add_subplot(), label="SVC").get_xscale()
        'log'
        """
        from isokernels.figures.own_data import plot_error_curve

        return plot_error_curve(self, label or "", ax, **style)

    def _create_forecast(self, coefficients: Coefficients) -> Forecast:
        """Return the forecast under any `coefficients`. Cross-validation passes its own."""
        if reason := self._explain_missing_forecast():
            raise ValueError(f"this curve gives no forecast, because {reason}")
        # A Slope without replicates has only the variance of the data set.
        dataset_term = Slope(0.0, np.zeros(2), fold_effects=self._compute_fold_effects(np.ones(1)))
        fit = self._established_fit
        return create_forecast(
            self._create_mean_curve(self._positive_start),
            self._learned_curve,
            coefficients,
            dataset_margin=dataset_term.interval[1],
            floor=self.floor,
            floor_beta=fit.beta if fit and fit.excess else 1.0,
        )

    def __repr__(self) -> str:
        (low, high), (first, last) = self.interval, self.window
        lines = [self.caveat[:1].upper() + self.caveat[1:]] if self.caveat else []
        if not np.isnan(self.beta):
            qualifier = " above the floor" if self.is_above_floor else ""
            summary = (
                f"β = {self.beta:.3f}{qualifier} (95%: {low:.3f} to {high:.3f}), "
                f"from p = {first:,} to {last:,}, where the error is {self._means[-1]:.4g}"
            )
            lines.insert(0, summary)
        return "\n".join(lines)

    @cached_property
    def _forecast(self) -> Forecast:
        return self._create_forecast(COEFFICIENTS)

    @cached_property
    def _means(self) -> np.ndarray:
        return np.nanmean(self.errors, axis=0)

    @cached_property
    def _unlearned_reason(self) -> str | None:
        return describe_unlearned(self._means[-1], self.baseline_error)

    @cached_property
    def _baseline_count(self) -> int:
        """The number of sizes up to the last one at the baseline error; 0 if nothing is learned."""
        is_at_baseline = self._means > _BASELINE_FRACTION * self.baseline_error
        return 0 if self._unlearned_reason else _count_through_last(is_at_baseline)

    @cached_property
    def _positive_start(self) -> int:
        """The index from which every mean has a finite logarithm."""
        return _count_through_last(~(np.isfinite(self._means) & (self._means > 0)))

    @property
    def _learned_count(self) -> int:
        return len(self.sizes) - max(self._baseline_count, self._positive_start)

    @cached_property
    def _learned_curve(self) -> MeanCurve:
        return self._create_mean_curve(len(self.sizes) - self._learned_count)

    @property
    def _window_start(self) -> int:
        return max(len(self.sizes) - WINDOW_SIZE, self._baseline_count)

    @cached_property
    def _window_curve(self) -> MeanCurve:
        curve = self._learned_curve.smooth_dense_sizes()
        return curve.select_sizes(curve.sizes >= self.sizes[self._window_start])

    @cached_property
    def _floor_fit(self) -> FloorFit | None:
        if self._unlearned_reason or self._learned_count < MIN_FLOOR_POINTS:
            return None
        return fit_floor(self._learned_curve)

    @cached_property
    def _established_fit(self) -> FloorFit | None:
        if (fit := self._floor_fit) is None:
            return None
        # An error before a peak can be lower than the level that the curve returns to.
        earlier_means = self._means[: len(self.sizes) - self._learned_count]
        if (earlier_means < fit.floor).any():
            return None
        return fit if is_floor_established(self._learned_curve, fit, self.baseline_error) else None

    def _create_mean_curve(self, start: int) -> MeanCurve:
        return MeanCurve.from_realizations(
            self.sizes[start:], self.errors[:, start:], self._is_paired
        )

    def _fit_slope(self, window: slice, min_size_count: int) -> Slope:
        fold_errors = None if self.fold_errors is None else self.fold_errors[..., window]
        return fit_slope(
            self.sizes[window], self.errors[:, window], min_size_count, fold_errors=fold_errors
        )

    def _compute_margin(self, gradient: np.ndarray) -> float:
        """Return the 95% margin of a function of the last m log means, with `gradient` (m,)."""
        window = slice(-len(gradient), None)
        means, errors = self._means[window], self.errors[:, window]
        counts = (~np.isnan(errors)).sum(axis=0)
        if not self._is_paired or counts.min() < 2:
            curve = self._learned_curve
            standard_error = np.linalg.norm(gradient * curve.level_noise[window])
            return float(stdtrit(curve.degrees_of_freedom, 0.975) * standard_error)
        leave_one_out = np.nan_to_num(1 - errors / means) @ (gradient / (counts - 1))
        fold_effects = self._compute_fold_effects(gradient)
        return Slope(0.0, leave_one_out, fold_effects=fold_effects).interval[1]

    def _compute_fold_effects(self, gradient: np.ndarray) -> np.ndarray | None:
        """Return the fold effects of a function of the last m log means, with `gradient` (m,)."""
        if self.fold_errors is None:
            return None
        window = slice(-len(gradient), None)
        return compute_fold_effects(
            gradient / self._means[window], self.errors[:, window], self.fold_errors[..., window]
        )

    def _find_rise(self) -> tuple[int, int] | None:
        """Return two sizes in the window between which the error rises beyond its noise."""
        curve = self._window_curve
        log_means = np.log(curve.means)
        noise = np.hypot.outer(curve.shape_noise, curve.shape_noise)
        thresholds = np.maximum(stdtrit(curve.degrees_of_freedom, 0.999) * noise, np.log(_MIN_RISE))
        surpluses = np.triu(log_means - log_means[:, None] - thresholds, 1)
        start, end = np.unravel_index(surpluses.argmax(), surpluses.shape)
        return (int(curve.sizes[start]), int(curve.sizes[end])) if surpluses.max() > 0 else None

    def _find_misfit(self) -> int | None:
        """Return a size in the window whose error departs from a power law beyond its noise."""
        curve = self._window_curve
        residuals = np.log(curve.means) - self.slope.value * np.log(curve.sizes)
        margins = stdtrit(curve.degrees_of_freedom, 0.975) * curve.shape_noise
        misfits = np.abs(residuals - residuals.mean()) - margins
        return int(curve.sizes[misfits.argmax()]) if misfits.max() > np.log(_MIN_MISFIT) else None

    def _explain_missing_forecast(self) -> str | None:
        if self._unlearned_reason:
            return self._unlearned_reason
        if self._learned_count < MIN_FIT_POINTS:
            if self._positive_start > self._baseline_count:
                index = self._positive_start - 1
                return f"the mean error is {self._means[index]:g} at p = {self.sizes[index]:,}"
            qualifier = " below the baseline error" if self._baseline_count else ""
            return f"it needs {MIN_FIT_POINTS} sizes{qualifier}, and has {self._learned_count}"
        if (np.diff(self._window_curve.means) > 0).all() and (rise := self._find_rise()):
            return f"the error rises from p = {rise[0]:,} to {rise[1]:,}"
        return None


def _count_through_last(mask: np.ndarray) -> int:
    """Return the index after the last true entry of `mask`, or 0 if there is none."""
    return int(np.flatnonzero(mask).max(initial=-1)) + 1
