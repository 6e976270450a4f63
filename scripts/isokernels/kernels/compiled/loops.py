"""Compiled loops over pairs of points. They subtract coordinates directly, so nothing cancels.

A tile (d, lane_count) holds one SIMD vector for each coordinate of `lane_count` points.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from isokernels.kernels.compiled.jit import compile_loop, register_reduction
from isokernels.kernels.compiled.simd import (
    VECTOR_BYTES,
    fill_vector,
    load_vector,
    reduce_min,
    select_less,
    sqrt,
    store_vector,
)

Array = np.ndarray


def create_tiles(points: Array, dtype: type, fill_value: float) -> Array:
    """Return `points` (n, d) as tiles (tile_count, d, lane_count), padded with `fill_value`."""
    lane_count, (n, d) = VECTOR_BYTES // np.dtype(dtype).itemsize, points.shape
    padded = np.full((n + -n % lane_count, d), fill_value, dtype)
    padded[:n] = points
    tiles = allocate_workspace(padded.size // lane_count, dtype).reshape(-1, d, lane_count)
    tiles[:] = padded.reshape(-1, lane_count, d).transpose(0, 2, 1)
    return tiles


def allocate_workspace(vector_count: int, dtype: type) -> Array:
    """Return zeros (vector_count, lane_count), aligned so no register straddles a cache line."""
    buffer = np.zeros((vector_count + 1) * VECTOR_BYTES, np.uint8)
    aligned = buffer[-buffer.ctypes.data % VECTOR_BYTES :][: vector_count * VECTOR_BYTES]
    return aligned.view(dtype).reshape(vector_count, -1)


@register_jitable(inline="always")
def _compute_tile_distances(tiles: Array, start: int, points: Array, row: int) -> Any:
    """Return the squared distances from `points[row]` to the tile at `tiles.flat[start]`."""
    s = fill_vector(tiles, 0)
    for k in range(points.shape[1]):
        difference = load_vector(tiles, start + k * tiles.shape[-1]) - points[row, k]
        s = s + difference * difference
    return s


@register_jitable(inline="always")
def _evaluate_variogram(
    s: Any, max_s: float, root_count: int, w_scale: float, coefficients: Array
) -> Any:
    """Return G / max_value, as defined by `PolynomialApproximation`."""
    w = select_less(s, max_s, s, max_s)
    for _ in range(root_count):
        w = sqrt(w)
    t, polynomial = w * w_scale - 1, fill_vector(coefficients, coefficients[0])
    for k in range(1, len(coefficients)):
        polynomial = polynomial * t + coefficients[k]
    return w * polynomial


@compile_loop
def accumulate_sums(
    X: Array,
    origin: Array,
    scale: float,
    sources: Array,
    weights: Array,
    max_s: float,
    root_count: int,
    w_scale: float,
    coefficients: Array,
    block_size: int,
    tile: Array,
    sums: Array,
    min_s: Array,
) -> None:
    """Add sum_j weights[j] G(s_ij) to `sums[i]`, and set `min_s[i]` to min_j s_ij.

    s_ij = |(X[i] - origin) scale - sources[j]|^2. Blocks of `block_size` terms are summed in the
    dtype of `tile`, a workspace of d + 1 vectors, and the block sums are added in float64.
    """
    d, lane_count = X.shape[1], tile.shape[1]
    for start in range(0, len(X), lane_count):
        count = min(lane_count, len(X) - start)
        for i in range(count):
            for k in range(d):
                tile[k, i] = (X[start + i, k] - origin[k]) * scale
        minima = fill_vector(tile, np.inf)
        for block_start in range(0, len(sources), block_size):
            total = fill_vector(tile, 0)
            for j in range(block_start, min(block_start + block_size, len(sources))):
                s = _compute_tile_distances(tile, 0, sources, j)
                minima = select_less(s, minima, s, minima)
                G = _evaluate_variogram(s, max_s, root_count, w_scale, coefficients)
                total = total + G * weights[j]
            store_vector(tile, d * lane_count, total)
            block_sums, output = tile[d], sums[start:]
            for i in range(count):
                output[i] += block_sums[i]
        store_vector(tile, d * lane_count, minima)
        for i in range(count):
            min_s[start + i] = tile[d, i]


@compile_loop
def accumulate_symmetric_sums(
    tiles: Array,
    points: Array,
    weights: Array,
    tile_indices: Array,
    max_s: float,
    root_count: int,
    w_scale: float,
    coefficients: Array,
    block_size: int,
    workspace: Array,
    sums: Array,
) -> None:
    """Add G @ weights among `points` to `sums`, using each G(s_ij) for both i and j.

    Each tile in `tile_indices` is paired with itself and with every earlier tile. `workspace`
    holds lane_count + 1 vectors.
    """
    _, d, lane_count = tiles.shape
    for row_tile in tile_indices:
        first_row = row_tile * lane_count
        for block_start in range(0, row_tile + 1, block_size):
            workspace[:] = 0
            for column_tile in range(block_start, min(block_start + block_size, row_tile + 1)):
                first_column = column_tile * lane_count
                column_weights = load_vector(weights, first_column) * (column_tile < row_tile)
                total = fill_vector(tiles, 0)
                for j in range(lane_count):
                    s = _compute_tile_distances(tiles, first_column * d, points, first_row + j)
                    G = _evaluate_variogram(s, max_s, root_count, w_scale, coefficients)
                    total = total + G * weights[first_row + j]
                    row_sums = load_vector(workspace, j * lane_count) + G * column_weights
                    store_vector(workspace, j * lane_count, row_sums)
                store_vector(workspace, lane_count * lane_count, total)
                column_sums, output = workspace[lane_count], sums[first_column:]
                for i in range(lane_count):
                    output[i] += column_sums[i]
            for j in range(lane_count):
                sums[first_row + j] += _sum_values(workspace[j])


@compile_loop
def search_neighbors(
    X: Array, tiles: Array, prefix_sizes: Array, lane_indices: Array, neighbors: Array
) -> None:
    """Set `neighbors[i]` to points near X[i] among the first `prefix_sizes[i]`, padded with -1.

    Duplicates of X[i] are skipped. Each lane keeps its nearest point, so the first neighbor is
    exact and the later ones are approximate.
    """
    _, d, lane_count = tiles.shape
    for i in range(len(X)):
        best_s, best_row = fill_vector(tiles, np.inf), fill_vector(tiles, -1)
        row = load_vector(lane_indices, 0)
        for start in range(0, prefix_sizes[i], lane_count):
            s = _compute_tile_distances(tiles, start * d, X, i)
            s = select_less(fill_vector(tiles, 0), s, s, np.inf)
            s = select_less(row, prefix_sizes[i], s, np.inf)
            best_row = select_less(s, best_s, row, best_row)
            best_s = select_less(s, best_s, s, best_s)
            row = row + lane_count
        for k in range(neighbors.shape[1]):
            min_s = fill_vector(tiles, reduce_min(best_s))
            neighbors[i, k] = reduce_min(select_less(min_s, best_s, np.inf, best_row))
            is_selected = select_less(min_s, best_s, 0, 1)
            best_s = select_less(is_selected, 1, best_s, np.inf)
            best_row = select_less(is_selected, 1, best_row, -1)


@compile_loop
def compute_group_distances(X: Array, groups: Array, s: Array) -> None:
    """Set `s[i]` to the squared distances within X[groups[i]], as a packed lower triangle."""
    for i in range(len(groups)):
        pair = 0
        for a in range(groups.shape[1]):
            for b in range(a + 1):
                s[i, pair] = _compute_squared_distance(X[groups[i, a]], X[groups[i, b]])
                pair += 1


@compile_loop
def compute_inverse_factor_rows(
    C: Array, L: Array, groups: Array, nugget: float, factor: Array, U: Array
) -> None:
    """Set `U[i]` to the last row of the inverse Cholesky factor of C[i] - L L^T + nugget.

    `C[i]`, on the points `groups[i]`, and the workspace `factor` are packed lower triangles. A
    group ends with its own point, and leading repeats of that point are padding.
    """
    size = groups.shape[1]
    for i in range(len(groups)):
        first = 0
        while first < size - 1 and groups[i, first] == groups[i, size - 1]:
            first += 1
        for a in range(first, size):
            row_a = a * (a + 1) // 2
            for b in range(first, a + 1):
                row_b = b * (b + 1) // 2
                residual = C[i, row_a + b] - _compute_dot(L[groups[i, a]], L[groups[i, b]])
                for k in range(first, b):
                    residual -= factor[row_a + k] * factor[row_b + k]
                if a == b:
                    factor[row_a + b] = np.sqrt((residual if residual > 0 else 0.0) + nugget)
                else:
                    factor[row_a + b] = residual / factor[row_b + b]
        U[i, size - 1] = 1
        for a in range(size - 1, first - 1, -1):
            row_a = a * (a + 1) // 2
            U[i, a] /= factor[row_a + a]
            for k in range(first, a):
                U[i, k] -= factor[row_a + k] * U[i, a]


@compile_loop
def accumulate_strip_product(
    strip: Array, first_row: int, is_needed: Array, weights: Array, product: Array
) -> None:
    """Add G @ weights to `product`, for the rows of G from `first_row` on and their transposes.

    G is symmetric with a zero diagonal. A row is skipped unless `is_needed`, so its weight must
    then be 0.
    """
    for i in range(first_row, first_row + len(strip)):
        if is_needed[i]:
            product[i] += _compute_dot_and_axpy(
                strip[i - first_row, :i], weights, weights[i], product
            )


@register_reduction
def _compute_dot_and_axpy(x: Array, y: Array, scalar: float, output: Array) -> float:
    """Return x . y, and add `scalar` * x to `output` in the same pass."""
    total = scalar - scalar  # zero, in the dtype of the arrays
    for k in range(len(x)):
        total += x[k] * y[k]
        output[k] += scalar * x[k]
    return total


@register_reduction
def _compute_squared_distance(x: Array, y: Array) -> float:
    total = 0.0
    for k in range(len(x)):
        total += (x[k] - y[k]) * (x[k] - y[k])
    return total


@register_reduction
def _compute_dot(x: Array, y: Array) -> float:
    total = 0.0
    for k in range(len(x)):
        total += x[k] * y[k]
    return total


@register_reduction
def _sum_values(x: Array) -> float:
    total = 0.0
    for k in range(len(x)):
        total += x[k]
    return total
