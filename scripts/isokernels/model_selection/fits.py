"""A model fitted at one size, in the form that is measured and stored.

Fits of the built-in estimators are only arrays, so an evaluate job need not import scikit-learn.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from isokernels.classification.decision import DecisionFunction
from isokernels.classification.pairs import create_decision_function
from isokernels.kernels import Kernel
from isokernels.kernels.products import multiply_kernel_matrix


@dataclass(frozen=True)
class Fit:
    """`model`, fitted on the first p points of a sample after their `preprocessor`, if any."""

    p: int
    model: Any  # has `predict`, except for a linear Student's weights
    preprocessor: Any = None

    def transform(self, X: Any) -> Any:
        """Return `X` as the model sees it."""
        return X if self.preprocessor is None else self.preprocessor.transform(X)

    @property
    def is_hard_margin(self) -> bool:
        """Whether the model is our classifier with no `C`."""
        return isinstance(self.model, KernelClassifier) and self.model.is_hard_margin

    @cached_property
    def function(self) -> Any:
        """The decision function of a binary support-vector classifier."""
        if isinstance(self.model, KernelClassifier):
            return self.model.function
        return EstimatorFunction(self.model)


@dataclass(frozen=True)
class EstimatorFunction:
    """The decision function of a scikit-learn `SVC`, with a `DecisionFunction`'s attributes."""

    estimator: Any
    kernel = None

    @property
    def support_vectors(self) -> np.ndarray:
        return self.estimator.support_vectors_

    @property
    def dual_coef(self) -> np.ndarray:
        return self.estimator.dual_coef_[0]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.estimator.decision_function(X)


@dataclass(frozen=True)
class KernelClassifier:
    """The fitted attributes of a `HardMarginSVC`. `support_` indexes the training points `X`."""

    kernel: Kernel
    X: np.ndarray
    is_hard_margin: bool
    expected_call_count: int  # of decision functions in this process, see `DecisionFunction`
    support_: np.ndarray
    classes_: np.ndarray
    n_support_: np.ndarray
    dual_coef_: np.ndarray
    intercept_: np.ndarray

    STORED_ATTRIBUTES = ("support_", "classes_", "n_support_", "dual_coef_", "intercept_")

    @cached_property
    def function(self) -> Any:
        """f(x) for two classes, or else the votes for each class."""
        function = create_decision_function(
            self.kernel, self.X[self.support_], self.n_support_, self.dual_coef_, self.intercept_
        )
        if isinstance(function, DecisionFunction):
            return replace(function, expected_call_count=self.expected_call_count)
        return function

    def decision_function(self, X: Any) -> np.ndarray:
        """Evaluate `function` at points of shape (m, d)."""
        return self.function(np.asarray(X, float))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the classes, of shape (m,)."""
        values = self.decision_function(X)
        return self.classes_[values.argmax(axis=1) if values.ndim > 1 else (values > 0).astype(int)]


@dataclass(frozen=True)
class KernelRegressor:
    """The fitted attributes of a `RidgelessRegressor`. `support_` indexes the points `X`."""

    kernel: Kernel
    X: np.ndarray
    support_: np.ndarray
    dual_coef_: np.ndarray
    intercept_: np.ndarray

    STORED_ATTRIBUTES = ("support_", "dual_coef_", "intercept_")

    def predict(self, X: Any) -> np.ndarray:
        """Predict the targets, of shape (m,) or (m, k)."""
        points, sources = np.asarray(X, float), self.X[self.support_]
        return self.intercept_ + multiply_kernel_matrix(
            self.kernel, points, sources, self.dual_coef_
        )
