"""Two active-set methods that maximize Eq. 13 on a working set.

A point violates the KKT conditions if it is active with alpha <= 0, or inactive with a margin
below 1 - slack. Both methods start from a mask of active points and initial dual coefficients.
"""

from math import ceil

import numpy as np

from isokernels.classification.linear_system import LinearSystem, SystemSolution
from isokernels.classification.margins import find_lowest
from isokernels.linalg import ConvergenceError

_ACCURACY_PER_VIOLATION_FRACTION, _ACCURACY_PER_MARGIN_STD = 0.1, 0.3  # tuned empirically
_FINAL_ACCURACY_FRACTION = 0.25  # of the slack, so that a residual never counts as a violation
_BACKOFF_FACTOR = 4  # by which a step or a residual shrinks after a failure
_MAX_STALLED_ITERATIONS = 4  # exchanges without a new minimum of the violation count
# The ascent may need one solve for each point that it adds. Conjugate gradients stop sooner, since
# the direct solver is their fallback.
_MAX_EXACT_SOLVES, _MAX_ITERATIVE_SOLVES = 3000, 300


class ActiveSetCyclingError(Exception):
    """Block pivoting does not converge, although the linear system is solvable."""


def solve_by_block_pivoting(
    system: LinearSystem,
    active: np.ndarray,
    dual_coef: np.ndarray,
    slack: float,
    accuracy: float,
    allowed_violation_fraction: float = 0,
) -> SystemSolution:
    """Drop every negative alpha and add every violator at once. This is fast, but may cycle.

    `accuracy` is that of the first solve. Violations may remain on up to
    `allowed_violation_fraction` times the number of active points.
    """
    final_accuracy = _FINAL_ACCURACY_FRACTION * slack
    min_violation_count, stalled_count = len(active) + 1, 0
    while stalled_count < _MAX_STALLED_ITERATIONS and active.any():
        accuracy = final_accuracy if system.is_exact else max(accuracy, final_accuracy)
        solution = system.solve(active, dual_coef, accuracy)
        dual_coef, margins = solution.dual_coef, solution.margins
        kkt_violation = np.where(
            active, ~(dual_coef * system.y > 0), margins < 1 - max(slack, accuracy)
        )
        violation_count, is_final = int(kkt_violation.sum()), accuracy == final_accuracy
        if violation_count <= allowed_violation_fraction * active.sum() and (
            allowed_violation_fraction or is_final
        ):
            return solution
        if violation_count < min_violation_count:
            min_violation_count, stalled_count = violation_count, 0
        elif is_final:
            stalled_count += 1
        else:  # the inaccurate solve may be the cause
            min_violation_count, accuracy = len(active) + 1, accuracy / _BACKOFF_FACTOR
        accuracy = min(accuracy, choose_accuracy(violation_count / active.sum(), margins))
        active = active ^ kkt_violation
    raise ActiveSetCyclingError


def choose_accuracy(violation_fraction: float, margins: np.ndarray) -> float:
    """Return the accuracy of the next solve, which can be low while there are many violations.

    Too low an accuracy makes pivoting diverge, especially when all `margins` are close to 1, as
    they are for a small bandwidth.
    """
    return min(
        _ACCURACY_PER_VIOLATION_FRACTION * violation_fraction,
        _ACCURACY_PER_MARGIN_STD * float(np.std(margins)),
    )


def solve_by_monotone_ascent(
    system: LinearSystem, active: np.ndarray, dual_coef: np.ndarray, slack: float
) -> SystemSolution:
    """Keep every alpha > 0 and accept only steps that increase the objective, which cannot cycle.

    A step adds the worst violators and drops the alphas that become negative. After a failure it
    adds fewer. With a single violator, a line search to the first zero alpha always succeeds.
    """
    y = system.y
    solve_budget = iter(range(_MAX_EXACT_SOLVES if system.is_exact else _MAX_ITERATIVE_SOLVES))

    def solve_system(active: np.ndarray, warm_start: np.ndarray) -> SystemSolution:
        if next(solve_budget, None) is None:
            raise ConvergenceError("the set of support vectors does not converge")
        if len(np.unique(y[active])) < 2:
            raise ConvergenceError("a class has no support vector left")
        return system.solve(active, warm_start, _FINAL_ACCURACY_FRACTION * slack)

    def solve_with_pruning(active: np.ndarray, dual_coef: np.ndarray) -> SystemSolution:
        """Drop all negative alphas at once, until there are none."""
        while True:
            solution = solve_system(active, dual_coef)
            is_positive = solution.dual_coef * y > 0
            if is_positive[active].all():
                return solution
            active, dual_coef = is_positive, solution.dual_coef

    def solve_with_line_search(active: np.ndarray, dual_coef: np.ndarray) -> SystemSolution:
        """Move towards the solution until an alpha reaches zero, drop that point, and repeat."""
        while True:
            target = solve_system(active, dual_coef)
            blocking = np.flatnonzero(active & ~(target.dual_coef * y > 0))
            if not len(blocking):
                return target
            alpha, target_alpha = (dual_coef * y)[blocking], (target.dual_coef * y)[blocking]
            steps = alpha / np.maximum(alpha - target_alpha, np.finfo(float).tiny)
            dual_coef = dual_coef + steps.min() * (target.dual_coef - dual_coef)
            active[blocking[~(steps > steps.min())]] = False

    current = solve_with_pruning(active, dual_coef)
    batch_size = ceil(np.count_nonzero(current.dual_coef) / _BACKOFF_FACTOR)
    while True:
        active = current.dual_coef != 0
        if not len(violators := np.flatnonzero(~active & (current.margins < 1 - slack))):
            return current
        batch_size = min(batch_size, len(violators))
        active[violators[find_lowest(current.margins[violators], batch_size)]] = True
        take_step = solve_with_pruning if batch_size > 1 else solve_with_line_search
        try:
            candidate = take_step(active, current.dual_coef)
        except np.linalg.LinAlgError:
            if batch_size == 1:
                raise
            candidate = current
        if _compute_objective_change(current, candidate, y) > 0:
            current, batch_size = candidate, 2 * batch_size
        elif batch_size == 1:
            return current  # rounding prevents progress, and the certificate checks the result
        else:
            batch_size = ceil(batch_size / _BACKOFF_FACTOR)


def _compute_objective_change(old: SystemSolution, new: SystemSolution, y: np.ndarray) -> float:
    """Return the increase in Eq. 13. It is quadratic, so the mean gradient gives it exactly."""
    return float(((new.dual_coef - old.dual_coef) * y) @ (1 - (old.margins + new.margins) / 2))
