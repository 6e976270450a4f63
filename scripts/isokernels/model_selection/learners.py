"""Fitting an estimator on the nested training sets of a sample, and storing the fits as arrays."""

import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from isokernels.classification.problem import MIN_COMPILED_SIZE
from isokernels.kernels import Kernel
from isokernels.model_selection.fits import Fit, KernelClassifier, KernelRegressor
from isokernels.model_selection.samples import Sample
from isokernels.model_selection.teacher_source import TeacherSample

Arrays = Mapping[str, np.ndarray]

_CALLS_PER_LARGE_JOB = 64  # a lower bound on the decision functions that such a job evaluates


class Learner(ABC):
    """What the evaluation loop fits."""

    is_nested = True  # one call for all sizes is cheaper than a call for each
    is_deterministic = True  # equal training sets give equal fits in every realization

    @abstractmethod
    def fit_sizes(self, sample: Sample, sizes: Sequence[int], realization: int) -> Iterator[Fit]:
        """Yield the fit on each of the increasing `sizes`."""


class StorableLearner(Learner):
    """A learner whose fits pass from the train rule to the evaluate rule."""

    def fit_sizes(self, sample: Sample, sizes: Sequence[int], realization: int) -> Iterator[Fit]:
        if sample.preprocessor is None:
            models = self.fit_models(sample, None, sizes, realization)
            yield from (Fit(p, model) for p, model in zip(sizes, models, strict=True))
            return
        from sklearn.base import clone

        for p in sizes:
            preprocessor = clone(sample.preprocessor).fit(sample.X[:p])
            (model,) = self.fit_models(sample, preprocessor, [p], realization)
            yield Fit(p, model, preprocessor)

    def serialize_fit(self, fit: Fit) -> Arrays:
        """Return the arrays from which `restore_fit` rebuilds `fit`."""
        arrays = dict(self.serialize_model(fit.model))
        if fit.preprocessor is not None:
            arrays["preprocessor"] = _pickle_to_array(fit.preprocessor)
        return arrays

    def restore_fit(self, sample: Sample, p: int, arrays: Arrays) -> Fit:
        """Rebuild the fit on the first p points of `sample`."""
        preprocessor = pickle.loads(arrays["preprocessor"].data) if sample.preprocessor else None
        return Fit(p, self.restore_model(sample, preprocessor, p, arrays), preprocessor)

    @abstractmethod
    def fit_models(
        self, sample: Sample, preprocessor: Any, sizes: Sequence[int], realization: int
    ) -> Iterator[Any]:
        """Yield the model at each size, fitted after the fitted `preprocessor`, if any."""

    @abstractmethod
    def serialize_model(self, model: Any) -> Arrays:
        """Return the arrays that describe `model`."""

    @abstractmethod
    def restore_model(self, sample: Sample, preprocessor: Any, p: int, arrays: Arrays) -> Any:
        """Invert `serialize_model`."""


def _get_training_set(sample: Sample, preprocessor: Any, p: int) -> tuple[Any, np.ndarray]:
    X, y = sample.get_training_set(p)
    return X if preprocessor is None else preprocessor.transform(X), y


def _pickle_to_array(value: Any) -> np.ndarray:
    return np.frombuffer(pickle.dumps(value), np.uint8)


