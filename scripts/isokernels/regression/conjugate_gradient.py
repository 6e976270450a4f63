"""Regression on large high-dimensional data, by preconditioned conjugate gradients.

The first points are eliminated exactly, which removes the kernel's large eigenvalues. The Schur
complement mostly couples near neighbors, so its blocks on small clusters precondition it.
"""

import numpy as np
from scipy.linalg import cho_solve

from isokernels.kernels import Kernel
from isokernels.kernels.distances import split_range
from isokernels.kernels.operators import BlockedOperator
from isokernels.kernels.stored import PackedOperator
from isokernels.linalg import ConvergenceError, factorize_cholesky
from isokernels.regression.cholesky import CholeskySolver
from isokernels.regression.solver_limits import ELIMINATED_SIZE, MAX_CLUSTER_SIZE

# The final residual, relative to the warm start's error on the points that it did not fit.
_FLOAT32_TOLERANCE, _QUANTIZED_TOLERANCE = 1e-4, 1e-2
_MAX_ITERATIONS = 150
_CHECKED_ROW_COUNT = 256  # rows whose residual is recomputed in float64


class ConjugateGradientSolver:
    """Solves (K + ridge) a = y on any prefix of X (n, d) longer than `ELIMINATED_SIZE`."""

    def __init__(self, kernel: Kernel, X: np.ndarray, ridge: float) -> None:
        self.kernel, self.X, self.ridge = kernel, X, ridge
        self._head, self._tail = X[:ELIMINATED_SIZE], X[ELIMINATED_SIZE:]
        self._head_solver = CholeskySolver(kernel, self._head, ridge)
        self._operator = PackedOperator(kernel, self._tail)
        # The first ELIMINATED_SIZE columns of the full Cholesky factor, on the tail's rows.
        self._factor = np.empty((len(self._tail), ELIMINATED_SIZE))
        for part in split_range(len(self._tail), 2048):
            columns = kernel(self._tail[part], self._head).T
            self._factor[part] = self._head_solver.whiten_columns(columns).T

    def solve(self, y: np.ndarray, warm_start: np.ndarray) -> np.ndarray:
        """Return (K + ridge)^-1 y for y (p,) or (p, k), given the solution on a shorter prefix."""
        if y.ndim == 1:
            return self.solve(y[:, None], warm_start[:, None])[:, 0]
        head_y, tail_y = y[:ELIMINATED_SIZE], y[ELIMINATED_SIZE:]
        tail_coef, warm_tail = np.zeros(tail_y.shape), warm_start[ELIMINATED_SIZE:]
        tail_coef[: len(warm_tail)] = warm_tail
        whitened = self._head_solver.whiten_columns(head_y.copy())
        residual = tail_y - self._factor[: len(tail_y)] @ whitened
        residual -= self._multiply_schur_complement(tail_coef)
        tolerance = _QUANTIZED_TOLERANCE if self._operator.is_quantized else _FLOAT32_TOLERANCE
        max_residual = tolerance * _compute_rms(residual[len(warm_tail) :])
        tail_coef += self._solve_schur_complement(residual, max_residual)

        coupling = BlockedOperator(self._head, self._tail[: len(tail_y)], self.kernel)
        head_coef = self._head_solver.solve(head_y - coupling.matvec(tail_coef))
        dual_coef = np.vstack([head_coef, tail_coef])
        rows = np.linspace(0, len(y) - 1, _CHECKED_ROW_COUNT, dtype=int)
        fitted = BlockedOperator(self.X, self.X[: len(y)], self.kernel).matvec(dual_coef, rows)
        if not _compute_rms(y[rows] - fitted - self.ridge * dual_coef[rows]) <= 3 * max_residual:
            raise ConvergenceError("the packed matrix is not precise enough")
        return dual_coef

    def _multiply_schur_complement(self, vectors: np.ndarray) -> np.ndarray:
        factor = self._factor[: len(vectors)]
        product = self._operator.select_prefix(len(vectors)).matvec(vectors)
        return product + self.ridge * vectors - factor @ (factor.T @ vectors)

    def _solve_schur_complement(self, residual: np.ndarray, max_residual: float) -> np.ndarray:
        """Run conjugate gradients on each column of `residual`, sharing the matrix products."""
        clusters = _cluster_points(self._tail[: len(residual)])
        blocks = [(rows, self._factorize_block(rows)) for rows in clusters]
        solution, direction, preconditioned = (np.zeros_like(residual) for _ in range(3))
        rho = np.ones(residual.shape[1])
        for _ in range(_MAX_ITERATIONS):
            if _compute_rms(residual) <= max_residual:
                return solution
            for rows, block in blocks:
                preconditioned[rows] = cho_solve((block, False), residual[rows], check_finite=False)
            previous_rho, rho = rho, (residual * preconditioned).sum(axis=0)
            direction = preconditioned + _divide_or_zero(rho, previous_rho) * direction
            product = self._multiply_schur_complement(direction)
            if ((curvature := (direction * product).sum(axis=0)) < 0).any():
                raise ConvergenceError("the packed matrix is not positive definite")
            step = _divide_or_zero(rho, curvature)
            solution += step * direction
            residual -= step * product
        raise ConvergenceError(f"conjugate gradients need over {_MAX_ITERATIONS} iterations")

    def _factorize_block(self, rows: np.ndarray) -> np.ndarray:
        factor = self._factor[rows]
        block = self.kernel(self._tail[rows]) - factor @ factor.T
        block.flat[:: len(rows) + 1] += self.ridge
        return factorize_cholesky(block)


def _cluster_points(X: np.ndarray) -> list[np.ndarray]:
    """Return the row indices of clusters, by recursive bisection along the principal axis."""
    sample = X[:: len(X) // 1024 + 1]
    centered = sample - sample.mean(axis=0)
    axes = centered.T @ np.linalg.eigh(centered @ centered.T)[1][:, -32:]
    projected = X @ (axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-300))
    stack, clusters = [np.arange(len(X))], []
    while stack:
        if len(rows := stack.pop()) <= MAX_CLUSTER_SIZE:
            clusters.append(rows)
        else:
            principal_axis = np.linalg.eigh(np.cov(projected[rows].T))[1][:, -1]
            stack += np.array_split(rows[np.argsort(projected[rows] @ principal_axis)], 2)
    return clusters


def _compute_rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.square(values).mean()))


def _divide_or_zero(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide, returning 0 for a target column that is already fitted exactly."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator != 0)
