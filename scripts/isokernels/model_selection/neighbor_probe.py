"""Measure how a nearest neighbour's error grows when related rows are held out together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pandas.util import hash_array
from scipy import sparse

from isokernels.model_selection.feature_table import FeatureTable

MAX_QUERY_COUNT = 1536
MAX_REFERENCE_COUNT = 4096
MAX_EMBEDDING_DIMENSION = 256
MAX_ONE_HOT_LEVELS = 32
TEXT_DIMENSION = 128
CLIP_QUANTILE = 0.005
MIN_Z_SCORE = 3.5
MIN_LOST_GAIN = 0.15
MIN_ABSOLUTE_INCREASE = 0.05
MIN_GROUP_ERROR_RATIO = 1.5


@dataclass(frozen=True)
class ErrorComparison:
    """The errors of the nearest neighbour with and without related rows among the candidates."""

    shuffled_error: float
    held_out_error: float
    # The following use clipped targets, and cap the held-out error at that of a random neighbour.
    lost_gain: float  # the increase, over the shuffled error's gain on a random neighbour
    absolute_increase: float  # the increase, over the error of a random neighbour
    relative_increase: float  # the increase, over the held-out error
    z_score: float  # of the paired increase

    def has_lost_gain(self, fraction: float) -> bool:
        """Return whether holding out loses `fraction` of the gain on a random neighbour."""
        return (
            self.z_score >= MIN_Z_SCORE
            and self.lost_gain >= fraction
            and self.absolute_increase >= MIN_ABSOLUTE_INCREASE
        )

    def has_error_ratio(self, ratio: float) -> bool:
        """Return whether holding out multiplies the error by at least `ratio`."""
        return self.z_score >= MIN_Z_SCORE and self.relative_increase >= 1 - 1 / ratio

    @property
    def is_group_leak(self) -> bool:
        """Whether the increase matters, if other evidence shows that the rows form groups."""
        return self.has_lost_gain(MIN_LOST_GAIN) or self.has_error_ratio(MIN_GROUP_ERROR_RATIO)


class FeatureEmbedding:
    """A map from rows of `table` to float32 points in which each variable has about equal weight.

    Scales come from `sample_rows`. Outliers are clipped, missing values become the mean, and more
    than `max_dimension` coordinates are reduced by a sparse random projection.
    """

    def __init__(
        self,
        table: FeatureTable,
        sample_rows: np.ndarray,
        skipped_columns: Sequence[int] = (),
        max_dimension: int = MAX_EMBEDDING_DIMENSION,
    ) -> None:
        self._table, self._skipped, self._max_dimension = table, skipped_columns, max_dimension
        self._categorical = [i for i in table.categorical_columns if i not in skipped_columns]
        if table.is_sparse:
            self._scale = np.sqrt(np.mean(self._project_sparse_rows(sample_rows) ** 2)) or 1
            return
        self._numeric = np.setdiff1d(
            np.arange(table.values.shape[1]), [*table.categorical_columns, *skipped_columns]
        ).astype(int)
        sample = self._get_numeric_values(sample_rows[:: len(sample_rows) // 1024 + 1])
        self._lower, self._upper = _compute_clip_bounds(sample)
        sample = np.ma.masked_invalid(sample.clip(self._lower, self._upper))
        self._center, deviations = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
        self._scale = np.where(self._upper > self._lower, deviations, np.inf)

    def estimate_resolution(self, rows: np.ndarray) -> float:
        """Return the coarsest typical step between the scaled values of a column in `rows`."""
        if self._table.is_sparse:
            return 0.0
        values = self._scale_numeric_values(rows)
        steps = np.diff(np.sort(values[:, :: values.shape[1] // 64 + 1], axis=0), axis=0)
        return max((np.median(step[step > 0]) for step in steps.T if step.any()), default=0.0)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Return the points (len(rows), at most max_dimension) of `rows`."""
        if self._table.is_sparse:
            return (self._project_sparse_rows(rows) / self._scale).astype(np.float32)
        blocks = [self._scale_numeric_values(rows)]
        blocks += [self._embed_categories(rows, column) for column in self._categorical]
        return self._project_points(np.hstack(blocks) if self._categorical else blocks[0])

    def _project_sparse_rows(self, rows: np.ndarray) -> np.ndarray:
        matrix = self._table.values[rows]
        matrix.data[np.isin(matrix.indices, self._skipped) | ~np.isfinite(matrix.data)] = 0
        return self._project_points(matrix)

    def _scale_numeric_values(self, rows: np.ndarray) -> np.ndarray:
        values = self._get_numeric_values(rows)
        np.clip(values, self._lower, self._upper, out=values)
        values -= self._center
        values /= self._scale
        scaled = values.astype(np.float32)
        scaled[np.isnan(scaled)] = 0
        return scaled

    def _get_numeric_values(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self._table.values[rows].take(self._numeric, axis=1), float)

    def _embed_categories(self, rows: np.ndarray, column: int) -> np.ndarray:
        all_codes = self._table.values[:, column]
        level_count = int(np.fmax.reduce(all_codes, initial=0)) + 2
        codes = np.nan_to_num(all_codes[rows], nan=-1).astype(int)
        if level_count <= MAX_ONE_HOT_LEVELS:
            return np.eye(level_count, dtype=np.float32)[codes]
        if self._table.values.shape[1] == 1 and column in self._table.categories:
            from sklearn.feature_extraction.text import HashingVectorizer

            texts = np.append(self._table.categories[column], "")[codes]
            vectorizer = HashingVectorizer(
                n_features=TEXT_DIMENSION, token_pattern=r"\w+", dtype=np.float32
            )
            return vectorizer.transform(texts).toarray()
        # Random unit vectors are nearly orthogonal, as one-hot vectors are.
        bits = np.random.default_rng(column).integers(256, size=(level_count, 4), dtype=np.uint8)
        return (np.unpackbits(bits[codes], axis=1) * np.float32(2) - 1) / np.float32(32**0.5)

    def _project_points(self, points: Any) -> np.ndarray:
        """Add each coordinate, with a random sign, to one of `max_dimension` coordinates."""
        is_sparse = sparse.issparse(points)
        if points.shape[1] <= self._max_dimension:
            return points.toarray() if is_sparse else points
        columns = points.indices if is_sparse else np.arange(points.shape[1])
        hashes = hash_array(columns.astype(np.int64)) % np.uint64(2 * self._max_dimension)
        targets, bits = np.divmod(hashes.astype(int), 2)
        if is_sparse:
            entries = points.data * (2 * bits - 1), targets, points.indptr
            return sparse.csr_array(entries, (points.shape[0], self._max_dimension)).toarray()
        projection = np.zeros((len(columns), self._max_dimension), np.float32)
        projection[columns, targets] = 2 * bits - 1
        return points @ projection


