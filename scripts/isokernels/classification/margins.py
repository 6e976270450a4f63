"""The margins y f(x) of the training points, in float64 only where they may be near 1."""

import numpy as np

from isokernels.classification.decision import DecisionFunction
from isokernels.classification.problem import Problem
from isokernels.kernels.distances import MAX_COMPILED_DIMENSION, is_float32_safe, split_range
from isokernels.kernels.fused import (
    MAX_RADIUS_RATIO,
    FusedOperator,
    compute_enclosing_ball,
    estimate_sum_error,
)
from isokernels.kernels.operators import TiledOperator

_BATCH_SIZE = 2**19  # points at a time, which bounds the temporary arrays
_CERTIFIED_TOL_FRACTION = 0.1  # the float64 loop is used only if its error is below this times tol
_ESTIMATE_ACCURACY = 0.02  # margins this accurate select a working set as well as exact ones
_SAFETY_FACTOR = 8  # a margin this many expected errors above 1 is not among the lowest


def compute_certified_margins(problem: Problem, f: DecisionFunction) -> np.ndarray:
    """Return all margins (p,): in float64 wherever they may be below 1, in float32 elsewhere."""
    margins, accuracy = np.empty(len(problem.X)), _CERTIFIED_TOL_FRACTION * problem.tol
    for part in split_range(len(margins), _BATCH_SIZE):
        X, y = problem.X[part], problem.y[part]
        if _is_compiled(problem):
            margins[part] = _scan_margins(f, X, y, accuracy, use_worst_case=True)
        else:
            margins[part] = y * f.evaluate_tiled(X)
    return margins


def estimate_margins(problem: Problem, f: DecisionFunction, rows: np.ndarray) -> np.ndarray:
    """Return the margins of `rows`, accurately enough to select the lowest."""
    margins = np.empty(len(rows))
    for part in split_range(len(rows), _BATCH_SIZE):
        X, y = problem.X.take(rows[part], axis=0), problem.y[rows[part]]
        if _is_compiled(problem):
            margins[part] = _scan_margins(f, X, y, _ESTIMATE_ACCURACY, use_worst_case=False)
        else:
            margins[part] = y * _estimate_tiled(f, X)
    return margins


def find_lowest(values: np.ndarray, count: int) -> np.ndarray:
    """Return the sorted indices of the `count` lowest `values`."""
    if count >= len(values):
        return np.arange(len(values))
    return np.sort(np.argpartition(values, count)[:count])


def _is_compiled(problem: Problem) -> bool:
    return problem.is_large and problem.X.shape[1] <= MAX_COMPILED_DIMENSION


def _estimate_tiled(f: DecisionFunction, X: np.ndarray) -> np.ndarray:
    """Return f at X by numpy, in float32 if the distances allow it, which halves the time."""
    sources, bandwidth = f.support_vectors, f.kernel.length_scale
    dtype = np.float32 if is_float32_safe(sources, bandwidth) else np.float64
    operator = TiledOperator(X, sources, f.kernel.evaluate_variogram, bandwidth, dtype)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = operator.matvec(f.dual_coef)
    return f.bias - np.nan_to_num(sums, posinf=0, neginf=0)  # an outlier may overflow float32


def _scan_margins(
    f: DecisionFunction,
    X: np.ndarray,
    y: np.ndarray,
    accuracy: float,
    use_worst_case: bool,
    max_radius_ratio: float = MAX_RADIUS_RATIO,
) -> np.ndarray:
    """Return the margins of X to `accuracy`, except where they are certainly above 1.

    Points that the float32 loop cannot decide go to the float64 loop, and then to the kernel's own
    formula. Errors are bounded if `use_worst_case`, and treated as independent otherwise.
    """
    sources, dual_coef, alpha_sum = f.support_vectors, f.dual_coef, np.abs(f.dual_coef).sum()
    ball, is_outside = compute_enclosing_ball(X, sources, max_radius_ratio)
    margins, is_decided = np.empty(len(X)), np.zeros(len(X), bool)

    if operator := FusedOperator.from_ball(X, sources, f.kernel, ball, np.float32):
        sums, is_bounded = operator.matvec_with_mask(dual_coef)
        margins = y * (f.bias - sums)
        if use_worst_case:
            is_decided = is_bounded & (margins > 1 + alpha_sum * operator.compute_error_bound())
        else:
            error = estimate_sum_error(operator.entry_error, dual_coef)
            is_decided = (error < accuracy) | (margins > 1 + _SAFETY_FACTOR * error)

    if len(rows := np.flatnonzero(is_outside)):  # outliers get their own approximation
        margins[rows] = _scan_margins(f, X[rows], y[rows], accuracy, use_worst_case, np.inf)
        is_decided[rows] = True

    if not len(rows := np.flatnonzero(~is_decided)):
        return margins
    if operator := FusedOperator.from_ball(X, sources, f.kernel, ball, np.float64):
        error = alpha_sum * operator.entry_error
        if not use_worst_case:
            error = estimate_sum_error(operator.entry_error, dual_coef)
        if error < accuracy:
            margins[rows] = y[rows] * (f.bias - operator.matvec(dual_coef, rows))
            return margins
    margins[rows] = y[rows] * f.evaluate_tiled(X[rows])
    return margins
