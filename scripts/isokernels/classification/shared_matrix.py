"""Hard-margin fits on many shuffles of one data set, which share one kernel matrix.

With hundreds of features, distances take nearly all of a fit's time, and every realization needs
the same distances.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from isokernels.classification.libsvm import HARD_MARGIN_C, run_libsvm
from isokernels.classification.margins import find_lowest
from isokernels.classification.pairs import count_votes
from isokernels.classification.working_set import run_working_set_loop, select_support_and_lowest
from isokernels.kernels import Kernel
from isokernels.kernels.distances import (
    SquaredDistances,
    compute_extent,
    is_float32_safe,
    split_range,
)
from isokernels.limits import PrecisionError, require_memory

_MIN_DIMENSION, _MIN_TRAIN_SIZE, _MAX_ENTRY_COUNT = 256, 4096, 6e8
_BREAK_EVEN_FACTOR = 3  # storing this times p^2 entries takes as long as one unshared curve
_ENTRY_RELATIVE_ERROR = 5e-7  # from distances in float32
_TILE_SIZE, _GATHER_SIZE = 512, 32
# The first working set: a multiple of the previous size's support vectors, plus a constant.
_WORKING_SET_FACTOR, _WORKING_SET_OFFSET = 2.0, 256
_ITERATIONS_PER_POINT = 50


def should_share_matrix(
    row_count: int, shape: tuple[int, int], max_size: int, realization_count: int
) -> bool:
    """Return whether a `SharedMatrix` saves time and fits in memory.

    Each of `realization_count` training sets has `max_size` of the first `row_count` rows of an X
    of `shape`.
    """
    max_entry_count = min(_MAX_ENTRY_COUNT, _BREAK_EVEN_FACTOR * realization_count * max_size**2)
    is_large = shape[1] >= _MIN_DIMENSION and max_size > _MIN_TRAIN_SIZE
    return is_large and row_count * shape[0] <= max_entry_count


class SharedMatrix:
    """K - K(0) in float32, normalized by its range, from the first `rows` rows of X to all of X.

    Those rows must be distinct.
    """

    def __init__(self, kernel: Kernel, X: np.ndarray, rows: int, tol: float) -> None:
        require_memory(rows * len(X) / 2, f"the kernel matrix of {rows:,} points")
        self.tol, self._matrix = tol, np.empty((rows, len(X)), np.float32)
        dtype = np.float32 if is_float32_safe(X, kernel.length_scale) else np.float64
        distances = SquaredDistances(X[:rows], X, kernel.length_scale, dtype)
        scale = -1 / kernel.evaluate_variogram_at(compute_extent(X))
        train_parts = split_range(rows, _TILE_SIZE)
        test_parts = [
            slice(rows + part.start, rows + part.stop)
            for part in split_range(len(X) - rows, _TILE_SIZE)
        ]
        for count, i in enumerate(train_parts, start=1):
            for j in (*train_parts[:count], *test_parts):
                tile = kernel.evaluate_variogram(distances.compute_tile(i, j)) * scale
                self._matrix[i, j] = tile
                if j.start < i.start:
                    self._matrix[j, i] = tile.T

    def predict_nested(
        self,
        class_ids: np.ndarray,
        train_rows: np.ndarray,
        test_rows: np.ndarray,
        sizes: Sequence[int],
    ) -> Iterator[np.ndarray]:
        """Yield the classes predicted for `test_rows` after training on each `train_rows[:p]`.

        `class_ids` has one entry per row of X. Raises `PrecisionError` if float32 is insufficient.
        """
        solutions: dict[tuple, SharedSolution] = {}  # of each pair of classes, at the last size
        for p in sizes:
            prefix = train_rows[:p]
            present = np.unique(class_ids[prefix])
            pairs = list(combinations(present, 2))
            for pair in pairs:
                rows = np.sort(prefix[np.isin(class_ids[prefix], pair)])
                y = np.where(class_ids[rows] == pair[0], 1.0, -1.0)
                strategy = SharedMatrixStrategy(self._matrix, rows, y, self.tol)
                # With every row marked as a support vector, the first working set is all of them.
                cold_start = SharedSolution(rows, np.zeros(self._matrix.shape[1]))
                solutions[pair], has_converged = run_working_set_loop(
                    strategy, solutions.get(pair, cold_start)
                )
                if not has_converged:
                    raise _create_precision_error(self.tol)
            if not pairs:
                yield np.full(len(test_rows), present[0])
                continue
            values = np.column_stack([solutions[pair].values[test_rows] for pair in pairs])
            yield present[count_votes(values, len(present)).argmax(axis=1)]


class SharedSolution(NamedTuple):
    """A binary solution on a subset of the rows of a `SharedMatrix`."""

    support: np.ndarray  # row indices in X
    values: np.ndarray  # f on every row of X


class SharedMatrixStrategy:
    """Solves by libsvm on blocks of `matrix`, for the sorted `rows` of X with labels `y`."""

    max_rounds = 12

    def __init__(self, matrix: np.ndarray, rows: np.ndarray, y: np.ndarray, tol: float) -> None:
        self.matrix, self.rows, self.y, self.tol = matrix, rows, y, tol
        self._is_first_round = True

    def select_rows(self, solution: SharedSolution) -> np.ndarray:
        """Return the positions in `self.rows` of the next working set."""
        margins, support = self._get_margins_and_support(solution)
        if self._is_first_round:
            self._is_first_round = False
            size = int(_WORKING_SET_FACTOR * len(support)) + _WORKING_SET_OFFSET
            return select_support_and_lowest(support, margins, size)
        violator_count = int(np.count_nonzero(margins < 1 - self.tol))
        return find_lowest(margins, len(support) + 2 * violator_count + len(support) // 8)

    def solve_rows(self, solution: SharedSolution, rows: np.ndarray) -> SharedSolution:
        """Solve on `self.rows[rows]`, and evaluate f on every row of X."""
        members = self.rows[rows]
        require_memory(len(members) ** 2, f"training on {len(members):,} points")
        block = np.empty((len(members), len(members)))
        for part in split_range(len(members), _GATHER_SIZE):
            block[part] = self.matrix[members[part]].take(members, axis=1)
        dual_coef, bias = run_libsvm(
            block, self.y[rows], HARD_MARGIN_C, self.tol / 2, _ITERATIONS_PER_POINT
        )
        error = _ENTRY_RELATIVE_ERROR * np.linalg.norm(dual_coef) * np.abs(block[0]).max()
        if not error < self.tol / 2:
            raise _create_precision_error(self.tol)
        support, values = np.flatnonzero(dual_coef), np.full(self.matrix.shape[1], bias)
        for part in split_range(len(support), _GATHER_SIZE):
            values += dual_coef[support[part]] @ self.matrix[members[support[part]]]
        return SharedSolution(members[support], values)

    def check_margins(self, solution: SharedSolution) -> tuple[SharedSolution, bool]:
        """Converge if the margin conditions hold to `tol` on the stored matrix."""
        margins, support = self._get_margins_and_support(solution)
        return solution, max(1 - margins.min(), margins[support].max() - 1) <= self.tol

    def _get_margins_and_support(self, solution: SharedSolution) -> tuple[np.ndarray, np.ndarray]:
        """Return the margins of `self.rows`, and the support vectors as indices into them."""
        return self.y * solution.values[self.rows], np.searchsorted(self.rows, solution.support)


def _create_precision_error(tol: float) -> PrecisionError:
    return PrecisionError(f"a float32 kernel matrix cannot reach tol={tol:g}. Use a larger tol.")
