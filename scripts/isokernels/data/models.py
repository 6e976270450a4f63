"""The data models of the paper: the stripe, the sphere, and the points of a Teacher field."""

from dataclasses import field
from functools import cache
from math import lgamma, log, pi, sqrt
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from isokernels.data.clouds import Cloud, LabelledCloud
from isokernels.data.densities import Density, compute_log_density, create_rng, sample_points
from isokernels.parameters import Positive, Real, parameters


@parameters
class TeacherField(Cloud):
    """Points whose targets are the values of a Gaussian field (Section 2)."""

    model: Literal["field"] = field(default="field", repr=False)


@parameters
class Stripe(LabelledCloud):
    """Model data whose label depends only on the first coordinate (Section 3).

    Parameters
    ----------
    dimension, density, scale, noise
        See `LabelledCloud`.
    interfaces : tuple of float, default=(0.0,)
        The values of x_1 at which the label changes sign.
    compression : float, default=1.0
        The factor lambda by which the other coordinates are divided (Section 5).

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import Stripe
    >>> X, y = Stripe(dimension=3).sample(1000, np.random.default_rng(0))
    >>> bool(np.all(y == np.sign(X[:, 0])))
    True
    """

    interfaces: Annotated[
        tuple[Real, ...], Field(min_length=1), AfterValidator(lambda values: tuple(sorted(values)))
    ] = (0.0,)
    compression: Positive = 1.0
    model: Literal["stripe"] = field(default="stripe", repr=False)

    def __post_init__(self) -> None:
        if len(set(self.interfaces)) < len(self.interfaces):
            raise ValueError(f"interfaces must be distinct, not {list(self.interfaces)}")
        if self.density == "uniform" and max(map(abs, self.interfaces)) >= self.scale / 2:
            raise ValueError(
                f"interfaces must lie inside the box, between {-self.scale / 2:g} and "
                f"{self.scale / 2:g}, not at {list(self.interfaces)}"
            )

    @property
    def boundaries(self) -> tuple[float, ...]:
        return self.interfaces

    @property
    def width(self) -> float:
        """The smallest distance w between interfaces."""
        return float(np.diff(self.interfaces).min(initial=np.inf))

    def get_length_scales(self) -> dict[str, float]:
        return super().get_length_scales() | {
            "w": self.width,
            "gamma / lambda": self.scale / self.compression,
        }

    def transform_points(self, unit_points: np.ndarray) -> np.ndarray:
        X = super().transform_points(unit_points)
        X[:, 1:] /= self.compression
        return X

    def coordinate(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]

    def distance_to_interface(self, X: np.ndarray) -> np.ndarray:
        return self.compute_offset(X)

    def draw_at(self, u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        X = self.transform_points(sample_points(self.density, len(u), self.dimension, rng))
        X[:, 0] = u
        return X

    def density_along(self, X: np.ndarray) -> np.ndarray:
        return np.exp(compute_log_density(self.density, X[:, :1] / self.scale)) / self.scale


@parameters
class Sphere(LabelledCloud):
    """Model data whose label depends only on the norm of x (Section 4).

    Parameters
    ----------
    dimension, density, scale, noise
        See `LabelledCloud`.
    radius : float, optional
        The radius of the interface. The default is the median norm, which balances the classes.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import Sphere
    >>> Sphere(dimension=2, radius=1.0).labels(np.array([[0.5, 0.0], [2.0, 0.0]]))
    array([-1.,  1.])
    """

    radius: Positive | None = None
    model: Literal["sphere"] = field(default="sphere", repr=False)

    def __post_init__(self) -> None:
        max_norm = self.scale * sqrt(self.dimension) / 2
        if self.density == "uniform" and self.radius and self.radius >= max_norm:
            raise ValueError(
                f"radius={self.radius:g} contains the whole box. Use a radius below {max_norm:g}"
            )

    @property
    def boundaries(self) -> tuple[float, ...]:
        return (self.radius or self.scale * _compute_median_norm(self.density, self.dimension),)

    def get_length_scales(self) -> dict[str, float]:
        return super().get_length_scales() | {"radius": self.boundaries[0]}

    def coordinate(self, X: np.ndarray) -> np.ndarray:
        return np.linalg.norm(X, axis=1)

    def draw_at(self, u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return u[:, None] * sample_points("hypersphere", len(u), self.dimension - 1, rng)

    def density_along(self, X: np.ndarray) -> np.ndarray:
        d, unit_points = self.dimension, X / self.scale
        log_area = (
            log(2)
            + d / 2 * log(pi)
            - lgamma(d / 2)
            + (d - 1) * np.log(self.coordinate(unit_points))
        )
        return np.exp(compute_log_density(self.density, unit_points) + log_area) / self.scale


@cache
def _compute_median_norm(density: Density, dimension: int) -> float:
    if density == "gaussian":
        from scipy.special import gammaincinv  # deferred: reading a config must not import scipy

        return sqrt(2 * gammaincinv(dimension / 2, 0.5))
    # The box has no closed form. This fixed sample balances the classes to about 0.2%.
    points = sample_points(density, 2**16, dimension, create_rng(0, "median norm"))
    return float(np.median(np.linalg.norm(points, axis=1)))
