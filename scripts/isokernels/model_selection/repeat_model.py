"""Estimate how many rows of an independent sample would repeat, from each point's neighbours.

Two points are neighbours if they differ in one variable. In a discrete population, a point is about
as probable as its neighbours. Points with a continuous variable have no informative neighbours.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from isokernels.duplicates import find_first_occurrences
from isokernels.model_selection.feature_table import FeatureTable, encode_values

MAX_DENSE_SIZE = 2**25  # values of a sparse matrix that is converted to an array
MAX_TOKEN_COUNT = 16  # variables into which a text is split
MIN_LEVEL_SIZE = 5  # mean rows for each value of a single variable that is taken as discrete
MAX_LEVEL_COUNT = 16  # of such a variable, if it is numeric
MIN_SCREENED_COLUMN_COUNT = 16


def estimate_repeat_count(
    table: FeatureTable, first_rows: np.ndarray, counts: np.ndarray
) -> float | None:
    """Return the expected number of rows that repeat an earlier point, or None if unknown.

    `first_rows` holds one row of `table` for each point, and `counts` its number of rows.
    """
    values = table.values[first_rows]
    if table.is_sparse:
        if len(np.unique(values.data)) > len(first_rows):
            return 0.0  # continuous values, such as tf-idf weights
        columns, indices = np.unique(values.indices, return_inverse=True)
        if len(first_rows) * len(columns) > MAX_DENSE_SIZE:
            return None
        shape = len(first_rows), len(columns)
        values = sparse.csr_array((values.data, indices, values.indptr), shape).toarray()
    if not _may_have_neighbors(values):
        return 0.0

    variables = _extract_variables(values)
    if len(variables) < 2:
        # Continuous columns have equal codes too, since every point has its own value.
        is_categorical = (
            len(counts) <= MAX_LEVEL_COUNT
            or len(table.categorical_columns) == values.shape[1]
            or len(np.unique(values)) == 2
        )
        if is_categorical and counts.mean() >= MIN_LEVEL_SIZE:
            return float(counts.sum() - len(counts))
        if values.shape[1] == 1 and 0 in table.categories:
            variables = _split_texts(table.categories[0], values[:, 0])
    rng = np.random.default_rng(0)
    weights = rng.integers(2**63, size=len(variables)) | 1
    hashes = np.zeros(len(counts), np.int64)  # linear, so that one variable can be subtracted
    for weight, codes in zip(weights, variables, strict=True):
        hashes += weight * codes
    rates = _estimate_rates_by_independence(variables, weights, hashes, counts)
    numeric_columns = np.setdiff1d(np.arange(values.shape[1]), table.categorical_columns)
    grid_rates = _estimate_rates_on_grid(values, numeric_columns, counts)
    return max(_count_repeats(rates, counts), _count_repeats(grid_rates, counts))


def _may_have_neighbors(values: np.ndarray) -> bool:
    """Return False if almost no two points agree in the left or the right half of the columns.

    This is a shortcut for wide data, such as images. One variable may span the two halves, but
    then the others still have neighbours.
    """
    if values.shape[1] < MIN_SCREENED_COLUMN_COUNT:
        return True
    halves = np.array_split(np.nan_to_num(values, nan=-1, posinf=-2, neginf=-3), 2, axis=1)
    return any(
        np.mean(find_first_occurrences(np.ascontiguousarray(half, float)) != np.arange(len(half)))
        > 0.01
        for half in halves
    )


def _extract_variables(values: np.ndarray) -> list[np.ndarray]:
    """Return the codes of each distinct variable. Exclusive indicator columns form one variable."""
    variables: list[np.ndarray] = []
    one_hot_codes: list[np.ndarray] = []
    for column in values.T:
        codes = encode_values(column)
        if codes.max() > 1 or (codes.max() == 1 and np.isnan(column).any()):
            variables.append(codes)
        elif codes.max() == 1:
            active_rows = np.flatnonzero(column == column.max())
            for group in reversed(one_hot_codes):
                if not group[active_rows].any():
                    break
            else:
                one_hot_codes.append(group := np.zeros(len(column), np.intp))
            group[active_rows] = 1 + active_rows[0]
    variables += map(encode_values, one_hot_codes)
    return list({codes.tobytes(): codes for codes in variables}.values())


def _split_texts(texts: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
    """Return the codes of the first, second, ... word of each text, or of its characters."""
    texts = np.append(texts, "")[np.nan_to_num(codes, nan=-1).astype(int)]
    last = MAX_TOKEN_COUNT - 1
    if any(" " in text for text in texts):
        token_lists = [text.split(" ", last) for text in texts]
    else:
        token_lists = [[*text[:last], text[last:]] for text in texts]
    padded = [tokens + [None] * (MAX_TOKEN_COUNT - len(tokens)) for tokens in token_lists]
    return [codes for codes in map(encode_values, np.array(padded, object).T) if codes.any()]


def _estimate_rates_by_independence(
    variables: list[np.ndarray], weights: np.ndarray, hashes: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return each point's expected number of rows, estimated without its own rows.

    If a variable is independent of the others, a point's neighbours along it outnumber the point
    by the odds against its value. Both sides are summed over the variables.
    """
    neighbor_counts, odds = np.zeros((2, len(counts)))
    for weight, codes in zip(weights, variables, strict=True):
        remainder_ids = encode_values(hashes - weight * codes)
        neighbors = np.bincount(remainder_ids, counts)[remainder_ids] - counts
        same_value = np.bincount(codes, counts)[codes] - counts
        other_value = np.maximum(counts.sum() - counts - neighbors - same_value, 1)
        neighbor_counts += neighbors
        with np.errstate(divide="ignore"):
            odds += other_value / same_value
    return neighbor_counts / odds


def _estimate_rates_on_grid(
    values: np.ndarray, numeric_columns: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return the mean count of the points that are one rounding step from each point.

    Unlike the estimate by independence, this holds for one column and for correlated columns.
    """
    totals, direction_count = np.zeros(len(counts)), 0
    if values.shape[1] >= MIN_SCREENED_COLUMN_COUNT:
        return totals
    columns = [np.unique(column, return_inverse=True) for column in values.T]
    weights = np.random.default_rng(0).integers(2**63, size=len(columns)) | 1
    hashes = weights @ np.array([ranks for _, ranks in columns])
    index = pd.Index(hashes)
    for column in numeric_columns:
        levels, ranks = columns[column]
        if len(levels) > 2:
            steps = np.diff(levels)
            is_adjacent = np.append(steps < 1.5 * np.nanmin(steps), False)
            lower = np.flatnonzero(is_adjacent[ranks])
            upper = index.get_indexer(hashes[lower] + weights[column])
            lower, upper = lower[upper >= 0], upper[upper >= 0]
            totals[lower] += counts[upper]
            totals[upper] += counts[lower]
            direction_count += 2
    return totals / max(direction_count, 1)


def _count_repeats(rates: np.ndarray, counts: np.ndarray) -> float:
    """Return the expected number of repeats, if each point's count is Poisson with its rate."""
    rates = np.maximum(rates, 1e-9)
    return float(counts @ (1 + np.expm1(-rates) / rates))
