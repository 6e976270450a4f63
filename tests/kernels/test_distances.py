import numpy as np
import pytest
from scipy.spatial.distance import cdist

from isokernels import Laplace
from isokernels.kernels.distances import compute_squared_radii, find_nearest


@pytest.mark.parametrize("shape", [(900, 3), (2001, 1), (2001, 3), (2001, 40)])
def test_find_nearest_skips_duplicates(shape, rng):
    X = rng.standard_normal(shape)
    X[5] = X[800]
    expected = cdist(X, X)
    expected[expected == 0] = np.inf
    distances, rows = find_nearest(X, X)
    np.testing.assert_allclose(distances, expected.min(axis=1), rtol=1e-12)
    assert np.array_equal(rows, expected.argmin(axis=1))


@pytest.mark.parametrize("shape", [(20_000, 2), (500, 300)])
def test_squared_radii_match_numpy(shape, rng):
    X = rng.standard_normal(shape)
    np.testing.assert_allclose(compute_squared_radii(X, X[0]), np.square(X - X[0]).sum(axis=1))


@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        ([[np.nan]], None, "NaN or infinity in row 0"),
        (np.empty((0, 2)), None, "shape"),
        ([[1.0]], [[1.0, 2.0]], "coordinates"),
    ],
)
def test_invalid_points_raise(X, Y, message):
    with pytest.raises(ValueError, match=message):
        Laplace()(X, Y)


def test_matrix_larger_than_memory_raises():
    with pytest.raises(MemoryError, match=r"32,000\.0 GB"):
        Laplace()(np.zeros((2_000_000, 1)))
