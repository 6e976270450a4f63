"""Refinement: working-set strategies that improve a warm start by active-set methods."""

from dataclasses import replace

import numpy as np
from numpy.linalg import LinAlgError

from isokernels.classification.certificate import Solution
from isokernels.classification.decision import DecisionFunction
from isokernels.classification.margins import (
    compute_certified_margins,
    estimate_margins,
    find_lowest,
)
from isokernels.classification.problem import Problem
from isokernels.classification.subproblem import SubproblemSolver
from isokernels.classification.working_set import run_working_set_loop
from isokernels.kernels import Kernel
from isokernels.limits import PrecisionError
from isokernels.linalg import ConvergenceError

# Points added to a working set, per support vector.
_APPROXIMATE_EXTRA_CAPACITY, _CERTIFIED_EXTRA_CAPACITY = 1.5, 0.5
_MIN_EXTRA_POINT_COUNT = 64  # so that a small warm start grows quickly
_ALLOWED_VIOLATION_FRACTION = 0.03  # in an approximate solve
# The partial scan after an approximate solve covers the larger of these two numbers of points.
_CANDIDATES_PER_SUPPORT_VECTOR, _CANDIDATE_FRACTION = 4, 1 / 32


def refine_solution(
    kernel: Kernel, X: np.ndarray, y: np.ndarray, support: np.ndarray, tol: float
) -> Solution:
    """Return the certified solution on X (p, d), starting from the row indices `support`."""
    zero_function = DecisionFunction(kernel, X[support], np.zeros(len(support)), 0.0)
    warm_start = Solution(zero_function, support, np.full(len(X), np.inf))
    problem = Problem(kernel, X, y, tol, max_size=len(X))
    return refine_warm_start(problem, warm_start, approximate=False, certify=True)


def refine_warm_start(
    problem: Problem, warm_start: Solution, *, approximate: bool, certify: bool
) -> Solution:
    """Run `ApproximateRefinement` if `approximate`, and then `CertifiedRefinement` if `certify`.

    `warm_start.margins` is overwritten. Raises `PrecisionError` if the solvers fail.
    """
    solver, solution = SubproblemSolver(problem), warm_start
    try:
        if approximate:
            solution, _ = run_working_set_loop(ApproximateRefinement(solver), solution)
        if certify:
            strategy = CertifiedRefinement(solver)
            solution, has_converged = run_working_set_loop(strategy, solution)
            if not has_converged:
                raise ConvergenceError(f"violators remain after {strategy.max_rounds} working sets")
    except LinAlgError as error:
        raise PrecisionError(
            f"no solution with {problem.kernel!r} can be certified to tol={problem.tol:g} at the "
            f"precision limit of float64 ({error}). Points with opposite labels are too close for "
            "this kernel: use a less smooth kernel, a smaller bandwidth or a larger tol."
        ) from None
    return solution


class ApproximateRefinement:
    """Computes an uncertified warm start. Only the lowest margins are recomputed."""

    max_rounds = 3

    def __init__(self, solver: SubproblemSolver) -> None:
        self.solver, self.problem = solver, solver.problem

    def select_rows(self, solution: Solution) -> np.ndarray:
        """Return the support vectors and the rows of lowest margin."""
        candidates = _select_candidates(solution, _APPROXIMATE_EXTRA_CAPACITY, self.problem.tol)
        self.solver.set_working_set(solution, candidates)
        return self.solver.rows

    def solve_rows(self, solution: Solution, rows: np.ndarray) -> Solution:
        """Solve the working set, allowing a small fraction of violations."""
        return self.solver.solve(solution.margins, _ALLOWED_VIOLATION_FRACTION)

    def check_margins(self, solution: Solution) -> tuple[Solution, bool]:
        """Converge once the remaining violators fit in one certified working set."""
        margins, support_count = solution.margins, len(solution.support)
        count = max(
            _CANDIDATES_PER_SUPPORT_VECTOR * support_count, int(_CANDIDATE_FRACTION * len(margins))
        )
        rows = np.setdiff1d(find_lowest(margins, count), self.solver.rows, assume_unique=True)
        margins[rows] = estimate_margins(self.problem, solution.function, rows)
        if (margins[rows] < 1).any():
            self.solver.system = None
        violator_count = int(np.count_nonzero(margins[rows] < 1 - self.problem.tol))
        return solution, violator_count <= _CERTIFIED_EXTRA_CAPACITY * support_count


class CertifiedRefinement:
    """Solves each working set to the tolerance, and checks the certificate on every point."""

    max_rounds = 60  # two are typical

    def __init__(self, solver: SubproblemSolver) -> None:
        self.solver, self.problem = solver, solver.problem

    def select_rows(self, solution: Solution) -> np.ndarray:
        """Return the rows of the open working set, or else those of a new one."""
        if self.solver.system is None:  # otherwise the last working set has no known violators
            candidates = _select_candidates(solution, _CERTIFIED_EXTRA_CAPACITY, self.problem.tol)
            self.solver.set_working_set(solution, candidates)
        return self.solver.rows

    def solve_rows(self, solution: Solution, rows: np.ndarray) -> Solution:
        """Solve the working set with no violation, and release its linear system."""
        solution = self.solver.solve(solution.margins, allowed_violation_fraction=0)
        self.solver.system = None
        return solution

    def check_margins(self, solution: Solution) -> tuple[Solution, bool]:
        """Recompute every margin, and converge if the certificate holds."""
        margins = compute_certified_margins(self.problem, solution.function)
        solution = replace(solution, margins=margins)
        if solution.compute_certificate(self.problem.y).is_satisfied(self.problem.tol):
            return solution, True
        if not self.solver.is_consistent_with(margins):
            self.solver.increase_precision()
        return solution, False


def _select_candidates(solution: Solution, extra_capacity: float, tol: float) -> np.ndarray:
    """Return the non-support rows of lowest margin, or a sample if there are too many violators.

    The margins of the support vectors are reset to 1.
    """
    margins, support = solution.margins, solution.support
    count = int(extra_capacity * len(support)) + _MIN_EXTRA_POINT_COUNT
    margins[support] = np.inf
    rows = np.flatnonzero(margins < 1 - tol)
    if len(rows) > count:  # the worst violators are clustered, so sample evenly by rank
        rows = rows[np.argsort(margins[rows])[np.arange(count) * len(rows) // count]]
    else:
        rows = find_lowest(margins, count)
        rows = rows[margins[rows] < np.inf]
    margins[support] = 1
    return rows
