"""Operators that store a triangle of their matrix, for data whose distances are expensive."""

from copy import copy
from typing import Self

import numpy as np

from isokernels.kernels.base import Kernel
from isokernels.kernels.distances import (
    MAX_LOW_DIMENSION,
    SquaredDistances,
    is_float32_safe,
    split_range,
)
from isokernels.kernels.operators import KernelOperator
from isokernels.kernels.threads import run_in_threads
from isokernels.limits import require_memory

_STRIP_SIZE = 256  # rows: enough for fast matrix products
_STORED_SPEEDUP = 60  # entries read in the time that numpy takes to compute one
_FLOAT32_RELATIVE_ERROR = 1e-7  # of the largest entry, from float32 matrix products

_PACKED_TILE_SIZE = 384  # a tile then stays in the cache between its two products
_MAX_FLOAT32_SIZE = 2**15  # points, whose packed matrix then takes 2.1 GB
_QUANTIZATION_LEVELS = 2**16 - 4  # across a tile's range, with a margin for rounding


class StoredOperator(KernelOperator):
    """M = G among `points` (m, d), as strips of rows that end with their diagonal block."""

    def __init__(self, kernel: Kernel, points: np.ndarray, dtype: type) -> None:
        m = len(points)
        float_count = m**2 / 2 * np.dtype(dtype).itemsize / 8
        require_memory(float_count, f"the kernel matrix of a working set of {m:,} points")
        self._strip_rows = split_range(m, _STRIP_SIZE)
        self._strips = [np.empty((r.stop - r.start, r.stop), dtype) for r in self._strip_rows]
        distances = SquaredDistances(points, points, kernel.length_scale, dtype)
        tile_width = _STRIP_SIZE if points.shape[1] <= MAX_LOW_DIMENSION else 4 * _STRIP_SIZE

        def fill_strip(rows: slice) -> None:
            strip = self._strips[rows.start // _STRIP_SIZE]
            for columns in split_range(rows.stop, tile_width):
                strip[:, columns] = kernel.evaluate_variogram(distances.compute_tile(rows, columns))

        run_in_threads(fill_strip, self._strip_rows[::-1], m**2)

    def estimate_float32_error(self) -> float:
        """Return the typical absolute error of an entry that was computed in float32."""
        # The last rows span every column, so their maximum is close to that of the matrix.
        return _FLOAT32_RELATIVE_ERROR * float(max(strip.max() for strip in self._strips[-2:]))

    def matvec(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        from isokernels.kernels.compiled import loops

        selection = slice(None) if rows is None else rows
        weight_scale, is_needed = np.abs(weights).max() or 1.0, weights != 0
        is_needed[selection] = True
        scaled = (weights / weight_scale).astype(self._strips[0].dtype)
        # One partial product per strip, since short sums accumulate less rounding error.
        products = np.zeros((len(self._strips), len(scaled)), scaled.dtype)

        def multiply_strip(strip_rows: slice) -> None:
            index = strip_rows.start // _STRIP_SIZE
            loops.accumulate_strip_product(
                self._strips[index], strip_rows.start, is_needed, scaled, products[index]
            )

        run_in_threads(multiply_strip, self._strip_rows[::-1], len(scaled) ** 2 / _STORED_SPEEDUP)
        return weight_scale * products.sum(axis=0, dtype=float)[selection]


def estimate_packed_float_count(point_count: int) -> float:
    """Return the memory of a `PackedOperator` on `point_count` points, in float64 values."""
    entries_per_float = 4 if point_count > _MAX_FLOAT32_SIZE else 2
    return point_count * (point_count + _PACKED_TILE_SIZE) / (2 * entries_per_float)


class PackedOperator(KernelOperator):
    """M = K among `points` (m, d), in float32, or in int16 for large m. `weights` is (m, k).

    A tile stores K(0) - K minus the midpoint of its range, so no digits are spent on a constant.
    """

    def __init__(self, kernel: Kernel, points: np.ndarray) -> None:
        self._size = m = len(points)
        self.is_quantized = m > _MAX_FLOAT32_SIZE
        require_memory(estimate_packed_float_count(m), f"the kernel matrix of {m:,} points")
        use_float32 = self.is_quantized and is_float32_safe(points, kernel.length_scale)
        dtype = np.float32 if use_float32 else np.float64
        distances = SquaredDistances(points, points, kernel.length_scale, dtype)
        parts = split_range(m, _PACKED_TILE_SIZE)
        self._tiles = {
            (i.start, j.start): self._pack_tile(
                kernel.evaluate_variogram(distances.compute_tile(i, j))
            )
            for count, i in enumerate(parts, start=1)
            for j in parts[:count]
        }

    def select_prefix(self, size: int) -> Self:
        """Return the operator on the first `size` points, sharing this one's storage."""
        prefix = copy(self)
        prefix._size = size
        return prefix

    def matvec(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        size, step, weights32 = self._size, _PACKED_TILE_SIZE, weights.astype(np.float32)
        sums = np.add.reduceat(weights, np.arange(0, size, step))
        product = np.zeros(weights.shape)
        for (i, j), (midpoint, unit, packed) in self._tiles.items():
            if i < size:
                tile = packed[: size - i, : size - j].astype(np.float32, copy=False)
                lower, upper = slice(i, i + step), slice(j, j + step)
                product[lower] += unit * (tile @ weights32[upper]) + midpoint * sums[j // step]
                if j < i:
                    product[upper] += (
                        unit * (tile.T @ weights32[lower]) + midpoint * sums[i // step]
                    )
        return sums.sum(axis=0) - (product if rows is None else product[rows])

    def _pack_tile(self, tile: np.ndarray) -> tuple[np.float64, np.float64, np.ndarray]:
        """Return `midpoint`, `unit` and `packed`, such that tile = midpoint + unit * packed."""
        low, high = tile.min(), tile.max()
        midpoint, unit = (high + low) / 2, (high - low) / _QUANTIZATION_LEVELS or 1
        tile -= midpoint
        tile /= unit
        if self.is_quantized:
            np.rint(tile, out=tile)
        packed = tile.astype(np.int16 if self.is_quantized else np.float32)
        return np.float64(midpoint), np.float64(unit), packed
