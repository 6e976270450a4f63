"""Test errors for scikit-learn's scorer names, on a whole test set and with each fold omitted.

An error is 1 minus a score whose best value is 1, or minus a `neg_` score. scikit-learn is
imported only for scorers that have no implementation here.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from isokernels.errors import ParameterError, Setting
from isokernels.model_selection.rank_statistics import compute_misranked_fractions


@dataclass(frozen=True)
class Prediction:
    """The output of one response method of a model on m test rows."""

    values: np.ndarray  # (m,) or (m, k), as the method returns them
    method: str = "predict"
    classes: np.ndarray | None = None  # the model's `classes_`, which label the columns of scores


@dataclass(frozen=True)
class Metric(ABC):
    """A test error, which is 0 for a perfect prediction. Use `create_metric` to get one."""

    name: str  # of the scikit-learn scorer
    label: str  # for an axis
    classify: bool
    response_methods: tuple[str, ...] = ("predict",)  # in order of preference

    def select_response_method(self, model: Any) -> str:
        """Return the first of `response_methods` that `model` has."""
        for method in self.response_methods:
            if hasattr(model, method):
                return method
        raise self.create_error(
            f"needs {' or '.join(self.response_methods)}, which {type(model).__name__} lacks. "
            "Choose another scorer, such as ",
            Setting("scoring", "roc_auc" if hasattr(model, "decision_function") else "accuracy"),
            ", or another estimator",
        )

    def predict(self, model: Any, X: Any) -> Prediction:
        """Return the response of a fitted `model` on `X` that this metric scores."""
        method = self.select_response_method(model)
        values = np.asarray(getattr(model, method)(X))
        return Prediction(values, method, getattr(model, "classes_", None))

    @abstractmethod
    def compute_error(
        self, y: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
    ) -> float:
        """Return the error on targets `y`, of shape (m,) or (m, k).

        `weights` (m,) are importance weights, whose sum is 1 only in expectation.
        """

    def compute_fold_errors(
        self, y: np.ndarray, prediction: Prediction, fold_ids: np.ndarray, fold_count: int
    ) -> np.ndarray:
        """Return the (fold_count,) errors with the rows of each fold omitted in turn.

        `fold_ids` (m,) are below `fold_count`. The entry is exactly `compute_error` for a fold
        that has no rows, and NaN for one without which the error is undefined.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            fold_errors = self._omit_folds(y, prediction, fold_ids, fold_count)
        if (is_empty := np.bincount(fold_ids, minlength=fold_count) == 0).any():
            fold_errors[is_empty] = self.compute_error(y, prediction)
        return fold_errors

    @abstractmethod
    def _omit_folds(
        self, y: np.ndarray, prediction: Prediction, fold_ids: np.ndarray, fold_count: int
    ) -> np.ndarray:
        """Return the error with each fold omitted, or NaN where it is undefined."""

    @abstractmethod
    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        """Return the error of the best constant prediction."""

    def create_error(self, *parts: str | Setting) -> ParameterError:
        """Return an exception whose message starts with `scoring` and its value."""
        return ParameterError(Setting("scoring", self.name), " ", *parts)


class _MeanLoss(Metric):
    """The mean of a loss over rows."""

    @abstractmethod
    def _compute_losses(self, y: np.ndarray, prediction: Prediction) -> np.ndarray:
        """Return the losses, (m,) or with a column for each output."""

    def compute_error(
        self, y: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
    ) -> float:
        return _average_losses(self._compute_losses(y, prediction), weights)

    def _omit_folds(
        self, y: np.ndarray, prediction: Prediction, fold_ids: np.ndarray, fold_count: int
    ) -> np.ndarray:
        losses = self._compute_losses(y, prediction).reshape(len(y), -1).mean(axis=1)
        loss_sums = _sum_other_folds(fold_ids, fold_count, losses)
        return loss_sums / _sum_other_folds(fold_ids, fold_count)


class _ErrorRate(_MeanLoss):
    def _compute_losses(self, y: np.ndarray, prediction: Prediction) -> np.ndarray:
        """Count a multilabel row as wrong if any of its labels is."""
        return (prediction.values.reshape(y.shape) != y).reshape(len(y), -1).any(axis=1)

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        codes = _encode_labels(y)
        if weights is None:
            return float(1 - np.bincount(codes).max() / len(y))
        return float(min(weights @ (codes != code) for code in range(codes.max() + 1)))


