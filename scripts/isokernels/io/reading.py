"""Read a data file of any format into features, targets and groups."""

import csv
import lzma
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from gzip import BadGzipFile
from pathlib import Path

import numpy as np
import pandas as pd

from isokernels.errors import ParameterError, Setting
from isokernels.io.arrays import is_libsvm, read_idx, read_libsvm, read_npz
from isokernels.io.categories import encode_categories
from isokernels.io.cells import MISSING_MARKERS, create_number_error, encode_cells, parse_numbers
from isokernels.io.class_labels import encode_classes
from isokernels.io.compression import get_format_suffix
from isokernels.io.data_file import IDX_IMAGES, DataFile
from isokernels.io.name_matching import normalize_class_name
from isokernels.io.partition import Partition, RowLocator
from isokernels.io.table_columns import read_table
from isokernels.parameters import format_value

_TABLE_KEYS = ("decimal", "header", "encoding", "separator")
_SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_UNSUPPORTED_SUFFIXES = (
    *(".arff", ".feather", ".h5", ".hdf5", ".json", ".jsonl", ".mat", ".npy", ".parquet"),
    *(".pickle", ".pkl", ".pt", ".rds", ".sav", ".tar", ".zip"),
)
_CORRUPTION_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, BadGzipFile)
_MAX_LISTED_COLUMNS = 10


@dataclass(frozen=True)
class Dataset:
    """Every training row in file order, followed by the rows of a separate test set."""

    X: np.ndarray  # (n, c) float64; NaN if missing; a text column has codes of sorted categories
    y: np.ndarray  # (n,) float64: numbers, or -1 and +1 for two classes, or 0, 1, 2, ...
    test_row_count: int
    column_names: list[str]
    categorical_columns: tuple[int, ...]
    kept_columns: tuple[int, ...]  # those under data.keep
    groups: np.ndarray | None  # (n,) integer codes of data.groups
    group_candidates: dict[str, np.ndarray]  # (n,) codes of each ignored column, and of row names
    notes: list[str]
    locators: tuple[RowLocator, ...] = (RowLocator(), RowLocator(source="the test set"))

    def format_location(self, row: int) -> str:
        """Return where row `row` of `X` is in its file, such as "line 7"."""
        return _format_location(self.locators, len(self.X) - self.test_row_count, row)


def read_dataset(data_file: DataFile, classify: bool) -> Dataset:
    """Read the training set and any test set of `data_file`, with labels as classes if `classify`.

    Raise `ValueError` with the line, column or key at fault, or `MemoryError` if it is too large.
    """
    try:
        partitions = _read_partitions(data_file, classify)
    except (*_CORRUPTION_ERRORS, csv.Error) as error:
        raise ValueError(f"the file is damaged: {error}") from None
    training, locators = partitions[0], tuple(partition.locator for partition in partitions)
    train_row_count = len(training.X)
    format_location = partial(_format_location, locators, train_row_count)

    X, names, feature_notes = _combine_features(partitions)
    y, label_notes = _combine_targets(partitions, data_file, classify, format_location)
    categorical = tuple(i for i, name in enumerate(names) if name in training.text_columns)
    test_row_count = len(X) - train_row_count
    notes = [*training.notes, *feature_notes, *_format_encoding_notes(X, names, categorical)]
    notes += label_notes
    if test_row_count:
        notes.append(f"The test set is separate, and has {test_row_count:,} rows")
    return Dataset(
        X,
        y,
        test_row_count,
        names,
        categorical,
        kept_columns=tuple(i for i, name in enumerate(names) if name in training.kept_names),
        groups=_encode_groups(partitions, format_location),
        group_candidates={n: _encode_candidate(partitions, n) for n in training.ignored_columns},
        notes=notes,
        locators=locators,
    )


def _format_location(locators: tuple[RowLocator, ...], train_row_count: int, row: int) -> str:
    if row < train_row_count:
        return locators[0].format_location(row)
    return locators[1].format_location(row - train_row_count)


def _detect_format(path: Path, data_file: DataFile) -> str:
    """Return ".npz", "IDX", "LIBSVM" or "table"."""
    suffix = get_format_suffix(path)
    if suffix in _SPREADSHEET_SUFFIXES:
        raise ValueError(f"{suffix} spreadsheets are not supported: save the sheet as CSV")
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise ValueError(
            f"{suffix} files are not supported: convert it to CSV, .npz, LIBSVM or IDX format"
        )
    if suffix == ".npz":
        return suffix
    if IDX_IMAGES.search(path.name):
        return "IDX"
    # A row such as "1 12:30" is valid LIBSVM, which never needs data.header.
    may_be_libsvm = suffix not in (".csv", ".tsv") and data_file.header is True
    return "LIBSVM" if may_be_libsvm and is_libsvm(path) else "table"


def _read_partitions(data_file: DataFile, classify: bool) -> list[Partition]:
    """Return the training partition, followed by the test partition if there is one."""
    path = Path(data_file.path)
    file_format, defaults = _detect_format(path, data_file), DataFile("")
    for key in {"table": (), ".npz": _TABLE_KEYS}.get(file_format, ("label", *_TABLE_KEYS)):
        value = getattr(data_file, key)
        if value != getattr(defaults, key) and (key, value) != ("decimal", "."):
            raise ParameterError(Setting(f"data.{key}"), f" has no meaning for {file_format} files")

    def read_file(path: Path, training: Partition | None) -> list[Partition]:
        if file_format == "table":
            return [read_table(path, data_file, classify, training)]
        if file_format == "IDX":
            return [read_idx(path, data_file)]
        if file_format == ".npz":
            return read_npz(path, data_file, is_test=bool(training))
        return [] if training else read_libsvm(data_file.get_paths(), data_file)

    partitions = read_file(path, None)
    if not data_file.test:
        return partitions
    try:
        if (test_format := _detect_format(Path(data_file.test), data_file)) != file_format:
            raise ValueError(f"the format is {test_format}, but must be {file_format}")
        training, test = partitions + read_file(Path(data_file.test), partitions[0])
    except ValueError as error:
        raise ParameterError.from_error(error, Setting("data.test"), ": ") from None
    return [training, replace(test, locator=replace(test.locator, source="the test file"))]


