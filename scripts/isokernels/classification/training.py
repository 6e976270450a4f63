"""Hard-margin training on nested sizes, where each solution is the warm start of the next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from isokernels.classification.certificate import Solution
from isokernels.classification.decision import DecisionFunction
from isokernels.classification.libsvm import HARD_MARGIN_C, compute_normalized_matrix, run_libsvm
from isokernels.classification.margins import compute_certified_margins, estimate_margins
from isokernels.classification.problem import Problem
from isokernels.classification.refine import refine_solution, refine_warm_start
from isokernels.classification.working_set import run_working_set_loop, select_support_and_lowest
from isokernels.kernels import Kernel
from isokernels.limits import get_max_full_matrix_size, require_memory

# libsvm's working set: a multiple of the support vectors at half the size, plus a constant.
_WORKING_SET_FACTOR, _WORKING_SET_OFFSET = 2.3, 32
_MAX_SUPPORT_FRACTION = 0.6  # above this, a working set saves no time on a small problem
_MIN_WORKING_SET_TOL = 1e-3  # refinement reaches a smaller tolerance faster than libsvm
_WARM_START_TOL = 0.02  # for an intermediate size, which only selects the next working set
_LIBSVM_TOL_FRACTION = 0.8  # the remainder of tol covers libsvm's float32 cache
_ITERATIONS_PER_POINT = 20  # libsvm may never converge on an ill-conditioned matrix
_MIN_SIZE_RATIO = 1.4  # an intermediate size closer to a solved size is not worth its cost


def solve_nested(
    kernel: Kernel, X: np.ndarray, y: np.ndarray, sizes: Sequence[int], tol: float
) -> Iterator[Solution]:
    """Yield the certified solution on X[:p] for each p in the non-decreasing `sizes`.

    The rows of X must be distinct, and y is +1 or -1. Each size starts from about half that size.
    """
    problem = Problem(kernel, X, y, tol, sizes[-1])
    max_full_size = get_max_full_matrix_size(X.shape[1])
    solution: Solution | None = None
    for size in sizes:
        solved_size = 0 if solution is None else len(solution.margins)
        for p in _list_intermediate_sizes(solved_size, size, max_full_size, y):
            if solution is None or p <= max_full_size or _is_mostly_support(problem, solution):
                solution = solve_full_matrix(kernel, X[:p], y[:p], tol)
            else:
                solution = _extend_solution(problem.select_prefix(p), solution, certify=p == size)
        assert solution is not None
        yield solution


def solve_full_matrix(kernel: Kernel, X: np.ndarray, y: np.ndarray, tol: float) -> Solution:
    """Solve by libsvm on the full matrix, and refine the result if it fails the certificate."""
    require_memory(len(X) ** 2, f"the full kernel matrix of {len(X):,} points")
    solution = _solve_with_libsvm(kernel, X, y, _LIBSVM_TOL_FRACTION * tol)
    if solution.is_certified(y, tol):
        return solution
    return refine_solution(kernel, X, y, solution.support, tol)


class LibsvmStrategy:
    """Solves one working set by libsvm. The result is certified only if `certify` is true."""

    max_rounds = 1  # refinement corrects the few remaining violators faster than a second round

    def __init__(self, problem: Problem, certify: bool) -> None:
        self.problem, self.certify = problem, certify

    def select_rows(self, solution: Solution) -> np.ndarray:
        """Return the support vectors and the rows of lowest margin."""
        size = int(_WORKING_SET_FACTOR * len(solution.support)) + _WORKING_SET_OFFSET
        return select_support_and_lowest(solution.support, solution.margins, size)

    def solve_rows(self, solution: Solution, rows: np.ndarray) -> Solution:
        """Solve on `rows` by libsvm, without updating the margins."""
        problem, tol = self.problem, _WARM_START_TOL
        if self.certify:
            tol = _LIBSVM_TOL_FRACTION * max(problem.tol, _MIN_WORKING_SET_TOL)
        result = _solve_with_libsvm(problem.kernel, problem.X[rows], problem.y[rows], tol)
        return Solution(result.function, rows[result.support], solution.margins)

    def check_margins(self, solution: Solution) -> tuple[Solution, bool]:
        """Recompute every margin, and check the certificate if `certify` is true."""
        problem, function = self.problem, solution.function
        if not self.certify:
            margins = estimate_margins(problem, function, np.arange(len(problem.X)))
            return replace(solution, margins=margins), True
        solution = replace(solution, margins=compute_certified_margins(problem, function))
        return solution, solution.is_certified(problem.y, problem.tol)


def _extend_solution(problem: Problem, previous: Solution, certify: bool) -> Solution:
    """Solve `problem` from the solution on a prefix. Unless `certify`, return only a warm start."""
    new_rows = np.arange(len(previous.margins), len(problem.X))
    new_margins = estimate_margins(problem, previous.function, new_rows)
    warm_start = replace(previous, margins=np.concatenate([previous.margins, new_margins]))
    if len(previous.support) > problem.max_direct_support_count:
        return refine_warm_start(problem, warm_start, approximate=True, certify=certify)
    solution, has_converged = run_working_set_loop(LibsvmStrategy(problem, certify), warm_start)
    if has_converged:
        return solution
    return refine_warm_start(problem, solution, approximate=False, certify=True)


def _is_mostly_support(problem: Problem, previous: Solution) -> bool:
    """Return whether `problem` is small, and a working set would contain nearly every point."""
    max_support_count = _MAX_SUPPORT_FRACTION * len(previous.margins)
    return not problem.is_large and len(previous.support) > max_support_count


def _solve_with_libsvm(kernel: Kernel, X: np.ndarray, y: np.ndarray, tol: float) -> Solution:
    matrix, unit = compute_normalized_matrix(kernel, X)
    dual_coef, bias = run_libsvm(matrix, y, HARD_MARGIN_C, tol, _ITERATIONS_PER_POINT)
    support = np.concatenate([np.flatnonzero(dual_coef < 0), np.flatnonzero(dual_coef > 0)])
    function = DecisionFunction(kernel, X[support], dual_coef[support] / unit, bias)
    return Solution(function, support, y * (matrix @ dual_coef + bias))


def _list_intermediate_sizes(
    solved_size: int, size: int, max_full_size: int, y: np.ndarray
) -> list[int]:
    """Return sizes that double up to `size`, from `solved_size` or from at most `max_full_size`."""
    two_class_size = 0 if solved_size else int(np.argmax(y != y[0])) + 1
    min_size = max(_MIN_SIZE_RATIO * solved_size, two_class_size)
    sizes = [size] if size > solved_size else []
    while sizes and sizes[0] > max_full_size and sizes[0] // 2 >= min_size:
        sizes.insert(0, sizes[0] // 2)
    return sizes
