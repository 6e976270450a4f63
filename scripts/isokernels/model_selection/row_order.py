"""Detect rows that depend on adjacent rows, as those of one subject or recording do."""

import numpy as np
import pandas as pd

from isokernels.model_selection.feature_table import FeatureTable, encode_values
from isokernels.model_selection.neighbor_probe import (
    MAX_EMBEDDING_DIMENSION,
    MAX_REFERENCE_COUNT,
    MIN_LOST_GAIN,
    ErrorComparison,
    NeighborProbe,
)
from isokernels.model_selection.splitters import rank_within_id

RUN_COUNT = 64  # contiguous runs that are sampled from a long file
# The fraction of the file that is held out on each side of a row. In a sorted file, a wide window
# would hold out a region of the feature space.
WINDOW, SORTED_WINDOW = 0.1, 0.04
MIN_ERROR_RATIO = 5  # at which a third of MIN_LOST_GAIN is enough
MIN_CONCENTRATION = 0.15
MIN_MONOTONIC_FRACTION = 0.8  # the net fraction of a sort key's steps that have one sign
MAX_KEY_LEVELS = 8  # of a numeric sort key that may be in any order, as categories are
MAX_KEY_COUNT = 32
MIN_KEY_R2 = 0.9  # of a column that counts as a function of the sort key
GAP_FRACTIONS = (1 / 64, 1 / 32, 1 / 16, 1 / 8)  # of the file
MAX_CLASS_IMBALANCE = 0.2  # total variation distance between a quarter's classes and the file's


def check_row_order(table: FeatureTable, y: np.ndarray, rows: np.ndarray) -> ErrorComparison | None:
    """Return the errors of shuffled and contiguous test sets if `rows` depend on adjacent rows.

    `y` holds class ids (n,), or regression targets (n, k).
    """
    positions = np.zeros(len(y), np.float32)
    positions[rows] = _compute_class_positions(y[rows] if y.ndim == 1 else 0 * rows)
    sample = _sample_runs(rows)
    key_columns, is_sorted = _find_key_columns(table, y, sample)
    # The leak must show without the sort keys, which explain why adjacent rows are similar, and
    # with them, since the estimator sees them.
    for skipped_columns in [key_columns, []] if key_columns else [[]]:
        probe = NeighborProbe(table, sample, sample, skipped_columns)
        lags = np.abs(positions[probe.queries, None] - positions[probe.references])
        if is_sorted and skipped_columns == key_columns and not _is_concentrated(probe, positions):
            return None
        comparison = probe.compare_errors(y, lags < (SORTED_WINDOW if is_sorted else WINDOW))
        is_leak = comparison.has_lost_gain(MIN_LOST_GAIN) or (
            comparison.has_lost_gain(MIN_LOST_GAIN / 3)
            and comparison.has_error_ratio(MIN_ERROR_RATIO)
        )
        if not is_leak:
            return None
    return comparison


def order_for_blocks(rows: np.ndarray, class_ids: np.ndarray) -> np.ndarray:
    """Return `rows` in file order, or with their classes interleaved if those are clustered.

    A contiguous range of the interleaved rows is a contiguous range of each class.
    """
    frequencies = np.bincount(class_ids) / len(rows)
    imbalance = max(
        np.abs(np.bincount(part, minlength=len(frequencies)) / len(part) - frequencies).sum() / 2
        for part in np.array_split(class_ids, min(4, len(rows)))
    )
    if imbalance <= MAX_CLASS_IMBALANCE:
        return rows
    return rows[np.argsort(_compute_class_positions(class_ids), kind="stable")]


def estimate_gap(table: FeatureTable, y: np.ndarray, sequence: np.ndarray) -> int:
    """Return the lag in `sequence`, in rows, past which nearest neighbours are not concentrated."""
    positions = np.zeros(len(y), np.float32)
    positions[sequence] = np.arange(len(sequence)) / len(sequence)
    sample = _sample_runs(np.sort(sequence))
    probe = NeighborProbe(table, sample, sample, _find_key_columns(table, y, sample)[0])
    lags = np.abs(positions[probe.queries, None] - positions[probe.references])
    gap = 0.0
    for lower, upper in zip((0, *GAP_FRACTIONS), GAP_FRACTIONS, strict=False):
        is_excluded = lags <= lower
        neighbor_lags = np.abs(
            positions[probe.find_neighbors(is_excluded)] - positions[probe.queries]
        )
        expected = np.count_nonzero(~is_excluded & (lags <= upper)) / max((~is_excluded).sum(), 1)
        margin = 0.05 + 3 * np.sqrt(expected / len(probe.queries))
        if np.mean(neighbor_lags <= upper) > 1.5 * expected + margin:
            gap = upper
    return int(gap * len(sequence))