class _SquaredError(_MeanLoss):
    def _compute_losses(self, y: np.ndarray, prediction: Prediction) -> np.ndarray:
        return np.square(prediction.values.reshape(y.shape) - y)

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        if weights is None:
            return float(y.var(axis=0).mean())
        return _average_losses(np.square(y - np.average(y, axis=0, weights=weights)), weights)


class _AbsoluteError(_MeanLoss):
    def _compute_losses(self, y: np.ndarray, prediction: Prediction) -> np.ndarray:
        return np.abs(prediction.values.reshape(y.shape) - y)

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        median = np.quantile(y, 0.5, axis=0, weights=weights, method="inverted_cdf")
        return _average_losses(np.abs(y - median), weights)


class _LogLoss(_MeanLoss):
    def _compute_losses(self, y: np.ndarray, prediction: Prediction) -> np.ndarray:
        _, codes, probabilities = align_scores(self, y, prediction)
        epsilon = np.finfo(probabilities.dtype).eps
        true_class_probabilities = probabilities[np.arange(len(y)), codes]
        return -np.log(np.clip(true_class_probabilities, epsilon, 1 - epsilon), dtype=float)

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        totals = np.bincount(_encode_labels(y), weights)
        fractions = totals[totals > 0] / (len(y) if weights is None else 1)
        return float(-fractions @ np.log(fractions / fractions.sum()))


class _BalancedErrorRate(Metric):
    """The mean, over the classes of the test set, of the fraction that is misclassified."""

    def compute_error(
        self, y: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
    ) -> float:
        _validate_single_output(self, y)
        codes, is_wrong = _encode_labels(y), prediction.values.reshape(y.shape) != y
        weights = np.ones(len(y)) if weights is None else weights
        totals = np.bincount(codes, weights)
        return float(
            np.mean(np.bincount(codes, weights * is_wrong)[totals > 0] / totals[totals > 0])
        )

    def _omit_folds(
        self, y: np.ndarray, prediction: Prediction, fold_ids: np.ndarray, fold_count: int
    ) -> np.ndarray:
        _validate_single_output(self, y)
        codes, is_wrong = _encode_labels(y), prediction.values.reshape(y.shape) != y
        shape = (fold_count, codes.max() + 1)
        cells = np.ravel_multi_index((fold_ids, codes), shape)
        row_counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        wrong_counts = np.bincount(cells, is_wrong, np.prod(shape)).reshape(shape)
        row_counts = row_counts.sum(axis=0) - row_counts
        rates = (wrong_counts.sum(axis=0) - wrong_counts) / row_counts
        return _average_defined(rates, np.ones(1))

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        return 1 - 1 / np.count_nonzero(np.bincount(_encode_labels(y), weights))


class _RankingError(Metric):
    """1 - ROC AUC, averaged over the binary problems that `name` specifies."""

    def compute_error(
        self, y: np.ndarray, prediction: Prediction, weights: np.ndarray | None = None
    ) -> float:
        # Omitting fold 1, which is empty, leaves all the rows.
        with np.errstate(divide="ignore", invalid="ignore"):
            error = self._omit_folds(y, prediction, np.zeros(len(y), int), 2, weights)[1]
        if np.isnan(error):
            raise self.create_error(
                "is undefined on a test set with one class. Hold out more rows or groups, or use ",
                Setting("scoring", "accuracy"),
            )
        return float(error)

    def _omit_folds(
        self,
        y: np.ndarray,
        prediction: Prediction,
        fold_ids: np.ndarray,
        fold_count: int,
        weights: np.ndarray | None = None,
    ) -> np.ndarray:
        classes, codes, scores = align_scores(self, y, prediction)
        if self.name == "roc_auc" and len(classes) > 2:
            raise self.create_error(
                f"needs two classes, and there are {len(classes)}. Use ",
                Setting("scoring", "roc_auc_ovr"),
            )
        weights = np.ones(len(y)) if weights is None else weights
        # Each binary problem is a positive class and the rows that it is ranked among.
        members = {code: np.flatnonzero(codes == code) for code in np.unique(codes)}
        if len(classes) == 2:
            problems = [(1, np.arange(len(y)))]
        elif "ovo" in self.name and len(members) > 1:
            problems = [
                (positive, np.concatenate([members[positive], members[negative]]))
                for positive in members
                for negative in members
                if positive != negative
            ]
        else:
            problems = [(positive, np.arange(len(y))) for positive in members]
        errors, prevalences = [], []
        for positive, rows in problems:
            row_weights, row_folds = weights[rows], fold_ids[rows]
            is_positive = codes[rows] == positive
            errors.append(
                compute_misranked_fractions(
                    scores[rows, positive], is_positive, row_weights, row_folds, fold_count
                )
            )
            if self.name.endswith("_weighted"):
                counted_weights = row_weights if "ovo" in self.name else row_weights * is_positive
                prevalences.append(_sum_other_folds(row_folds, fold_count, counted_weights))
        return _average_defined(np.transpose(errors), np.transpose(prevalences or [np.ones(1)]))

    def compute_baseline_error(self, y: np.ndarray, weights: np.ndarray | None = None) -> float:
        return 0.5


