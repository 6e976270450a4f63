"""The built-in observables: how each is measured, its label, and the law that it follows."""

from collections.abc import Callable
from math import isfinite, nan
from typing import Any

import numpy as np

from isokernels.data.models import Stripe
from isokernels.kernels import Power
from isokernels.kernels.distances import compute_pairwise, split_range
from isokernels.model_selection.metrics import Metric, Prediction, create_metric
from isokernels.model_selection.splitters import FOLD_COUNT
from isokernels.study import boundary, fluctuations, neighbors
from isokernels.study.observable_registry import OBSERVABLES, Profile, observable
from isokernels.study.trials import BandTrial, ClassifierTrial, Setup, Trial
from isokernels.theory import Law

__all__ = ["FOLD_SUFFIX", "OBSERVABLES", "observable"]

FOLD_SUFFIX = "_without_fold"  # marks the errors with each jackknife fold omitted

Scored = tuple[Metric, np.ndarray, Prediction]  # a metric, the true targets, and a prediction

# ---- Errors -------------------------------------------------------------------------------------


def _compute_error(score: Callable[[Trial], Scored], trial: Trial) -> float:
    metric, y, prediction = trial.compute_once(score)
    return metric.compute_error(y, prediction, trial.test_set.weights)


def _create_fold_profile(name: str, score: Callable[[Trial], Scored]) -> Profile:
    def compute_fold_errors(trial: Trial) -> dict[float, float]:
        if trial.sample.data is not None:  # a data model has fresh test points in each realization
            return {}
        metric, y, prediction = trial.compute_once(score)
        fold_ids = trial.test_set.fold_ids
        assert fold_ids is not None
        return dict(enumerate(metric.compute_fold_errors(y, prediction, fold_ids, FOLD_COUNT)))

    return Profile(name + FOLD_SUFFIX, compute_fold_errors)


def _score_model(trial: Trial) -> Scored:
    return trial.metric, trial.y_test, trial.prediction


def _score_signs(trial: Trial) -> Scored:
    def decode_labels(values: np.ndarray) -> np.ndarray:
        return values.argmax(axis=1) if values.ndim > 1 else np.where(values > 0, 1.0, -1.0)

    labels = decode_labels(np.reshape(trial.prediction.values, trial.y_test.shape))
    return create_metric(None, classify=True), decode_labels(trial.y_test), Prediction(labels)


def _score_nearest_neighbor(trial: Trial) -> Scored:
    return trial.metric, trial.y_test, Prediction(trial.y[neighbors.find_neighbor_rows(trial)])


@observable(
    "test error",
    r"\epsilon",
    name="test_error",
    slope=lambda law: law.test_error,
    effort="basic",
    is_an_error=True,
    profile=_create_fold_profile("test_error", _score_model),
)
def get_test_error(trial: Trial) -> float:
    """Return the error on the test points, in the case's metric."""
    return trial.test_error


@observable("error of a constant guess", name="chance_error", effort="basic")
def get_baseline_error(trial: Trial) -> float:
    """Return the test error of the best constant prediction."""
    return trial.baseline_error


# ---- The band of support vectors (Eq. 33, 34) ---------------------------------------------------

_BASIC_BAND: dict[str, Any] = {"effort": "basic", "slope": lambda law: law.band_width}
_BASIC_SPACING: dict[str, Any] = {
    "effort": "basic",
    "slope": lambda law: law.sv_spacing,
    "needs_thin_band": True,
}


@observable(
    "support vectors",
    "n",
    name="support_vectors",
    slope=lambda law: law.size + law.band_width,
    effort="basic",
)
def count_support_vectors(trial: ClassifierTrial) -> float:
    """Count the training points with a non-zero dual variable."""
    return len(trial.alpha)


@observable(
    "mean dual variable",
    r"\bar\alpha",
    name="mean_alpha",
    slope=lambda law: law.mean_alpha,
    effort="basic",
    needs_thin_band=True,
)
def compute_mean_alpha(trial: ClassifierTrial) -> float:
    """Average the dual variable over the support vectors."""
    return trial.alpha.mean()


@observable("support-vector spacing", "r_c", name="sv_spacing", **_BASIC_SPACING)
def compute_sv_spacing(trial: ClassifierTrial) -> float:
    """Average the distance from a support vector to the nearest other one."""
    return trial.compute_once(fluctuations.compute_spacings).mean()


@observable("weighted spacing", r"r_{c,\alpha}", name="weighted_sv_spacing", **_BASIC_SPACING)
def compute_weighted_sv_spacing(trial: ClassifierTrial) -> float:
    """Average the support vectors' spacing, weighted by their dual variables."""
    return np.average(trial.compute_once(fluctuations.compute_spacings), weights=trial.alpha)


@observable("band width", r"\Delta", name="band_width", **_BASIC_BAND)
def compute_band_width(trial: BandTrial) -> float:
    """Average the distance from a support vector to the nearest interface."""
    return trial.compute_once(_compute_interface_distances).mean()


