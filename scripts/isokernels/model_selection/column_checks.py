"""Find columns and values that would distort a learning curve. NaN is a missing value."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from isokernels.model_selection.feature_table import create_feature_table

MIN_ROW_COUNT = 20  # in fewer rows, integers may increase by chance
MAX_SAMPLE_SIZE = 1024
DOMINANT_VARIANCE_FRACTION = 0.95
MIN_UNIQUE_FRACTION = 0.9  # of the values of a column that is named as an identifier
MIN_RESTARTING_FRACTION = 0.3  # unique values of a counter that restarts, as in a test file
MAX_OUTLIER_FRACTION = 0.05  # of the rows; more frequent values are part of the distribution
MIN_OUTLIER_RATIO = 30  # of an outlier's deviation to the largest deviation of the other values
_BATCH_SIZE = 2**20  # values, so that no copy of X is made
_IDENTIFIER_NAME = re.compile(r"(?i:(.*[ _.-])?(id|idx)|index|unnamed: \d+)|.*[a-z](Id|ID)")


def is_identifier_name(name: str) -> bool:
    """Return whether `name` is like `id`, `patient_id`, `PassengerId` or `index`."""
    return _IDENTIFIER_NAME.fullmatch(name) is not None


def find_identifier_columns(X: np.ndarray, column_names: Sequence[str]) -> list[int]:
    """Return the integer columns of `X` (n, c) that number the rows.

    Such a column is strictly monotonic, consists of consecutive integers in any order, counts up
    with restarts, or is named as an identifier and nearly unique.
    """
    if len(X) < MIN_ROW_COUNT or X.shape[1] < 2:
        return []
    head = np.asarray(X[:MIN_ROW_COUNT], float)
    is_varied = (np.diff(np.sort(head, axis=0), axis=0) != 0).mean(axis=0) > 0.8
    is_integer = ((head == head.round()) | np.isnan(head)).all(axis=0)
    identifiers = []
    for index in np.flatnonzero(is_varied & is_integer):
        column = X[:, index].astype(float)
        column = column[np.isfinite(column)]
        if len(column) < MIN_UNIQUE_FRACTION * len(X) or (column != column.round()).any():
            continue
        if _is_identifier(column, column_names[int(index)]):
            identifiers.append(int(index))
    return identifiers


def find_outlier(X: np.ndarray, skipped_columns: Sequence[int] = ()) -> tuple[int, int] | None:
    """Return the row and column of a value of `X` (n, c) that would distort scales, or None.

    Outliers are at most 5% of a column's values, deviate from its median at least 30 times as far
    as all its other values, and have more variance than all of those together. A heavy tail has no
    such gap. The first outlier of the column with the largest gap is returned.
    """
    if len(X) < MIN_ROW_COUNT or not X.shape[1]:
        return None
    central_ranges = _estimate_central_ranges(X)
    full_ranges = np.nan_to_num(np.fmax.reduce(X, axis=0).astype(float) - np.fmin.reduce(X, axis=0))
    is_checked = ~np.isin(np.arange(X.shape[1]), skipped_columns)
    is_dense = central_ranges > 0
    # A mostly constant column, such as a border pixel, takes its scale from the other columns.
    shared_scale = np.quantile(
        full_ranges[is_dense] if is_dense.any() else full_ranges, 0.9, method="lower"
    )
    scales = np.where(is_dense, central_ranges, shared_scale)
    is_checked &= (scales > 0) & (full_ranges > MIN_OUTLIER_RATIO / 2 * scales)
    max_ratio, outlier = float(MIN_OUTLIER_RATIO), None
    for index in np.flatnonzero(is_checked):
        min_deviation = 0.0 if is_dense[index] else shared_scale
        ratio, row = _measure_outlier_gap(X[:, index].astype(float), min_deviation)
        if ratio >= max_ratio:
            max_ratio, outlier = ratio, (row, int(index))
    return outlier


def find_dominant_column(
    X: np.ndarray, skipped_columns: Sequence[int] = ()
) -> tuple[int, float] | None:
    """Return a column of `X` (n, c) with over 95% of the total variance, and its fraction.

    `skipped_columns` are left out of the total too.
    """
    if len(X) < MIN_ROW_COUNT or X.shape[1] < 2:
        return None
    variances = _compute_variances(X)
    variances[list(skipped_columns)] = 0
    if np.count_nonzero(variances) < 2:
        return None
    fraction = float(variances.max() / variances.sum())
    return (int(variances.argmax()), fraction) if fraction >= DOMINANT_VARIANCE_FRACTION else None


def extract_numeric_columns(X: Any) -> tuple[np.ndarray, list[str], list[int]]:
    """Return the values (n, c), names and positions of the numeric columns of any library input.

    Text and sparse matrices have none. The values keep the dtype of a floating-point array.
    """
    table = create_feature_table(X)
    if table.is_sparse:
        return np.empty((table.values.shape[0], 0)), [], []
    positions = [i for i in range(len(table.names)) if i not in table.categorical_columns]
    values = table.values[:, positions] if table.categorical_columns else table.values
    if values.dtype.kind != "f":
        values = values.astype(float)
    return values, [table.names[i] for i in positions], positions


def _is_identifier(column: np.ndarray, name: str) -> bool:
    if np.ptp(column) < MIN_RESTARTING_FRACTION * len(column) - 1:
        return False  # without a sort, which most columns of an image would otherwise need
    steps, levels = np.diff(column), np.unique(column)
    unique_fraction = len(levels) / len(column)
    return bool(
        (steps > 0).all()
        or (steps < 0).all()
        or (unique_fraction == 1 and np.mean(np.diff(levels) == 1) > 0.7)
        or (unique_fraction > MIN_RESTARTING_FRACTION and np.mean(steps == 1) > 0.9)
        or (unique_fraction > MIN_UNIQUE_FRACTION and is_identifier_name(name))
    )


def _estimate_central_ranges(X: np.ndarray) -> np.ndarray:
    """Return each column's range in a row sample, without tails that could hold its outliers."""
    rows = np.random.default_rng(0).choice(len(X), min(len(X), MAX_SAMPLE_SIZE), replace=False)
    sample = np.sort(X[rows].astype(float), axis=0)  # NaN sorts last
    counts, columns = (~np.isnan(sample)).sum(axis=0), np.arange(X.shape[1])
    trimmed = np.minimum(np.ceil(2 * MAX_OUTLIER_FRACTION * counts).astype(int), counts // 2)
    return sample[counts - 1 - trimmed, columns] - sample[trimmed, columns]


def _measure_outlier_gap(column: np.ndarray, min_deviation: float) -> tuple[float, int]:
    """Return the largest ratio of consecutive extreme deviations, and the first row beyond it.

    Deviations below `min_deviation` count as `min_deviation`.
    """
    rows = np.flatnonzero(np.isfinite(column))
    if len(rows) < MIN_ROW_COUNT:
        return 0.0, 0
    deviations = np.abs(column[rows] - np.median(column[rows]))
    descending = np.sort(deviations)[::-1]
    # The non-zero values of a sparse column, such as amounts, are not all outliers.
    max_count = max(int(np.count_nonzero(deviations)) // 2, 1)
    max_count = min(max_count, int(np.ceil(MAX_OUTLIER_FRACTION * len(rows))))
    next_deviations = np.maximum(descending[1 : max_count + 1], min_deviation)
    if not (descending[0] and next_deviations.all()):
        return 0.0, 0
    ratios = descending[:max_count] / next_deviations
    count = int(ratios.argmax()) + 1
    squares = (descending / descending[0]) ** 2
    if squares[:count].sum() < squares[count:].sum():
        return 0.0, 0
    return float(ratios[count - 1]), int(rows[np.argmax(deviations >= descending[count - 1])])


def _compute_variances(X: np.ndarray) -> np.ndarray:
    """Return the variance of the finite values in each column, over all rows."""
    origin = np.fmax.reduce(X, axis=0).astype(float)  # makes a constant column exactly 0
    origin[~np.isfinite(origin)] = 0
    counts, sums, squares = np.zeros((3, X.shape[1]))
    step = _BATCH_SIZE // X.shape[1] + 1
    for start in range(0, len(X), step):
        batch = X[start : start + step] - origin
        counts += len(batch)
        if not (is_finite := np.isfinite(batch)).all():
            counts -= (~is_finite).sum(axis=0)
            batch[~is_finite] = 0
        sums += batch.sum(axis=0)
        squares += np.einsum("ij,ij->j", batch, batch)
    counts = np.maximum(counts, 1)
    return np.maximum(squares / counts - (sums / counts) ** 2, 0)
