"""Tell accidental duplicates from the repeats that a discrete population produces.

A point is a distinct feature vector, and a record is a distinct pair of point and target.
"""

from dataclasses import dataclass

import numpy as np
from pandas.util import hash_array

from isokernels.duplicates import find_differing_targets, find_first_occurrences
from isokernels.errors import ParameterError, Setting
from isokernels.model_selection.feature_table import FeatureTable, encode_values
from isokernels.model_selection.repeat_model import estimate_repeat_count
from isokernels.model_selection.splitters import rank_within_id

# Merging this fraction of the rows changes an error by about as much, and beta by about 0.01.
NEGLIGIBLE_FRACTION = 0.03
NEGLIGIBLE_COUNT = 3
# Bounds on the fraction of the observed repeats that a discrete population explains.
MIN_EXPLAINED_TO_KEEP = 0.6
MAX_EXPLAINED_TO_MERGE = 0.25
MAX_UNEXPLAINED_FRACTION = 0.15  # of the rows, if repeats are kept
HIGH_MULTIPLICITY = 5  # mean rows for each repeated point
MAX_SATURATED_POINT_COUNT = 128  # this few points, all repeated, may be a whole population
MIN_RECORD_COUNT = 8  # fewer records may have a common divisor of their counts by chance
SEQUENCE_LENGTH = 64  # rows of a sequence that is compared with earlier ones


@dataclass(frozen=True)
class DuplicateResolution:
    """The rows that remain without duplicates, and whether equal points may cross a split."""

    rows: np.ndarray  # increasing indices
    is_discrete: bool


def compute_point_ids(table: FeatureTable) -> np.ndarray:
    """Return ids 0, 1, ... that are equal for rows with equal features, up to rounding."""
    if table.is_sparse:
        return _compute_sparse_point_ids(table)
    values = np.ascontiguousarray(table.values, float)
    if not np.isfinite(values.sum()):
        is_finite = np.isfinite(values)
        # A moderate substitute keeps the column's range, to which rounding tolerances refer.
        substitutes = 3 * np.abs(values).max(axis=0, where=is_finite, initial=0) + 1
        signs = np.where(np.isnan(values), 0.5, np.sign(values))
        values = np.where(is_finite, values, signs * substitutes)
    return _renumber_groups(find_first_occurrences(values))


def compute_record_ids(point_ids: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return ids 0, 1, ... that are equal for rows with equal point and `y`, up to rounding."""
    if point_ids.max() + 1 == len(point_ids):
        return point_ids
    differs = find_differing_targets(y, y[find_first_rows(point_ids)[point_ids]])
    return encode_values(np.column_stack([point_ids, (1 + encode_values(y)) * differs]))


def find_first_rows(ids: np.ndarray) -> np.ndarray:
    """Return the index of the first occurrence of each id, for ids in order of first occurrence."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(ids), prepend=-1))


def resolve_duplicates(
    table: FeatureTable,
    point_ids: np.ndarray,
    record_ids: np.ndarray,
    target_ids: np.ndarray,
    train_count: int,
    duplicates: str,
) -> DuplicateResolution:
    """Decide which rows are duplicates, under the setting `duplicates`.

    The rows from `train_count` on are a separate test set. Raises `ParameterError` if `duplicates`
    is "auto", the data do not decide, and the decision matters.
    """
    rows = np.arange(len(point_ids))
    if duplicates == "keep":
        return DuplicateResolution(rows, is_discrete=True)
    merged = DuplicateResolution(find_first_rows(record_ids), is_discrete=False)
    if duplicates == "merge" or _is_negligible(point_ids, train_count):
        return merged

    is_original = ~_find_repeated_sequences(point_ids, record_ids)
    for part in (slice(train_count), slice(train_count, None)):
        is_original[part] &= ~_find_uniform_repeats(record_ids[part], is_original[part])
    is_original &= ~_find_repeated_continuous_targets(point_ids, record_ids, target_ids)
    rows = rows[is_original]
    original_count = int(rows.searchsorted(train_count))
    if _is_negligible(encode_values(point_ids[rows]), original_count):
        return merged

    has_excess_test_repeats = _has_excess_test_repeats(point_ids[rows], original_count)
    if has_excess_test_repeats and _is_negligible(point_ids[:train_count], train_count):
        return merged

    counts = np.bincount(point_ids[rows])
    repeat_count, point_count = len(rows) - len(counts), len(counts)
    expected_count = estimate_repeat_count(table, find_first_rows(point_ids), counts)
    if expected_count is not None:
        upper_bound = expected_count + 2 * np.sqrt(expected_count)
        # Correlated columns make the estimate too low, but duplicates never have different targets.
        has_noisy_targets = _has_independent_targets(point_ids[rows], target_ids[rows])
        min_explained = MAX_EXPLAINED_TO_MERGE if has_noisy_targets else MIN_EXPLAINED_TO_KEEP
        if not has_excess_test_repeats and upper_bound >= max(
            min_explained * repeat_count, repeat_count - MAX_UNEXPLAINED_FRACTION * len(rows)
        ):
            return DuplicateResolution(rows, is_discrete=True)
        if len(merged.rows) == len(rows) and expected_count < NEGLIGIBLE_FRACTION * len(rows):
            return merged  # replicates with different targets: no row is lost, and none leaks
        if expected_count <= min(
            NEGLIGIBLE_FRACTION * len(rows), MAX_EXPLAINED_TO_MERGE * repeat_count
        ) and not _has_point_masses(counts, len(merged.rows) - point_count):
            return merged
    raise ParameterError(
        f"{repeat_count:,} of {len(rows):,} rows repeat the features of another row, and the data "
        "do not show whether they are independent observations or accidental duplicates. Set ",
        Setting("data.duplicates", "keep"),
        " if equal rows occur naturally, as in a survey, or ",
        Setting("data.duplicates", "merge"),
        " if rows were duplicated, as by a join or by oversampling.",
    )


def _renumber_groups(first_occurrences: np.ndarray) -> np.ndarray:
    is_first = first_occurrences == np.arange(len(first_occurrences))
    return (np.cumsum(is_first) - 1)[first_occurrences]


def _compute_sparse_point_ids(table: FeatureTable) -> np.ndarray:
    matrix = table.values
    entry_hashes = hash_array(hash_array(matrix.data) + matrix.indices.astype(np.uint64))
    cumulative = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entry_hashes)])
    return encode_values(np.diff(cumulative[matrix.indptr]))