@observable("weighted band width", r"\Delta_\alpha", name="weighted_band_width", **_BASIC_BAND)
def compute_weighted_band_width(trial: BandTrial) -> float:
    """Weight by alpha, which discounts the distant, weak support vectors of a narrow kernel."""
    return np.average(trial.compute_once(_compute_interface_distances), weights=trial.alpha)


def _compute_interface_distances(trial: BandTrial) -> np.ndarray:
    return trial.data.distance_to_interface(trial.function.support_vectors)


def _has_flat_interfaces(setup: Setup) -> bool:
    return isinstance(setup.data, Stripe) and setup.data.dimension > 1


def _has_one_importance_sampled_plane(setup: Setup) -> bool:
    data = setup.data
    return isinstance(data, Stripe) and len(data.interfaces) == 1 and data.has_importance_sampling


@observable(
    "spacing along the interface",
    r"r_{c\perp}",
    name="in_plane_spacing",
    slope=lambda law: law.sv_spacing,
    applies=_has_flat_interfaces,
)
def compute_in_plane_spacing(trial: BandTrial) -> float:
    """Compute the r_c of Eq. 21 and 30."""
    return boundary.compute_in_plane_spacings(trial).mean()


@observable(
    "error without tilt",
    r"\epsilon_0",
    name="error_without_tilt",
    slope=lambda law: law.band_width,
    applies=_has_one_importance_sampled_plane,
)
def compute_error_without_tilt(trial: BandTrial) -> float:
    """Compute the error of the learned boundary after subtracting its least-squares plane."""
    points, heights = boundary.find_boundary_heights(trial)
    design_matrix = np.column_stack([np.ones(len(points)), points[:, 1:]])
    residuals = heights - design_matrix @ np.linalg.lstsq(design_matrix, heights)[0]
    return boundary.compute_enclosed_mass(trial, points, residuals)


@observable(
    "neighbour distance",
    r"\delta",
    name="neighbor_distance",
    effort="basic",
    applies=lambda setup: setup.data is None,
)
def compute_neighbor_distance(trial: Trial) -> float:
    """Average the distance from a test row to the nearest training row."""
    return trial.compute_once(neighbors.find_dataset_neighbors)[0].mean()


@observable(
    "sign error",
    name="sign_error",
    effort="basic",
    applies=lambda setup: setup.has_classes and not setup.is_classification,
    profile=_create_fold_profile("sign_error", _score_signs),
)
def compute_sign_error(trial: Trial) -> float:
    """Compute the fraction of test points that a regression on labels assigns to a wrong class."""
    return _compute_error(_score_signs, trial)


# ---- Products that the paper's argument takes to be constant in p -------------------------------


def _get_zero_slope(law: Law) -> float:
    return 0.0 if law.size and isfinite(law.mean_alpha) else nan


def _get_eq24_slope(law: Law) -> float:
    """Return the product's slope, which is zero unless the kernel is too rough for Eq. 24."""
    return 1 + law.mean_alpha + 3 * law.band_width if law.size else nan


_PRODUCT: dict[str, Any] = {
    "effort": "free",
    "needs_thin_band": True,
    "applies": lambda setup: setup.kernel is not None,
    "slope": _get_zero_slope,
}


def _compute_scaled_band(trial: BandTrial) -> tuple[float, float, float]:
    """Return Delta, mean alpha and r_c, in units of gamma and sigma."""
    gamma, kernel = trial.data.scale, trial.function.kernel
    alpha = compute_mean_alpha(trial) * (gamma / kernel.length_scale) ** kernel.xi
    return compute_band_width(trial) / gamma, alpha, compute_sv_spacing(trial) / gamma


@observable(
    "error per fraction of support vectors",
    name="error_per_sv_fraction",
    slope=_get_zero_slope,
    effort="free",
)
def compute_error_per_sv_fraction(trial: BandTrial) -> float:
    """Divide the test error by the fraction of training points that are support vectors."""
    return trial.test_error * trial.p / count_support_vectors(trial)


@observable("Eq. 21:", r"p\,\Delta\,r_c^{d-1}", name="product_eq21", **_PRODUCT)
def compute_product_eq21(trial: BandTrial) -> float:
    """Compute the number of training points in a cell of the band, up to a constant."""
    delta, _, r_c = _compute_scaled_band(trial)
    return trial.p * delta * r_c ** (trial.data.dimension - 1)


@observable(
    "Eq. 24:",
    r"p\,\bar\alpha\,\Delta^3",
    name="product_eq24",
    **_PRODUCT | {"slope": _get_eq24_slope},
)
def compute_product_eq24(trial: BandTrial) -> float:
    """Compute the product of Eq. 24, in units of gamma and sigma."""
    delta, alpha, _ = _compute_scaled_band(trial)
    return trial.p * alpha * delta**3


@observable("Eq. 32:", r"p\,\bar\alpha^2\,\Delta\,r_c^{d-1+2\xi}", name="product_eq32", **_PRODUCT)
def compute_product_eq32(trial: BandTrial) -> float:
    """Compute the product of Eq. 32, in units of gamma and sigma."""
    delta, alpha, r_c = _compute_scaled_band(trial)
    d, xi = trial.data.dimension, trial.function.kernel.xi
    return trial.p * alpha**2 * delta * r_c ** (d - 1 + 2 * xi)


