"""A hard margin on a high-dimensional data set, whose realizations share one kernel matrix."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from isokernels.classification.shared_matrix import SharedMatrix, should_share_matrix
from isokernels.limits import PrecisionError
from isokernels.model_selection.dataset_source import DatasetSample, DatasetSource
from isokernels.model_selection.fits import Fit
from isokernels.model_selection.learners import KernelLearner, Learner
from isokernels.model_selection.samples import Sample


@dataclass(frozen=True)
class _TestPredictions:
    """A model that knows only its predictions on the test rows of its sample."""

    values: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        return self.values


@dataclass(frozen=True)
class SharedMatrixLearner(Learner):
    """Predicts the test rows from `matrix`, and uses `fallback` where float32 is too coarse."""

    matrix: SharedMatrix
    fallback: KernelLearner

    def fit_sizes(self, sample: Sample, sizes: Sequence[int], realization: int) -> Iterator[Fit]:
        assert isinstance(sample, DatasetSample)
        classes, codes = np.unique(sample.source.y, return_inverse=True)
        remaining_sizes = list(sizes)
        with suppress(PrecisionError, MemoryError):
            for values in self.matrix.predict_nested(
                codes, sample.train_rows, sample.test_rows, sizes
            ):
                yield Fit(remaining_sizes.pop(0), _TestPredictions(classes[values]))
        if remaining_sizes:
            yield from self.fallback.fit_sizes(sample, remaining_sizes, realization)


def share_kernel_matrix(
    learner: KernelLearner, source: DatasetSource, train_row_count: int, realization_count: int
) -> Learner:
    """Return a learner on one matrix for the first `train_row_count` rows, if that is faster."""
    params, max_size = learner.params, max(learner.kernels)
    is_eligible = learner.classify and params["C"] is None and params["solver"] == "working_set"
    if is_eligible and not source.splitter.has_duplicates:
        X = np.asarray(source.X, float)
        if should_share_matrix(train_row_count, X.shape, max_size, realization_count):
            with suppress(MemoryError):
                kernel = learner.kernels[max_size]
                matrix = SharedMatrix(kernel, X, train_row_count, params["tol"])
                return SharedMatrixLearner(matrix, learner)
    return learner
