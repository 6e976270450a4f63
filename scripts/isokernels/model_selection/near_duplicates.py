"""Detect small isolated clusters of rows, such as the augmented versions of one example."""

import numpy as np

from isokernels.model_selection.column_checks import is_identifier_name
from isokernels.model_selection.feature_table import FeatureTable
from isokernels.model_selection.neighbor_probe import (
    ErrorComparison,
    FeatureEmbedding,
    compare_neighbor_errors,
)
from isokernels.model_selection.splitters import rank_within_id

MAX_CLUSTER_SIZE = 32  # near-duplicates of one row
MIN_CLUSTER_COUNT = 24  # fewer clusters are taken for the modes of a distribution
MIN_DISTANCE_RATIO = 1.4  # between the nearest row outside a cluster and the farthest inside
MAX_GAP_PROBABILITY = 1e-3
MIN_CLUSTERED_FRACTION = 0.15
MIN_CONTINUOUS_LEVELS = 32
SAMPLE_SIZE = 1024  # rows that give the scales of the columns
QUERY_COUNT = 384
DIMENSION = 32
MIN_DISTANCE = 0.01  # in standard deviations; float32 does not resolve much smaller distances
_BATCH_SIZE = 2048  # rows


def check_near_duplicates(
    table: FeatureTable, y: np.ndarray, rows: np.ndarray, test_rows: np.ndarray
) -> tuple[float, ErrorComparison] | None:
    """Return the fraction of rows with near-duplicates, and the errors, if those leak.

    `y` holds class ids (n,), or regression targets (n, k). If `test_rows` is not empty, only its
    near-duplicates among `rows` count.
    """
    max_cluster_size = min(MAX_CLUSTER_SIZE, len(rows) // MIN_CLUSTER_COUNT)
    rng = np.random.default_rng(0)
    sample_rows = rng.choice(rows, min(len(rows), SAMPLE_SIZE), replace=False)
    embedding = _embed_continuous_columns(table, sample_rows)
    if max_cluster_size < 1 or embedding is None:
        return None
    queries = test_rows if len(test_rows) else rows
    queries = rng.choice(queries, min(len(queries), QUERY_COUNT), replace=False)
    distances, neighbors = _find_neighbors(embedding, queries, rows, 2 * max_cluster_size + 1)

    # Rounding produces ties and gaps, so distances within a few steps are not told apart.
    distances = np.maximum(
        distances, max(4 * embedding.estimate_resolution(sample_rows), MIN_DISTANCE)
    )
    cluster_sizes = _find_cluster_sizes(distances, max_cluster_size)
    if y.ndim == 1:  # a cluster may be a whole class
        class_sizes = np.bincount(y[rows], minlength=y.max() + 1)
        cluster_sizes[2 * (cluster_sizes + 1) > class_sizes[y[queries]]] = 0
    clustered_fraction = float(np.mean(cluster_sizes > 0))
    if clustered_fraction < MIN_CLUSTERED_FRACTION:
        return None
    held_out = neighbors[np.arange(len(queries)), cluster_sizes]
    comparison = compare_neighbor_errors(y, queries, neighbors[:, 0], held_out)
    return (clustered_fraction, comparison) if comparison.is_group_leak else None


def _embed_continuous_columns(
    table: FeatureTable, sample_rows: np.ndarray
) -> FeatureEmbedding | None:
    """Return an embedding without the discrete columns, whose levels are clusters by nature."""
    sample = table.values[sample_rows]
    if table.is_sparse:
        is_continuous = 2 * len(np.unique(sample.data)) > sample.nnz
        return FeatureEmbedding(table, sample_rows, (), DIMENSION) if is_continuous else None
    ordered = np.sort(sample, axis=0)
    level_counts = 1 + np.count_nonzero(ordered[1:] > ordered[:-1], axis=0)
    is_skipped = level_counts < min(MIN_CONTINUOUS_LEVELS, len(sample) // 4)
    is_skipped[list(table.categorical_columns)] = True
    is_skipped[np.flatnonzero([is_identifier_name(name) for name in table.names])] = True
    if is_skipped.all():
        return None
    return FeatureEmbedding(table, sample_rows, np.flatnonzero(is_skipped).tolist(), DIMENSION)


def _find_neighbors(
    embedding: FeatureEmbedding, queries: np.ndarray, rows: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and indices of each query's `count` nearest other `rows`."""
    query_points = embedding.transform(queries)
    scaled_queries = np.column_stack([-2 * query_points, np.ones(len(queries), np.float32)])
    # A score is a squared distance without the query's norm. Only scores below a query's current
    # worst are collected, so after the first batches the cost is that of the matrix product.
    best_scores = np.full((len(queries), count), np.inf, np.float32)
    best_rows = np.zeros((len(queries), count), np.intp)
    thresholds, candidates = best_scores[:, :1], []
    # A random order keeps a sorted file from improving on the best scores in every batch.
    starts = np.random.default_rng(0).permutation(np.arange(0, len(rows), _BATCH_SIZE))
    for batch_count, start in enumerate(starts, 1):
        batch = rows[start : start + _BATCH_SIZE]
        points = embedding.transform(batch)
        scores = scaled_queries @ np.column_stack([points, np.einsum("ij,ij->i", points, points)]).T
        indices, columns = np.divmod(np.flatnonzero(scores < thresholds), len(batch))
        is_other = queries[indices] != batch[columns]
        indices, columns = indices[is_other], columns[is_other]
        candidates.append((indices, scores[indices, columns], batch[columns]))
        if batch_count.bit_count() == 1 or batch_count == len(starts):
            merged = map(np.concatenate, zip(*candidates, strict=True))
            best_scores, best_rows = _merge_candidates(best_scores, best_rows, *merged)
            thresholds, candidates = best_scores.max(axis=1, keepdims=True), []
    order = np.argsort(best_scores, axis=1)
    squares = np.take_along_axis(best_scores, order, 1) + (query_points**2).sum(axis=1)[:, None]
    return np.sqrt(np.maximum(squares, 0)), np.take_along_axis(best_rows, order, 1)


def _merge_candidates(
    best_scores: np.ndarray,
    best_rows: np.ndarray,
    query_indices: np.ndarray,
    scores: np.ndarray,
    rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's lowest scores and their rows, among its best and the new candidates."""
    if not len(rows):
        return best_scores, best_rows
    count, ranks = best_scores.shape[1], rank_within_id(query_indices)
    padding = (0, 0), (0, int(ranks.max()) + 1)
    best_scores = np.pad(best_scores, padding, constant_values=np.inf)
    best_rows = np.pad(best_rows, padding)
    best_scores[query_indices, count + ranks] = scores
    best_rows[query_indices, count + ranks] = rows
    kept = np.argpartition(best_scores, count - 1, axis=1)[:, :count]
    return np.take_along_axis(best_scores, kept, 1), np.take_along_axis(best_rows, kept, 1)


def _find_cluster_sizes(distances: np.ndarray, max_size: int) -> np.ndarray:
    """Return how many of each query's sorted `distances` precede a significant gap, or 0.

    At a locally uniform density in m dimensions, k log(r[k+1] / r[k]) is exponential with mean
    1 / m for each rank k. The ranks past `max_size` estimate that mean.
    """
    log_ratios = np.diff(np.log(distances), axis=1)
    spacings = log_ratios * np.arange(1, log_ratios.shape[1] + 1)
    min_spacing = -np.log(MAX_GAP_PROBABILITY) * spacings[:, max_size:].mean()
    is_gap = ((log_ratios >= np.log(MIN_DISTANCE_RATIO)) & (spacings >= min_spacing))[:, :max_size]
    return np.where(is_gap.any(axis=1), max_size - is_gap[:, ::-1].argmax(axis=1), 0)
