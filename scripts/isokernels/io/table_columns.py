"""Assign the columns of a table their roles: label, numeric or text feature, group, ignored."""

import re
from itertools import compress
from pathlib import Path

import numpy as np

from isokernels.errors import ParameterError, Setting
from isokernels.io.cells import (
    BOOLEANS,
    MISSING_MARKERS,
    create_number_error,
    encode_cells,
    is_numeral,
)
from isokernels.io.data_file import DataFile
from isokernels.io.partition import Partition, RowLocator
from isokernels.io.tables import ROW_NAMES, Table
from isokernels.parameters import format_value

_MAX_MIXED_CATEGORIES = 20  # of a column such as 1, 2, 3, "4 or more"
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def read_table(
    path: Path, data_file: DataFile, classify: bool, training: Partition | None = None
) -> Partition:
    """Read a table. A test table takes its column types from `training`."""
    if data_file.label is None:
        raise ParameterError(Setting("data.label"), " is missing: name the column to predict")
    table = Table(path, data_file)
    names = table.names
    label = table.find_column(data_file.label, "label")
    groups = [] if data_file.groups is None else [table.find_column(data_file.groups, "groups")]
    if groups == [label]:
        raise ParameterError(
            Setting("data.groups"), f" names the label column {names[label]!r}: choose another"
        )
    ignored = sorted(_find_ignored_columns(table, is_test=bool(training)) - {label, *groups})
    excluded = {label, *groups, *ignored}
    features = [i for i in table.get_named_columns() if i not in excluded]
    if not features:
        raise ValueError(
            "the file has no feature column beside the label: add one, or ignore fewer"
        )
    kept = {table.find_column(name, "keep") for name in data_file.keep}
    if conflicts := [names[i] for i in kept & excluded]:
        raise ParameterError(
            Setting("data.keep"),
            f": column {conflicts[0]!r} is not a feature: remove it from the list",
        )

    text_names = set() if training is None else _get_non_numeric_names(training)
    text = {i for i in features if names[i] in text_names}
    numeric = [i for i in features if i not in text]
    X, cells = table.parse_columns(numeric, [label, *groups, *text], ignored)
    if text:
        X = np.insert(X, np.searchsorted(numeric, sorted(text)), np.nan, axis=1)
    for index, column in enumerate(features):
        if column not in cells or column in text:
            continue
        values = table.parse_numbers(cells[column])
        if np.isinf(values).any():
            if training or not _is_categorical(cells[column], column in kept):
                raise _create_feature_error(table, column, cells[column], values)
            text.add(column)
        X[:, index] = np.nan if column in text else values
    return Partition(
        X,
        [names[i] for i in features],
        cells[label] if classify else _parse_targets(table, label, cells[label]),
        names[label],
        RowLocator(table.line_numbers),
        text_columns={names[i]: cells[i] for i in text},
        ignored_columns={names[i]: cells[i] for i in ignored},
        groups=cells[groups[0]] if groups else None,
        kept_names=frozenset(names[i] for i in kept),
        notes=tuple(table.notes),
    )


def _find_ignored_columns(table: Table, is_test: bool) -> set[int]:
    """Return the indices of the row names and of `data.ignore`, which a test table may lack."""
    ignored = {0} if table.names[0] == ROW_NAMES else set()
    for name in table.data_file.ignore:
        try:
            ignored.add(table.find_column(name, "ignore"))
        except ParameterError:
            if not is_test:
                raise
    return ignored


def _get_non_numeric_names(partition: Partition) -> set[str]:
    """Return the names of the text columns and of the empty columns."""
    return set(compress(partition.column_names, np.isnan(partition.X).all(axis=0)))


def _is_categorical(cells: np.ndarray, is_kept: bool) -> bool:
    """Return whether words are the majority of both the cells and their distinct values."""
    codes, values = encode_cells(cells, str.strip)
    is_present = np.array([value.lower() not in MISSING_MARKERS for value in values])
    is_number = np.array([_is_number_like(value) for value in values])
    if is_kept and is_present.sum() <= _MAX_MIXED_CATEGORIES:
        return True
    return all(2 * is_number[i].sum() <= is_present[i].sum() for i in (codes, slice(None)))


def _is_number_like(value: str) -> bool:
    return is_numeral(value) or value.lower() in BOOLEANS or bool(_INFINITY.fullmatch(value))


def _create_feature_error(
    table: Table, column: int, cells: np.ndarray, values: np.ndarray
) -> ParameterError:
    row = int(np.isinf(values).argmax())
    remedy: list[str | Setting] = [". Correct or empty the cell, or list the column under "]
    remedy.append(Setting("data.ignore"))
    if len(set(cells)) <= _MAX_MIXED_CATEGORIES:
        remedy += [". If its values are categories, list it under ", Setting("data.keep")]
    return create_number_error(_format_cell_location(table, row, column), cells[row], *remedy)


def _parse_targets(table: Table, column: int, cells: np.ndarray) -> np.ndarray:
    values = table.parse_numbers(cells)
    if np.isfinite(values).all():
        return values
    row = int(np.isfinite(values).argmin())
    remedy = (". For classes, set ", Setting("data.positive"), " or ")
    raise create_number_error(
        _format_cell_location(table, row, column),
        cells[row],
        *(() if np.isfinite(values).mean() > 0.5 else (*remedy, Setting("data.categorical", True))),
    )


def _format_cell_location(table: Table, row: int, column: int) -> str:
    return f"line {table.line_numbers[row]}, column {format_value(table.names[column])}"
