"""The base classes of data models: a density of points and, optionally, a labelling rule."""

from abc import ABC, abstractmethod
from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from pydantic import Field

from isokernels.data.densities import Density, sample_points
from isokernels.parameters import Count, Positive, Real, parameters

if TYPE_CHECKING:
    from isokernels.kernels import Kernel
    from isokernels.theory import Law

_GRADIENT_STEP = 1e-6  # in units of gamma


@parameters
class Cloud:
    """Points of intrinsic dimension d.

    `scale` is gamma: the standard deviation of Gaussian data, the side of the uniform box, or the
    radius of the hypersphere.
    """

    dimension: Count
    density: Density = "hypersphere"
    scale: Positive = 1.0

    @property
    def has_builtin_density(self) -> bool:
        """Whether `density` and `scale` describe the points."""
        return True

    def transform_points(self, unit_points: np.ndarray) -> np.ndarray:
        """Map points sampled at unit scale to those that the estimator sees.

        Parameters
        ----------
        unit_points : ndarray of shape (n, dimension)
            Points sampled from `density` with a `scale` of 1.

        Returns
        -------
        ndarray of shape (n, dimension)
            The points after scaling, and after any compression.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Stripe
        >>> Stripe(dimension=2, scale=2.0, compression=4.0).transform_points(np.ones((1, 2)))
        array([[2. , 0.5]])
        """
        return self.scale * unit_points

    def compute_spacing(self, p: int) -> float:
        """Compute delta, the distance between neighbours among p points, up to a constant.

        Parameters
        ----------
        p : int
            The number of points.

        Returns
        -------
        float
            `scale` times p^(-1 / dimension), in the units of X.

        Examples
        --------
        >>> from isokernels import Stripe
        >>> Stripe(dimension=2).compute_spacing(100)
        0.1
        """
        return self.scale * p ** (-1 / self.dimension)

    def create_realization(self, rng: np.random.Generator) -> Self:
        """Return the model of one realization. Override this if the interface is random.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        LabelledCloud
            A model of the same class with a fixed interface. By default, this model.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Rough
        >>> data = Rough(dimension=2, smoothness=0.5)
        >>> data.create_realization(np.random.default_rng(0)) == data
        False
        """
        return self


