"""Impute, one-hot encode, scale and project the features of a data file."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from isokernels.limits import EPS


def create_preprocessor(
    categorical_columns: Sequence[int],
    has_missing: bool,
    standardize: bool,
    components: int | None,
) -> Pipeline | None:
    """Return an unfitted transformer of `Dataset.X`, or None if it would be the identity.

    The output is dense float64. With `components` it has exactly that many columns, however few
    rows or categories the transformer is fitted on.
    """
    steps: list[BaseEstimator] = []
    if len(categorical_columns) or has_missing or standardize:
        steps.append(ColumnEncoder(tuple(categorical_columns), has_missing, standardize))
    if components and not standardize:
        # PCA's covariance solver subtracts the mean last, which cancels digits of offset columns.
        steps.append(StandardScaler(with_std=False))
    if components:
        steps.append(PaddedPCA(components))
    return make_pipeline(*steps) if steps else None


class ColumnEncoder(TransformerMixin, BaseEstimator):
    """Impute and scale the numeric columns, and append indicators for the categorical ones.

    Indicators are never scaled: at unit variance, a category of frequency f would lie 1 / sqrt(f)
    from all other rows.
    """

    def __init__(
        self, categorical_columns: tuple[int, ...], has_missing: bool, standardize: bool
    ) -> None:
        self.categorical_columns = categorical_columns
        self.has_missing = has_missing
        self.standardize = standardize

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Learn the means, scales and categories of `X`, of shape (n, c)."""
        numeric = self._select_numeric(X)
        self.imputer_ = self.scaler_ = self.one_hot_ = None
        if self.has_missing and numeric.size:
            self.empty_columns_ = np.isnan(numeric).all(axis=0)
            self.imputer_ = SimpleImputer(keep_empty_features=True)
            numeric = self.imputer_.fit_transform(numeric)
        if self.standardize and numeric.size:
            self.scaler_ = StandardScaler().fit(numeric)
        if self.categorical_columns:
            self.one_hot_ = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            self.one_hot_.fit(X[:, self.categorical_columns])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the numeric columns of `X` in order, followed by the indicators."""
        numeric = self._select_numeric(X)
        if self.imputer_ is not None:
            numeric = self.imputer_.transform(numeric)
            # Such a column has no known mean or scale, so its raw values would swamp distances.
            numeric[:, self.empty_columns_] = 0.0
        if self.scaler_ is not None:
            numeric = self.scaler_.transform(numeric)
        if self.one_hot_ is not None:
            numeric = np.hstack([numeric, self.one_hot_.transform(X[:, self.categorical_columns])])
        return np.ascontiguousarray(numeric, float)

    def _select_numeric(self, X: np.ndarray) -> np.ndarray:
        return np.delete(X, self.categorical_columns, axis=1) if self.categorical_columns else X


class PaddedPCA(TransformerMixin, BaseEstimator):
    """Exact PCA, with zeros for the components beyond the rank of the data."""

    def __init__(self, components: int) -> None:
        self.components = components

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        """Find the principal axes of `X`, of shape (n, d)."""
        solver = "covariance_eigh" if len(X) >= X.shape[1] else "full"
        with np.errstate(invalid="ignore"):  # explained_variance_ratio_ is 0 / 0 for constant X
            self.pca_ = PCA(min(self.components, *X.shape), svd_solver=solver).fit(X)
        # Axes without variance are determined by rounding, and differ between machines.
        variances = self.pca_.explained_variance_
        self.rank_ = int(np.count_nonzero(variances > EPS * variances[0] * X.shape[1]))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the coordinates of `X` along the axes, of shape (n, components)."""
        coordinates = np.zeros((len(X), self.components))
        coordinates[:, : self.rank_] = self.pca_.transform(X)[:, : self.rank_]
        return coordinates
