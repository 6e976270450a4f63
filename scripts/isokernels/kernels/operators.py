"""The `KernelOperator` interface, and its implementations in numpy.

- `TiledOperator` recomputes entries with numpy, for any kernel and any data.
- `BlockedOperator` does the same in larger blocks, for several vectors at once.
- `fused.FusedOperator` recomputes entries in one compiled loop, for large low-dimensional data.
- `stored.StoredOperator` stores a triangle, for the classifier on high-dimensional data.
- `stored.PackedOperator` stores a quantized triangle, for several vectors in a large regression.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from isokernels.kernels.distances import MAX_LOW_DIMENSION, Formula, SquaredDistances, split_range
from isokernels.kernels.threads import run_in_threads

_BLOCK_SIZE = 1536  # large enough for matrix products at full speed


class KernelOperator(ABC):
    """A matrix M (m, n) of a kernel K, or of its variogram G, from m targets to n sources."""

    @abstractmethod
    def matvec(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Return M[rows] @ weights in float64, for `weights` (n,). `rows` defaults to all rows."""


@dataclass(frozen=True)
class MatrixFreeOperator(KernelOperator):
    """An operator that recomputes its entries, and skips the sources whose weight is 0."""

    targets: np.ndarray  # (m, d)
    sources: np.ndarray  # (n, d)

    def matvec(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        targets = self.targets if rows is None else self.targets.take(rows, axis=0)
        sources, columns = self.sources, np.flatnonzero(weights)
        if not len(columns):
            return np.zeros(len(targets))
        if len(columns) < len(sources):
            sources, weights = sources.take(columns, axis=0), weights[columns]
        return self._compute_sums(targets, sources, weights)

    @abstractmethod
    def _compute_sums(
        self, targets: np.ndarray, sources: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Return sum_j weights[j] M(targets[i], sources[j]) for each i."""


@dataclass(frozen=True)
class TiledOperator(MatrixFreeOperator):
    """M = formula(s), evaluated by numpy in `dtype`, one tile at a time."""

    formula: Formula
    bandwidth: float
    dtype: type = np.float64

    def _compute_sums(
        self, targets: np.ndarray, sources: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        sums, weights = np.zeros(len(targets)), weights.astype(self.dtype, copy=False)
        # Low-dimensional tiles stay in the cache, and high-dimensional ones make large products.
        source_step = 64 if targets.shape[1] <= MAX_LOW_DIMENSION else 1024
        source_distances = SquaredDistances(sources, sources[:1], self.bandwidth, self.dtype)

        def add_targets(part: slice) -> None:
            distances = source_distances.replace_columns(targets[part])
            for rows in split_range(len(sources), source_step):
                tile = self.formula(distances.compute_tile(rows, slice(None)))
                sums[part] += weights[rows] @ tile

        run_in_threads(add_targets, split_range(len(targets), 1024), len(targets) * len(sources))
        return sums


@dataclass(frozen=True)
class BlockedOperator(KernelOperator):
    """M = compute_matrix(targets, sources), one block at a time. `weights` may also be (n, k)."""

    targets: np.ndarray
    sources: np.ndarray
    compute_matrix: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def matvec(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        targets = self.targets if rows is None else self.targets[rows]
        product = np.zeros((len(targets), *weights.shape[1:]))
        for part in split_range(len(targets), _BLOCK_SIZE):
            for columns in split_range(len(self.sources), _BLOCK_SIZE):
                block = self.compute_matrix(targets[part], self.sources[columns])
                product[part] += block @ weights[columns]
        return product
