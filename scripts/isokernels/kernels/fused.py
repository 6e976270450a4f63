"""The variogram operator as one compiled loop from coordinates to sums, with its error bounds."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from isokernels.kernels.base import Kernel
from isokernels.kernels.distances import COMPILED_SPEEDUP, compute_squared_radii, split_range
from isokernels.kernels.operators import MatrixFreeOperator
from isokernels.kernels.polynomial import PolynomialApproximation, approximate_variogram
from isokernels.kernels.threads import run_in_threads

# Targets beyond this multiple of the sources' radius would make the approximation less accurate.
MAX_RADIUS_RATIO = 8
_BLOCK_SIZE = 32  # terms summed in the loop's dtype: few, since each adds rounding error
# The error bound does not hold closer to a source than this fraction of the largest distance.
_MIN_RELATIVE_DISTANCE = 1e-3
_MIN_SYMMETRIC_FRACTION = 0.6  # of rows with a weight, above which symmetry saves time
_MAX_PARTITION_COUNT = 16  # of a symmetric sum: enough to balance eight threads


class Ball(NamedTuple):
    """The points within `radius` of `center` (d,)."""

    center: np.ndarray
    radius: float


def compute_enclosing_ball(
    targets: np.ndarray, sources: np.ndarray, max_radius_ratio: float = MAX_RADIUS_RATIO
) -> tuple[Ball, np.ndarray]:
    """Return a ball around `sources` and most `targets`, and a mask of the targets outside it."""
    center = sources.mean(axis=0)
    source_bound = compute_squared_radii(sources, center).max()
    squared_radii = compute_squared_radii(targets, center)
    is_outside = ~(squared_radii <= max_radius_ratio**2 * source_bound)
    squared_radii[is_outside] = 0
    return Ball(center, float(np.sqrt(squared_radii.max(initial=source_bound)))), is_outside


def estimate_sum_error(entry_error: float, weights: np.ndarray) -> float:
    """Return the largest likely error of a sum whose entries have independent errors."""
    return 2 * entry_error * float(np.linalg.norm(weights))


@dataclass(frozen=True)
class FusedOperator(MatrixFreeOperator):
    """M = G by a polynomial approximation, valid for the targets within `ball`."""

    kernel: Kernel
    approximation: PolynomialApproximation
    ball: Ball

    @classmethod
    def from_ball(
        cls, targets: np.ndarray, sources: np.ndarray, kernel: Kernel, ball: Ball, dtype: type
    ) -> Self | None:
        """Return the operator, or None if `dtype` cannot approximate `kernel` within `ball`."""
        approximation = approximate_variogram(kernel, 2 * ball.radius, dtype)
        if approximation is None or ball.radius * approximation.scale * np.finfo(dtype).eps > 1e-3:
            return None
        return cls(targets, sources, kernel, approximation, ball)

    @property
    def entry_error(self) -> float:
        """The typical absolute error of one entry."""
        return self.approximation.relative_error * self.approximation.max_value

    @property
    def coordinate_rounding_error(self) -> float:
        """The largest change in a distance from rounding the coordinates."""
        return float(np.finfo(self._dtype).eps) * self.ball.radius

    def matvec(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        if self.targets is self.sources and rows is not None:
            row_weights, nonzero_count = weights[rows], np.count_nonzero(weights)
            if np.count_nonzero(row_weights) == nonzero_count > _MIN_SYMMETRIC_FRACTION * len(rows):
                return self._compute_symmetric_sums(self.targets.take(rows, axis=0), row_weights)
        return super().matvec(weights, rows)

    def matvec_with_mask(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return G @ weights, and a mask of the targets for which `compute_error_bound` holds."""
        sums, min_s = self._run_loop(self.targets, self.sources, weights)
        return sums, min_s > _MIN_RELATIVE_DISTANCE**2 * self.approximation.max_s

    def compute_error_bound(self) -> float:
        """Return a worst-case bound on the error of a sum, per unit of sum |weights|."""
        approximation = self.approximation
        unit_roundoff = float(np.finfo(self._dtype).eps) / 2
        # G is concave in s, so a relative error in s causes at most that relative error in G.
        distance_ulps = len(self.ball.center) + 5 + 5 * 2**approximation.root_count
        powers = np.arange(len(approximation.coefficients))[::-1]
        weighted_sum = float((2 * powers + 1) @ np.abs(approximation.coefficients))
        ulps = distance_ulps + 2 / approximation.w_scale * weighted_sum + _BLOCK_SIZE + 3
        relative_error = 2 * approximation.relative_error + unit_roundoff * ulps

        # Concavity also bounds the slope of G by 2 G / r.
        shift = self.coordinate_rounding_error
        max_distance = np.sqrt(approximation.max_s) / approximation.scale
        if (min_distance := _MIN_RELATIVE_DISTANCE * max_distance - 2 * shift) < shift:
            return np.inf
        r = np.geomspace(min_distance, max_distance, 32)
        G = self.kernel.evaluate_variogram((r / self.kernel.length_scale) ** 2)
        return relative_error * approximation.max_value + shift * 2 * float((G[1:] / r[:-1]).max())

    def _compute_sums(
        self, targets: np.ndarray, sources: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        return self._run_loop(targets, sources, weights)[0]

    def _run_loop(
        self, targets: np.ndarray, sources: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sums, and each target's smallest scaled squared distance to a source."""
        from isokernels.kernels.compiled import loops

        weight_scale, dtype = np.abs(weights).max(initial=0) or 1.0, self._dtype
        targets = np.require(targets, float, ["C", "W"])
        arguments = (
            self._origin,
            self.approximation.scale,
            self._transform_points(sources),
            (weights / weight_scale).astype(dtype),
            *self._loop_arguments,
        )
        sums = np.zeros(len(targets))
        min_s: np.ndarray = np.empty(len(targets), dtype)

        def add_targets(part: slice) -> None:
            tile = loops.allocate_workspace(targets.shape[1] + 1, dtype)
            loops.accumulate_sums(targets[part], *arguments, tile, sums[part], min_s[part])

        step = 64 * ceil(2**18 / (len(sources) + 1))  # a few milliseconds, in complete tiles
        pair_count = len(targets) * len(sources) / COMPILED_SPEEDUP
        run_in_threads(add_targets, split_range(len(targets), step), pair_count)
        sums *= weight_scale * self.approximation.max_value
        return sums, min_s

    def _compute_symmetric_sums(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return G(points, points) @ weights, evaluating each pair once."""
        from isokernels.kernels.compiled import loops

        weight_scale, n, dtype = np.abs(weights).max() or 1.0, len(points), self._dtype
        tiles = loops.create_tiles(self._transform_points(points), dtype, 0)
        tile_count, d, lane_count = tiles.shape
        padded_points = tiles.transpose(0, 2, 1).copy().reshape(-1, d)
        padded_weights = np.zeros(tile_count * lane_count, dtype)
        padded_weights[:n] = weights / weight_scale
        # Each partition has its own sums, so the result does not depend on the thread count.
        partition_count = min(2 * (n**2 // 2**22) or 1, _MAX_PARTITION_COUNT)
        sums = np.zeros((partition_count, len(padded_weights)))

        def add_partition(partition: slice) -> None:
            loops.accumulate_symmetric_sums(
                tiles,
                padded_points,
                padded_weights,
                np.arange(partition.start, tile_count, partition_count),
                *self._loop_arguments,
                loops.allocate_workspace(lane_count + 1, dtype),
                sums[partition.start],
            )

        run_in_threads(add_partition, split_range(partition_count, 1), n**2 / 2 / COMPILED_SPEEDUP)
        return weight_scale * self.approximation.max_value * sums.sum(axis=0)[:n]

    @property
    def _dtype(self) -> type:
        return self.approximation.coefficients.dtype.type

    @property
    def _origin(self) -> np.ndarray:
        """The center in float32. In float64, uncentered coordinates give exact differences."""
        return self.ball.center if self._dtype is np.float32 else np.zeros_like(self.ball.center)

    @property
    def _loop_arguments(self) -> tuple:
        approximation, dtype = self.approximation, self._dtype
        max_s, w_scale = dtype(approximation.max_s), dtype(approximation.w_scale)
        return max_s, approximation.root_count, w_scale, approximation.coefficients, _BLOCK_SIZE

    def _transform_points(self, points: np.ndarray) -> np.ndarray:
        return ((points - self._origin) * self.approximation.scale).astype(self._dtype, order="C")
