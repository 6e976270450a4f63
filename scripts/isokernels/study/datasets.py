"""Reading a data file, checking its columns, and choosing how its rows are split."""

import hashlib
from typing import Any

import numpy as np

from isokernels.errors import ParameterError, Setting
from isokernels.io.data_file import DataFile
from isokernels.io.reading import Dataset, read_dataset
from isokernels.kernels.bandwidth import compute_rms_distance
from isokernels.model_selection.column_checks import (
    find_dominant_column,
    find_identifier_columns,
    find_outlier,
)
from isokernels.model_selection.leakage import create_splitter
from isokernels.study.case import DatasetMetadata
from isokernels.study.problems import SPLITTER_PREFIX

_DISTANCE_SAMPLE_SIZE = 4096  # rows that are preprocessed to measure distances


def load_dataset(data_file: DataFile, task: str) -> tuple[DatasetMetadata, dict[str, np.ndarray]]:
    """Return the metadata of a file, and the arrays that `create_problem` takes for it."""
    has_classes = data_file.has_classes(task)
    dataset = read_dataset(data_file, has_classes)
    _check_columns(dataset)
    splitter = create_splitter(
        dataset.X,
        dataset.y,
        classify=task == "classification",
        test_row_count=dataset.test_row_count,
        groups=dataset.groups,
        split=data_file.split,
        duplicates=data_file.duplicates,
        column_names=dataset.column_names,
        categorical_columns=dataset.categorical_columns,
        group_candidates=dataset.group_candidates,
        format_location=dataset.format_location,
    )
    arrays = {"X": dataset.X, "y": dataset.y}
    arrays |= {SPLITTER_PREFIX + key: array for key, array in splitter.to_arrays().items()}

    X_train = dataset.X[: len(dataset.X) - dataset.test_row_count]
    has_missing = bool(np.isnan(dataset.X).any())
    scaling_notes = _explain_standardization(dataset) if data_file.standardize is None else []
    is_standardized = bool(data_file.standardize or scaling_notes)
    points = _preprocess_sample(
        X_train, dataset, has_missing, is_standardized, data_file.components
    )
    metadata = DatasetMetadata(
        sha256=_hash_arrays(arrays),
        row_count=splitter.row_count,
        test_row_count=splitter.test_row_count,
        max_train_size=splitter.max_train_size,
        default_train_size=splitter.default_train_size,
        column_count=dataset.X.shape[1],
        feature_count=points.shape[1],
        class_count=len(np.unique(dataset.y)) if has_classes else 0,
        categorical_columns=dataset.categorical_columns,
        has_missing=has_missing,
        is_standardized=is_standardized,
        rms_distance=float(f"{compute_rms_distance(points):.6g}"),  # later digits vary by machine
        notes=(*dataset.notes, *splitter.notes, *scaling_notes),
    )
    return metadata, arrays


def _check_columns(dataset: Dataset) -> None:
    """Reject row identifiers and gross outliers, in the columns not listed under `data.keep`."""
    skipped_columns = (*dataset.kept_columns, *dataset.categorical_columns)
    X_train, names = dataset.X[: len(dataset.X) - dataset.test_row_count], dataset.column_names
    for column in find_identifier_columns(X_train, names):
        if column not in skipped_columns:
            raise ParameterError(
                f"column {names[column]!r} numbers the rows. If it is not a feature, set ",
                Setting("data.ignore", names[column]),
                ". If it is, set ",
                Setting("data.keep", names[column]),
            )
    if outlier := find_outlier(dataset.X, skipped_columns):
        row, column = outlier
        raise ParameterError(
            f"{dataset.format_location(row)}, column {names[column]!r} is "
            f"{dataset.X[row, column]:g}, far outside the column's other values. If it marks a "
            "missing value, empty the cell. If it is a real value, set ",
            Setting("data.keep", names[column]),
        )


def _explain_standardization(dataset: Dataset) -> list[str]:
    """Return a note if one column would determine all distances, and otherwise none."""
    dominant = find_dominant_column(dataset.X, dataset.categorical_columns)
    if dominant is None or dominant[0] in dataset.kept_columns:
        return []
    column, fraction = dominant
    return [
        f"Standardized the features, since column {dataset.column_names[column]!r} makes "
        f"{fraction:.1%} of the squared distances between rows"
    ]


def _preprocess_sample(
    X: np.ndarray, dataset: Dataset, has_missing: bool, standardize: bool, components: int | None
) -> Any:
    """Return rows of `X` as the estimator sees them."""
    if not (dataset.categorical_columns or has_missing or standardize or components):
        return X
    from isokernels.io.preprocessing import create_preprocessor

    category_counts = [len(np.unique(X[:, column])) for column in dataset.categorical_columns]
    feature_count = X.shape[1] + sum(category_counts) - len(category_counts)
    if components and components > feature_count:
        raise ParameterError(
            Setting("data.components", components),
            f" exceeds the {feature_count} features. Reduce it",
        )
    preprocessor = create_preprocessor(
        dataset.categorical_columns, has_missing, standardize, components
    )
    assert preprocessor
    return preprocessor.fit_transform(X[:: max(len(X) // _DISTANCE_SAMPLE_SIZE, 1)])


def _hash_arrays(arrays: dict[str, np.ndarray]) -> str:
    checksum = hashlib.sha256()
    for name, array in arrays.items():
        if not name.endswith("notes"):
            checksum.update(repr((name, array.shape)).encode())
            checksum.update(np.ascontiguousarray(array).data)
    return checksum.hexdigest()
