"""Checking and joining the X and y of `learning_curve`, in any form that scikit-learn accepts."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length

from isokernels.model_selection.column_checks import (
    extract_numeric_columns,
    find_identifier_columns,
)
from isokernels.model_selection.dataset_source import select_rows
from isokernels.parameters import format_unknown_name

_PROBE_ROW_COUNT = 256  # rows on which a pipeline's transformers are tried


def concatenate_train_test(
    X: Any, y: ArrayLike, test: Any, classify: bool
) -> tuple[Any, np.ndarray, int]:
    """Return the training rows followed by the test rows, their targets, and the test row count."""
    if test is not None and not (isinstance(test, tuple | list) and len(test) == 2):
        raise ValueError(f"test must be a pair (X_test, y_test), not a {type(test).__name__}")
    parts = [(X, y)] if test is None else [(X, y), test]
    for part in parts:
        check_consistent_length(*part)
    targets = [np.asarray(part[1]) for part in parts]
    all_y = np.concatenate([t.ravel() if t.shape[1:] == (1,) else t for t in targets])
    train_count = len(targets[0])
    if (is_missing := pd.isna(all_y)).any():
        row = np.argwhere(is_missing)[0, 0]
        name, row = ("y", row) if row < train_count else ("y_test", row - train_count)
        raise ValueError(f"{name} is missing in row {row}. Remove that row")
    if (all_y[:train_count] == all_y[0]).all():
        raise ValueError(
            "y is the same in all training rows, so there is nothing to learn. "
            "Pass targets that vary"
        )
    if classify:
        _check_test_labels(all_y[:train_count], all_y[train_count:])
    all_X = _concatenate_features([_convert_features(part[0]) for part in parts])
    return all_X, all_y if classify else _convert_targets(all_y), len(all_y) - train_count


def _convert_targets(y: np.ndarray) -> np.ndarray:
    try:
        return y.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers for a regressor: {error}") from None


def _check_test_labels(y_train: np.ndarray, y_test: np.ndarray) -> None:
    classes = pd.unique(y_train.ravel()).tolist()
    for label in pd.Index(pd.unique(y_test.ravel())).difference(classes, sort=False):
        raise ValueError(f"y_test has an {format_unknown_name('class', label, map(str, classes))}")


def _convert_features(X: Any) -> Any:
    """Return numeric rows as an array. Frames, and lists of text or other objects, are kept."""
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, np.ndarray | pd.Series) or hasattr(X, "columns"):
        return np.asarray(X) if isinstance(X, np.matrix) else X
    if not isinstance(X, list | tuple):
        return np.asarray(X)
    if not isinstance(X[0], str | dict):
        with suppress(ValueError):  # rows of unequal length
            if (array := np.asarray(X)).dtype.kind in "biuf":
                return array
    return list(X)


def _concatenate_features(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    X, X_test = parts
    if hasattr(X, "columns") and hasattr(X_test, "columns"):
        for column in set(X.columns) ^ set(X_test.columns):
            owner, other = ("X", "X_test") if column in X.columns else ("X_test", "X")
            raise ValueError(
                f"column {column!r} is in {owner} but not in {other}. Give both the same columns"
            )
        X_test = X_test[list(X.columns)]
    elif isinstance(X, list):
        return X + list(X_test)
    elif np.shape(X)[1:] != np.shape(X_test)[1:]:
        raise ValueError(
            f"X has shape {np.shape(X)} and X_test {np.shape(X_test)}: columns differ. "
            "Give both the same features"
        )
    if sparse.issparse(X):
        return sparse.vstack([X, X_test], format="csr")
    if isinstance(X, pd.DataFrame):
        return pd.concat([X, pd.DataFrame(X_test, columns=X.columns)], ignore_index=True)
    if hasattr(X, "vstack"):  # Polars
        return X.vstack(X_test.cast(dict(X.schema)))
    return np.concatenate([X, X_test])


def check_identifier_columns(
    estimator: Any, X: Any, y: np.ndarray, train_count: int, keep: Iterable[str | int]
) -> None:
    """Reject a column that numbers the rows, unless it is in `keep` or `estimator` drops it."""
    values, names, positions = extract_numeric_columns(X)
    kept_names = {str(keep)} if isinstance(keep, str | int) else set(map(str, keep))
    for column in find_identifier_columns(values[:train_count], names):
        name = names[column]
        if name not in kept_names and _is_column_used(estimator, X, y, positions[column]):
            raise ValueError(
                f"column {name!r} numbers the rows, so it can leak their order into the fit. "
                f"Drop it, or pass keep=[{name!r}] if it is a feature"
            )


def _is_column_used(estimator: Any, X: Any, y: np.ndarray, position: int) -> bool:
    """Return whether reversing the column changes what a pipeline's last step receives."""
    while not isinstance(estimator, Pipeline) and hasattr(estimator, "estimator"):
        estimator = estimator.estimator  # a parameter search or another wrapper
    if not isinstance(estimator, Pipeline) or len(estimator) == 1:
        return True
    rows = np.unique(np.linspace(0, len(y) - 1, _PROBE_ROW_COUNT, dtype=int))
    original = select_rows(X, rows)
    transformer = clone(estimator[:-1]).fit(original, y[rows])
    before, after = (
        transformer.transform(part) for part in (original, _reverse_column(original, position))
    )
    if sparse.issparse(before):
        return bool((before != after).nnz)
    return not pd.DataFrame(np.asarray(before)).equals(pd.DataFrame(np.asarray(after)))


def _reverse_column(X: Any, position: int) -> Any:
    if hasattr(X, "with_columns"):  # Polars
        return X.with_columns(X[:, position].reverse())
    if isinstance(X, pd.DataFrame):
        modified = X.copy()
        modified.isetitem(position, X.iloc[::-1, position].to_numpy())
        return modified
    modified = np.array(X, dtype=getattr(X, "dtype", object))
    modified[:, position] = modified[::-1, position].copy()
    return modified
