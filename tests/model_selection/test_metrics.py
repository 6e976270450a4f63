import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from isokernels.errors import ParameterError, Setting
from isokernels.model_selection.metrics import Prediction, create_metric

FOLD_COUNT = 4  # the last fold is empty
BINARY_LABELS, MULTICLASS_LABELS = (-1, 1), ("cat", "ant", "dog", "bee")
MULTICLASS_AUC_NAMES = [
    "roc_auc_ovr",
    "roc_auc_ovr_weighted",
    "roc_auc_ovo",
    "roc_auc_ovo_weighted",
]
CLASSIFICATION_NAMES = ["accuracy", "balanced_accuracy", "neg_log_loss", "f1_macro"]
REGRESSION_NAMES = ["neg_mean_squared_error", "neg_mean_absolute_error", "r2"]


def sample_classification(labels, rng, row_count=90):
    codes = rng.integers(len(labels), size=row_count)
    X = rng.standard_normal((row_count, 4)) + np.eye(4)[codes]
    return X, np.array(labels)[codes]


def compute_reference_error(name, model, X, y, **options):
    return (not name.startswith("neg_")) - metrics.get_scorer(name)(model, X, y, **options)


def assert_matches_scorer(name, model, X, y, rng, classify=True):
    metric = pickle.loads(pickle.dumps(create_metric(name, classify)))
    prediction, fold_ids = metric.predict(model, X), rng.integers(FOLD_COUNT - 1, size=len(y))
    error = metric.compute_error(y, prediction)
    assert error == pytest.approx(compute_reference_error(name, model, X, y))

    fold_errors = metric.compute_fold_errors(y, prediction, fold_ids, FOLD_COUNT)
    masks = [fold_ids != fold for fold in range(FOLD_COUNT)]
    expected = [compute_reference_error(name, model, X[mask], y[mask]) for mask in masks]
    np.testing.assert_allclose(fold_errors, expected)
    assert fold_errors[-1] == error

    counts = rng.integers(1, 4, len(y))
    expected = compute_reference_error(name, model, X.repeat(counts, 0), y.repeat(counts, 0))
    assert metric.compute_error(y, prediction, counts / counts.sum()) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [LogisticRegression(), DecisionTreeClassifier(max_depth=3, random_state=0)],
    ids=["logistic", "tree"],
)
@pytest.mark.parametrize(
    ("name", "labels"),
    [
        *((name, BINARY_LABELS) for name in [*CLASSIFICATION_NAMES, "roc_auc", "roc_auc_ovr"]),
        *((name, MULTICLASS_LABELS) for name in [*CLASSIFICATION_NAMES, *MULTICLASS_AUC_NAMES]),
        ("roc_auc", ("yes", "no")),
        ("f1", (1, 2)),
        ("average_precision", (1, 2)),
        ("neg_brier_score", (0, 1)),
        ("top_k_accuracy", MULTICLASS_LABELS),
    ],
)
def test_classification_errors_match_scikit_learn(name, labels, model, rng):
    model.fit(*sample_classification(labels, rng))
    assert_matches_scorer(name, model, *sample_classification(labels, rng), rng)


@pytest.mark.parametrize("output_shape", [(), (3,)])
@pytest.mark.parametrize("name", REGRESSION_NAMES)
def test_regression_errors_match_scikit_learn(name, output_shape, rng):
    X, y = rng.standard_normal((60, 2)), rng.standard_normal((60, *output_shape))
    model = LinearRegression().fit(X[:20], y[:20])
    assert_matches_scorer(name, model, X[20:], y[20:], rng, classify=False)


@pytest.mark.parametrize("name", ["accuracy", "f1_samples"])
def test_multilabel_errors_match_scikit_learn(name, rng):
    X = rng.standard_normal((80, 3))
    y = (X + rng.standard_normal(X.shape) > -1).astype(int)
    y[:, 0] = y[:, 0] | ~y.any(axis=1)
    assert_matches_scorer(name, KNeighborsClassifier(1).fit(X[:40], y[:40]), X[40:], y[40:], rng)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classify", [True, False])
def test_every_scorer_name_gives_its_error_or_is_rejected(classify, rng):
    X, y = sample_classification((0, 1), rng)
    y = y if classify else 5 + y + rng.random(len(y))
    model = (LogisticRegression() if classify else LinearRegression()).fit(X, y)
    errors, rejected_keys = {}, set()
    for name in metrics.get_scorer_names():
        try:
            metric = create_metric(name, classify)
            errors[name] = metric.compute_error(y, metric.predict(model, X))
        except ParameterError as error:
            rejected_keys.add(error.args[0].key)
    assert rejected_keys == {"scoring"}
    assert len(errors) >= (30 if classify else 13)
    assert errors == pytest.approx({n: compute_reference_error(n, model, X, y) for n in errors})
    assert min(errors.values()) >= 0


