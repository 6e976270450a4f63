"""Create a `Splitter` whose test rows are independent of its training rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokernels.data.densities import create_rng
from isokernels.errors import ParameterError, Setting
from isokernels.model_selection.feature_table import (
    FeatureTable,
    create_feature_table,
    encode_values,
)
from isokernels.model_selection.near_duplicates import check_near_duplicates
from isokernels.model_selection.neighbor_probe import ErrorComparison
from isokernels.model_selection.repeated_rows import (
    compute_point_ids,
    compute_record_ids,
    find_first_rows,
    resolve_duplicates,
)
from isokernels.model_selection.row_order import check_row_order, estimate_gap, order_for_blocks
from isokernels.model_selection.splitters import FOLD_COUNT, Splitter
from isokernels.model_selection.subject_columns import check_subject_columns
from isokernels.terminal import format_count

SPLIT_OPTIONS = ("auto", "shuffle", "blocks")
DUPLICATES_OPTIONS = ("auto", "keep", "merge")
MIN_CHECKED_ROW_COUNT = 30  # in fewer rows, no dependence is significant
MIN_BLOCK_COUNT = 8


def create_splitter(
    X: Any,
    y: Any,
    *,
    classify: bool,
    test_row_count: int = 0,
    groups: Any = None,
    split: str = "auto",
    duplicates: str = "auto",
    column_names: Sequence[str] | None = None,
    categorical_columns: Sequence[int] = (),
    group_candidates: Mapping[str, np.ndarray] | None = None,
    is_pairwise: bool = False,
    format_location: Callable[[int], str] | None = None,
) -> Splitter:
    """Resolve duplicates, check for dependent rows, and return the splitter of `X` and `y`.

    Parameters
    ----------
    X : array, data frame, sparse matrix, or list of dicts, strings or token lists, of n rows
    y : array of shape (n,) or (n, k)
    classify : whether `y` holds classes, by which the splits are stratified.
    test_row_count : the number of rows at the end of `X` that are a separate test set.
    groups : (n,) labels of the groups whose rows stay on one side of a split.
    split : "auto", "shuffle" or "blocks". Only "auto" without `groups` checks for dependence.
    duplicates : "auto", "keep" or "merge".
    column_names, categorical_columns : the names of the columns, and those that hold codes.
    group_candidates : the (n,) values of each column that is not a feature.
    is_pairwise : whether `X` is a kernel matrix, whose columns are not features.
    format_location : returns the text that names a row in a message.

    Raises
    ------
    ParameterError
        If the rows are dependent, or if the data do not decide `duplicates`.
    """
    _validate_options(split, duplicates, groups is not None)
    table = create_feature_table(X, column_names, categorical_columns)
    row_count = table.values.shape[0]
    train_count = row_count - test_row_count
    group_ids = None if groups is None else _encode_groups(groups, row_count, format_location)
    target_ids = encode_values(y)
    targets = target_ids if classify else np.asarray(y, float).reshape(row_count, -1)

    point_ids = compute_point_ids(table)
    record_ids = compute_record_ids(point_ids, targets)
    resolution = resolve_duplicates(
        table, point_ids, record_ids, target_ids, train_count, duplicates
    )
    rows, test_rows = np.split(resolution.rows, [resolution.rows.searchsorted(train_count)])
    if not resolution.is_discrete:
        test_rows = test_rows[~np.isin(point_ids[test_rows], point_ids[rows])]
    if test_row_count and not len(test_rows):
        raise ParameterError(
            "every row of the test set is a training row too. Use an independent test set, or ",
            Setting("data.duplicates", "keep"),
            " if equal rows occur naturally.",
        )
    repeat_count = len(rows) - int(np.count_nonzero(np.bincount(point_ids[rows])))
    notes = _format_duplicate_notes(
        train_count,
        len(rows),
        test_row_count - len(test_rows),
        repeat_count,
        resolution.is_discrete,
    )

    gap = None
    unit_ids = np.arange(row_count) if resolution.is_discrete else point_ids
    if group_ids is not None:
        unit_ids = group_ids
        test_rows, group_notes = _separate_groups(group_ids, rows, test_rows)
        notes += group_notes
    elif split == "blocks":
        class_ids = target_ids * classify
        rows = order_for_blocks(rows, class_ids[rows])
        gap = estimate_gap(table, targets, rows) if len(rows) >= MIN_CHECKED_ROW_COUNT else 0
        # Blocks are the independent units, so they must be longer than the range of dependence.
        block_count = int(np.clip(len(rows) // (2 * gap + 1), MIN_BLOCK_COUNT, FOLD_COUNT))
        unit_ids = np.zeros(row_count, np.intp)
        unit_ids[rows] = np.arange(len(rows)) * block_count // len(rows)
        if test_row_count:
            test_blocks = np.arange(len(test_rows)) * block_count // len(test_rows)
            unit_ids[order_for_blocks(test_rows, class_ids[test_rows])] = block_count + test_blocks
        else:
            notes.append(f"Holding out contiguous blocks, with a gap of {gap:,} rows on each side")
    elif split == "auto":
        is_checked = np.ones(row_count, bool)
        if duplicates == "keep" or not resolution.is_discrete:
            # Equal points are on one side, or the caller has declared them independent.
            is_checked[:] = False
            is_checked[find_first_rows(point_ids)] = True
        checked_rows, checked_test_rows = rows[is_checked[rows]], test_rows[is_checked[test_rows]]
        if len(checked_rows) >= MIN_CHECKED_ROW_COUNT and (
            len(checked_test_rows) or not test_row_count
        ):
            _require_independence(
                FeatureTable(table.values, []) if is_pairwise else table,
                targets,
                checked_rows,
                checked_test_rows,
                group_candidates or {},
            )

    # Groups and blocks do not keep equal points together, so `Splitter.split` must filter them.
    may_cross = repeat_count and not resolution.is_discrete and unit_ids is not point_ids
    return Splitter(
        rows=rows,
        test_rows=test_rows,
        unit_ids=encode_values(unit_ids[rows]),
        class_ids=encode_values(target_ids[rows]) * classify,
        point_ids=point_ids[rows if may_cross else rows[:0]],
        fold_ids=_assign_folds(unit_ids, test_rows if test_row_count else rows),
        has_duplicates=repeat_count > 0,
        gap=gap,
        notes=tuple(notes),
    )


def _validate_options(split: str, duplicates: str, has_groups: bool) -> None:
    for key, value, options in (
        ("data.split", split, SPLIT_OPTIONS),
        ("data.duplicates", duplicates, DUPLICATES_OPTIONS),
    ):
        if not isinstance(value, str) or value not in options:
            raise ParameterError(Setting(key), f" must be one of {options}, not {value!r}")
    if has_groups and split == "blocks":
        raise ParameterError(
            Setting("data.groups"),
            " and ",
            Setting("data.split", "blocks"),
            " both define the rows that are held out together. Set only one.",
        )


def _encode_groups(
    groups: Any, row_count: int, format_location: Callable[[int], str] | None
) -> np.ndarray:
    labels = np.asarray(groups, object if isinstance(groups, list | tuple) else None)
    if labels.shape[:1] != (row_count,):
        raise ParameterError(
            Setting("data.groups"),
            f" must have one value for each of the {row_count:,} rows, not shape {labels.shape}",
        )
    if len(missing := np.argwhere(pd.isna(labels))):
        row = int(missing[0, 0])
        location = format_location(row) if format_location else f"row {row}"
        raise ParameterError(
            Setting("data.groups"), f" is missing in {location}. Give every row a group."
        )
    return encode_values(labels)


def _separate_groups(
    group_ids: np.ndarray, rows: np.ndarray, test_rows: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """Return the `test_rows` whose groups are not among `rows`, and notes on the groups."""
    group_count = len(np.unique(group_ids[rows]))
    if not len(test_rows):
        if group_count < 2:
            raise ParameterError(
                Setting("data.groups"),
                " has one value in all rows, so no group can be held out. It needs at least 2.",
            )
        return test_rows, [f"Holding out whole groups, of which there are {group_count:,}"]
    is_shared = np.isin(group_ids[test_rows], group_ids[rows])
    if is_shared.all():
        raise ParameterError(
            "every group of the test set occurs in the training rows too. Omit ",
            Setting("data.test"),
            " to hold out whole groups, or omit ",
            Setting("data.groups"),
            " and set ",
            Setting("data.split", "shuffle"),
            " to measure the error on known groups.",
        )
    shared = format_count(int(is_shared.sum()), "test row")
    note = f"Left out {shared} whose groups occur in the training rows"
    return test_rows[~is_shared], [note] if is_shared.any() else []


def _format_duplicate_notes(
    train_count: int, kept_count: int, dropped_test_count: int, repeat_count: int, is_discrete: bool
) -> list[str]:
    notes = []
    if merged_count := train_count - kept_count:
        merged = format_count(merged_count, "duplicate row")
        notes.append(f"Merged {merged}, which leaves {format_count(kept_count, 'row')}")
    repeats = format_count(repeat_count, "row")
    if repeat_count and is_discrete:
        notes.append(f"Kept {repeats} with repeated features, as independent observations")
    elif repeat_count:
        notes.append(
            f"Kept {repeats} with another row's features and a different target, on that row's "
            "side of each split"
        )
    if dropped_test_count:
        notes.append(f"Left out {format_count(dropped_test_count, 'duplicate test row')}")
    return notes


def _assign_folds(unit_ids: np.ndarray, tested_rows: np.ndarray) -> np.ndarray:
    """Return each row's fold. The folds get equally many of the units of `tested_rows`."""
    is_tested = np.zeros(unit_ids.max() + 1, bool)
    is_tested[unit_ids[tested_rows]] = True
    units = create_rng(0, "folds").permutation(len(is_tested))
    folds = np.empty(len(units), np.intp)
    folds[units[np.argsort(~is_tested[units], kind="stable")]] = np.arange(len(units)) % FOLD_COUNT
    return folds[unit_ids]