_BUILTIN_METRICS = {
    (metric.name, metric.classify): metric
    for metric in [
        _ErrorRate("accuracy", "test error", True),
        _BalancedErrorRate("balanced_accuracy", "balanced error", True),
        _LogLoss("neg_log_loss", "log loss", True, ("predict_proba",)),
        _RankingError("roc_auc", "1 - ROC AUC", True, ("decision_function", "predict_proba")),
        *(
            _RankingError(name, "1 - ROC AUC", True, ("predict_proba", "decision_function"))
            for name in (
                "roc_auc_ovr",
                "roc_auc_ovr_weighted",
                "roc_auc_ovo",
                "roc_auc_ovo_weighted",
            )
        ),
        _SquaredError("neg_mean_squared_error", "mean square error", False),
        _AbsoluteError("neg_mean_absolute_error", "mean absolute error", False),
    ]
}


def create_metric(scoring: str | None, classify: bool) -> Metric:
    """Return the metric for a scorer name. The default is the error rate or the mean square."""
    if scoring is None:
        scoring = "accuracy" if classify else "neg_mean_squared_error"
    if isinstance(scoring, str) and (scoring, classify) in _BUILTIN_METRICS:
        return _BUILTIN_METRICS[scoring, classify]
    from isokernels.model_selection.scorers import create_scorer_metric

    return create_scorer_metric(scoring, classify)


def _average_losses(losses: np.ndarray, weights: np.ndarray | None) -> float:
    """Return the mean loss. Importance weights are not normalized, which would bias it."""
    return float(np.mean(losses if weights is None else weights @ losses))


def _average_defined(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of the finite entries of each row of `values`."""
    is_defined = np.isfinite(values)
    weights = weights * is_defined
    return (np.where(is_defined, values, 0) * weights).sum(axis=1) / weights.sum(axis=1)


def _sum_other_folds(
    fold_ids: np.ndarray, fold_count: int, values: np.ndarray | None = None
) -> np.ndarray:
    """Return, for each fold, the sum of `values` (by default 1) over the rows outside it."""
    sums = np.bincount(fold_ids, values, fold_count)
    return sums.sum() - sums


def _encode_labels(y: np.ndarray) -> np.ndarray:
    """Return a code 0, 1, ... for each distinct label, or each distinct row of labels."""
    codes = np.unique(y, return_inverse=True)[1].reshape(y.shape)
    return codes if y.ndim == 1 else np.unique(codes, axis=0, return_inverse=True)[1].ravel()


def _validate_single_output(metric: Metric, y: np.ndarray) -> None:
    if y.ndim > 1:
        raise metric.create_error(
            f"needs one label for each row, and y has {y.shape[1]} columns. Use ",
            Setting("scoring", "accuracy"),
        )


def align_scores(
    metric: Metric, y: np.ndarray, prediction: Prediction
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the classes of `y` and of the model, the codes of `y`, and (m, classes) scores.

    A class that the model was not trained on gets the lowest possible score.
    """
    _validate_single_output(metric, y)
    model_classes = np.unique(y) if prediction.classes is None else np.asarray(prediction.classes)
    values = prediction.values.reshape(len(y), -1)
    values = values if values.dtype.kind == "f" else values.astype(float)
    is_probability = prediction.method == "predict_proba"
    if values.shape[1] == 1 and len(model_classes) == 2:
        values = np.hstack([1 - values if is_probability else -values, values])
    if values.shape[1] != len(model_classes):
        raise metric.create_error(
            f"needs a score for each of {len(model_classes)} classes, and {prediction.method} "
            f"returned {values.shape[1]} columns. Choose another scorer or estimator"
        )
    if np.isnan(values).any():
        raise metric.create_error(f"is undefined, since {prediction.method} returned NaN")
    classes, codes = np.unique(np.concatenate([y, model_classes]), return_inverse=True)
    lowest = 0 if is_probability else np.finfo(values.dtype).min
    scores = np.full((len(y), len(classes)), lowest, values.dtype)
    scores[:, codes[len(y) :]] = values
    return classes, codes[: len(y)], scores
