"""The kernels of the paper. In every formula, s = (r / bandwidth)^2."""

from dataclasses import field
from math import inf
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from isokernels.kernels.base import Bandwidth, Kernel
from isokernels.kernels.matern import compute_matern_decay
from isokernels.parameters import Positive, Real, parameters


@parameters
class Laplace(Kernel):
    """Evaluate the Laplace kernel, K = exp(-r / bandwidth).

    Parameters
    ----------
    bandwidth : float or None, default=None
        The length scale, in the units of X. If None, an estimator chooses it from the data.

    Examples
    --------
    >>> from isokernels import Laplace
    >>> Laplace(bandwidth=2.0)([[0.0]], [[0.0], [2.0]]).round(3)
    array([[1.   , 0.368]])
    """

    bandwidth: Bandwidth = None
    name: Literal["laplace"] = field(default="laplace", repr=False)

    @property
    def theta(self) -> float:
        return 1.0

    def decay(self, s: np.ndarray) -> np.ndarray:
        return np.sqrt(s, out=s)


@parameters
class Matern(Kernel):
    """Evaluate the Matern kernel, K = 2^(1 - nu) z^nu K_nu(z) / Gamma(nu).

    Here z = sqrt(2 nu) r / bandwidth, as in scikit-learn.

    Parameters
    ----------
    nu : float
        The smoothness, from 0.01 to 200. At 0.5 this is the Laplace kernel.
    bandwidth : float or None, default=None
        The length scale, in the units of X. If None, an estimator chooses it from the data.

    Examples
    --------
    >>> from isokernels import Matern
    >>> Matern(nu=1.5, bandwidth=2.0)([[0.0]], [[0.0], [2.0]]).round(3)
    array([[1.   , 0.483]])
    """

    nu: Annotated[Real, Field(ge=0.01, le=200)]
    bandwidth: Bandwidth = None
    name: Literal["matern"] = field(default="matern", repr=False)

    @property
    def theta(self) -> float:
        return 2 * self.nu

    def decay(self, s: np.ndarray) -> np.ndarray:
        return compute_matern_decay(self.nu, s)


@parameters
class GammaExponential(Kernel):
    """Evaluate the gamma-exponential kernel, K = exp(-(r / bandwidth)^exponent).

    Parameters
    ----------
    exponent : float
        Above 0 and at most 2. This is the cusp exponent `xi`.
    bandwidth : float or None, default=None
        The length scale, in the units of X. If None, an estimator chooses it from the data.

    Examples
    --------
    >>> from isokernels import GammaExponential
    >>> GammaExponential(exponent=0.5, bandwidth=1.0)([[0.0]], [[0.0], [4.0]]).round(3)
    array([[1.   , 0.135]])
    """

    exponent: Annotated[Positive, Field(le=2)]
    bandwidth: Bandwidth = None
    name: Literal["gamma_exponential"] = field(default="gamma_exponential", repr=False)

    @property
    def theta(self) -> float:
        return self.exponent if self.exponent < 2 else inf

    def decay(self, s: np.ndarray) -> np.ndarray:
        return _compute_power(s, self.exponent / 2)


@parameters
class Gaussian(Kernel):
    """Evaluate the Gaussian kernel, K = exp(-r^2 / (2 bandwidth^2)): Matern at infinite nu.

    Parameters
    ----------
    bandwidth : float or None, default=None
        The length scale, in the units of X. If None, an estimator chooses it from the data.

    Examples
    --------
    >>> from isokernels import Gaussian
    >>> Gaussian(bandwidth=2.0)([[0.0]], [[0.0], [2.0]]).round(3)
    array([[1.   , 0.607]])
    """

    bandwidth: Bandwidth = None
    name: Literal["gaussian"] = field(default="gaussian", repr=False)

    @property
    def theta(self) -> float:
        return inf

    def decay(self, s: np.ndarray) -> np.ndarray:
        return np.multiply(s, 0.5, out=s)


@parameters
class Power(Kernel):
    """Evaluate the power kernel, K = -(r / bandwidth)^exponent.

    This is the first order of exp(-decay) without its constant (Eq. 19). It is positive definite
    only on coefficients that sum to zero, which suffices for a classifier but not for a regressor.

    Parameters
    ----------
    exponent : float, default=1.0
        Strictly between 0 and 2. This is the cusp exponent `xi`.
    bandwidth : float or None, default=None
        The length scale, in the units of X. A hard-margin fit does not depend on it.

    Examples
    --------
    >>> from isokernels import Power
    >>> Power(exponent=0.5)([[0.0]], [[1.0], [4.0]])
    array([[-1., -2.]])
    """

    exponent: Annotated[Positive, Field(lt=2)] = 1.0
    bandwidth: Bandwidth = None
    name: Literal["power"] = field(default="power", repr=False)
    positive_definite: ClassVar[bool] = False

    @property
    def theta(self) -> float:
        return self.exponent

    def decay(self, s: np.ndarray) -> np.ndarray:
        return _compute_power(s, self.exponent / 2)

    def evaluate_variogram(self, s: np.ndarray) -> np.ndarray:
        return self.decay(s)

    def evaluate_kernel(self, s: np.ndarray) -> np.ndarray:
        return -self.decay(s)


def _compute_power(s: np.ndarray, exponent: float) -> np.ndarray:
    """Return s^exponent, overwriting `s`. Square roots are several times faster than np.power."""
    if exponent not in (0.25, 0.5, 0.75):
        return np.power(s, exponent, out=s)
    root = np.sqrt(s, out=s)
    if exponent == 0.5:
        return root
    return np.sqrt(root) if exponent == 0.25 else np.multiply(root, np.sqrt(root), out=s)
