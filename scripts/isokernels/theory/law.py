"""The type of every prediction: a set of log-log slopes against one variable."""

from math import nan
from typing import NamedTuple


class Law(NamedTuple):
    """State predicted log-log slopes against one variable, usually the training size p.

    Slopes are signed: a test error that falls as p^-beta has `test_error=-beta`. A slope of NaN,
    the default, means that the law makes no prediction for that quantity.

    Parameters
    ----------
    name : str
        The source of the law, or the reason why none applies. It appears in `exponents.csv`.
    test_error : float
        Slope of the test error.
    band_width : float
        Slope of Delta, the mean distance of the support vectors from the interface.
    mean_alpha : float
        Slope of the mean dual variable of the support vectors.
    sv_spacing : float
        Slope of r_c, the distance between neighbouring support vectors.
    size : float, default=0
        Slope of p itself: 1 in a law against p, and 0 in a law at fixed p. The predictions for
        observables that include p, such as the number of support vectors, depend on it.
    point_spacing : float
        Slope of the distance between neighbouring training points.

    Examples
    --------
    >>> from isokernels import Law
    >>> law = Law("my conjecture", test_error=-0.5, band_width=-0.5, size=1)
    >>> law.test_error, law.mean_alpha
    (-0.5, nan)
    """

    name: str = "no law covers this case"
    test_error: float = nan
    band_width: float = nan
    mean_alpha: float = nan
    sv_spacing: float = nan
    size: float = 0
    point_spacing: float = nan


def create_band_law(name: str, band_width: float, **other_slopes: float) -> Law:
    """Return a `Law` whose test error has the slope `band_width`, as in Eq. 34."""
    return Law(name, test_error=band_width, band_width=band_width, **other_slopes)
