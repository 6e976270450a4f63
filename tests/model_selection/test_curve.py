import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from isokernels import HardMarginSVC, Laplace, RidgelessRegressor, Stripe, learning_curve, progress
from isokernels.model_selection import shared_learner

NEAREST = KNeighborsClassifier(1)


class KnownErrorRegressor(RegressorMixin, BaseEstimator):
    """Predicts its first feature plus p^(-1/4)."""

    def fit(self, X, y):
        self.offset_ = len(X) ** -0.25
        return self

    def predict(self, X):
        return X[:, 0] + self.offset_


class ShiftedPlaneClassifier(ClassifierMixin, BaseEstimator):
    """Puts the boundary at x_1 = 1 / p, whatever the labels."""

    def fit(self, X, y):
        self.shift_ = 1 / len(X)
        return self

    def predict(self, X):
        return np.sign(X[:, 0] - self.shift_)


def test_known_power_law_is_recovered(rng):
    X = rng.standard_normal((1000, 2))
    curve = learning_curve(KnownErrorRegressor(), X, X[:, 0])
    assert list(curve.table) == ["p", "mean", "sem"]
    assert curve.table.p.tolist() == [23, 47, 94, 188, 375, 750]
    assert (curve.beta, *curve.interval) == pytest.approx([0.5] * 3)
    assert (curve.floor, curve.predicted_beta) == (0, None)
    assert curve.samples_for(0.01) == pytest.approx(10_000, rel=0.05)
    assert pickle.loads(pickle.dumps(curve)).beta == curve.beta


def test_data_model_error_matches_closed_form_with_clean_test_labels():
    sizes = np.array([100, 1000, 10_000])
    curve = learning_curve(ShiftedPlaneClassifier(), Stripe(2, noise=0.3), sizes=sizes)
    np.testing.assert_allclose(curve.table["mean"], norm.cdf(1 / sizes) - 0.5, rtol=0.02)


def test_data_model_curve_has_law_and_observables():
    options = {"sizes": [64, 128, 256], "realizations": 3, "observables": ["band_width"]}
    curve = learning_curve(HardMarginSVC(), Stripe(3), **options)
    assert curve.predicted_beta == pytest.approx(3 / 7)
    assert len(np.unique(curve.observables["band_width"])) == 9
    assert learning_curve(HardMarginSVC(C=1), Stripe(3), **options).predicted_beta is None


def test_copied_rows_do_not_leak_into_test_set(rng):
    X, y = rng.standard_normal((400, 5)), rng.integers(2, size=400)
    curve = learning_curve(NEAREST, np.vstack([X, X * 2.54 / 2.54]), np.tile(y, 2))
    assert curve.table["mean"].min() > 0.45
    assert "Nothing is learned" in str(curve)


@pytest.mark.parametrize(
    "estimator",
    [HardMarginSVC(), RidgelessRegressor(), make_pipeline(StandardScaler(), HardMarginSVC())],
    ids=repr,
)
def test_discrete_rows_with_conflicting_labels_reach_noise_level(estimator, rng):
    X = rng.integers(2, size=(3000, 6))
    curve = learning_curve(estimator, X, X[:, 0] ^ (rng.random(3000) < 0.1), [2000], 2)
    assert curve.errors.mean() == pytest.approx(0.1, abs=0.02)


def test_subjects_are_rejected_or_held_out_together(rng):
    subjects = np.arange(100).repeat(6)
    X = rng.standard_normal((100, 8))[subjects] + 0.2 * rng.standard_normal((600, 8))
    y = rng.integers(2, size=100)[subjects]
    with pytest.raises(ValueError, match=r"`groups`.*split='blocks'.*split='shuffle'"):
        learning_curve(NEAREST, X, y)
    assert learning_curve(NEAREST, X, y, groups=subjects.astype(str)).errors[:, -1].mean() > 0.4
    assert learning_curve(NEAREST, X, y, split="shuffle").errors[:, -1].mean() < 0.05


def test_rare_class_is_in_first_size(rng):
    X = rng.standard_normal((1000, 2))
    curve = learning_curve(HardMarginSVC(), X, X[:, 0] > 2.05, sizes=[10, 80, 640])
    assert curve.table["mean"].iloc[-1] < curve.baseline_error / 2