@dataclass(frozen=True)
class EstimatorLearner(StorableLearner):
    """Any scikit-learn estimator. It uses `fit_nested` if the estimator has it."""

    estimator: Any
    seed: int
    is_deterministic = False

    @property
    def is_nested(self) -> bool:  # type: ignore[override]
        return hasattr(self.estimator, "fit_nested")

    def fit_models(
        self, sample: Sample, preprocessor: Any, sizes: Sequence[int], realization: int
    ) -> Iterator[Any]:
        from sklearn.base import clone

        template = self._configure_estimator(realization)
        if self.is_nested:
            X, y = _get_training_set(sample, preprocessor, sizes[-1])
            return template.fit_nested(X, y, list(sizes))
        return (clone(template).fit(*_get_training_set(sample, preprocessor, p)) for p in sizes)

    def _configure_estimator(self, realization: int) -> Any:
        """Seed every unset `random_state`, and replace `on_conflict="raise"` with "aggregate"."""
        from sklearn.base import clone

        changes: dict[str, Any] = {}
        for key, value in self.estimator.get_params().items():
            name = key.rpartition("__")[2]
            if name == "random_state" and value is None:
                changes[key] = (self.seed + realization) % 2**32
            elif name == "on_conflict" and value == "raise":
                changes[key] = "aggregate"
        return clone(self.estimator).set_params(**changes)

    def serialize_model(self, model: Any) -> Arrays:
        return {"estimator": _pickle_to_array(model)}

    def restore_model(self, sample: Sample, preprocessor: Any, p: int, arrays: Arrays) -> Any:
        return pickle.loads(arrays["estimator"].data)


@dataclass(frozen=True)
class KernelLearner(StorableLearner):
    """`HardMarginSVC` or `RidgelessRegressor`, with a kernel that has its bandwidth."""

    kernels: Mapping[int, Kernel]  # by size
    classify: bool
    params: Mapping[str, Any]  # of the estimator, other than the kernel

    def fit_models(
        self, sample: Sample, preprocessor: Any, sizes: Sequence[int], realization: int
    ) -> Iterator[Any]:
        from isokernels.classification.svc import HardMarginSVC
        from isokernels.regression.regressor import RidgelessRegressor

        estimator_class = HardMarginSVC if self.classify else RidgelessRegressor
        X, y = _get_training_set(sample, preprocessor, sizes[-1])
        X, has_one_kernel = (
            np.asarray(X, float),
            len({self.kernels[p].bandwidth for p in sizes}) == 1,
        )
        for group in [sizes] if has_one_kernel else [[p] for p in sizes]:
            kernel = self.kernels[group[0]]
            template = estimator_class(kernel, **{**self.params, "on_conflict": "aggregate"})
            for estimator in template.fit_nested(X, y, group):
                yield self._create_model(kernel, X, self.serialize_model(estimator))

    def serialize_model(self, model: Any) -> Arrays:
        model_class = KernelClassifier if self.classify else KernelRegressor
        return {name: getattr(model, name) for name in model_class.STORED_ATTRIBUTES}

    def restore_model(self, sample: Sample, preprocessor: Any, p: int, arrays: Arrays) -> Any:
        X = sample.X[:p] if preprocessor is None else preprocessor.transform(sample.X[:p])
        attributes = {name: array for name, array in arrays.items() if name != "preprocessor"}
        return self._create_model(self.kernels[p], X, attributes)

    def _create_model(self, kernel: Kernel, X: np.ndarray, arrays: Arrays) -> Any:
        if not self.classify:
            return KernelRegressor(kernel, X, **arrays)
        call_count = _CALLS_PER_LARGE_JOB if max(self.kernels) >= MIN_COMPILED_SIZE else 1
        return KernelClassifier(kernel, X, self.params.get("C") is None, call_count, **arrays)


@dataclass(frozen=True)
class StudentLearner(StorableLearner):
    """Kernel regression on a Teacher, as its weights at the test points, which serve any field."""

    kernel: Kernel
    ridge: float

    def fit_models(
        self, sample: Sample, preprocessor: Any, sizes: Sequence[int], realization: int
    ) -> Iterator[Any]:
        from isokernels.regression.cholesky import CholeskySolver

        assert isinstance(sample, TeacherSample)
        solver = CholeskySolver(self.kernel, sample.X, self.ridge)
        return iter(solver.compute_weights(sample.X_test, list(sizes)))

    def serialize_model(self, model: Any) -> Arrays:
        return vars(model)

    def restore_model(self, sample: Sample, preprocessor: Any, p: int, arrays: Arrays) -> Any:
        from isokernels.regression.cholesky import Weights

        return Weights(**arrays)
