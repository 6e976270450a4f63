import numpy as np
import pytest
from scipy.optimize import curve_fit
from simulated_curves import SIZES, is_covered, simulate_curve
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression

from isokernels import HardMarginSVC, Stripe, learning_curve
from isokernels.analysis.floors import fit_floor
from isokernels.analysis.mean_curve import MeanCurve

# HardMarginSVC on the first 2,000 images of Fashion-MNIST, tested on 4,000 test images.
FASHION_SIZES = np.array([16, 31, 62, 125, 250, 500, 1000, 2000])
FASHION_MEANS = [0.518, 0.4072, 0.3412, 0.2799, 0.2389, 0.2096, 0.1865, 0.166]
FASHION_ERROR_AT_60000 = 0.098


def fit_means(means):
    noise = np.full(len(SIZES), 0.01)
    return fit_floor(MeanCurve(SIZES, means, noise, noise, 21))


def test_fit_matches_generic_least_squares(rng):
    means = (0.1 + 2 * SIZES**-0.6) * (1 + 0.005 * rng.standard_normal(len(SIZES)))
    expected, _ = curve_fit(
        lambda p, floor, excess, beta: floor + excess * (p / SIZES[-1]) ** -beta,
        *(SIZES, means, [0.1, 0.01, 0.5]),
        sigma=means,
    )
    fit = fit_means(means)
    assert [fit.floor, fit.excess, fit.beta] == pytest.approx(expected, rel=1e-3)


def test_gradients_match_finite_differences(rng):
    means, log_changes = 0.1 + 2 * SIZES**-0.6, 1e-3 * rng.standard_normal(len(SIZES))
    fit, moved = fit_means(means), fit_means(means * np.exp(log_changes))
    assert moved.floor - fit.floor == pytest.approx(fit.floor_gradient @ log_changes, rel=0.05)
    assert moved.beta - fit.beta == pytest.approx(fit.beta_gradient @ log_changes, rel=0.05)


def test_floor_is_named_with_exponent_above_it(rng):
    curve = simulate_curve(0.1 + 2 * SIZES**-0.6, rng, noise=0.01)
    assert (curve.floor, curve.beta) == pytest.approx((0.1, 0.6), rel=0.05)
    assert (curve.is_above_floor, curve.window) == (True, (32, 4096))
    assert curve.samples_for(0.09) == curve.samples_for(curve.floor) == np.inf
    assert np.isfinite(curve.samples_for(1.001 * curve.floor))
    assert is_covered(400 ** (1 / 0.6), curve.samples_for(0.105))
    assert curve.error_at(1e12) == pytest.approx(curve.floor, rel=1e-4)
    assert "floor of 0.1" in str(curve)


def test_intervals_cover_floor_and_exponent(rng):
    curves = [simulate_curve(0.1 + 5 / SIZES, rng, noise=0.01) for _ in range(60)]
    assert np.mean([is_covered(0.1, curve.floor) for curve in curves]) >= 0.85
    assert np.mean([is_covered(1, curve.beta) for curve in curves]) >= 0.85


def test_flat_curve_has_floor_only_far_below_known_baseline(rng):
    means = np.full(len(SIZES), 0.2)
    for _ in range(10):
        curve = simulate_curve(means, rng, noise=0.01, baseline_error=1.0)
        assert curve.floor == pytest.approx(0.2, rel=0.02)
        assert curve.beta == pytest.approx(0, abs=0.01)
        assert curve.error_at(1e6) == pytest.approx(0.2, rel=0.02)
    assert simulate_curve(means, rng, noise=0.01).floor == 0


@pytest.mark.parametrize("beta", [0.02, 0.05, 0.3, 1.0])
@pytest.mark.parametrize("noise", [0, 0.03])
def test_power_law_has_no_floor(beta, noise, rng):
    assert not any(simulate_curve(SIZES**-beta, rng, noise).floor for _ in range(15))


def test_floor_is_below_every_measured_mean(rng):
    curves = [simulate_curve(0.1 + 20 * SIZES**-1.5, rng, noise=0.015) for _ in range(30)]
    assert sum(curve.floor > 0 for curve in curves) >= 20
    assert all(curve.floor < curve.table["mean"].min() for curve in curves)


def test_level_above_error_before_peak_is_no_floor(rng):
    means = np.append([0.08, 2.0], 0.1 + 20 / SIZES[2:])
    assert simulate_curve(means, rng, noise=0.005, baseline_error=1.0).floor == 0


@pytest.mark.parametrize("noise", [0.003, 0.02])
def test_fashion_mnist_has_no_floor(noise, rng):
    curve = simulate_curve(FASHION_MEANS, rng, noise, FASHION_SIZES, baseline_error=0.9)
    assert curve.floor == 0
    assert is_covered(FASHION_ERROR_AT_60000, curve.error_at(60_000))
    assert np.isfinite(curve.samples_for(FASHION_ERROR_AT_60000))


@pytest.mark.integration
def test_noisy_linear_regression_has_floor_and_clean_stripe_has_none(rng):
    X, y = Stripe(10).sample(1600, rng)
    assert learning_curve(HardMarginSVC(), X, y).floor == 0
    floor = learning_curve(LinearRegression(), X, X[:, 0] + 0.3 * rng.standard_normal(1600)).floor
    assert floor == pytest.approx(0.09, rel=0.15)
    assert is_covered(0.09, floor)


@pytest.mark.integration
def test_boosted_trees_that_start_constant_have_no_floor():
    estimator = HistGradientBoostingClassifier(max_iter=20)
    curve = learning_curve(estimator, *load_breast_cancer(return_X_y=True), realizations=4)
    assert curve.table["mean"].iloc[0] == pytest.approx(curve.baseline_error, rel=0.03)
    assert curve.window[0] > curve.sizes[0]
    assert curve.floor == 0
    assert 0 < curve.beta < 1
    assert np.isfinite(curve.samples_for(0.02))