@pytest.mark.integration
def test_estimators_share_their_splits():
    X, digit = load_digits(return_X_y=True)
    options, kernel = {"y": digit % 2, "sizes": [60, 120, 480], "realizations": 4}, Laplace(100.0)
    expected = learning_curve(HardMarginSVC(kernel, tol=1e-5), X, **options).errors
    for svc, points in (SVC(kernel=kernel), X), (SVC(kernel="precomputed"), kernel(X)):
        actual = learning_curve(svc.set_params(C=1e12, tol=1e-5), points, **options).errors
        np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_separate_test_set_with_scoring_matches_scikit_learn(rng):
    (X, y), (X_test, y_test) = Stripe(3, noise=0.1).sample(200, rng), Stripe(3).sample(300, rng)
    test, estimator = (np.vstack([X_test, X]), np.append(y_test, y)), LogisticRegression(tol=1e-10)
    curve = learning_curve(estimator, X, y, realizations=2, test=test, scoring="roc_auc")
    expected = 1 - roc_auc_score(y_test, estimator.fit(X, y).decision_function(X_test))
    assert curve.sizes[-1] == 200
    assert curve.errors[:, -1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("estimator", "first_size"),
    [
        (KNeighborsClassifier(25), 38),
        (make_pipeline(PCA(30), NEAREST), 38),
        pytest.param(GridSearchCV(NEAREST, {"p": [2]}, cv=12), 38, marks=pytest.mark.integration),
    ],
)
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_default_sizes_start_where_estimator_fits(estimator, first_size, rng):
    X, y = Stripe(40).sample(400, rng)
    assert learning_curve(estimator, X, y, realizations=2).sizes[0] == first_size
    with pytest.raises(ValueError, match=r"n_neighbors|n_components|n_splits"):
        learning_curve(estimator, X, y, [19, 38, 75], realizations=2)


def test_unset_random_state_is_seeded(rng):
    X, y = Stripe(3).sample(100, rng)
    first, second = (learning_curve(ExtraTreesClassifier(2), X, y, [50], 3) for _ in range(2))
    assert np.array_equal(first.errors, second.errors)


@pytest.mark.integration
@pytest.mark.parametrize("estimator", [ExtraTreesClassifier(3), RidgelessRegressor()], ids=repr)
def test_results_are_identical_for_any_n_jobs(estimator, rng):
    for data in Stripe(3).sample(400, rng), [Stripe(3)]:
        first, *others = (
            learning_curve(estimator, *data, sizes=[50, 100, 200], realizations=3, n_jobs=n_jobs)
            for n_jobs in (None, 1, 2)
        )
        for other in others:
            assert np.array_equal(other.errors, first.errors)
            assert other.interval == first.interval


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sizes": [10, 100]}, "100"),
        ({"sizes": [0.1, 0.5]}, "increasing"),
        ({"realizations": 0}, "realizations must be an integer of at least 1, not 0"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"y": None}, "y is missing"),
        ({"groups": [1, 2]}, r"groups has shape \(2,\)"),
        ({"estimator": Laplace()}, "classifier or regressor"),
        ({"estimator": HardMarginSVC(), "scoring": "neg_log_loss"}, "scoring='neg_log_loss' needs"),
        ({"X": Stripe(2)}, "y has no meaning for a data model"),
    ],
)
def test_invalid_argument_is_named(changes, message, rng):
    X, y = Stripe(2).sample(100, rng)
    with pytest.raises((ValueError, TypeError), match=message):
        learning_curve(**{"estimator": NEAREST, "X": X, "y": y} | changes)


def test_progress_appears_only_after_display_delay(rng, capsys, monkeypatch):
    X = rng.random((100, 2))
    for delay, is_shown in (1e6, False), (0, True):
        monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", delay)
        learning_curve(KnownErrorRegressor(), X, X[:, 0])
        assert ("%" in capsys.readouterr().err) == is_shown


@pytest.mark.integration
@pytest.mark.parametrize(("class_count", "failing_size"), [(2, None), (10, None), (2, 300)])
def test_shared_matrix_gives_errors_of_separate_fits(class_count, failing_size, monkeypatch):
    X, digit = load_digits(return_X_y=True)
    arguments = HardMarginSVC(), X[:1400], digit[:1400] % class_count, [20, 300, 1200], 2
    test, shared_sizes = (X[1400:], digit[1400:] % class_count), set()
    expected = learning_curve(*arguments, test).errors
    predict_nested = shared_learner.SharedMatrix.predict_nested

    def predict_until_failure(self, classes, train_rows, test_rows, sizes):
        all_values = predict_nested(self, classes, train_rows, test_rows, sizes)
        for p, values in zip(sizes, all_values, strict=True):
            if p == failing_size:
                raise shared_learner.PrecisionError
            shared_sizes.add(p)
            yield values

    monkeypatch.setattr(shared_learner, "should_share_matrix", lambda *_: True)
    monkeypatch.setattr(shared_learner.SharedMatrix, "predict_nested", predict_until_failure)
    np.testing.assert_allclose(learning_curve(*arguments, test).errors, expected, atol=3e-3)
    assert shared_sizes == ({20} if failing_size else {20, 300, 1200})
