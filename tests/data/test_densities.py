import numpy as np
import pytest

from isokernels.data.densities import create_rng, sample_points


@pytest.mark.parametrize("density", ["gaussian", "uniform", "hypersphere"])
def test_smaller_sample_is_prefix_of_larger_one(density):
    small, large = (sample_points(density, n, 3, create_rng(1, "train", 0)) for n in (100, 400))
    assert np.array_equal(small, large[:100])


def test_generators_differ_in_every_key():
    keys = [(1, "train", 0), (2, "train", 0), (1, "test", 0), (1, "train", 1)]
    assert len({create_rng(*key).random() for key in keys}) == len(keys)
