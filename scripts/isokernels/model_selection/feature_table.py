"""Convert any input that scikit-learn accepts to one numeric table, for the data checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

MAX_DENSE_KEY_COUNT = 256  # dicts with more distinct keys, such as word counts, become sparse


@dataclass(frozen=True)
class FeatureTable:
    """The features of a data set, in which equal rows are rows with equal features."""

    values: Any  # (n, c) array of a real dtype, or CSR matrix. NaN is a missing value
    names: list[str]
    categorical_columns: tuple[int, ...] = ()  # these hold codes 0, 1, ...
    categories: dict[int, np.ndarray] = field(default_factory=dict)  # text of each code, if known

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.values)


def create_feature_table(
    X: Any, column_names: Sequence[str] | None = None, categorical_columns: Sequence[int] = ()
) -> FeatureTable:
    """Convert an array, data frame, sparse matrix, or list of dicts, strings or token lists.

    A numeric array is not copied. `categorical_columns` are the columns that already hold codes.
    """
    table = _convert_input(X)
    names = table.names if column_names is None else list(column_names)
    categorical = tuple(sorted({*table.categorical_columns, *categorical_columns}))
    return FeatureTable(table.values, names, categorical, table.categories)


def encode_values(values: Any) -> np.ndarray:
    """Return codes 0, 1, ... of the rows of `values`, in order of first occurrence.

    All missing values share one code.
    """
    values = np.asarray(values)
    codes = np.zeros(len(values), np.intp)
    for index, column in enumerate(values.reshape(len(values), -1).T):
        column_codes, categories = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(categories) + column_codes)[0] if index else column_codes
    return codes


def _convert_input(X: Any) -> FeatureTable:
    if sparse.issparse(X):
        matrix = sparse.csr_array(X, dtype=float, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return FeatureTable(matrix, [])
    if hasattr(X, "iloc") and X.ndim == 2:
        return _convert_columns([column for _, column in X.items()], list(map(str, X.columns)))
    if hasattr(X, "columns"):  # Polars, or an Arrow table
        names = list(getattr(X, "column_names", X.columns))
        return _convert_columns([X[name] for name in names], list(map(str, names)))

    array = _convert_to_array(X)
    if array.ndim == 1 and all(isinstance(row, Mapping) for row in array):
        return _convert_records(array)
    array = array.reshape(len(array), -1)
    names = list(map(str, range(array.shape[1])))
    if array.dtype.kind in "biuf":
        return FeatureTable(array, names)
    return _convert_columns(list(array.T), names)


def _convert_to_array(X: Any) -> np.ndarray:
    """Return `X` as an array, which has dtype object for text and for rows of unequal length."""
    if not isinstance(X, list | tuple):
        return np.asarray(X)
    try:
        array = np.array(X, dtype=object)  # a string dtype would pad all rows to the longest
    except ValueError:
        return np.fromiter(X, dtype=object, count=len(X))
    return array.astype(float) if _is_numeric(array.ravel()) else array


def _is_numeric(values: np.ndarray) -> bool:
    return all(issubclass(value_type, Real | np.bool_) for value_type in set(map(type, values)))


def _convert_records(records: np.ndarray) -> FeatureTable:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > MAX_DENSE_KEY_COUNT:
        from sklearn.feature_extraction import DictVectorizer

        return _convert_input(DictVectorizer(sort=False).fit_transform(records))
    columns = [np.fromiter((record.get(key) for record in records), object) for key in keys]
    return _convert_columns(columns, list(map(str, keys)))


def _convert_columns(columns: Sequence[Any], names: list[str]) -> FeatureTable:
    values, categories = np.empty((len(columns[0]), len(columns)), order="F"), {}
    for index, raw_column in enumerate(columns):
        column = np.asarray(raw_column)
        if column.ndim > 1:  # a Polars column of fixed-size arrays
            column = np.fromiter(column, object)
        is_present = ~pd.isna(column)
        present = column[is_present]
        values[:, index] = np.nan
        is_nominal = str(getattr(raw_column, "dtype", "")) == "category"
        if not is_nominal and (column.dtype.kind in "biufmM" or _is_numeric(present)):
            values[is_present, index] = present.astype(float)
        else:
            text = np.fromiter(map(_format_cell, present), object)
            values[is_present, index], categories[index] = pd.factorize(text)
    return FeatureTable(values, names, tuple(categories), categories)


def _format_cell(cell: Any) -> str:
    """Return text that is equal for equal cells. `repr` abbreviates long arrays."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, set | frozenset):
        return repr(sorted(map(repr, cell)))
    return repr(cell.tolist() if isinstance(cell, np.ndarray) else cell)
