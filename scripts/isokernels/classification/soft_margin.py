"""The soft margin: Eq. 13 with every alpha at most C, so that points may be misclassified."""

from dataclasses import dataclass, replace

import numpy as np

from isokernels.classification.certificate import Certificate, Solution
from isokernels.classification.decision import DecisionFunction
from isokernels.classification.libsvm import compute_normalized_matrix, run_libsvm
from isokernels.kernels import Kernel
from isokernels.limits import PrecisionError, require_memory

# A large C on noisy labels needs many iterations.
_LIBSVM_ITERATIONS_PER_POINT, _POLISH_ITERATIONS_PER_POINT = 5000, 20
# Fewer free support vectors than this indicate a smooth kernel, for which SMO converges slowly.
_MAX_NEWTON_SIZE = 200


@dataclass(frozen=True)
class SoftMarginSolution(Solution):
    """A `Solution` whose alphas have the upper bound C."""

    is_bounded: np.ndarray  # (p,) a mask of the points whose alpha is C

    def compute_certificate(self, y: np.ndarray) -> Certificate:
        """Return the residuals, allowing a bounded point any margin up to 1."""
        margins = np.where(self.is_bounded, np.maximum(self.margins, 1), self.margins)
        return Solution.compute_certificate(replace(self, margins=margins), y)


def solve_soft_margin(
    kernel: Kernel, X: np.ndarray, y: np.ndarray, C: float, tol: float
) -> Solution:
    """Solve by libsvm on the full matrix, and polish the result in float64."""
    require_memory(len(X) ** 2, f"a soft margin, with the kernel matrix of {len(X):,} points,")
    matrix, unit = compute_normalized_matrix(kernel, X)
    dual_coef, _ = run_libsvm(matrix, y, C * unit, 0.8 * tol, _LIBSVM_ITERATIONS_PER_POINT)
    bias = _polish_solution(matrix, y, dual_coef, C * unit, tol)
    support = np.flatnonzero(dual_coef)
    function = DecisionFunction(kernel, X[support], dual_coef[support] / unit, bias)
    margins = y * (matrix @ dual_coef + bias)
    solution = SoftMarginSolution(function, support, margins, dual_coef * y >= C * unit)
    if not solution.is_certified(y, tol):
        raise PrecisionError(
            f"no solution with {kernel!r} and C={C:g} can be certified to tol={tol:g}: use a "
            "smaller C, a less smooth kernel or a larger tol."
        )
    return solution


def _polish_solution(
    matrix: np.ndarray, y: np.ndarray, dual_coef: np.ndarray, C: float, tol: float
) -> float:
    """Update `dual_coef` in place by sequential minimal optimization (SMO), and return the bias.

    libsvm takes these steps on a float32 matrix, whose rounding a large C amplifies beyond `tol`.
    """
    upper, lower = np.maximum(C * y, 0), np.minimum(C * y, 0)
    gradient = y - matrix @ dual_coef  # also the bias that would put each point on the margin
    for _ in range(_POLISH_ITERATIONS_PER_POINT * len(y)):
        can_increase, can_decrease = dual_coef < upper, dual_coef > lower
        i = np.where(can_increase, gradient, -np.inf).argmax()
        gaps = np.where(can_decrease, gradient[i] - gradient, -np.inf)
        if gaps.max() <= tol:
            break
        curvatures = np.maximum(-2 * matrix[i], 1e-12)  # the diagonal of `matrix` is zero
        j = (np.maximum(gaps, 0) ** 2 / curvatures).argmax()
        max_increase, max_decrease = upper[i] - dual_coef[i], dual_coef[j] - lower[j]
        step = min(gaps[j] / curvatures[j], max_increase, max_decrease)
        dual_coef[i] = upper[i] if step == max_increase else dual_coef[i] + step
        dual_coef[j] = lower[j] if step == max_decrease else dual_coef[j] - step
        gradient -= step * (matrix[i] - matrix[j])
        is_full_step = False
        while not is_full_step:
            free = np.flatnonzero((dual_coef < upper) & (dual_coef > lower))
            if not 1 < len(free) < _MAX_NEWTON_SIZE:
                break
            previous = dual_coef[free]
            dual_coef[free], is_full_step = _take_newton_step(
                matrix[np.ix_(free, free)], gradient[free], previous, lower[free], upper[free]
            )
            gradient -= (dual_coef[free] - previous) @ matrix[free]
    free_biases = gradient[can_increase & can_decrease]
    return float(free_biases.mean() if len(free_biases) else gradient[i] - gaps.max() / 2)


def _take_newton_step(
    matrix: np.ndarray,
    gradient: np.ndarray,
    dual_coef: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> tuple[np.ndarray, bool]:
    """Return `dual_coef` after a Newton step truncated at the bounds, and whether it was full."""
    n = len(dual_coef)
    system = np.ones((n + 1, n + 1))
    system[:n, :n], system[n, n] = matrix + 1e-12 * np.eye(n), 0  # duplicates make it singular
    direction = np.linalg.solve(system, np.append(gradient, 0))[:n]
    bounds = np.where(direction > 0, upper, lower)
    steps = np.divide(bounds - dual_coef, direction, out=np.full(n, np.inf), where=direction != 0)
    updated = (dual_coef + min(steps.min(), 1) * direction).clip(lower, upper)
    if steps.min() < 1:
        updated[steps.argmin()] = bounds[steps.argmin()]
    return updated, steps.min() >= 1
