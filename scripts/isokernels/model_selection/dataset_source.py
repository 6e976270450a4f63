"""A finite data set as a source: each realization splits its rows anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from isokernels.data.densities import create_rng
from isokernels.model_selection.fits import Fit
from isokernels.model_selection.samples import DataSource, HeldOutSet, Sample
from isokernels.model_selection.splitters import Splitter


def select_rows(X: Any, rows: np.ndarray) -> Any:
    """Return the `rows` of any input that scikit-learn accepts, in the same type."""
    if isinstance(X, np.ndarray):
        return X[rows]
    from sklearn.utils import _safe_indexing  # in its API reference, despite the underscore

    return _safe_indexing(X, rows)


@dataclass(frozen=True)
class DatasetSource(DataSource):
    """The rows `X`, `y`, which end with those of a separate test set if there is one."""

    X: Any
    y: np.ndarray
    splitter: Splitter
    seed: int
    test_count: int
    preprocessor: Any = None
    is_pairwise: bool = False  # X is a kernel matrix, with a column for each training row

    def create_sample(self, realization: int, sizes: Sequence[int]) -> "DatasetSample":
        rows = self.splitter.split(sizes, self.test_count, self.seed, realization)
        return DatasetSample(self, realization, *rows)

    def is_exhaustive(self, p: int) -> bool:
        return p == self.splitter.row_count and 0 < self.splitter.test_row_count <= self.test_count


class DatasetSample(Sample):
    """One split of a data set."""

    def __init__(
        self, source: DatasetSource, realization: int, train_rows: np.ndarray, test_rows: np.ndarray
    ) -> None:
        self.source, self.train_rows, self.test_rows = source, train_rows, test_rows
        self.y, self.preprocessor = source.y[train_rows], source.preprocessor
        self.create_rng = partial(create_rng, source.seed, "file", realization)

    @cached_property
    def X(self) -> Any:
        """The training rows, in the order of the split."""
        return select_rows(self.source.X, self.train_rows)

    @cached_property
    def X_test(self) -> Any:
        """The held-out rows."""
        return select_rows(self.source.X, self.test_rows)

    def get_training_set(self, p: int) -> tuple[Any, np.ndarray]:
        rows = self.train_rows[:p]
        if self.source.is_pairwise:
            return self.source.X[np.ix_(rows, rows)], self.y[:p]
        return select_rows(self.source.X, rows), self.y[:p]

    def get_test_set(self, fit: Fit) -> HeldOutSet:
        X = self.X_test[:, self.train_rows[: fit.p]] if self.source.is_pairwise else self.X_test
        fold_ids = self.source.splitter.fold_ids[self.test_rows]
        return HeldOutSet(X, self.source.y[self.test_rows], fold_ids=fold_ids)
