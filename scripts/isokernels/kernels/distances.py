"""Euclidean distances and nearest neighbors, in tiles that fit the CPU cache."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isokernels.kernels.threads import run_in_threads
from isokernels.limits import require_memory

Formula = Callable[[np.ndarray], np.ndarray]  # an elementwise function of s = (r / bandwidth)^2

MAX_LOW_DIMENSION = 32  # above this, a distance costs more than any kernel formula
MAX_COMPILED_DIMENSION = 128  # above this, a tile exceeds the L1 cache and BLAS is faster
COMPILED_SPEEDUP = 20  # of a compiled loop over numpy tiles, per pair of points
_CACHE_VALUE_COUNT = 2**16  # on this many values, several numpy passes cost little more than one
_TILE_SIZE = 192
# A dot product gives fewer than 13 digits of a squared distance below this fraction of |x|^2.
_CANCELLATION_THRESHOLD = 1e-3
# Importing numba takes 0.3 s, which a job recovers in some tens of sums of this size.
_MIN_COMPILED_PAIR_COUNT = 3e6


class SquaredDistances:
    """Tiles of s = |x - y|^2 / bandwidth^2, for x in X (n, d) and y in Y (m, d).

    A tile is one matrix product, |x|^2 + |y|^2 - 2 x.y, with the origin at the mean of X.
    """

    def __init__(
        self, X: np.ndarray, Y: np.ndarray, bandwidth: float, dtype: DTypeLike = np.float64
    ) -> None:
        self.X, self.bandwidth, self._origin = X, bandwidth, X.mean(axis=0)
        self._left, self._squared_norms = _augment_points(X, self._origin, bandwidth, dtype)
        self._left[:, :-2] *= -2
        self._left[:, -2:] = self._left[:, :-3:-1].copy()
        self._set_columns(Y)

    def replace_columns(self, Y: np.ndarray) -> Self:
        """Return the distances from the same X to `Y`, without preprocessing X again."""
        distances = copy(self)
        distances._set_columns(Y)
        return distances

    def compute_tile(self, rows: slice, columns: slice) -> np.ndarray:
        """Return s[rows, columns]. Close pairs use differences, so duplicates give exactly 0."""
        s = self._left[rows] @ self._right[:, columns]
        close_pairs = np.flatnonzero(s <= _CANCELLATION_THRESHOLD * self._squared_norms[rows].max())
        for batch in split_range(len(close_pairs), 2**20 // self.X.shape[1] + 1):
            i, j = np.divmod(close_pairs[batch], s.shape[1])
            differences = self.X[rows].take(i, axis=0) - self.Y[columns].take(j, axis=0)
            squared_distances = np.einsum("ij,ij->i", differences, differences)
            s.put(close_pairs[batch], squared_distances / self.bandwidth**2)
        return s

    def _set_columns(self, Y: np.ndarray) -> None:
        right = _augment_points(Y, self._origin, self.bandwidth, self._left.dtype)[0].T
        self.Y = Y
        self._right = np.ascontiguousarray(right) if Y.shape[1] <= MAX_LOW_DIMENSION else right


def _augment_points(
    X: np.ndarray, origin: np.ndarray, bandwidth: float, dtype: DTypeLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows (x, |x|^2, 1) and the values |x|^2, for x = (X - origin) / bandwidth."""
    augmented, squared_norms = np.empty((len(X), X.shape[1] + 2), dtype), np.empty(len(X))
    for part in split_range(len(X), _CACHE_VALUE_COUNT // X.shape[1] + 1):
        scaled = X[part] - origin
        scaled /= bandwidth
        augmented[part, :-2], squared_norms[part] = scaled, np.einsum("ij,ij->i", scaled, scaled)
    augmented[:, -2], augmented[:, -1] = squared_norms, 1
    return augmented, squared_norms


def compute_pairwise(
    formula: Formula, X: ArrayLike, Y: ArrayLike | None, bandwidth: float, mirror: bool = True
) -> np.ndarray:
    """Return the matrix formula(s) between X (n, d) and Y (m, d), which defaults to X.

    If `Y` is None and `mirror` is False, only the lower triangle is filled.
    """
    left = validate_points(X, "X")
    right = left if Y is None else validate_points(Y, "Y")
    if left.shape[1] != right.shape[1]:
        raise ValueError(
            f"X has {left.shape[1]} coordinates and Y has {right.shape[1]}. They must be equal."
        )
    shape = len(left), len(right)
    require_memory(shape[0] * shape[1], f"a {shape[0]:,} x {shape[1]:,} kernel matrix")
    matrix = np.zeros(shape)
    distances = SquaredDistances(left, right, bandwidth)
    tile_size = 2 * _TILE_SIZE if left.shape[1] > MAX_LOW_DIMENSION else _TILE_SIZE

    def fill_rows(rows: slice) -> None:
        for columns in split_range(rows.stop if Y is None else shape[1], tile_size):
            matrix[rows, columns] = tile = formula(distances.compute_tile(rows, columns))
            if Y is None and mirror and columns != rows:
                matrix[columns, rows] = tile.T

    run_in_threads(fill_rows, split_range(shape[0], tile_size)[::-1], matrix.size)
    return matrix


def find_nearest(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distance (n,) from each row of X to its nearest row of Y, and that row's index.

    Rows of Y at distance 0 are skipped, so a point is not its own neighbor.
    """
    if not is_worth_compiling(len(X) * len(Y), X.shape[1]):
        return _find_nearest_tiled(X, Y)
    rows = find_neighbors(X, Y, np.full(len(X), len(Y)), 1, np.float64)[:, 0]
    return np.where(rows < 0, np.inf, np.linalg.norm(X - Y[rows], axis=1)), np.maximum(rows, 0)


def find_neighbors(
    X: np.ndarray, Y: np.ndarray, prefix_sizes: np.ndarray, neighbor_count: int, dtype: type
) -> np.ndarray:
    """Return indices (n, neighbor_count) of points near each X[i] in Y[:prefix_sizes[i]].

    The first is the nearest, and the others are approximate. Missing neighbors are -1.
    """
    from isokernels.kernels.compiled import loops

    tiles = loops.create_tiles(Y, dtype, np.inf)
    points = X.astype(tiles.dtype, order="C")
    lane_indices = np.arange(tiles.shape[2], dtype=tiles.dtype)
    neighbors = np.empty((len(X), neighbor_count), int)

    def search_rows(rows: slice) -> None:
        loops.search_neighbors(
            points[rows], tiles, prefix_sizes[rows], lane_indices, neighbors[rows]
        )

    pair_count = prefix_sizes.sum() / COMPILED_SPEEDUP
    run_in_threads(search_rows, split_range(len(X), 1024)[::-1], pair_count)
    return neighbors


def _find_nearest_tiled(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distances = SquaredDistances(X, Y, 1.0)
    minima, nearest = np.full(len(X), np.inf), np.zeros(len(X), int)

    def search_rows(rows: slice) -> None:
        for columns in split_range(len(Y), 4 * _TILE_SIZE):
            s = distances.compute_tile(rows, columns)
            s[s == 0] = np.inf
            indices = s.argmin(axis=1)
            tile_minima = s[np.arange(len(s)), indices]
            is_closer = tile_minima < minima[rows]
            nearest[rows] = np.where(is_closer, indices + columns.start, nearest[rows])
            minima[rows] = np.minimum(tile_minima, minima[rows])

    run_in_threads(search_rows, split_range(len(X), _TILE_SIZE), len(X) * len(Y))
    return np.sqrt(minima), nearest


def is_worth_compiling(pair_count: float, dimension: int) -> bool:
    """Return whether a compiled loop is faster. Only sizes decide, so results are reproducible."""
    return pair_count >= _MIN_COMPILED_PAIR_COUNT and dimension <= MAX_COMPILED_DIMENSION


def compute_extent(points: np.ndarray) -> float:
    """Return the diagonal of the bounding box of `points` (n, d), a bound on their distances."""
    # numpy reduces long contiguous rows much faster than many short ones.
    columns = points.T if points.shape[1] > MAX_LOW_DIMENSION else points.T.copy()
    return float(np.linalg.norm(np.ptp(columns, axis=1)))


def compute_squared_radii(X: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Return the squared distance (n,) from `center` (d,) to each row of X (n, d)."""
    squared_radii, should_transpose = np.zeros(len(X)), X.shape[1] <= MAX_COMPILED_DIMENSION
    # Long contiguous rows are fastest, so low-dimensional data are transposed.
    for part in split_range(
        len(X), 2**14 if should_transpose else _CACHE_VALUE_COUNT // X.shape[1] + 1
    ):
        differences = np.subtract(
            X[part].T, center[:, None], order="C" if should_transpose else "F"
        )
        squared_radii[part] = np.einsum("ij,ij->j", differences, differences)
    return squared_radii


def is_float32_safe(points: np.ndarray, bandwidth: float) -> bool:
    """Return whether the scaled squared distances among `points` are within float32's range."""
    return 1e-8 < compute_extent(points) / bandwidth < 1e8


def validate_points(X: ArrayLike, name: str) -> np.ndarray:
    """Return X as a finite float64 array (n, d), or raise `ValueError` naming `name`."""
    points = np.asarray(X, dtype=float)
    if points.ndim != 2 or points.size == 0:
        raise ValueError(f"{name} must have shape (points, coordinates), not {points.shape}")
    if not np.isfinite(points).all():
        row = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise ValueError(f"{name} contains NaN or infinity in row {row}. Remove or impute it.")
    return points


def split_range(length: int, step: int) -> list[slice]:
    """Return consecutive slices of at most `step` indices that cover range(length)."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]