def _require_independence(
    table: FeatureTable,
    y: np.ndarray,
    rows: np.ndarray,
    test_rows: np.ndarray,
    ignored_columns: Mapping[str, np.ndarray],
) -> None:
    """Raise `ParameterError` if test rows would depend on training rows.

    With a separate test set, the order of `rows` does not matter.
    """
    override = Setting("data.split", "shuffle"), " to treat the rows as independent."
    if subject_column := check_subject_columns(table, y, rows, test_rows, ignored_columns):
        name, comparison = subject_column
        raise ParameterError(
            f"rows with the same value in column {name!r} are dependent: ",
            _format_errors(comparison, y, "when each value's rows are held out together"),
            ". Set ",
            Setting("data.groups"),
            f" to column {name!r} to measure the error on new groups, or ",
            *override,
        )
    if not len(test_rows) and (order_comparison := check_row_order(table, y, rows)):
        raise ParameterError(
            "adjacent rows are dependent, as those of one subject or recording are: ",
            _format_errors(order_comparison, y, "when contiguous blocks are held out"),
            ". Set ",
            Setting("data.groups"),
            " to each row's subject, ",
            Setting("data.split", "blocks"),
            " to hold out contiguous blocks, or ",
            *override,
        )
    if near_duplicates := check_near_duplicates(table, y, rows, test_rows):
        fraction, comparison = near_duplicates
        raise ParameterError(
            f"about {fraction:.0%} of the {'test ' * bool(len(test_rows))}rows have "
            "near-duplicates, as augmented rows or repeated measurements do: ",
            _format_errors(comparison, y, "when near-duplicates are held out together"),
            ". Set ",
            Setting("data.groups"),
            " to each row's subject or original, ",
            Setting("data.split", "blocks"),
            " if such rows are adjacent, or ",
            *override,
        )


def _format_errors(comparison: ErrorComparison, y: np.ndarray, condition: str) -> str:
    metric = "error" if y.ndim == 1 else "mean square error"
    return (
        f"the nearest neighbour's {metric} is {comparison.shuffled_error:.3g} when rows are "
        f"treated as independent, and {comparison.held_out_error:.3g} {condition}"
    )