@parameters
class LabelledCloud(Cloud, ABC):
    """Define a data model whose label is the sign of a function u(x).

    A subclass must define `coordinate`. It may override `sample` for a density of its own,
    `get_law` to state a prediction, and both `draw_at` and `density_along` to have its test
    error importance sampled.

    Parameters
    ----------
    dimension : int
        The number of coordinates d.
    density : {"gaussian", "uniform"}, default="gaussian"
        The distribution of the points.
    scale : float, default=1.0
        The standard deviation of Gaussian data, or the side of the centred uniform box.
    noise : float, default=0.0
        The probability that a training label is flipped, from 0 to 0.5. Keyword-only.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import LabelledCloud
    >>> class Diagonal(LabelledCloud):
    ...     def coordinate(self, X):
    ...         return X[:, 0] - X[:, 1]
    >>> Diagonal(dimension=2).labels(np.array([[1.0, 0.0], [0.0, 1.0]]))
    array([ 1., -1.])
    """

    density: Literal["gaussian", "uniform"] = "gaussian"
    noise: Annotated[Real, Field(ge=0, le=0.5)] = field(default=0.0, kw_only=True)

    @abstractmethod
    def coordinate(self, X: np.ndarray) -> np.ndarray:
        """Compute u(x), the function whose value determines the label.

        Parameters
        ----------
        X : ndarray of shape (n, dimension)
            The points.

        Returns
        -------
        ndarray of shape (n,)
            u at each point. The label changes where u crosses one of the `boundaries`.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Sphere
        >>> Sphere(dimension=2).coordinate(np.array([[3.0, 4.0]]))
        array([5.])
        """

    @property
    def boundaries(self) -> tuple[float, ...]:
        """The values of u at the interfaces, in increasing order."""
        return (0.0,)

    @property
    def has_builtin_density(self) -> bool:
        """Whether `density` and `scale` describe the points, that is, `sample` is inherited."""
        return type(self).sample is LabelledCloud.sample

    @property
    def has_importance_sampling(self) -> bool:
        """Whether `draw_at` and `density_along` were written for this density and this u."""

        def get_depth(method: str) -> int:
            return next(i for i, cls in enumerate(type(self).__mro__) if method in vars(cls))

        # Inherited from above an override of `sample` or `coordinate`, they would bias the error.
        proposal_depth = max(get_depth("draw_at"), get_depth("density_along"))
        return proposal_depth <= min(get_depth("sample"), get_depth("coordinate"))

    def draw_at(self, u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Sample points with given values of `coordinate`, for importance sampling.

        Parameters
        ----------
        u : ndarray of shape (n,)
            The value of `coordinate` for each point.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (n, dimension)
            The points.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Sphere
        >>> data = Sphere(dimension=3)
        >>> data.coordinate(data.draw_at(np.array([1.0, 2.0]), np.random.default_rng(0)))
        array([1., 2.])
        """
        raise NotImplementedError

    def density_along(self, X: np.ndarray) -> np.ndarray:
        """Compute the data's density, divided by the density with which `draw_at` returns a point.

        Parameters
        ----------
        X : ndarray of shape (n, dimension)
            The points.

        Returns
        -------
        ndarray of shape (n,)
            The ratio, per unit of u. If `draw_at` samples the data's own distribution at a given
            u, this is the marginal density of u.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Stripe
        >>> Stripe(dimension=2).density_along(np.array([[0.0, 5.0]])).round(3)
        array([0.399])
        """
        raise NotImplementedError

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Sample independent training points and their labels.

        Parameters
        ----------
        count : int
            The number of points.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        X : ndarray of shape (count, dimension)
            The points.
        y : ndarray of shape (count,)
            The labels, -1 or +1, each flipped with probability `noise`.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Stripe
        >>> X, y = Stripe(dimension=3).sample(100, np.random.default_rng(0))
        >>> X.shape, y.shape
        ((100, 3), (100,))
        """
        X = self.transform_points(sample_points(self.density, count, self.dimension, rng))
        return X, self.flip_labels(self.labels(X), rng)

    def labels(self, X: np.ndarray) -> np.ndarray:
        """Compute the noise-free labels: +1 beyond the last interface, alternating from there.

        Parameters
        ----------
        X : ndarray of shape (n, dimension)
            The points.

        Returns
        -------
        ndarray of shape (n,)
            -1 or +1 for each point.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Stripe
        >>> Stripe(dimension=1, interfaces=(0, 1)).labels(np.array([[-1.0], [0.5], [2.0]]))
        array([ 1., -1.,  1.])
        """
        u, labels = self.coordinate(X), np.ones(len(X))
        for boundary in self.boundaries:
            labels *= 2.0 * (u > boundary) - 1
        return labels

    def flip_labels(self, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Flip the sign of each label in `y` with probability `noise`.

        Parameters
        ----------
        y : ndarray of shape (n,)
            Labels of -1 or +1.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (n,)
            The noisy labels. `y` is not modified.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Stripe
        >>> y = Stripe(dimension=2, noise=0.1).flip_labels(np.ones(9999), np.random.default_rng(0))
        >>> print(np.mean(y < 0).round(1))
        0.1
        """
        return np.where(rng.random(len(y)) < self.noise, -y, y) if self.noise else y

    def get_law(self, kernel: "Kernel") -> "Law | None":
        """Return this model's own slopes against p for a hard margin with `kernel`.

        Parameters
        ----------
        kernel : Kernel
            The classifier's kernel.

        Returns
        -------
        Law or None
            With None, the default, the paper's law applies unless `sample` is overridden.

        Examples
        --------
        >>> from isokernels import Laplace, Law, Stripe
        >>> class CursedStripe(Stripe):
        ...     def get_law(self, kernel):
        ...         return Law("the curse of dimensionality", test_error=-1 / self.dimension)
        >>> CursedStripe(dimension=4).get_law(Laplace()).test_error
        -0.25
        """
        return None

    def compute_offset(self, X: np.ndarray) -> np.ndarray:
        """Compute the absolute difference between u(x) and the nearest of the `boundaries`.

        Parameters
        ----------
        X : ndarray of shape (n, dimension)
            The points.

        Returns
        -------
        ndarray of shape (n,)
            The offsets, in units of u.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Stripe
        >>> Stripe(dimension=1, interfaces=(0, 1)).compute_offset(np.array([[-2.0], [0.75]]))
        array([2.  , 0.25])
        """
        return np.abs(np.subtract.outer(self.coordinate(X), self.boundaries)).min(axis=1)

    def distance_to_interface(self, X: np.ndarray) -> np.ndarray:
        """Compute the distance to the nearest interface, as the offset over the gradient norm of u.

        This is exact for a plane and a sphere, and for any interface it becomes exact as the
        distance falls below the radius of curvature.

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
        >>> from isokernels import Sphere
        >>> Sphere(dimension=2, radius=1.0).distance_to_interface(np.array([[3.0, 4.0]])).round(6)
        array([4.])
        """
        steps = _GRADIENT_STEP * self.scale * np.eye(self.dimension)
        differences = [self.coordinate(X + step) - self.coordinate(X - step) for step in steps]
        gradient_norm = np.linalg.norm(differences, axis=0) / (2 * _GRADIENT_STEP * self.scale)
        if not gradient_norm.all():
            raise ValueError(
                f"{type(self).__name__}.coordinate has zero gradient at a support vector. Make it "
                "vary smoothly through the interface, or override `distance_to_interface`"
            )
        return self.compute_offset(X) / gradient_norm

    def get_length_scales(self) -> dict[str, float]:
        """Return the named lengths that the band width must be much smaller than.

        Returns
        -------
        dict of str to float
            The lengths, in the units of X. A law is tested only where the band is thinner.

        Examples
        --------
        >>> from isokernels import Sphere
        >>> Sphere(dimension=3, radius=0.5).get_length_scales()
        {'gamma': 1.0, 'radius': 0.5}
        """
        return {"gamma": self.scale}
