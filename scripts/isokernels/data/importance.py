"""Importance sampling of test points near the interfaces, where the errors are."""

from collections.abc import Callable

import numpy as np

from isokernels.data.clouds import LabelledCloud

# The fraction that is sampled from the data's density, which bounds every weight ratio by 10.
_DEFENSIVE_FRACTION = 0.1
_PILOT_ROUNDS, _PILOT_POINTS = 3, 256
_WIDTH_PER_MEDIAN_OFFSET = 4
_SHRINK_FACTOR = 16  # of the width, after a pilot round without errors


def sample_weighted_test_set(
    data: LabelledCloud, band_width: float, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sample points (m, d) and weights (m,), so that sum(weights * g(X)) estimates the mean of g.

    Most points follow a Cauchy distribution about the interfaces, of half-width `band_width` / 2
    in units of u. The estimate is unbiased for any `band_width`. A model without importance
    sampling gets equal weights.
    """
    if not data.has_importance_sampling:
        return data.sample(count, rng)[0], np.full(count, 1 / count)
    boundaries, half_width = np.array(data.boundaries), band_width / 2
    defensive_count = max(round(_DEFENSIVE_FRACTION * count), 1)
    near_count = count - defensive_count

    quantiles = (np.arange(near_count) + rng.random(near_count)) / near_count
    u = rng.choice(boundaries, near_count) + half_width * np.tan(np.pi * (quantiles - 0.5))
    near_points = data.draw_at(u, rng)
    is_valid = np.isclose(data.coordinate(near_points), u)  # a radius cannot be negative
    defensive_points, _ = data.sample(defensive_count, rng)
    X = np.vstack([defensive_points, near_points[is_valid]])

    offsets = np.subtract.outer(np.r_[data.coordinate(defensive_points), u[is_valid]], boundaries)
    proposal_density = (half_width / np.pi / (half_width**2 + offsets**2)).mean(axis=1)
    density = data.density_along(X)
    weights = density / (defensive_count * density + near_count * proposal_density)
    return X[weights > 0], weights[weights > 0]


def estimate_band_width(
    data: LabelledCloud, predict: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> float:
    """Estimate how far from the interfaces `predict` errs, in units of u, from pilot points.

    The result sets only the variance of `sample_weighted_test_set`, never its mean.
    """
    width = float(np.median(data.compute_offset(data.sample(_PILOT_POINTS, rng)[0]))) / 4
    for _ in range(_PILOT_ROUNDS if data.has_importance_sampling else 0):
        X, weights = sample_weighted_test_set(data, width, _PILOT_POINTS, rng)
        losses = weights * np.square(np.ravel(predict(X)) - data.labels(X))
        if losses.sum() > 0:
            median = np.quantile(data.compute_offset(X), 0.5, weights=losses, method="inverted_cdf")
            width = _WIDTH_PER_MEDIAN_OFFSET * float(median)
        else:
            width /= _SHRINK_FACTOR
    return width
