"""Metrics that call a scikit-learn scorer, for the names that `metrics` does not implement."""

import difflib
import re
import warnings
from contextlib import suppress

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer, get_scorer_names

from isokernels.errors import ParameterError, Setting
from isokernels.model_selection.metrics import Metric, Prediction, align_scores

_REGRESSION_NAME = re.compile(r"r2|explained_variance|.*_(error|deviance)(_score)?")
# Clustering scores ignore which label is which, and this likelihood ratio has no best value.
_UNSUITABLE_NAME = re.compile(r"(?!d2_|neg_).*_score|positive_likelihood_ratio")
_RESPONSE_METHODS = {
    "average_precision": ("decision_function", "predict_proba"),
    "top_k_accuracy": ("decision_function", "predict_proba"),
    "neg_brier_score": ("predict_proba",),
    "d2_brier_score": ("predict_proba",),
    "d2_log_loss_score": ("predict_proba",),
}


def create_scorer_metric(scoring: object, classify: bool) -> Metric:
    """Return the metric of the scorer named `scoring`, if it suits the task."""
    task = "classification" if classify else "regression"
    names = get_scorer_names()
    suitable_names = [
        name
        for name in names
        if bool(_REGRESSION_NAME.fullmatch(name)) != classify
        and not _UNSUITABLE_NAME.fullmatch(name)
    ]
    if not isinstance(scoring, str):
        raise ParameterError(
            Setting("scoring"), f" must be the name of a scikit-learn scorer, not {scoring!r}"
        )
    if scoring not in suitable_names:
        default = "balanced_accuracy" if classify else "neg_mean_absolute_error"
        matches = [] if scoring in names else difflib.get_close_matches(scoring, suitable_names, 1)
        problem = f"gives no {task} error" if scoring in names else "is not a scikit-learn scorer"
        raise ParameterError(
            Setting("scoring", scoring),
            f" {problem}. Use a {task} scorer, such as ",
            Setting("scoring", matches[0] if matches else default),
        )
    label = scoring.removeprefix("neg_") if scoring.startswith("neg_") else f"1 - {scoring}"
    methods = _RESPONSE_METHODS.get(scoring, ("predict",))
    return ScorerMetric(scoring, label.replace("_", " "), classify, methods)


class _IdentityRegressor(RegressorMixin, BaseEstimator):
    """Returns its input, so that a scorer can be applied to stored predictions."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X


class _IdentityClassifier(ClassifierMixin, BaseEstimator):
    """Returns its input from every response method."""

    def __init__(self, class_count: int) -> None:
        self.class_count = class_count
        self.classes_ = np.arange(class_count)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X


class ScorerMetric(Metric):
    """The error of any scikit-learn scorer. Each omitted fold costs one call of the scorer."""

    def compute_error(
        self, y: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
    ) -> float:
        encoded = self._encode_predictions(y, prediction)
        try:
            return self._call_scorer(*encoded, weights)
        except (ValueError, TypeError) as error:
            raise self.create_error(
                f"fails on these targets or predictions. Choose another scorer. Cause: {error}"
            ) from None

    def _omit_folds(
        self, y: np.ndarray, prediction: Prediction, fold_ids: np.ndarray, fold_count: int
    ) -> np.ndarray:
        targets, outputs, class_count = self._encode_predictions(y, prediction)
        fold_errors = np.full(fold_count, np.nan)
        for fold in np.unique(fold_ids):
            is_kept = fold_ids != fold
            with suppress(ValueError):
                fold_errors[fold] = self._call_scorer(
                    targets[is_kept], outputs[is_kept], class_count
                )
        return fold_errors

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        """Return the lowest error among a few constants, which include the usual optima."""
        method, classes = self.response_methods[-1], None
        if not self.classify:
            deciles = np.quantile(y, np.linspace(0, 1, 11), axis=0)
            constants = [np.average(y, 0, weights), (deciles[0] + deciles[-1]) / 2, *deciles]
        elif y.ndim > 1:
            constants = [np.zeros_like(y[0]), np.ones_like(y[0]), np.round(y.mean(axis=0))]
        else:
            classes, codes = np.unique(y, return_inverse=True)
            totals = np.bincount(codes, weights)
            most_frequent = classes[np.argsort(totals)[-2:]]
            constants = list(most_frequent) if method == "predict" else [totals / totals.sum()]
        errors = []
        for constant in constants:
            prediction = Prediction(np.repeat([constant], len(y), axis=0), method, classes)
            with suppress(ParameterError):  # a constant can be outside the scorer's domain
                errors.append(self.compute_error(y, prediction, weights))
        return min(errors, default=np.nan)

    def _encode_predictions(
        self, y: np.ndarray, prediction: Prediction
    ) -> tuple[np.ndarray, np.ndarray, int]:
        """Return targets, outputs and the class count, with classes coded 0, 1, ...

        Of two classes, code 1 is the positive one: the label 1 as in scikit-learn, or else the
        label that sorts last.
        """
        if prediction.method != "predict":
            classes, targets, outputs = align_scores(self, y, prediction)
        elif self.classify and y.ndim == 1:
            model_classes = y[:0] if prediction.classes is None else prediction.classes
            labels = np.concatenate([y, prediction.values.ravel(), model_classes])
            classes, codes = np.unique(labels, return_inverse=True)
            targets, outputs = codes[: len(y)], codes[len(y) : 2 * len(y)]
        else:
            return y, prediction.values.reshape(y.shape), 2
        if len(classes) == 2 and classes[0] == 1:
            return 1 - targets, 1 - outputs if outputs.ndim == 1 else outputs[:, ::-1], 2
        return targets, outputs, max(len(classes), 2) if outputs.ndim == 1 else len(classes)

    def _call_scorer(
        self,
        targets: np.ndarray,
        outputs: np.ndarray,
        class_count: int,
        weights: np.ndarray | None = None,
    ) -> float:
        """Return the error on encoded predictions, or raise ValueError if it is undefined."""
        if self.response_methods != ("predict",) and len(np.unique(targets)) < class_count:
            if self.name == "average_precision":  # average over the classes that occur
                present, targets = np.unique(targets, return_inverse=True)
                outputs, class_count = outputs[:, present], len(present)
                if class_count < 2:
                    raise ValueError("the test set has one class")
            else:  # the scorer infers the classes from the targets, so add them with weight 0
                weights = np.ones(len(targets)) if weights is None else weights
                weights = np.concatenate([weights, np.zeros(class_count)])
                targets = np.concatenate([targets, np.arange(class_count)])
                outputs = np.concatenate([outputs, np.eye(class_count, dtype=outputs.dtype)])
        model = _IdentityClassifier(class_count) if self.classify else _IdentityRegressor()
        options = {} if weights is None else {"sample_weight": weights}
        with warnings.catch_warnings():
            # Small training sets often give a model that never predicts some class.
            warnings.simplefilter("ignore", UndefinedMetricWarning)
            score = get_scorer(self.name)(model, outputs, targets, **options)
        if not np.isfinite(score):
            raise ValueError(f"the score is {score}")
        return float(-score if self.name.startswith("neg_") else 1 - score)
