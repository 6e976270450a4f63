"""The nearest training point of each test point, for the baseline and the effective dimension."""

from weakref import WeakKeyDictionary

import numpy as np

from isokernels.duplicates import find_first_occurrences
from isokernels.kernels.distances import find_nearest, split_range
from isokernels.model_selection.dataset_source import DatasetSample
from isokernels.study.trials import Trial

_BATCH_SIZE = 4096  # training rows per search


class _NestedSearch:
    """The neighbours of `X_test` among growing prefixes of `X`. Each row is searched once."""

    def __init__(self, X: np.ndarray, X_test: np.ndarray, has_duplicates: bool) -> None:
        self.X, self.X_test, self._searched_count = X, X_test, 0
        self._distances, self._rows = np.full(len(X_test), np.inf), np.zeros(len(X_test), int)
        self._equal_rows = np.full(len(X_test), len(X))  # `find_nearest` skips these
        if has_duplicates:
            self._equal_rows = find_first_occurrences(np.vstack([X, X_test]))[len(X) :]

    def search_prefix(self, p: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and indices, both of shape (m,). p must not decrease."""
        start, self._searched_count = self._searched_count, p
        for batch in split_range(p - start, _BATCH_SIZE):
            distances, rows = find_nearest(self.X_test, self.X[start:p][batch])
            self._rows = np.where(
                distances < self._distances, start + batch.start + rows, self._rows
            )
            self._distances = np.minimum(self._distances, distances)
        has_equal = self._equal_rows < p
        return self._distances * ~has_equal, np.where(has_equal, self._equal_rows, self._rows)


_SEARCHES: WeakKeyDictionary[DatasetSample, _NestedSearch] = WeakKeyDictionary()


def find_dataset_neighbors(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    """Search a data set in the metric of its largest size, so that all sizes are comparable."""
    sample = trial.sample
    assert isinstance(sample, DatasetSample)
    if sample not in _SEARCHES:
        X, X_test = sample.X, sample.X_test
        if sample.preprocessor is not None:
            from sklearn.base import clone

            X, X_test = map(clone(sample.preprocessor).fit(X).transform, (X, X_test))
        X, X_test = np.asarray(X, float), np.asarray(X_test, float)
        _SEARCHES[sample] = _NestedSearch(X, X_test, sample.source.splitter.has_duplicates)
    return _SEARCHES[sample].search_prefix(trial.p)


def find_neighbor_rows(trial: Trial) -> np.ndarray:
    """Return the index of each test point's nearest training point, as the estimator sees them."""
    sample = trial.sample
    if not isinstance(sample, DatasetSample):
        return find_nearest(trial.X_test, trial.X)[1]
    if sample.preprocessor is None:
        return trial.compute_once(find_dataset_neighbors)[1]
    search = _NestedSearch(trial.X, trial.X_test, sample.source.splitter.has_duplicates)
    return search.search_prefix(trial.p)[1]
