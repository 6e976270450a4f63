"""`measure`: the observables of a model that the user has fitted on a data model."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from isokernels.classification.svc import HardMarginSVC
from isokernels.data.clouds import LabelledCloud
from isokernels.data.densities import create_rng
from isokernels.model_selection.fits import Fit, KernelClassifier
from isokernels.model_selection.model_source import ModelSample
from isokernels.study.measuring import ObservableMeasurer, get_observables, has_support_vectors
from isokernels.study.observables import OBSERVABLES
from isokernels.study.trials import Setup

_DEFAULT_OBSERVABLES = ("test_error", "band_width", "mean_alpha", "sv_spacing")


def measure(
    model: Any,
    data: LabelledCloud,
    X: ArrayLike,
    observables: Iterable[str] | None = None,
    test_points: int = 4096,
    random_state: int = 0,
) -> dict[str, float]:
    """Compute observables of a model that was fitted on points of a data model.

    Parameters
    ----------
    model : fitted scikit-learn classifier or regressor
        Fitted on `X` with the labels -1 and +1. Observables of support vectors need a
        `HardMarginSVC`, `SVC` or `NuSVC`.
    data : LabelledCloud
        The data model, such as `Stripe(dimension=3)`.
    X : array-like of shape (p, dimension)
        The training points.
    observables : iterable of str, optional
        The default is "test_error", and for a support-vector classifier also "band_width",
        "mean_alpha" and "sv_spacing".
    test_points : int, default=4096
        The number of test points.
    random_state : int, default=0
        The seed of the test points.

    Returns
    -------
    dict of str to float
        The value of each observable.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import HardMarginSVC, Stripe, measure
    >>> X, y = Stripe(dimension=2).sample(200, np.random.default_rng(0))
    >>> values = measure(HardMarginSVC().fit(X, y), Stripe(dimension=2), X)
    >>> list(values), values["test_error"] < 0.05
    (['test_error', 'band_width', 'mean_alpha', 'sv_spacing'], True)
    """
    check_is_fitted(model)
    if get_tags(model).input_tags.pairwise:
        raise ValueError("model must take points: a precomputed kernel cannot predict at new ones")
    points, is_builtin_svc = np.asarray(X, float), isinstance(model, HardMarginSVC)
    setup = Setup(
        data=data,
        kernel=model.kernel_ if is_builtin_svc else None,
        is_classification=is_classifier(model),
        has_classes=True,
        has_support_vectors=has_support_vectors(type(model)),
        is_hard_margin=is_builtin_svc and model.C is None,
    )
    if observables is None:
        observables = [
            name for name in _DEFAULT_OBSERVABLES if OBSERVABLES[name].is_available(setup)
        ]
    measurer = ObservableMeasurer(setup, get_observables(setup, observables))
    rngs, p = partial(create_rng, random_state), len(points)
    sample = ModelSample(points, data.labels(points), rngs, {p: test_points}, data)
    rows = measurer(0, sample, iter([Fit(p, _convert_model(model, points))]))
    return {row.observable: row.value for row in rows if np.isnan(row.coordinate)}


def _convert_model(model: Any, X: np.ndarray) -> Any:
    """Return a model that predicts -1 and +1, whatever two labels it was fitted with."""
    if not is_classifier(model):
        return model
    if len(model.classes_) != 2:
        raise ValueError(f"model has {len(model.classes_)} classes, and a data model has 2")
    if not isinstance(model, HardMarginSVC):
        return _SignedClassifier(model)
    attributes = {name: getattr(model, name) for name in KernelClassifier.STORED_ATTRIBUTES}
    attributes["classes_"] = np.array([-1.0, 1.0])
    return KernelClassifier(model.kernel_, X, model.C is None, 1, **attributes)


class _SignedClassifier:
    def __init__(self, model: Any) -> None:
        self._model, self.classes_ = model, np.array([-1.0, 1.0])

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.where(self._model.predict(X) == self._model.classes_[1], 1.0, -1.0)
