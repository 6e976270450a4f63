import numpy as np
import pytest
from scipy.stats import norm

from isokernels import HardMarginSVC, LabelledCloud, Rough, Sphere, Stripe
from isokernels.data.importance import estimate_band_width, sample_weighted_test_set

MODELS = [
    Stripe(3),
    Stripe(2, interfaces=(-0.3, 1.18549), compression=4),
    Stripe(3, "uniform", scale=2, interfaces=(-0.2, 0, 0.2)),
    Sphere(3, scale=0.5),
    Sphere(2, "uniform", radius=0.55),
    Rough(3, smoothness=0.5),
    Rough(2, "uniform", smoothness=2, amplitude=0.1),
]


class CoordinateOnly(LabelledCloud):
    def coordinate(self, X):
        return X[:, 0]


class StripeWithOwnDensity(Stripe):
    def sample(self, count, rng):
        X = rng.laplace(size=(count, self.dimension))
        return X, self.labels(X)


class StripeWithOwnCoordinate(Stripe):
    def coordinate(self, X):
        return X[:, 1]


def test_shifted_boundary_errs_on_gaussian_mass_of_slab(rng):
    X, weights = sample_weighted_test_set(Stripe(4), 2e-4, 20_000, rng)
    is_misclassified = (X[:, 0] > 0) != (X[:, 0] > 1e-4)
    assert weights @ is_misclassified == pytest.approx(norm.cdf(1e-4) - 0.5, rel=2e-3)


@pytest.mark.integration
@pytest.mark.parametrize("data", MODELS, ids=repr)
@pytest.mark.parametrize("band_width", [0.03, 1.0])
def test_weighted_error_is_unbiased(data, band_width, rng):
    model = HardMarginSVC().fit(*data.sample(300, rng))
    X, y = data.sample(300_000, rng)
    unweighted_losses, estimates, weight_sums = model.predict(X) != y, [], []
    for _ in range(40):
        X, weights = sample_weighted_test_set(data, band_width, 4000, rng)
        estimates.append(weights @ (model.predict(X) != data.labels(X)))
        weight_sums.append(weights.sum())
    sem = np.hypot(
        unweighted_losses.std() / len(unweighted_losses) ** 0.5, np.std(estimates) / 40**0.5
    )
    assert (
        abs(np.mean(estimates) - unweighted_losses.mean())
        < 4 * sem
        < 0.15 * unweighted_losses.mean()
    )
    assert np.mean(weight_sums) == pytest.approx(1, abs=4 * np.std(weight_sums) / 40**0.5)


@pytest.mark.parametrize("cls", [CoordinateOnly, StripeWithOwnDensity, StripeWithOwnCoordinate])
def test_model_without_matching_proposal_gets_equal_weights(cls, rng):
    assert set(sample_weighted_test_set(cls(2), 0.01, 4000, rng)[1]) == {1 / 4000}


@pytest.mark.parametrize("shift", [1e-4, 0.3])
def test_estimated_band_width_follows_scale_of_errors(shift, rng):
    width = estimate_band_width(Stripe(3), lambda X: np.sign(X[:, 0] - shift), rng)
    assert shift / 2 < width < 5 * shift