def test_default_errors_are_exactly_their_formulas(rng):
    y, predicted, weights = rng.standard_normal((3, 1001))
    squared_error = create_metric(None, classify=False)
    assert squared_error.compute_error(y, Prediction(predicted)) == np.mean((predicted - y) ** 2)
    assert squared_error.compute_baseline_error(y) == y.var()

    y, prediction, weights = np.sign(y), Prediction(np.sign(predicted)), np.abs(weights) / 800
    error_rate = create_metric(None, classify=True)
    assert error_rate.compute_error(y, prediction) == np.mean(prediction.values != y)
    assert error_rate.compute_error(y, prediction, weights) == weights @ (prediction.values != y)
    expected = min(weights @ (y > 0), weights @ (y < 0))
    assert error_rate.compute_baseline_error(y, weights) == expected


@pytest.mark.integration
def test_builtin_metrics_do_not_import_scikit_learn():
    code = (
        "import sys; from isokernels.model_selection.metrics import create_metric; "
        "create_metric(None, True), create_metric(None, False), create_metric('roc_auc', True); "
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "y", "expected"),
    [
        ("accuracy", ["a", "a", "a", "b"], 0.25),
        ("accuracy", [[0, 1], [0, 1], [1, 1], [0, 0]], 0.5),
        ("balanced_accuracy", ["a", "a", "b", "c"], 2 / 3),
        ("neg_log_loss", [0, 0, 1, 2], 1.5 * np.log(2)),
        ("roc_auc", [0, 0, 0, 1], 0.5),
        ("f1", ["no", "no", "no", "yes"], 0.6),
        ("average_precision", [0, 0, 0, 1], 0.75),
        ("neg_brier_score", [0, 0, 0, 1], 3 / 16),
        ("neg_mean_squared_error", [0.0, 0.0, 0.0, 4.0], 3),
        ("neg_mean_absolute_error", [0.0, 0.0, 0.0, 4.0], 1),
        ("r2", [0.0, 0.0, 0.0, 4.0], 1),
    ],
)
def test_baseline_error_is_that_of_the_best_constant(name, y, expected, is_weighted):
    y, weights = np.array(y), None
    if is_weighted:
        y, counts = np.unique(y, axis=0, return_counts=True)
        weights = counts / counts.sum()
    metric = create_metric(name, classify=name not in REGRESSION_NAMES)
    assert metric.compute_baseline_error(y, weights) == pytest.approx(expected)


@pytest.mark.parametrize("trained_labels", [["ant"], ["ant", "cat"], ["ant", "cat", "dog"]])
def test_class_missing_from_training_has_probability_zero(trained_labels, rng):
    X, y = sample_classification(MULTICLASS_LABELS, rng)
    is_trained = np.isin(y, trained_labels)
    model = KNeighborsClassifier(5).fit(X[is_trained], y[is_trained])
    probabilities = np.zeros((len(y), 4))
    probabilities[:, np.isin(np.unique(y), trained_labels)] = model.predict_proba(X)
    expected_errors = {
        "neg_log_loss": metrics.log_loss(y, probabilities),
        "roc_auc_ovr": 1 - metrics.roc_auc_score(y, probabilities, multi_class="ovr"),
        "top_k_accuracy": 1 - metrics.top_k_accuracy_score(y, probabilities),
    }
    for name, expected in expected_errors.items():
        metric = create_metric(name, classify=True)
        assert metric.compute_error(y, metric.predict(model, X)) == pytest.approx(expected)


def test_class_missing_from_test_set_is_not_averaged_over(rng):
    model = LogisticRegression().fit(*sample_classification(MULTICLASS_LABELS, rng))
    labels = ["ant", "bee", "cat"]
    X, y = sample_classification(labels, rng)
    probabilities, indicators = model.predict_proba(X), y[:, None] == labels
    expected_scores = {
        "balanced_accuracy": metrics.recall_score(
            y, model.predict(X), labels=labels, average="macro"
        ),
        "neg_log_loss": 1 - metrics.log_loss(y, probabilities, labels=model.classes_),
        "roc_auc_ovr": metrics.roc_auc_score(indicators, probabilities[:, :3]),
        "top_k_accuracy": metrics.top_k_accuracy_score(y, probabilities, labels=model.classes_),
        "average_precision": metrics.average_precision_score(
            indicators, model.decision_function(X)[:, :3]
        ),
    }
    for name, score in expected_scores.items():
        metric = create_metric(name, classify=True)
        assert metric.compute_error(y, metric.predict(model, X)) == pytest.approx(1 - score)


