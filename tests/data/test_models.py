import numpy as np
import pytest
from scipy.spatial.distance import cdist

from isokernels import LabelledCloud, Sphere, Stripe


class SineInterface(LabelledCloud):
    def coordinate(self, X):
        return X[:, 0] - 3 * np.sin(X[:, 1])


def test_labels_alternate_and_compression_preserves_first_coordinate():
    X = np.array([[-1.0, 8], [0.5, 8], [2, 8]])
    assert Stripe(2).labels(X).tolist() == [-1, 1, 1]
    assert Stripe(2, interfaces=(1, 0)).labels(X).tolist() == [1, -1, 1]
    transformed = Stripe(2, scale=2, compression=4).transform_points(X)
    assert transformed.tolist() == [[-2, 4], [1, 4], [4, 4]]


@pytest.mark.parametrize("data", [Sphere(2), Sphere(10, scale=3), Sphere(4, "uniform")], ids=repr)
def test_default_radius_balances_classes(data, rng):
    assert abs(data.sample(200_000, rng)[1].mean()) < 0.015


def test_noise_flips_sampled_labels_with_its_probability(rng):
    data = Stripe(3, noise=0.1)
    X, y = data.sample(100_000, rng)
    assert np.array_equal(data.labels(X), np.sign(X[:, 0]))
    assert np.mean(y != data.labels(X)) == pytest.approx(0.1, abs=0.004)
    with pytest.raises(ValueError, match="noise"):
        Stripe(3, noise=0.6)


def test_distance_to_curved_interface_matches_brute_force(rng):
    data = SineInterface(2)
    X, _ = data.sample(4000, rng)
    near_points, t = X[data.compute_offset(X) < 0.3], np.linspace(-6, 6, 20_000)
    expected = cdist(near_points, np.c_[3 * np.sin(t), t]).min(axis=1)
    assert data.distance_to_interface(near_points).mean() == pytest.approx(
        expected.mean(), rel=0.02
    )
