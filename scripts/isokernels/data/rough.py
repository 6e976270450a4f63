"""A random interface of a chosen roughness, on which the paper expects its law to fail."""

from dataclasses import field, replace
from functools import lru_cache
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from isokernels.data.clouds import LabelledCloud
from isokernels.data.densities import compute_log_density, create_rng, sample_points
from isokernels.parameters import Integer, Positive, parameters

_OCTAVE_COUNT = 14  # of wave numbers from 1 / gamma, to wavelengths far below the point spacing
_WAVES_PER_OCTAVE = 8
_BATCH_SIZE = 1024


@parameters
class Rough(LabelledCloud):
    """Model data with one random interface of a chosen roughness.

    The interface is at x_1 = h(x_2, ..., x_d), where h is a random sum of cosines. A cosine of wave
    number k has an amplitude proportional to k^-H, so h has the Hoelder exponent H. Each
    realization of a learning curve has its own h.

    Parameters
    ----------
    dimension, density, scale, noise
        See `LabelledCloud`. The dimension must be at least 2.
    smoothness : float
        The Hoelder exponent H. Keyword-only.
    amplitude : float, default=0.2
        The root mean square of h, in units of `scale`.
    shape : int, default=0
        The seed of the cosines.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import Rough
    >>> Rough(dimension=2, smoothness=0.5).labels(np.array([[-3.0, 0.0], [3.0, 0.0]]))
    array([-1.,  1.])
    """

    smoothness: Positive = field(kw_only=True)
    amplitude: Positive = 0.2
    shape: Annotated[Integer, Field(ge=0)] = 0
    model: Literal["rough"] = field(default="rough", repr=False)

    def __post_init__(self) -> None:
        if self.dimension < 2:
            raise ValueError(f"a rough interface needs dimension >= 2, not {self.dimension}")

    def create_realization(self, rng: np.random.Generator) -> Self:
        return replace(self, shape=self.shape + int(rng.integers(2**62)))

    def compute_height(self, X: np.ndarray) -> np.ndarray:
        """Compute h, the value of x_1 at which the interface lies.

        Parameters
        ----------
        X : ndarray of shape (n, dimension)
            The points. Their first coordinate is ignored.

        Returns
        -------
        ndarray of shape (n,)
            The heights, in the units of X.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Rough
        >>> X = np.array([[0.0, 0.3], [9.0, 0.3]])
        >>> heights = Rough(dimension=2, smoothness=0.5).compute_height(X)
        >>> bool(np.isclose(heights[0], heights[1]))
        True
        """
        k, phases = _sample_waves(self.dimension - 1, self.shape)
        amplitudes = np.linalg.norm(k, axis=0) ** -self.smoothness
        amplitudes *= self.scale * self.amplitude / np.sqrt(amplitudes @ amplitudes / 2)
        heights = np.empty(len(X))
        for start in range(0, len(X), _BATCH_SIZE):
            rows = slice(start, start + _BATCH_SIZE)
            # numpy's cosine is many times faster in float32, and h is defined as what this gives.
            angles = (X[rows, 1:] / self.scale @ k + phases).astype(np.float32)
            heights[rows] = np.cos(angles) @ amplitudes
        return heights

    def coordinate(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0] - self.compute_height(X)

    def distance_to_interface(self, X: np.ndarray) -> np.ndarray:
        """Compute the distance along x_1 (Eq. 20, 21), since a rough interface has no normal.

        Parameters
        ----------
        X : ndarray of shape (n, dimension)
            The points.

        Returns
        -------
        ndarray of shape (n,)
            The distances, in the units of X.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Rough
        >>> data = Rough(dimension=2, smoothness=0.5, amplitude=0.001)
        >>> data.distance_to_interface(np.array([[3.0, 0.0]])).round(1)
        array([3.])
        """
        return self.compute_offset(X)

    def draw_at(self, u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        X = self.transform_points(sample_points(self.density, len(u), self.dimension, rng))
        X[:, 0] = u + self.compute_height(X)
        return X

    def density_along(self, X: np.ndarray) -> np.ndarray:
        return np.exp(compute_log_density(self.density, X[:, :1] / self.scale)) / self.scale


@lru_cache(maxsize=4)
def _sample_waves(dimension: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Sample wave vectors of shape (dimension, count), and phases of shape (count,)."""
    rng, count = create_rng(seed, "waves"), _OCTAVE_COUNT * _WAVES_PER_OCTAVE
    wave_numbers = 2 ** ((np.arange(count) + rng.random(count)) / _WAVES_PER_OCTAVE)
    directions = sample_points("hypersphere", count, dimension - 1, rng)
    return wave_numbers * directions.T, rng.uniform(0, 2 * np.pi, count)
