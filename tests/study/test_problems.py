"""Every source goes with every estimator, and a config gives the numbers of the library."""

import numpy as np
import pytest
from case_helpers import measure_case
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from workflow_helpers import FIELD, ROOT, create_case

from isokernels import HardMarginSVC, Laplace, RidgelessRegressor, Stripe, learning_curve
from isokernels.model_selection.loop import Task, fit_task
from isokernels.study.datasets import load_dataset
from isokernels.study.problems import create_problem

X, DIGIT = load_digits(return_X_y=True)
SIGNS = 1 - DIGIT % 2 * 2
DIGITS = {"model": "file", "path": str(ROOT / "examples/digits.csv"), "label": "digit"}
EVEN = {"positive": [0, 2, 4, 6, 8]}
LAPLACE = {"kernel": {"name": "laplace", "bandwidth": 5}}
REGRESSION = {"task": "regression"}


@pytest.mark.integration
@pytest.mark.parametrize(
    ("keys", "data", "estimator", "y"),
    [
        ({}, EVEN, HardMarginSVC(), SIGNS),
        ({"C": 2}, {}, HardMarginSVC(C=2), DIGIT),
        ({"scoring": "roc_auc"}, EVEN, HardMarginSVC(), SIGNS),
        ({"estimator": "sklearn.svm.SVC"}, {}, SVC(), DIGIT),
        (REGRESSION, {}, RidgelessRegressor(), DIGIT),
        (REGRESSION | {"ridge": 0.1}, EVEN, RidgelessRegressor(ridge=0.1), SIGNS),
        (REGRESSION, {"categorical": True}, RidgelessRegressor(), np.eye(10)[DIGIT]),
        (
            REGRESSION | {"kernel": {"bandwidth": 9}},
            {"standardize": True, "components": 5},
            make_pipeline(
                StandardScaler(), PCA(5, svd_solver="full"), RidgelessRegressor(Laplace(9))
            ),
            DIGIT,
        ),
    ],
)
def test_file_case_matches_library(keys, data, estimator, y):
    entry = {"task": "classification", "data": DIGITS | data, "sizes": [40, 200]} | keys
    curve = learning_curve(estimator, X, y, [40, 200], 2, scoring=keys.get("scoring"))
    np.testing.assert_allclose(measure_case(entry)["test_error"], curve.errors, rtol=1e-8)


@pytest.mark.parametrize(
    ("keys", "estimator"),
    [
        (LAPLACE, HardMarginSVC(Laplace(5))),
        (LAPLACE | {"C": 3}, HardMarginSVC(Laplace(5), C=3)),
        (LAPLACE | REGRESSION | {"ridge": 0.1}, RidgelessRegressor(Laplace(5), ridge=0.1)),
        ({"estimator": "sklearn.linear_model.LogisticRegression"}, LogisticRegression()),
        (REGRESSION | {"estimator": "sklearn.linear_model.Ridge"}, Ridge()),
    ],
)
def test_noisy_model_case_matches_library(keys, estimator):
    data = {"model": "stripe", "dimension": 3, "noise": 0.1}
    values = measure_case({"task": "classification", "data": data, "sizes": [32, 64]} | keys)
    curve = learning_curve(estimator, Stripe(3, noise=0.1), sizes=[32, 64], realizations=2)
    np.testing.assert_allclose(values["test_error"], curve.errors, rtol=1e-10)
    assert ("sign_error" in values) == (keys.get("task") == "regression")
    assert ("band_width" in values) == isinstance(estimator, HardMarginSVC)


def test_estimator_on_sampled_field_matches_mean_over_teachers():
    # `RidgelessRegressor` centres its targets, which hardly matters once it interpolates well.
    entry = FIELD | {"sizes": [48], "test_points": 32}
    estimator = {"class": "isokernels.RidgelessRegressor", "params": {"kernel": FIELD["kernel"]}}
    exact = measure_case(entry, 60)["test_error"].to_numpy()
    sampled = measure_case(entry | {"kernel": None, "estimator": estimator}, 60)["test_error"]
    differences = sampled.to_numpy() - exact
    assert abs(differences.mean()) < 3 * differences.std() / 60**0.5 < 0.3 * exact.mean()


def test_classifier_learns_sign_of_field():
    entry = FIELD | {"task": "classification", "teacher": {"name": "gaussian"}, "sizes": [16, 256]}
    errors = measure_case(entry)["test_error"].mean()
    assert errors[256] < min(errors[16], 0.1)


@pytest.mark.integration
def test_neighbor_baseline_and_sign_error_with_test_file(tmp_path, rng):
    points = X + rng.random(X.shape)  # so that no two distances tie
    np.savez(tmp_path / "a.npz", X=points[:200], y=DIGIT[:200])
    np.savez(tmp_path / "b.npz", X=points[200:], y=DIGIT[200:])
    data = {"model": "file", "path": str(tmp_path / "a.npz"), "test": str(tmp_path / "b.npz")}
    test = points[200:], DIGIT[200:]
    for standardize, scaler in (False, "passthrough"), (True, StandardScaler()):
        values = measure_case(
            {"task": "classification", "data": data | {"standardize": standardize}}
        )
        last_steps = {
            "nearest_neighbor_error": KNeighborsClassifier(1),
            "test_error": HardMarginSVC(),
        }
        for name, step in last_steps.items():
            curve = learning_curve(
                make_pipeline(scaler, step), points[:200], DIGIT[:200], None, 2, test
            )
            np.testing.assert_allclose(values[name], curve.errors, atol=1e-3)
    values = measure_case({"task": "regression", "data": data | {"categorical": True}})
    outputs = RidgelessRegressor().fit(points[:200], np.eye(10)[DIGIT[:200]]).predict(test[0])
    assert values["sign_error"][200].tolist() == [np.mean(outputs.argmax(axis=1) != test[1])] * 2


@pytest.mark.parametrize(
    "keys", [{}, REGRESSION, {"estimator": "sklearn.svm.SVC"}], ids=["svc", "regressor", "pickled"]
)
@pytest.mark.parametrize("standardize", [False, True])
def test_restored_fit_predicts_as_original(keys, standardize):
    data = DIGITS | {"standardize": standardize}
    case = create_case({"task": "classification", "data": data, "sizes": [30, 60]} | keys)
    problem = create_problem(case, load_dataset(case.data, case.task)[1])
    sample, fits = fit_task(problem, Task(0, case.sizes))
    for fit in fits:
        restored = problem.learner.restore_fit(sample, fit.p, problem.learner.serialize_fit(fit))
        expected, actual = (f.model.predict(f.transform(X[:50])) for f in (fit, restored))
        assert np.array_equal(actual, expected)
