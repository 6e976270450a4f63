"""Split the rows of a data set into nested training sets and an independent test set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from isokernels.data.densities import create_rng
from isokernels.errors import ParameterError, Setting

TEST_POINTS = 4096  # the default maximum number of held-out rows
FOLD_COUNT = 32
MIN_DEFAULT_SIZE = 16
MAX_SIZE_COUNT = 8
HOLDOUT_PART_COUNT = 4  # by default, at most one part in 4 is held out
# Test rows are subsampled from this many groups, since a few large groups are a poor sample.
MIN_TEST_UNIT_COUNT = 32


@dataclass(frozen=True, eq=False)
class Splitter:
    """The usable rows of a data set, and the rule that splits them. See `create_splitter`.

    A unit is a set of rows that is independent of all others: one row, the rows with equal
    features, a group, or a block. All indices refer to the caller's `X`, of `n` rows.
    """

    rows: np.ndarray  # (row_count,) to draw from; in sequence order if `gap` is set
    test_rows: np.ndarray  # (test_row_count,) of a separate test set
    unit_ids: np.ndarray  # (row_count,) 0, 1, ...
    class_ids: np.ndarray  # (row_count,) 0, 1, ...; all 0 for regression
    point_ids: np.ndarray  # (row_count,) equal ids are never on both sides; empty if unconstrained
    fold_ids: np.ndarray  # (n,) the fold of each row's unit. With few units, some folds are empty
    has_duplicates: bool  # whether a training set can hold two rows with equal features
    gap: int | None = None  # unused rows on each side of a contiguous test set
    notes: tuple[str, ...] = ()

    @property
    def row_count(self) -> int:
        return len(self.rows)

    @property
    def test_row_count(self) -> int:
        return len(self.test_rows)

    @property
    def max_train_size(self) -> int:
        """The largest size that still allows every row to be held out."""
        if self.test_row_count:
            return self.row_count
        if self.gap is not None:
            return self.row_count - 2 * self.gap - 1
        return self.row_count - int(self._unit_sizes.max())

    @property
    def default_train_size(self) -> int:
        """The largest default size: all rows except the default test set."""
        if self.test_row_count:
            return self.row_count
        part_size = max(self.row_count // HOLDOUT_PART_COUNT, 1)
        if self.gap is not None:
            return self.row_count - 2 * self.gap - part_size
        holdout_size = min(part_size, self._get_holdout_size(TEST_POINTS))
        return min(self.row_count - holdout_size, self.max_train_size)

    def split(
        self, sizes: Sequence[int], test_points: int | None, seed: int, realization: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `max(sizes)` training rows, and at most `test_points` test rows.

        The training set of size `p` is the first `p` training rows. It adds whole units in random
        order within each class, and has near-proportional classes. Consecutive realizations hold
        out disjoint parts of the rows until all are used, and then a new partition is drawn.
        """
        train_size = int(max(sizes))
        self.validate_train_size(train_size)
        rng = create_rng(seed, "file", realization)
        is_available = np.ones(self.row_count, bool)
        if self.test_row_count:
            test_rng = create_rng(seed, "file", realization, "test")
            train = self._order_training_rows(is_available, rng)[:train_size]
            return self.rows[train], _subsample_rows(self.test_rows, test_points, test_rng)

        if self.gap is None:
            test = excluded = self._hold_out_units(train_size, test_points, seed, realization)
        else:
            excluded = self._hold_out_range(train_size + 2 * self.gap, self.gap, seed, realization)
            test = excluded[self.gap : len(excluded) - self.gap]
        is_available[excluded] = False
        train = self._order_training_rows(is_available, rng)[:train_size]
        if self.class_ids.any() and train_size > 1 and np.ptp(self.class_ids[train[:2]]) == 0:
            train, test = self._add_second_class(train, test)
        if len(self.point_ids):
            test = test[~np.isin(self.point_ids[test], self.point_ids[train])]
        if not len(test):
            raise ParameterError(
                f"max(sizes)={train_size:,} leaves no test row that is independent of the "
                "training rows. Reduce ",
                Setting("sizes"),
                ".",
            )
        return self.rows[train], _subsample_rows(self.rows[test], test_points, rng)

    def validate_train_size(self, train_size: int) -> None:
        """Raise `ParameterError` if `train_size` exceeds `max_train_size`."""
        if train_size > self.max_train_size:
            reserved_count = self.row_count - self.max_train_size
            reserved = f", and testing needs {reserved_count:,} of them" if reserved_count else ""
            raise ParameterError(
                f"max(sizes)={train_size:,} must be at most {self.max_train_size:,}: the data set "
                f"has {self.row_count:,} usable rows{reserved}. Reduce ",
                Setting("sizes"),
                ".",
            )

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the fields as arrays that `numpy.savez` stores without pickling."""
        arrays = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}
        gap = -1 if self.gap is None else self.gap
        return arrays | {"gap": np.array(gap), "notes": np.array(self.notes, dtype=str)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Invert `to_arrays`. Other keys of `arrays` are ignored."""
        values: dict[str, Any] = {field.name: arrays[field.name] for field in fields(cls)}
        values["has_duplicates"] = bool(values["has_duplicates"])
        values["gap"] = None if values["gap"] < 0 else int(values["gap"])
        values["notes"] = tuple(values["notes"].tolist())
        return cls(**values)

    @cached_property
    def _unit_sizes(self) -> np.ndarray:
        return np.bincount(self.unit_ids)

    @cached_property
    def _unit_classes(self) -> np.ndarray:
        """The class of each unit. A unit with several classes takes that of a random row."""
        order = create_rng(0, "unit classes").permutation(self.row_count)
        classes = np.empty(len(self._unit_sizes), self.class_ids.dtype)
        classes[self.unit_ids[order]] = self.class_ids[order]
        return classes

    def _get_holdout_size(self, test_points: int) -> int:
        """Return the number of rows to hold out, from which `test_points` are subsampled."""
        unit_sizes = self._unit_sizes
        typical_size = int(unit_sizes @ unit_sizes) // self.row_count
        return max(test_points, MIN_TEST_UNIT_COUNT * typical_size, int(unit_sizes.max()))

    def _hold_out_units(
        self, train_size: int, test_points: int | None, seed: int, realization: int
    ) -> np.ndarray:
        """Return the positions in `rows` of the whole units that `realization` holds out."""
        max_size = min(
            self.row_count - train_size, self._get_holdout_size(test_points or self.row_count)
        )
        units, bounds = self._partition_units(max_size, seed, 0)
        cycle, part = divmod(realization, len(bounds) - 1)
        if cycle:
            units, bounds = self._partition_units(max_size, seed, cycle)
            part %= len(bounds) - 1  # with unequal units, the number of parts varies
        is_held_out = np.zeros(len(units), bool)
        is_held_out[units[bounds[part] : bounds[part + 1]]] = True
        return np.flatnonzero(is_held_out[self.unit_ids])

    def _partition_units(
        self, max_size: int, seed: int, cycle: int
    ) -> tuple[np.ndarray, Sequence[int]]:
        """Return the units in stratified random order, and bounds of parts of `max_size` rows."""
        rng = create_rng(seed, "file", "partition", cycle)
        units = rng.permutation(len(self._unit_sizes))
        units = units[_interleave_classes(self._unit_classes[units], rng)]
        if len(units) == self.row_count:
            return units, range(0, self.row_count + 1, max_size)
        offsets = np.concatenate([[0], np.cumsum(self._unit_sizes[units])])
        bounds = [0]
        # A small remainder is not a part: realizations are averaged with equal weights.
        while 2 * (self.row_count - offsets[bounds[-1]]) > max_size:
            bounds.append(int(offsets.searchsorted(offsets[bounds[-1]] + max_size, "right")) - 1)
        return units, bounds

    def _hold_out_range(
        self, reserved_count: int, gap: int, seed: int, realization: int
    ) -> np.ndarray:
        """Return a cyclic range of positions in `rows`: `gap` rows, the test rows, `gap` rows."""
        size = min(self.row_count - reserved_count, max(self.row_count // HOLDOUT_PART_COUNT, 1))
        cycle, part = divmod(realization, self.row_count // size)
        offset = create_rng(seed, "file", "partition", cycle).integers(self.row_count)
        return (offset + part * size + np.arange(-gap, size + gap)) % self.row_count

    def _order_training_rows(
        self, is_available: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return the available positions in `rows`, in the order in which they are trained on."""
        order = rng.permutation(np.flatnonzero(is_available))
        if len(self._unit_sizes) < self.row_count:
            unit_ranks = rng.permutation(len(self._unit_sizes))
            order = order[_argsort_ids(unit_ranks[self.unit_ids[order]])]
        return order[_interleave_classes(self.class_ids[order], rng, start_with_each_class=True)]

    def _add_second_class(
        self, train: np.ndarray, test: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move one unit to a training set that has a single class, which no classifier can fit."""
        moved_row = int(np.argmax(self.class_ids != self.class_ids[train[0]]))
        train = np.concatenate([[moved_row], train[:-1]])
        return train, test[self.unit_ids[test] != self.unit_ids[moved_row]]


def get_default_sizes(max_size: int) -> tuple[int, ...]:
    """Return 3 to 8 increasing training sizes, by halving `max_size`."""
    halvings = [round(max_size / 2**k) for k in range(MAX_SIZE_COUNT)]
    if halvings[2] < MIN_DEFAULT_SIZE // 2:
        raise ValueError(
            f"{max_size} training rows are too few for a learning curve with default sizes, "
            f"which needs {2 * MIN_DEFAULT_SIZE - 2}. Add rows, or choose the sizes"
        )
    sizes = [size for size in halvings if size >= MIN_DEFAULT_SIZE]
    return tuple(reversed(sizes if len(sizes) > 2 else halvings[:3]))


def rank_within_id(ids: np.ndarray) -> np.ndarray:
    """Return, for each of the non-negative `ids`, the number of equal ids before it."""
    counts, ranks = np.bincount(ids), np.empty(len(ids), np.intp)
    ranks[_argsort_ids(ids)] = np.arange(len(ids)) - (counts.cumsum() - counts).repeat(counts)
    return ranks


def _interleave_classes(
    class_ids: np.ndarray, rng: np.random.Generator, start_with_each_class: bool = False
) -> np.ndarray:
    """Return a permutation that spaces each class evenly, and keeps the order within a class."""
    counts = np.bincount(class_ids)
    if len(counts) < 2:
        return np.arange(len(class_ids))
    starts = counts.cumsum() - counts
    # A random phase makes the expected class counts of every range exactly proportional.
    phases = rng.random(len(counts))
    keys = (np.arange(len(class_ids)) - (starts - phases).repeat(counts)) / counts.repeat(counts)
    if start_with_each_class:
        keys[starts[counts > 0]] -= 1
    return _argsort_ids(class_ids)[np.argsort(keys, kind="stable")]


def _argsort_ids(ids: np.ndarray) -> np.ndarray:
    """Return the stable argsort of non-negative `ids`. NumPy radix-sorts 16-bit integers."""
    return np.argsort(ids.astype(np.min_scalar_type(ids.max(initial=0))), kind="stable")


def _subsample_rows(rows: np.ndarray, count: int | None, rng: np.random.Generator) -> np.ndarray:
    """Return at most `count` of `rows`, sorted."""
    if count is not None and count < len(rows):
        rows = rng.choice(rows, count, replace=False)
    return np.sort(rows)
