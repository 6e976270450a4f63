"""A float that carries its 95% interval."""

from typing import Self

import numpy as np


class Estimate(float):
    """Represent a float together with its 95% interval.

    Arithmetic on it returns a plain float.

    Parameters
    ----------
    value : float
        The estimate.
    interval : tuple of float, default=(nan, nan)
        The lower and upper bound, in the units of `value`, or NaN if they are unknown. It is
        stored as the attribute `interval`.

    Examples
    --------
    >>> from isokernels import Estimate
    >>> beta = Estimate(0.5, (0.4, 0.6))
    >>> beta
    0.5 (95%: 0.4 to 0.6)
    >>> 2 * beta, beta.interval
    (1.0, (0.4, 0.6))
    """

    interval: tuple[float, float]

    def __new__(cls, value: float, interval: tuple[float, float] = (np.nan, np.nan)) -> Self:
        estimate = super().__new__(cls, value)
        estimate.interval = float(interval[0]), float(interval[1])
        return estimate

    __str__ = float.__repr__

    def __repr__(self) -> str:
        if np.isnan(self.interval[0]):
            return str(self)
        return f"{self:.6g} (95%: {self.interval[0]:.6g} to {self.interval[1]:.6g})"