@observable("Eq. 36:", r"\bar\alpha\,r_c^\xi", name="product_eq36", **_PRODUCT)
def compute_product_eq36(trial: BandTrial) -> float:
    """Compute the product of Eq. 36, in units of gamma and sigma."""
    _, alpha, r_c = _compute_scaled_band(trial)
    return alpha * r_c**trial.function.kernel.xi


# ---- The limits of a vanishing and a diverging bandwidth ----------------------------------------


@observable(
    "nearest neighbour's error",
    name="nearest_neighbor_error",
    slope=lambda law: law.point_spacing,
    applies=lambda setup: (
        "predict" in create_metric(setup.scoring, setup.is_classification).response_methods
    ),
    is_an_error=True,
    profile=_create_fold_profile("nearest_neighbor_error", _score_nearest_neighbor),
)
def compute_nearest_neighbor_error(trial: Trial) -> float:
    """Compute the test error of predicting the target of the nearest training point."""
    return _compute_error(_score_nearest_neighbor, trial)


@observable(
    "error without the bias",
    name="test_error_no_bias",
    slope=lambda law: nan if isfinite(law.band_width) else law.test_error,
    applies=lambda setup: setup.kernel and setup.kernel.positive_definite and not setup.scoring,
    is_an_error=True,
)
def compute_error_without_bias(trial: BandTrial) -> float:
    """Predict with b = 0, as the paper's argument for a vanishing bandwidth assumes."""
    f, scores = trial.function, []
    for rows in split_range(len(trial.X_test), 256):
        decay = compute_pairwise(
            f.kernel.decay, trial.X_test[rows], f.support_vectors, f.kernel.length_scale
        )
        # Only the sign matters, so each row is rescaled to keep a narrow kernel from underflowing.
        exponent = np.maximum(decay.min(axis=1, keepdims=True) - decay, -100)
        scores.append(np.exp(exponent) @ f.dual_coef)
    return float(trial.test_weights @ ((np.concatenate(scores) > 0) != (trial.y_test > 0)))


def _is_noiseless_hard_margin(setup: Setup) -> bool:
    return setup.is_hard_margin and not setup.data.noise


@observable(
    "gap to the power kernel's $f$",
    name="power_kernel_gap",
    applies=lambda setup: _is_noiseless_hard_margin(setup) and setup.kernel.xi < 2,
    solves=2,
)
def compute_power_kernel_gap(trial: BandTrial) -> float:
    """Compute the relative rms difference between f and the power kernel's f (Eq. 19)."""
    kernel, solve = trial.function.kernel, fluctuations.solve_accurately
    innermost = np.sort(np.argsort(_compute_interface_distances(trial))[:512])
    f = solve(kernel, trial.X, trial.y, trial.support).function(trial.X_test)
    limit = solve(Power(kernel.xi), trial.X, trial.y, trial.support[innermost]).function(
        trial.X_test
    )
    return np.sqrt(trial.test_weights @ (f - limit) ** 2 / (trial.test_weights @ limit**2))


# ---- Fluctuations along the interface (Eq. 30, 35) ----------------------------------------------

_STRUCTURE_FACTOR: dict[str, Any] = {
    "applies": _has_flat_interfaces,
    "profile": Profile("structure_factor", fluctuations.compute_structure_factor),
}
_DISTURBANCE: dict[str, Any] = {
    "applies": _is_noiseless_hard_margin,
    "solves": 8,
    "profile": Profile("alpha_change", fluctuations.compute_alpha_change_profile),
}


@observable("structure factor at large $k$", name="structure_factor_plateau", **_STRUCTURE_FACTOR)
def compute_structure_factor_plateau(trial: BandTrial) -> float:
    """Average the structure factor over the wave numbers above 9 / r_c."""
    factors = trial.compute_once(fluctuations.compute_structure_factor)
    return float(np.mean([factor for k, factor in factors.items() if k > 9]))


@observable("structure factor at small $k$", name="structure_factor_dip", **_STRUCTURE_FACTOR)
def compute_structure_factor_dip(trial: BandTrial) -> float:
    """Average the structure factor over the wave numbers below 0.11 / r_c."""
    factors = trial.compute_once(fluctuations.compute_structure_factor)
    return float(np.mean([factor for k, factor in factors.items() if k < 0.11]))


@observable(
    "radius of a disturbance", name="disturbance_radius", slope=_get_zero_slope, **_DISTURBANCE
)
def compute_disturbance_radius(trial: BandTrial) -> float:
    """Compute the radius, in units of r_c, that contains half of the change of alpha."""
    distances, changes = trial.compute_once(fluctuations.compute_disturbance)
    return float(np.quantile(distances, 0.5, weights=changes, method="inverted_cdf"))


@observable("share of a disturbance within $3r_c$", name="disturbance_within_3rc", **_DISTURBANCE)
def compute_disturbance_within_3rc(trial: BandTrial) -> float:
    """Compute the fraction of the change of alpha within 3 r_c of the disturbance."""
    distances, changes = trial.compute_once(fluctuations.compute_disturbance)
    return changes[distances < 3].sum() / changes.sum()
