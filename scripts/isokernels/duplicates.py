"""Duplicate training points, which would make every kernel matrix singular."""

from typing import NamedTuple

import numpy as np

from isokernels.limits import EPS

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 / golden ratio: odd, and mixes bits well
_HASH_BATCH_SIZE = 2**18  # values hashed at a time, so that X is not copied
# Two coordinates are equal up to rounding if they differ by a few units in the last place and by a
# negligible fraction of their column's range. The latter protects a fine grid far from the origin.
_RELATIVE_TOLERANCE, _RANGE_TOLERANCE = 4 * EPS, 1e-10
_TARGET_TOLERANCE = 1e-12  # relative to max |y|, since targets are computed from rounded points


class ConflictingRowsError(ValueError):
    """Rows `first` and `second` have equal features and different labels or targets (`noun`)."""

    def __init__(self, first: int, second: int, noun: str, count: int = 1) -> None:
        super().__init__(first, second, noun, count)
        self.first, self.second, self.noun, self.count = first, second, noun, count

    def __str__(self) -> str:
        parameter = "C for a soft margin" if self.noun == "labels" else "a ridge"
        total = f", one of {self.count:,} such points" if self.count > 1 else ""
        return (
            f"rows {self.first} and {self.second} (counted from 0) are the same point with "
            f"different {self.noun}{total}, so no function fits them all: set {parameter}, set "
            "on_conflict='aggregate', or remove them"
        )


class DuplicateGroups(NamedTuple):
    """The rows of a matrix (n, d), grouped by equality up to rounding."""

    # The first row of each group, in a pseudo-random order that depends only on the rows' values.
    unique_rows: np.ndarray
    first_occurrences: np.ndarray | None  # (n,) the first row of each row's group, if any repeats

    def find_conflicts(self, y: np.ndarray) -> np.ndarray:
        """Return the indices of the rows whose `y` differs from that of their first occurrence."""
        if self.first_occurrences is None:
            return np.empty(0, int)
        return np.flatnonzero(find_differing_targets(y, y[self.first_occurrences]))

    def require_no_conflicts(self, y: np.ndarray, noun: str) -> None:
        """Raise `ConflictingRowsError` if `y` differs within a group."""
        if self.first_occurrences is not None and len(rows := self.find_conflicts(y)):
            groups = self.first_occurrences[rows]
            raise ConflictingRowsError(int(groups[0]), int(rows[0]), noun, len(np.unique(groups)))


def group_duplicates(X: np.ndarray) -> DuplicateGroups:
    """Group the rows of X (n, d) that are equal up to rounding."""
    hashes = _hash_rows(X)
    unique_rows, first_occurrences = np.argsort(hashes), None
    if np.any(np.diff(hashes[unique_rows]) == 0):
        _, first_rows, group_ids = np.unique(hashes, return_index=True, return_inverse=True)
        repeats = np.flatnonzero(first_rows[group_ids] != np.arange(len(X)))
        # Sorting the rows themselves is much slower, so it is done only after a hash collision.
        if not np.array_equal(X[repeats], X[first_rows[group_ids[repeats]]]):
            _, first_rows, group_ids = np.unique(
                X + 0.0, axis=0, return_index=True, return_inverse=True
            )
        first_occurrences = first_rows[group_ids]
        unique_rows = first_rows[np.argsort(hashes[first_rows])]
    del hashes

    near_rows, first_near_rows = _find_near_duplicates(
        X if first_occurrences is None else X[np.sort(unique_rows)]
    )
    if len(near_rows):
        sorted_rows, merged = np.sort(unique_rows), np.arange(len(X))
        merged[sorted_rows[near_rows]] = sorted_rows[first_near_rows]
        first_occurrences = merged if first_occurrences is None else merged[first_occurrences]
        unique_rows = unique_rows[merged[unique_rows] == unique_rows]
    return DuplicateGroups(unique_rows, first_occurrences)


def find_unique_rows(X: np.ndarray) -> np.ndarray:
    """Return the first index of each distinct row of X, in an order independent of the rows'."""
    return group_duplicates(X).unique_rows


def find_first_occurrences(X: np.ndarray) -> np.ndarray:
    """Return, for each row of X (n, d), the index of the first row equal to it up to rounding."""
    first_occurrences = group_duplicates(X).first_occurrences
    return np.arange(len(X)) if first_occurrences is None else first_occurrences


def find_differing_targets(y: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return a mask (n,) of the rows in which `y` and `others` differ by more than rounding."""
    differs = y != others
    if y.dtype.kind == "f":
        differs = np.abs(y - others) > _TARGET_TOLERANCE * np.abs(y).max()
    return differs.reshape(len(y), -1).any(axis=1)


def select_majority_rows(group_ids: np.ndarray, class_ids: np.ndarray) -> np.ndarray:
    """Return, sorted, the first row of each group that has the group's most frequent class.

    Both arguments hold non-negative integers (n,). A group whose top classes tie is omitted.
    """
    keys = group_ids * (int(class_ids.max()) + 1) + class_ids
    _, rows, counts = np.unique(keys, return_index=True, return_counts=True)
    max_counts = np.zeros(group_ids.max() + 1, int)
    np.maximum.at(max_counts, group_ids[rows], counts)
    rows = rows[counts == max_counts[group_ids[rows]]]
    return np.sort(rows[np.bincount(group_ids[rows])[group_ids[rows]] == 1])


def compute_group_means(group_ids: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the mean of `y` (n,) or (n, k) in each group, in increasing order of `group_ids`."""
    _, indices, counts = np.unique(group_ids, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), *y.shape[1:]))
    np.add.at(sums, indices, y)
    return (sums.T / counts).T


def _hash_rows(X: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(X), np.uint64)
    weights = np.cumprod(np.full(X.shape[1], _HASH_MULTIPLIER))
    step = _HASH_BATCH_SIZE // X.shape[1] + 1
    for start in range(0, len(X), step):
        bits = (X[start : start + step] + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
        bits ^= bits >> np.uint64(32)
        bits *= _HASH_MULTIPLIER
        bits ^= bits >> np.uint64(32)
        hashes[start : start + step] = bits @ weights
    return hashes


def _find_near_duplicates(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that equal another up to rounding, and the first row of each one's group.

    Such rows are adjacent in a projection on a random direction, so one sort finds them.
    """
    ranges = np.ptp(X[:: len(X) // 1024 + 1], axis=0)
    direction = np.random.default_rng(0).uniform(1, 2, len(ranges))
    projections = X @ np.divide(direction, ranges, out=np.zeros(len(ranges)), where=ranges > 1e-300)
    # Entry i pairs the rows at positions i and i + 1 of the sorted projections.
    pairs = np.flatnonzero(np.diff(np.sort(projections)) <= 8 * len(ranges) * _RANGE_TOLERANCE)
    if not len(pairs):
        return pairs, pairs
    order = np.argsort(projections)
    for column, column_range in zip(X.T, ranges, strict=True):
        left, right = column[order[pairs]], column[order[pairs + 1]]
        tolerance = np.minimum(_RELATIVE_TOLERANCE * np.abs(left), _RANGE_TOLERANCE * column_range)
        pairs = pairs[np.abs(left - right) <= tolerance]
    if not len(pairs):
        return pairs, pairs
    positions = np.union1d(pairs, pairs + 1)
    starts_group = ~np.isin(positions - 1, pairs)
    first_rows = np.minimum.reduceat(order[positions], np.flatnonzero(starts_group))
    return order[positions], first_rows[np.cumsum(starts_group) - 1]
