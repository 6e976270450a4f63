"""A trial: one fit together with its test set, from which observables are computed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from isokernels.data.clouds import LabelledCloud
from isokernels.kernels import Kernel
from isokernels.model_selection.fits import Fit
from isokernels.model_selection.metrics import Metric, Prediction
from isokernels.model_selection.samples import HeldOutSet, Sample

T = TypeVar("T")


class Trial:
    """Give an observable one fitted estimator, with its training and test data.

    Annotate an observable's parameter with this class if it applies to any estimator on any data.
    Trials are created by `learning_curve`, `measure` and the workflow.

    Attributes
    ----------
    p : int
        The number of training points.
    model : object
        The fitted estimator, with a `predict` method.
    X, y : array-like
        The training points and their targets.
    X_test, y_test : array-like
        The m test points and their targets.
    test_weights : ndarray of shape (m,)
        The weights that turn a sum over test points into a mean over the data.
    test_error, baseline_error : float
        The error of the fit, and that of the best constant prediction.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import HardMarginSVC, Stripe, Trial, learning_curve, observable
    >>> @observable("training error")
    ... def training_error(trial: Trial) -> float:
    ...     return np.mean(trial.model.predict(trial.X) != trial.y)
    >>> curve = learning_curve(
    ...     HardMarginSVC(), Stripe(2), sizes=[32], realizations=1, observables=["training_error"]
    ... )
    >>> curve.observables["training_error"]
    array([[0.]])
    """

    def __init__(self, sample: Sample, fit: Fit, metric: Metric) -> None:
        self.sample, self.fit, self.metric = sample, fit, metric
        self.p, self.model = fit.p, fit.model
        self._computed: dict[Callable, Any] = {}

    def compute_once(self, function: Callable[[Self], T]) -> T:
        """Return `function(self)`, computing it once for all the observables that call this.

        Parameters
        ----------
        function : callable
            A function of the trial. It is the cache key, so pass the same object in each call.

        Returns
        -------
        object
            The cached result.

        Examples
        --------
        >>> from isokernels import ClassifierTrial, observable
        >>> def compute_margins(trial):
        ...     return trial.y * trial.function(trial.X)
        >>> @observable("mean margin")
        ... def mean_margin(trial: ClassifierTrial) -> float:
        ...     return trial.compute_once(compute_margins).mean()
        """
        if function not in self._computed:
            self._computed[function] = function(self)
        return self._computed[function]

    @cached_property
    def X(self) -> Any:
        return self.fit.transform(self.sample.get_training_set(self.p)[0])

    @property
    def y(self) -> np.ndarray:
        return self.sample.y[: self.p]

    @cached_property
    def test_set(self) -> HeldOutSet:
        return self.sample.get_test_set(self.fit)

    @cached_property
    def X_test(self) -> Any:
        return self.fit.transform(self.test_set.X)

    @property
    def y_test(self) -> np.ndarray:
        return self.test_set.y

    @property
    def test_weights(self) -> np.ndarray:
        weights, count = self.test_set.weights, len(self.y_test)
        return np.full(count, 1 / count) if weights is None else weights

    @cached_property
    def prediction(self) -> Prediction:
        """The model's response on the test points, by the method that the metric needs."""
        return self.metric.predict(self.model, self.X_test)

    @cached_property
    def test_error(self) -> float:
        return self.metric.compute_error(self.y_test, self.prediction, self.test_set.weights)

    @cached_property
    def baseline_error(self) -> float:
        return self.metric.compute_baseline_error(self.y_test, self.test_set.weights)


class ClassifierTrial(Trial):
    """Extend `Trial` with the support vectors of a classifier with two classes.

    Attributes
    ----------
    function : callable
        The decision function f(X), with the attributes `support_vectors`, `dual_coef` and `kernel`.
    alpha : ndarray of shape (n,)
        The dual variable of each support vector.
    support : ndarray of shape (n,)
        The indices of the support vectors in `X`.

    Examples
    --------
    >>> from isokernels import ClassifierTrial, observable
    >>> @observable("largest dual variable")
    ... def max_alpha(trial: ClassifierTrial) -> float:
    ...     return trial.alpha.max()
    """

    @cached_property
    def function(self) -> Any:
        return self.fit.function

    @property
    def alpha(self) -> np.ndarray:
        return np.abs(self.function.dual_coef)

    @property
    def support(self) -> np.ndarray:
        return self.model.support_.astype(int)


class InterfaceTrial(Trial):
    """Extend `Trial` with the data model, whose true interfaces are known.

    Attributes
    ----------
    data : LabelledCloud
        The data model of this realization.

    Examples
    --------
    >>> from isokernels import InterfaceTrial, observable
    >>> @observable("distance of the closest training point")
    ... def min_distance(trial: InterfaceTrial) -> float:
    ...     return trial.data.distance_to_interface(trial.X).min()
    """

    @property
    def data(self) -> LabelledCloud:
        return self.sample.data


class BandTrial(ClassifierTrial, InterfaceTrial):
    """Combine `ClassifierTrial` and `InterfaceTrial`, to locate the support vectors.

    Examples
    --------
    >>> from isokernels import BandTrial, observable
    >>> @observable("distance of the farthest support vector")
    ... def max_distance(trial: BandTrial) -> float:
    ...     return trial.data.distance_to_interface(trial.function.support_vectors).max()
    """


@dataclass(frozen=True)
class Setup:
    """What is known about a curve before any fit, which determines its available observables."""

    data: Any  # the data model; None for a data set
    kernel: Kernel | None  # None for an estimator that is not ours
    is_classification: bool
    has_classes: bool  # the targets are labels, also if they are fitted by regression
    has_support_vectors: bool  # of one binary classifier
    is_hard_margin: bool
    scoring: str | None = None
    is_linear_student: bool = False

    @property
    def trial_class(self) -> type[Trial]:
        """The class of the trials, which an observable's annotation is matched against."""
        if isinstance(self.data, LabelledCloud):
            return BandTrial if self.has_support_vectors else InterfaceTrial
        return ClassifierTrial if self.has_support_vectors else Trial