@pytest.mark.parametrize("name", ["balanced_accuracy", "neg_log_loss", *MULTICLASS_AUC_NAMES])
def test_omitting_the_only_fold_of_a_class_equals_scoring_the_other_rows(name, rng):
    X, y = sample_classification(MULTICLASS_LABELS, rng)
    model, metric = LogisticRegression().fit(X, y), create_metric(name, classify=True)
    fold_ids = np.where(y == "bee", 0, rng.integers(3, size=len(y)))
    expected = metric.compute_error(y[fold_ids > 0], metric.predict(model, X[fold_ids > 0]))
    fold_errors = metric.compute_fold_errors(y, metric.predict(model, X), fold_ids, 3)
    assert fold_errors[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_undefined_error_is_nan_for_a_fold_and_raises_for_the_test_set(name):
    y, metric = np.array([0, 0, 1, 1]), create_metric(name, classify=True)
    prediction = Prediction(np.array([0.1, 0.6, 0.4, 0.9]), "decision_function", np.array([0, 1]))
    expected = [np.nan, np.nan, metric.compute_error(y, prediction)]
    np.testing.assert_array_equal(metric.compute_fold_errors(y, prediction, y, 3), expected)
    with pytest.raises(ParameterError, match=r"scoring.*one class"):
        metric.compute_error(np.zeros(4, int), prediction)


@pytest.mark.parametrize("name", CLASSIFICATION_NAMES)
def test_omitting_the_only_fold_gives_nan(name, rng):
    X, y = sample_classification(BINARY_LABELS, rng)
    metric = create_metric(name, classify=True)
    prediction = metric.predict(LogisticRegression().fit(X, y), X)
    fold_errors = metric.compute_fold_errors(y, prediction, np.ones(len(y), int), 2)
    np.testing.assert_array_equal(fold_errors, [metric.compute_error(y, prediction), np.nan])


def test_multiclass_auc_uses_decision_function_without_predict_proba(rng):
    X, y = sample_classification(MULTICLASS_LABELS, rng)
    model, metric = RidgeClassifier().fit(X, y), create_metric("roc_auc_ovr", classify=True)
    score = metrics.roc_auc_score(y[:, None] == model.classes_, model.decision_function(X))
    assert metric.compute_error(y, metric.predict(model, X)) == pytest.approx(1 - score)


@pytest.mark.parametrize(
    ("scoring", "classify", "message"),
    [
        ("rocauc", True, "not a scikit-learn scorer.*scoring: roc_auc"),
        ("mean_absolute_error", False, "scoring: neg_mean_absolute_error"),
        ("roc_auc", False, "gives no regression error"),
        ("neg_mean_squared_error", True, "gives no classification error"),
        ("adjusted_rand_score", True, "gives no classification error"),
        ("positive_likelihood_ratio", True, "gives no classification error"),
        (["accuracy"], True, "must be the name of"),
    ],
)
def test_unsuitable_scoring_is_rejected(scoring, classify, message):
    with pytest.raises(ParameterError, match=f"^scoring.*{message}"):
        create_metric(scoring, classify)


@pytest.mark.parametrize(
    ("name", "model", "message"),
    [
        ("neg_log_loss", RidgeClassifier(), "needs predict_proba, which RidgeClassifier lacks"),
        ("roc_auc", LogisticRegression(), "two classes, and there are 4.*roc_auc_ovr"),
        ("f1", LogisticRegression(), "multiclass"),
    ],
)
def test_scoring_that_does_not_fit_the_model_or_labels_is_named(name, model, message, rng):
    X, y = sample_classification(MULTICLASS_LABELS, rng)
    metric = create_metric(name, classify=True)
    with pytest.raises(ParameterError, match=message) as raised:
        metric.compute_error(y, metric.predict(model.fit(X, y), X))
    assert raised.value.args[0] == Setting("scoring", name)


@pytest.mark.parametrize("name", ["balanced_accuracy", "roc_auc", "neg_log_loss"])
def test_single_label_metrics_reject_multilabel_targets(name, rng):
    X = rng.standard_normal((20, 2))
    y, metric = (X > 0).astype(int), create_metric(name, classify=True)
    prediction = metric.predict(KNeighborsClassifier().fit(X, y), X)
    with pytest.raises(ParameterError, match=r"scoring.*y has 2 columns"):
        metric.compute_error(y, prediction)


def test_nan_scores_are_rejected():
    model = SimpleNamespace(decision_function=lambda X: X, classes_=np.array([0, 1]))
    metric = create_metric("roc_auc", classify=True)
    with pytest.raises(ParameterError, match="decision_function returned NaN"):
        metric.compute_error(model.classes_, metric.predict(model, np.array([0, np.nan])))
