"""The problem restricted to one working set, solved by the fastest method that succeeds."""

from contextlib import suppress

import numpy as np
from numpy.linalg import LinAlgError

from isokernels.classification.active_set import (
    ActiveSetCyclingError,
    choose_accuracy,
    solve_by_block_pivoting,
    solve_by_monotone_ascent,
)
from isokernels.classification.certificate import Solution
from isokernels.classification.decision import DecisionFunction
from isokernels.classification.iterative_system import IterativeSystem
from isokernels.classification.linear_system import DirectSystem, LinearSystem, SystemSolution
from isokernels.classification.problem import Problem
from isokernels.linalg import ConvergenceError

_SLACK_FRACTION = 0.2  # of tol: how far below 1 a margin in the working set may be


class SubproblemSolver:
    """Holds the current working set, its linear system, and which fast methods are disabled."""

    rows: np.ndarray  # (m,) the working set
    _dual_coef: np.ndarray  # (m,)
    _support_mask: np.ndarray  # (m,)

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.system: LinearSystem | None = None  # kept while the working set can be reused
        self._allow_float32 = self._allow_iterative = True

    def set_working_set(self, solution: Solution, candidates: np.ndarray) -> None:
        """Start a working set from the support vectors of `solution` and the rows `candidates`."""
        self.rows = np.concatenate([solution.support, candidates])
        self._dual_coef = np.concatenate([solution.function.dual_coef, np.zeros(len(candidates))])
        self._support_mask = np.arange(len(self.rows)) < len(solution.support)
        self.system = None

    def solve(self, margins: np.ndarray, allowed_violation_fraction: float) -> Solution:
        """Return the solution on the working set, updating its entries of `margins` in place."""
        problem = self.problem
        result = self._solve_with_fallbacks(margins[self.rows], allowed_violation_fraction)
        self._dual_coef, self._support_mask = result.dual_coef, result.dual_coef != 0
        margins[self.rows] = result.margins
        support, dual_coef = self.rows[self._support_mask], self._dual_coef[self._support_mask]
        function = DecisionFunction(problem.kernel, problem.X[support], dual_coef, result.bias)
        if not (rounding_error := function.estimate_rounding_error()) < problem.tol:
            raise ConvergenceError(f"rounding changes the margins by {rounding_error:.1g}")
        return Solution(function, support, margins)

    def is_consistent_with(self, margins: np.ndarray) -> bool:
        """Return whether the exact `margins` (p,) confirm the last solve on the working set."""
        residuals = margins[self.rows] - 1
        violations = np.where(self._support_mask, np.abs(residuals), -residuals)
        return not violations.max() > self.problem.tol

    def increase_precision(self) -> None:
        """Disable float32, or else conjugate gradients. Raise if neither is in use."""
        if not self._is_iterative():
            raise ConvergenceError("rounding prevents the margins from converging")
        if self._allow_float32:
            self._allow_float32 = False
        else:
            self._allow_iterative = False

    def _is_iterative(self) -> bool:
        support_count = int(self._support_mask.sum())
        return self._allow_iterative and support_count > self.problem.max_direct_support_count

    def _solve_with_fallbacks(
        self, margins: np.ndarray, allowed_violation_fraction: float
    ) -> SystemSolution:
        """Try conjugate gradients, then a Cholesky factor, then a cold start from two points."""
        kernel, slack = self.problem.kernel, _SLACK_FRACTION * self.problem.tol
        points, y = self.problem.X[self.rows], self.problem.y[self.rows]
        support_mask, dual_coef = self._support_mask, self._dual_coef
        active = np.where(support_mask, dual_coef * y >= 0, margins < 1 - slack)
        accuracy = choose_accuracy(np.sum(active != support_mask) / support_mask.sum(), margins)

        def solve_system(system: LinearSystem) -> SystemSolution:
            self.system = system
            with suppress(ActiveSetCyclingError):
                return solve_by_block_pivoting(
                    system, active, dual_coef, slack, accuracy, allowed_violation_fraction
                )
            return solve_by_monotone_ascent(system, support_mask, dual_coef, slack)

        if self._is_iterative():
            with suppress(LinAlgError):
                return solve_system(
                    self.system
                    or IterativeSystem(kernel, points, y, int(active.sum()), self._allow_float32)
                )
            self._allow_iterative = False
        self.system = None  # release its memory before the dense matrix is allocated
        direct_system = DirectSystem(kernel, points, y)
        with suppress(LinAlgError):
            return solve_system(direct_system)
        pair = _select_opposite_pair(points, y)
        return solve_by_monotone_ascent(direct_system, pair, np.zeros(len(y)), slack)


def _select_opposite_pair(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a mask of two close points with opposite labels, which is well conditioned."""

    def find_nearest_opposite(row: int) -> int:
        return int(np.where(y != y[row], np.square(X - X[row]).sum(axis=1), np.inf).argmin())

    first = find_nearest_opposite(0)
    return np.isin(np.arange(len(y)), [first, find_nearest_opposite(first)])