def _is_concentrated(probe: NeighborProbe, positions: np.ndarray) -> bool:
    """Return whether far more nearest neighbours are inside `SORTED_WINDOW` than just outside it.

    In a sorted file, holding out adjacent rows raises the error even if they are independent.
    """
    lags = np.abs(positions[probe.find_neighbors()] - positions[probe.queries])
    inside, outside = np.histogram(lags, [0, SORTED_WINDOW, 2 * SORTED_WINDOW])[0]
    return bool(inside - outside >= MIN_CONCENTRATION * len(lags) + 3 * np.sqrt(inside + outside))


def _compute_class_positions(class_ids: np.ndarray) -> np.ndarray:
    """Return each row's position in (0, 1) among the rows of its class."""
    return (rank_within_id(class_ids) + 0.5) / np.bincount(class_ids)[class_ids]


def _sample_runs(rows: np.ndarray) -> np.ndarray:
    """Return `rows`, or evenly spaced contiguous runs of them if they are too many."""
    if len(rows) <= MAX_REFERENCE_COUNT:
        return rows
    length = MAX_REFERENCE_COUNT // RUN_COUNT
    starts = np.linspace(0, len(rows) - length, RUN_COUNT).astype(int)
    return rows[(starts[:, None] + np.arange(length)).ravel()]


def _find_key_columns(
    table: FeatureTable, y: np.ndarray, rows: np.ndarray
) -> tuple[list[int], bool]:
    """Return the features that the order of `rows` determines, and whether it has a sort key.

    A regression target can be the key.
    """
    if y.ndim == 1:
        rows = rows[np.argsort(y[rows], kind="stable")]
    column_count = table.values.shape[1]
    if table.is_sparse and column_count <= MAX_EMBEDDING_DIMENSION:
        values = table.values[rows].toarray()
    else:
        values = np.empty((len(rows), 0)) if table.is_sparse else table.values[rows].astype(float)
    feature_count = values.shape[1]
    class_ids = y[rows] if y.ndim == 1 else 0 * rows
    values = values if y.ndim == 1 else np.hstack([values, y[rows]])
    keys = _find_sort_keys(values, class_ids, table.categorical_columns)
    skipped = np.union1d(keys, _find_functions_of_keys(values, keys)).astype(int)
    return skipped[skipped < feature_count].tolist(), bool(keys)


def _find_sort_keys(
    values: np.ndarray, class_ids: np.ndarray, categorical_columns: tuple[int, ...]
) -> list[int]:
    """Return the columns by which the rows of each class are sorted, lexicographically."""
    with np.errstate(invalid="ignore"):
        steps = np.diff(values, axis=0)
    signs = (steps > 0).astype(np.int8) - (steps < 0)
    is_tied = np.diff(class_ids) == 0  # whether consecutive rows agree in all keys so far
    keys: list[int] = []
    while is_tied.any() and len(keys) < MAX_KEY_COUNT:
        tied_signs = signs[is_tied]
        step_counts = np.count_nonzero(tied_signs, axis=0)
        is_key = np.abs(tied_signs.sum(axis=0)) >= MIN_MONOTONIC_FRACTION * step_counts
        parent_ids = np.concatenate([[0], np.cumsum(~is_tied)])
        for column in np.flatnonzero(~is_key & (step_counts < 0.5 * len(tied_signs))):
            if len(np.unique(values[:, column])) <= MAX_KEY_LEVELS or column in categorical_columns:
                # Each level is one run within its parent.
                levels = encode_values(np.column_stack([parent_ids, values[:, column]]))
                is_key[column] = levels.max() == parent_ids[-1] + step_counts[column]
        new_keys = np.flatnonzero(is_key & (step_counts > 0))
        if not len(new_keys):
            break
        keys += new_keys.tolist()
        is_tied &= ~signs[:, new_keys].any(axis=1)
    return keys


def _find_functions_of_keys(values: np.ndarray, keys: list[int]) -> np.ndarray:
    """Return the columns that are nearly a smooth function of the first two `keys`."""
    if not keys:
        return np.empty(0, int)
    # Ranks make the fit invariant to monotonic transformations and robust to outliers.
    sample = pd.DataFrame(values[:: len(values) // 1024 + 1])
    ranks = sample.rank(pct=True, na_option="bottom").to_numpy()
    basis = np.hstack([np.polynomial.legendre.legvander(2 * ranks[:, i] - 1, 5) for i in keys[:2]])
    residuals = ranks - basis @ np.linalg.lstsq(basis, ranks)[0]
    return np.flatnonzero(residuals.var(axis=0) <= (1 - MIN_KEY_R2) * ranks.var(axis=0))
