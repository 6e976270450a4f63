"""The interface between the evaluation loop and a source of data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from isokernels.data.generation import RngFactory

if TYPE_CHECKING:
    from isokernels.model_selection.fits import Fit


@dataclass(frozen=True)
class HeldOutSet:
    """The m points that a fit is tested on."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None = None  # (m,) importance weights; None for an unweighted mean
    fold_ids: np.ndarray | None = None  # (m,) jackknife folds, if the points are a finite data set


class Sample(ABC):
    """The data of one realization. The training set of size p is the first p rows of X and y."""

    X: Any
    y: np.ndarray
    create_rng: RngFactory
    data: Any = None  # the data model; None for a data set
    preprocessor: Any = None  # an unfitted transformer, which each size fits on its own rows

    def get_training_set(self, p: int) -> tuple[Any, np.ndarray]:
        """Return the first p points and their targets."""
        return self.X[:p], self.y[:p]

    @abstractmethod
    def get_test_set(self, fit: "Fit") -> HeldOutSet:
        """Return the points to test `fit` on."""


class DataSource(ABC):
    """A data model, a Teacher field, or a data set with a splitter."""

    @abstractmethod
    def create_sample(self, realization: int, sizes: Sequence[int]) -> Sample:
        """Return the data of `realization`, with `sizes[-1]` training points."""

    def is_exhaustive(self, p: int) -> bool:
        """Return whether every realization has the same training and test sets at size p."""
        return False