def _combine_features(partitions: list[Partition]) -> tuple[np.ndarray, list[str], list[str]]:
    """Return the stacked features without empty columns, their names, and notes."""
    training, names = partitions[0], partitions[0].column_names
    X = training.X
    if len(partitions) > 1:
        X = np.vstack([X, _align_columns(partitions[1], names)])
    for index, name in enumerate(names):
        if name in training.text_columns:
            cells = np.concatenate([partition.text_columns[name] for partition in partitions])
            X[:, index] = encode_categories(cells, name, name in training.kept_names)
    empty = [i for i in np.flatnonzero(np.isnan(X[0])) if np.isnan(X[: len(training.X), i]).all()]
    if not empty:
        return X, names, []
    if len(empty) == len(names):
        raise ValueError("every feature column is empty: add a column with values")
    note = f"Skipped empty columns: {_format_list([format_value(names[i]) for i in empty])}"
    X = np.ascontiguousarray(np.delete(X, empty, axis=1))
    return X, np.delete(np.array(names, object), empty).tolist(), [note]


def _align_columns(test: Partition, names: list[str]) -> np.ndarray:
    """Return the features of `test` in the order of `names`."""
    indices = {name: i for i, name in enumerate(test.column_names)}
    if missing := [name for name in names if name not in indices]:
        raise ValueError(f"column {format_value(missing[0])} is missing from the test set: add it")
    if extra := sorted(set(indices) - set(names)):
        raise ValueError(f"column {format_value(extra[0])} is in the test set only: remove it")
    return test.X if test.column_names == names else test.X[:, [indices[name] for name in names]]


def _combine_targets(
    partitions: list[Partition],
    data_file: DataFile,
    classify: bool,
    format_location: Callable[[int], str],
) -> tuple[np.ndarray, list[str]]:
    """Return the float64 targets of all rows, and notes."""
    labels = np.concatenate([partition.labels for partition in partitions])
    name, train_row_count, notes = partitions[0].label_name, len(partitions[0].X), list[str]()

    def locate_label(row: int) -> str:
        return f"{format_location(row)}, column {format_value(name)}"

    if classify:
        y, notes = encode_classes(labels, train_row_count, name, data_file, locate_label)
    else:
        is_text = labels.dtype.kind == "U"
        y = parse_numbers(labels.astype(object), ".", False) if is_text else labels.astype(float)
        if not np.isfinite(y).all():
            row = int(np.isfinite(y).argmin())
            remedy = (". For classes, set ", Setting("data.categorical", True)) if is_text else ()
            raise create_number_error(locate_label(row), str(labels[row]), *remedy)
    if np.ptp(y[:train_row_count]) == 0:
        raise ValueError(
            f"column {format_value(name)} is the same in all training rows: "
            "choose a target that varies"
        )
    return y, notes


def _encode_groups(
    partitions: list[Partition], format_location: Callable[[int], str]
) -> np.ndarray | None:
    columns = [partition.groups for partition in partitions if partition.groups is not None]
    if not columns:
        return None
    codes, names = encode_cells(np.concatenate(columns), normalize_class_name)
    if (is_missing := np.array([name in MISSING_MARKERS for name in names])[codes]).any():
        location = format_location(int(is_missing.argmax()))
        raise ParameterError(
            Setting("data.groups"), f": the group of {location} is missing. Give every row a group"
        )
    return codes


def _encode_candidate(partitions: list[Partition], name: str) -> np.ndarray:
    """Return integer codes of the ignored column `name`. Each empty cell has its own code."""
    cells = np.concatenate(
        [part.ignored_columns.get(name, np.full(len(part.X), np.nan)) for part in partitions]
    )
    codes = pd.factorize(cells)[0]
    is_empty = (codes < 0) | (cells == "")
    codes[is_empty] = len(codes) + np.arange(is_empty.sum())
    return pd.factorize(codes)[0] if is_empty.any() else codes


def _format_encoding_notes(
    X: np.ndarray, names: list[str], categorical: tuple[int, ...]
) -> list[str]:
    """Return notes with the counts of categories and of imputed cells."""
    missing_counts, notes = np.isnan(X).sum(axis=0), []
    encoded = [
        f"{format_value(names[i])} ({int(np.nanmax(X[:, i])) + 1:,} categories"
        + (f", and one for {missing_counts[i]:,} missing)" if missing_counts[i] else ")")
        for i in categorical
    ]
    if encoded:
        notes.append(f"One-hot encoded: {_format_list(encoded)}")
    missing_counts[list(categorical)] = 0
    if imputed := [f"{format_value(names[i])} ({n:,})" for i, n in enumerate(missing_counts) if n]:
        notes.append(
            f"Missing values ({missing_counts.sum():,}) are imputed with the mean of each "
            f"training set: {_format_list(imputed)}"
        )
    return notes


def _format_list(items: list[str]) -> str:
    omitted_count = len(items) - _MAX_LISTED_COLUMNS
    shown = ", ".join(items[:_MAX_LISTED_COLUMNS])
    return f"{shown} and {omitted_count:,} more" if omitted_count > 0 else shown