class NeighborProbe:
    """The distances from `queries` to `references`, both rows of `table`, without self-pairs."""

    def __init__(
        self,
        table: FeatureTable,
        queries: np.ndarray,
        references: np.ndarray,
        skipped_columns: Sequence[int] = (),
    ) -> None:
        rng = np.random.default_rng(0)
        if len(queries) > MAX_QUERY_COUNT:
            queries = rng.choice(queries, MAX_QUERY_COUNT, replace=False)
        self.queries, self.references = queries, references
        rows, indices = np.unique(np.concatenate([queries, references]), return_inverse=True)
        points = FeatureEmbedding(table, references, skipped_columns).transform(rows)[indices]
        query_points, reference_points = np.split(points, [len(queries)])
        # The query's own norm is constant in a row of the matrix, so it is omitted.
        self.distances = (-2 * query_points) @ reference_points.T
        self.distances += np.einsum("ij,ij->i", reference_points, reference_points)
        # Ties must be broken at random for each query, or they would follow the row order.
        jitter = 1e-4 * rng.random(2 * len(references), np.float32)
        windows = np.lib.stride_tricks.sliding_window_view(jitter, len(references))
        self.distances += windows[rng.integers(len(references), size=len(queries))]
        self.distances[queries[:, None] == references] = np.inf

    def find_neighbors(self, is_excluded: np.ndarray | None = None) -> np.ndarray:
        """Return each query's nearest row among the references that `is_excluded` leaves."""
        if is_excluded is None:
            return self.references[self.distances.argmin(axis=1)]
        penalties = is_excluded * np.float32(1e30)  # finite, so that a self-pair stays last
        return self.references[np.add(penalties, self.distances, out=penalties).argmin(axis=1)]

    def compare_errors(self, y: np.ndarray, is_related: np.ndarray) -> ErrorComparison:
        """Compare excluding the related references with excluding as many at random."""
        order = np.random.default_rng(1).permutation(len(self.references))
        shuffled = self.find_neighbors(is_related.take(order, axis=1))
        return compare_neighbor_errors(y, self.queries, shuffled, self.find_neighbors(is_related))


def compare_neighbor_errors(
    y: np.ndarray, queries: np.ndarray, shuffled: np.ndarray, held_out: np.ndarray
) -> ErrorComparison:
    """Compare two choices of a neighbour for each of `queries`. All three are row indices.

    `y` holds class ids (n,), or regression targets (n, k).
    """
    targets = y[np.stack([queries, shuffled, held_out])]
    if y.ndim == 1:
        losses = robust_losses = (targets[1:] != targets[0]).astype(float)
        baseline = 1 - np.sum((np.bincount(targets[0]) / len(queries)) ** 2)
    else:
        losses = np.mean((targets[1:] - targets[0]) ** 2, axis=2)
        clipped = targets.clip(*np.quantile(targets[0], [0.02, 0.98], axis=0))
        robust_losses = np.mean((clipped[1:] - clipped[0]) ** 2, axis=2)
        baseline = 2 * clipped[0].var(axis=0).mean()
    shuffled_loss, held_out_loss = np.minimum(robust_losses.mean(axis=1), baseline)
    increase = held_out_loss - shuffled_loss
    if not increase > 0:
        return ErrorComparison(losses[0].mean(), losses[1].mean(), 0.0, 0.0, 0.0, 0.0)
    differences = robust_losses[1] - robust_losses[0]
    return ErrorComparison(
        shuffled_error=losses[0].mean(),
        held_out_error=losses[1].mean(),
        lost_gain=increase / (baseline - shuffled_loss),
        absolute_increase=increase / baseline,
        relative_increase=increase / held_out_loss,
        z_score=increase * len(queries) / np.linalg.norm(differences),
    )


def _compute_clip_bounds(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return extreme quantiles of the finite values in each column, or 0 if it has none."""
    ordered = np.sort(np.where(np.isfinite(sample), sample, np.nan), axis=0)  # NaN sorts last
    counts, columns = (~np.isnan(ordered)).sum(axis=0), np.arange(sample.shape[1])
    trimmed = (CLIP_QUANTILE * counts).astype(int)
    lower, upper = ordered[trimmed, columns], ordered[counts - 1 - trimmed, columns]
    return np.nan_to_num(lower), np.nan_to_num(upper)