def _is_negligible(point_ids: np.ndarray, train_count: int) -> bool:
    """Return whether few of the training rows, and of the test rows, repeat an earlier point."""
    is_repeat = np.ones(len(point_ids), bool)
    is_repeat[find_first_rows(point_ids)] = False
    return all(
        part.sum() <= max(NEGLIGIBLE_COUNT, NEGLIGIBLE_FRACTION * len(part))
        for part in np.split(is_repeat, [train_count])
    )


def _has_excess_test_repeats(point_ids: np.ndarray, train_count: int) -> bool:
    """Return whether test rows match a training row far more often than training rows do."""
    train_ids, test_ids = np.split(point_ids, [train_count])
    if not len(test_ids):
        return False
    counts = np.bincount(train_ids, minlength=point_ids.max() + 1)
    expected, actual = np.mean(counts[train_ids] > 1), np.mean(counts[test_ids] > 0)
    variance = expected * (1 - expected) * (1 / len(test_ids) + 2 / train_count)
    return bool(actual > expected + NEGLIGIBLE_FRACTION + 4 * np.sqrt(variance))


def _find_repeated_sequences(point_ids: np.ndarray, record_ids: np.ndarray) -> np.ndarray:
    """Return a mask of the rows in sequences that occur earlier too, as after a concatenation."""
    row_count = len(record_ids)
    if row_count < 2 * SEQUENCE_LENGTH:
        return np.zeros(row_count, bool)
    hashes = record_ids.astype(np.uint64)
    for level in range(SEQUENCE_LENGTH.bit_length() - 1):
        hashes = hash_array(hashes[: -(2**level)]) + hashes[2**level :]
    sequence_ids = encode_values(hashes)
    # Sorted or nearly constant data repeat sequences by chance, so the points must change often.
    changes = np.cumsum(np.diff(point_ids, prepend=-1) != 0)
    is_repeated = changes[SEQUENCE_LENGTH - 1 :] - changes[: len(hashes)] >= SEQUENCE_LENGTH // 2
    is_repeated[find_first_rows(sequence_ids)] = False
    return np.convolve(is_repeated, np.ones(SEQUENCE_LENGTH)) > 0


def _find_uniform_repeats(record_ids: np.ndarray, is_considered: np.ndarray) -> np.ndarray:
    """Return a mask of the surplus rows if every record's count has a common divisor above 1."""
    is_surplus = np.zeros(len(record_ids), bool)
    ids = record_ids[is_considered]
    counts = np.bincount(ids)
    divisor = int(np.gcd.reduce(counts))
    if divisor > 1 and np.count_nonzero(counts) >= MIN_RECORD_COUNT:
        is_surplus[is_considered] = rank_within_id(ids) % divisor > 0
    return is_surplus


def _find_repeated_continuous_targets(
    point_ids: np.ndarray, record_ids: np.ndarray, target_ids: np.ndarray
) -> np.ndarray:
    """Return a mask of the rows that repeat a record whose target is continuous and noisy."""
    records = find_first_rows(record_ids)
    is_unique_target = np.bincount(target_ids[records], minlength=len(target_ids))[target_ids] == 1
    if len(records) < 1.5 * (point_ids.max() + 1) or is_unique_target[records].mean() < 0.95:
        return np.zeros(len(point_ids), bool)
    is_unique_target[records] = False
    return is_unique_target


def _has_independent_targets(point_ids: np.ndarray, target_ids: np.ndarray) -> bool:
    """Return whether a point's first two rows differ in target almost as often as any two rows."""
    is_second = rank_within_id(point_ids) == 1
    first_targets = target_ids[find_first_rows(point_ids)][point_ids[is_second]]
    baseline = 1 - np.sum((np.bincount(target_ids) / len(target_ids)) ** 2)
    return bool(np.mean(first_targets != target_ids[is_second]) > MIN_EXPLAINED_TO_KEEP * baseline)


def _has_point_masses(counts: np.ndarray, conflict_count: int) -> bool:
    """Return whether the repeats look like point masses, though the points have no neighbours.

    Examples are an all-zero row among continuous rows, and discrete features after a rotation.
    """
    repeated = counts[counts > 1]
    if repeated.mean() < HIGH_MULTIPLICITY:
        return False
    is_saturated = len(repeated) > 0.9 * len(counts) and len(counts) <= MAX_SATURATED_POINT_COUNT
    is_concentrated = len(repeated) < MIN_RECORD_COUNT or is_saturated
    return is_concentrated or conflict_count > 0.1 * len(repeated)
