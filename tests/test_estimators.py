"""Behavior shared by the classifier and the regressor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks
from solver_oracles import PlainCauchy, assert_optimal

from isokernels import Gaussian, HardMarginSVC, Kernel, Laplace, Matern, RidgelessRegressor, Stripe

DIGIT_IMAGES, DIGITS = load_digits(return_X_y=True)
parametrize_estimators = pytest.mark.parametrize("estimator", [HardMarginSVC, RidgelessRegressor])


class RationalQuadratic(Kernel):
    theta = np.inf

    def decay(self, s):
        return np.log1p(s)


@dataclass(frozen=True)
class FrozenRationalQuadratic(RationalQuadratic):
    bandwidth: float = 30.0


@pytest.mark.parametrize("kernel", [Laplace(), Matern(1.5), Gaussian()], ids=repr)
@parametrize_estimators
def test_default_bandwidth_adapts_to_units(estimator, kernel):
    y = DIGITS % 2 * 2 - 1
    for unit in 1e-6, 1e6:
        model = estimator(kernel).fit(unit * DIGIT_IMAGES[:600], y[:600])
        assert np.mean(np.sign(model.predict(unit * DIGIT_IMAGES[-300:])) == y[-300:]) > 0.9


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (HardMarginSVC(), 1e4),
        (HardMarginSVC(C=1), 64),
        (RidgelessRegressor(ridge=1), 64),
        (HardMarginSVC(Laplace(1.0)), 1),
        (HardMarginSVC().set_params(kernel__bandwidth=1.0), 1),
        (HardMarginSVC(Matern(2.5)).set_params(kernel__nu=0.5), 1e4),
    ],
)
def test_bandwidth_is_chosen_only_if_none(model, expected):
    assert clone(model).fit(DIGIT_IMAGES[:50], DIGITS[:50] % 2).kernel_.bandwidth == expected


@parametrize_estimators
def test_params_distinguish_default_from_explicit_bandwidth(estimator):
    assert repr(estimator(Laplace())) != repr(estimator(Laplace(1.0)))
    assert estimator(Laplace()).get_params() != estimator(Laplace(1.0)).get_params()


@pytest.mark.parametrize("kernel", [RationalQuadratic(), FrozenRationalQuadratic()], ids=repr)
def test_custom_kernel_works_in_search_and_regression(kernel):
    X, y = DIGIT_IMAGES[:300], DIGITS[:300] % 2
    search = GridSearchCV(HardMarginSVC(kernel), {"kernel__bandwidth": [0.01, 30]}, cv=2)
    assert search.fit(X, y).best_params_ == {"kernel__bandwidth": 30}
    model = RidgelessRegressor(kernel).fit(X, y)
    s = np.square((X[:, None] - X) / model.kernel_.bandwidth).sum(axis=2)
    np.testing.assert_allclose(1 / (1 + s) @ model.dual_coef_ + model.intercept_, y, atol=1e-8)


def test_in_place_bandwidth_change_affects_only_later_fits(rng):
    X, y = Stripe(3).sample(3000, rng)
    kernel = PlainCauchy(bandwidth=20.0)
    first = HardMarginSVC(kernel).fit(X, y)
    kernel.bandwidth = 5.0
    second = HardMarginSVC(kernel).fit(X, y)
    assert (first.kernel_.bandwidth, second.kernel_.bandwidth) == (20.0, 5.0)
    assert_optimal(first, X, y)
    assert_optimal(second, X, y)
    kernel.bandwidth = -1.0
    with pytest.raises(ValueError, match="bandwidth must be"):
        HardMarginSVC(kernel).fit(X, y)


@parametrize_estimators
def test_failed_refit_keeps_previous_fit(estimator, rng):
    X = pd.DataFrame(rng.standard_normal((50, 2)), columns=["a", "b"])
    model = estimator().fit(X, np.sign(X["a"]))
    expected = model.predict(X)
    with pytest.raises(ValueError, match="same point"):
        model.fit([[0.0], [0.0], [1.0]], [7, 8, 8])
    assert np.array_equal(model.predict(X), expected)
    assert not hasattr(model.fit([[0.0], [1.0]], [7, 8]), "feature_names_in_")


@parametrize_estimators
@pytest.mark.parametrize("duplicate_count", [0, 50])
def test_nested_fits_ignore_later_changes_to_inputs(estimator, duplicate_count, rng):
    X, y = Stripe(2).sample(200, rng)
    X[200 - duplicate_count :] = X[:duplicate_count]
    template, X_buffer, y_buffer = estimator(on_conflict="aggregate"), X.copy(), y.copy()
    models = template.fit_nested(X_buffer, y_buffer, [100, 200])
    X_buffer[:], y_buffer[:] = rng.standard_normal(X.shape), 1
    for actual, expected in zip(models, template.fit_nested(X, y, [100, 200]), strict=True):
        assert np.array_equal(actual.predict(X + 0.1), expected.predict(X + 0.1))


@parametrize_estimators
def test_invalid_on_conflict_raises(estimator):
    with pytest.raises(ValueError, match=r"on_conflict must be .* not 'mean'"):
        estimator(on_conflict="mean").fit([[0.0], [1.0]], [0, 1])


@pytest.mark.integration
@parametrize_with_checks(
    [
        estimator(on_conflict=on_conflict)
        for estimator in (HardMarginSVC, RidgelessRegressor)
        for on_conflict in ("raise", "aggregate")
    ]
)
def test_scikit_learn_estimator_checks(estimator, check):
    check(estimator)
