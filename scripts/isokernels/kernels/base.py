"""The base class of isotropic kernels."""

import numbers
from abc import ABC, abstractmethod
from copy import copy
from dataclasses import is_dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator

from isokernels.kernels.distances import compute_pairwise
from isokernels.kernels.expm1 import compute_one_minus_exp
from isokernels.parameters import Real

# Outside this range, squared distances in units of the bandwidth overflow or underflow float64.
MIN_BANDWIDTH, MAX_BANDWIDTH = 1e-100, 1e100


def validate_bandwidth(bandwidth: Any) -> Any:
    """Return `bandwidth` if it is None or a number in the supported range, or raise."""
    is_number = isinstance(bandwidth, numbers.Real) and not isinstance(bandwidth, bool)
    if not (bandwidth is None or (is_number and MIN_BANDWIDTH <= bandwidth <= MAX_BANDWIDTH)):
        raise ValueError(
            f"bandwidth must be a number from {MIN_BANDWIDTH:g} to {MAX_BANDWIDTH:g}, or None to "
            f"choose it from the data, not {bandwidth!r}"
        )
    return bandwidth


Bandwidth = Annotated[Real, AfterValidator(validate_bandwidth)] | None


class Kernel(ABC):
    """Define an isotropic kernel K(r) = exp(-decay(s)), with s = (r / bandwidth)^2.

    A subclass defines `decay` and `theta`, and need not be a dataclass. The variogram K(0) - K
    must be concave in s, as it is for any kernel that is positive definite in every dimension.

    Parameters
    ----------
    bandwidth : float or None, default=None
        The length scale, in the units of X. If None, an estimator chooses it from its training
        data, and the kernel on its own uses 1.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import Kernel
    >>> class RationalQuadratic(Kernel):
    ...     theta = np.inf
    ...     def decay(self, s):
    ...         return np.log1p(s)
    >>> kernel = RationalQuadratic(bandwidth=2.0)
    >>> kernel
    RationalQuadratic(bandwidth=2.0)
    >>> kernel([[0.0]], [[0.0], [2.0]])
    array([[1. , 0.5]])
    """

    bandwidth: Bandwidth = None
    positive_definite: ClassVar[bool] = True

    def __init__(self, bandwidth: float | None = None) -> None:
        validate_bandwidth(bandwidth)
        if bandwidth is not None:  # a subclass may set its own default as a class attribute
            self.bandwidth = bandwidth

    def __repr__(self) -> str:
        values = vars(self) | {"bandwidth": self.bandwidth}
        arguments = (f"{name}={value!r}" for name, value in values.items() if name[0] != "_")
        return f"{type(self).__name__}({', '.join(arguments)})"

    @property
    @abstractmethod
    def theta(self) -> float:
        """The power of r in the first term of K(r) that is not smooth at r = 0, or infinity."""

    @abstractmethod
    def decay(self, s: np.ndarray) -> np.ndarray:
        """Evaluate -log K, with full relative accuracy at small `s`.

        Parameters
        ----------
        s : ndarray of float32 or float64
            Squared distances in units of the bandwidth. The array may be overwritten.

        Returns
        -------
        ndarray
            -log K, with the shape and dtype of `s`.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Laplace
        >>> Laplace().decay(np.array([0.0, 4.0]))
        array([0., 2.])
        """

    @property
    def length_scale(self) -> float:
        """The bandwidth that the formulas use: 1.0 if `bandwidth` is None."""
        return 1.0 if self.bandwidth is None else float(self.bandwidth)

    @property
    def xi(self) -> float:
        """The cusp exponent: K(0) - K(r) ~ r^xi at small r (Eq. 18)."""
        return min(self.theta, 2.0)

    def alpha(self, dimension: int) -> float:
        """Return the decay exponent of the Fourier transform of K (Section 2).

        Parameters
        ----------
        dimension : int
            The dimension of the data.

        Returns
        -------
        float
            `dimension + theta`.

        Examples
        --------
        >>> from isokernels import Laplace
        >>> Laplace().alpha(dimension=3)
        4.0
        """
        return dimension + self.theta

    def evaluate_kernel(self, s: np.ndarray) -> np.ndarray:
        """Evaluate K at scaled squared distances.

        Parameters
        ----------
        s : ndarray of float32 or float64
            Squared distances in units of the bandwidth. The array may be overwritten.

        Returns
        -------
        ndarray
            K, with the shape and dtype of `s`.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Laplace
        >>> Laplace().evaluate_kernel(np.array([0.0, 4.0])).round(3)
        array([1.   , 0.135])
        """
        decay = self.decay(s)
        return np.exp(np.negative(decay, out=decay), out=decay)

    def evaluate_variogram(self, s: np.ndarray) -> np.ndarray:
        """Evaluate K(0) - K at scaled squared distances, without cancellation.

        Parameters
        ----------
        s : ndarray of float32 or float64
            Squared distances in units of the bandwidth. The array may be overwritten.

        Returns
        -------
        ndarray
            K(0) - K, with the shape and dtype of `s`.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import Laplace
        >>> Laplace().evaluate_variogram(np.array([1e-40]))
        array([1.e-20])
        """
        return compute_one_minus_exp(self.decay(s))

    def evaluate_variogram_at(self, r: float) -> float:
        """Evaluate K(0) - K(r) at one distance.

        Parameters
        ----------
        r : float
            The distance, in the units of X.

        Returns
        -------
        float
            K(0) - K(r).

        Examples
        --------
        >>> from isokernels import Laplace
        >>> round(Laplace(bandwidth=2.0).evaluate_variogram_at(2.0), 3)
        0.632
        """
        return float(self.evaluate_variogram(np.array([(r / self.length_scale) ** 2]))[0])

    def replace_params(self, **changes: Any) -> Self:
        """Return a copy with the parameters in `changes` replaced.

        Parameters
        ----------
        **changes
            New values by parameter name, such as `bandwidth=2.0`.

        Returns
        -------
        Kernel
            A new kernel of the same class.

        Examples
        --------
        >>> from isokernels import Matern
        >>> Matern(nu=1.5).replace_params(bandwidth=2.0)
        Matern(nu=1.5, bandwidth=2.0)
        """
        if unknown := [name for name in changes if not hasattr(self, name)]:
            raise ValueError(f"{self!r} has no parameter {unknown[0]!r}. Check its spelling.")
        field_names = getattr(self, "__dataclass_fields__", {})
        changes = {"bandwidth": self.bandwidth} | changes
        field_changes = {name: changes.pop(name) for name in field_names if name in changes}
        kernel = replace(self, **field_changes) if is_dataclass(self) else copy(self)
        vars(kernel).update(changes)
        validate_bandwidth(kernel.bandwidth)
        return kernel

    def __call__(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """Compute the kernel matrix.

        Parameters
        ----------
        X : array-like of shape (n, d)
            The points of the rows.
        Y : array-like of shape (m, d), default=X
            The points of the columns.

        Returns
        -------
        ndarray of shape (n, m)
            K at the Euclidean distance between X[i] and Y[j].

        Examples
        --------
        >>> from isokernels import Laplace
        >>> Laplace(bandwidth=1.0)([[0.0], [1.0]]).round(3)
        array([[1.   , 0.368],
               [0.368, 1.   ]])
        """
        return compute_pairwise(self.evaluate_kernel, X, Y, self.length_scale)

    def variogram(self, X: ArrayLike, Y: ArrayLike | None = None) -> np.ndarray:
        """Compute the matrix G = K(0) - K, with full relative accuracy at any bandwidth.

        Parameters
        ----------
        X : array-like of shape (n, d)
            The points of the rows.
        Y : array-like of shape (m, d), default=X
            The points of the columns.

        Returns
        -------
        ndarray of shape (n, m)
            K(0) - K at the Euclidean distance between X[i] and Y[j].

        Examples
        --------
        >>> from isokernels import Laplace
        >>> Laplace(bandwidth=1e20).variogram([[0.0]], [[1.0], [2.0]])
        array([[1.e-20, 2.e-20]])
        """
        return compute_pairwise(self.evaluate_variogram, X, Y, self.length_scale)
