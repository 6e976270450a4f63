from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from isokernels import BandTrial, HardMarginSVC, Laplace, Power, Stripe, observable
from isokernels.classification.decision import DecisionFunction
from isokernels.model_selection.learners import KernelLearner
from isokernels.model_selection.metrics import create_metric
from isokernels.model_selection.model_source import ModelSample
from isokernels.model_selection.samples import HeldOutSet
from isokernels.study import boundary, fluctuations
from isokernels.study.observables import OBSERVABLES


def create_trial(kernel, rng, p=600, test_count=2000, function=None):
    """Return a trial on the 2-D stripe. `function` replaces the fitted one."""
    data = Stripe(2)
    sample = ModelSample(*data.sample(p, rng), lambda purpose: rng, {p: test_count}, data)
    (fit,) = KernelLearner({p: kernel}, True, {"tol": 1e-6}).fit_sizes(sample, [p], 0)
    trial = BandTrial(sample, fit, create_metric(None, classify=True))
    trial.function = function or trial.function
    return trial


def measure_observable(name, trial):
    return OBSERVABLES[name].measure(trial)


def test_observables_of_three_support_vectors(rng):
    # At d = 2, with xi = 1, sigma = 2 and gamma = 1.
    points, dual_coef = np.array([[-1.0, 0], [2, 4], [2, 5]]), np.array([-4.0, 1, 3])
    function = DecisionFunction(Laplace(2.0), points, dual_coef, 0)
    trial = create_trial(Laplace(1.0), rng, p=30, function=function)
    trial.test_error = 0.1
    delta, alpha, r_c = 5 / 3, 8 / 3, 7 / 3
    expected = {
        "support_vectors": 3,
        "mean_alpha": alpha,
        "sv_spacing": r_c,
        "weighted_sv_spacing": 3,
        "band_width": delta,
        "weighted_band_width": 1.5,
        "error_per_sv_fraction": 1,
        "product_eq21": 30 * delta * r_c,
        "product_eq24": 30 * alpha / 2 * delta**3,
        "product_eq32": 30 * (alpha / 2) ** 2 * delta * r_c**3,
        "product_eq36": alpha / 2 * r_c,
    }
    assert {name: measure_observable(name, trial) for name in expected} == pytest.approx(expected)


def test_vanishing_bandwidth_without_bias_equals_nearest_neighbor(rng):
    trial = create_trial(Laplace(1e-7), rng, p=300)
    predicted = KNeighborsClassifier(1).fit(trial.X, trial.y).predict(trial.X_test)
    expected = trial.test_weights @ (predicted != trial.y_test)
    assert measure_observable("nearest_neighbor_error", trial) == expected
    assert measure_observable("test_error_no_bias", trial) == expected


def test_power_kernel_gap_equals_that_of_two_fits(rng):
    trial = create_trial(Laplace(10.0), rng)
    limit = HardMarginSVC(Power(), tol=1e-6).fit(trial.X, trial.y).decision_function(trial.X_test)
    squared_gaps = (trial.function(trial.X_test) - limit) ** 2
    expected = np.sqrt(trial.test_weights @ squared_gaps / (trial.test_weights @ limit**2))
    assert measure_observable("power_kernel_gap", trial) == pytest.approx(expected, rel=1e-3)


def test_structure_factor_of_dipole_is_one_minus_cosine(rng):
    dipole = DecisionFunction(Laplace(), np.array([[0.0, 0], [0, 1]]), np.array([-2.0, 2]), 0)
    trial = create_trial(Laplace(1.0), rng, p=30, function=dipole)
    factors = {k: v for k, v in fluctuations.compute_structure_factor(trial).items() if k < 2}
    assert factors == pytest.approx({k: 1 - np.cos(k) for k in factors}, rel=0.15)
    assert measure_observable("structure_factor_plateau", trial) == pytest.approx(1, abs=0.2)


def test_disturbance_equals_difference_of_two_fits(rng):
    trial, point = create_trial(Laplace(100.0), rng), np.array([[0.001, 0.3]])
    trial.test_set = HeldOutSet(point, np.ones(1), np.ones(1))
    X, dual_coefs = np.vstack([trial.X, point]), np.zeros((2, 601))
    for dual_coef, p in zip(dual_coefs, (600, 601), strict=True):
        model = HardMarginSVC(tol=1e-6).fit(X[:p], trial.data.labels(X[:p]))
        dual_coef[model.support_] = model.dual_coef_[0]
    changes = abs(dual_coefs[1] - dual_coefs[0])[:600]
    is_close = cdist(point, trial.X)[0] < 3 * measure_observable("sv_spacing", trial)
    expected = changes[is_close].sum() / changes.sum()
    assert measure_observable("disturbance_within_3rc", trial) == pytest.approx(expected, abs=1e-3)


def test_boundary_heights_enclose_test_error(rng):
    trial = create_trial(Laplace(100.0), rng, test_count=80_000)
    mass = boundary.compute_enclosed_mass(trial, *boundary.find_boundary_heights(trial))
    assert mass == pytest.approx(trial.test_error, rel=0.05)


def test_tilted_plane_has_no_error_without_tilt(rng):
    # The boundary of two opposite coefficients is the plane half-way between their points.
    points = np.array([[0.11, 0.003], [-0.09, -0.003]])
    function = DecisionFunction(Laplace(100.0), points, np.array([1.0, -1]), 0)
    trial = create_trial(Laplace(100.0), rng, p=30, function=function)
    points, heights = boundary.find_boundary_heights(trial)
    np.testing.assert_allclose(heights, 0.01 - 0.03 * points[:, 1], atol=3e-4)
    assert measure_observable("error_without_tilt", trial) < 1e-4


def test_in_plane_spacing_stays_within_each_interface(rng):
    points = np.array([[0.3, 0], [-0.2, 1], [5.1, 0.1], [4.8, 3.1]])
    function = DecisionFunction(Laplace(), points, np.array([1.0, -1, 1, -1]), 0)
    trial = create_trial(Laplace(1.0), rng, p=30, function=function)
    trial.sample = replace(trial.sample, data=Stripe(2, interfaces=(0, 5)))
    assert measure_observable("in_plane_spacing", trial) == pytest.approx(2)


def test_builtin_observable_cannot_be_redefined():
    with pytest.raises(ValueError, match="'band_width' is defined in isokernels"):
        observable("mine", name="band_width")(lambda trial: 0.0)
