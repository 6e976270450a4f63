"""`LearningCurve`, the result of `learning_curve`, and its JSON file."""

import json
import os
import warnings
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.estimate import Estimate
from isokernels.analysis.slopes import Slope, fit_slope
from isokernels.model_selection.metrics import create_metric
from isokernels.storage import FORMAT_VERSION, read_json, write_json

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FILE_TYPE = "isokernels learning curve"
_SCALAR_FIELDS = ("name", "scoring", "is_classification", "split_fingerprint", "predicted_beta")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningCurve(ErrorCurve):
    """Store the test errors that `learning_curve` measured, with their exponent and forecasts.

    Print it for a summary. `curve - other` is the paired difference of two exponents.

    Attributes
    ----------
    name : str
        The estimator's class.
    scoring : str
        The name of the scorer that the error is derived from.
    is_classification : bool
        Whether the estimator is a classifier.
    split_fingerprint : str
        A hash that is equal for curves with equal training and test points.
    predicted_beta : float or None
        The exponent that a law predicts, for a hard margin on a data model.
    observables : dict of str to ndarray of shape (realizations, sizes)
        The values of the other observables that were requested.
    notes : tuple of str
        What was done to the data, and the kernel that was used.

    See Also
    --------
    ErrorCurve : The inherited `beta`, `interval`, `floor`, `table`, `errors` and forecasts.

    Examples
    --------
    >>> from isokernels import HardMarginSVC, Stripe, learning_curve
    >>> curve = learning_curve(HardMarginSVC(), Stripe(dimension=2), sizes=[32, 64, 128])
    >>> curve.errors.shape, curve.predicted_beta
    ((8, 3), 0.5)
    """

    name: str
    scoring: str
    is_classification: bool
    split_fingerprint: str  # equal for curves with equal training and test points
    predicted_beta: float | None = None
    observables: dict[str, np.ndarray] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def metric_label(self) -> str:
        """The name of the error, for an axis."""
        return create_metric(self.scoring, self.is_classification).label

    def __sub__(self, other: "LearningCurve") -> Estimate:
        """Return the difference of the exponents, paired by realization, over common sizes.

        Parameters
        ----------
        other : LearningCurve
            A curve with the same data, largest size, realizations, `scoring` and `random_state`.

        Returns
        -------
        Estimate
            This curve's exponent minus that of `other`, with its 95% `interval`.

        Examples
        --------
        >>> from isokernels import HardMarginSVC, Stripe, learning_curve
        >>> data, sizes = Stripe(dimension=2), [32, 64, 128]
        >>> hard = learning_curve(HardMarginSVC(), data, sizes=sizes)
        >>> soft = learning_curve(HardMarginSVC(C=1.0), data, sizes=sizes)
        >>> round(hard - soft, 6) == round(hard.beta - soft.beta, 6)
        True
        """
        if not isinstance(other, LearningCurve):
            return NotImplemented
        if self.scoring != other.scoring:
            raise ValueError(
                f"the curves measure different errors, {self.scoring} and {other.scoring}, so "
                "their exponents cannot be subtracted. Give both the same `scoring`"
            )
        if self.split_fingerprint != other.split_fingerprint:
            raise ValueError(
                "a paired difference needs the same splits. Give both curves the same data, "
                "sizes, realizations, test and random_state"
            )
        if self.floor or other.floor:
            warnings.warn(
                "a curve has a floor, so this compares plain slopes, and not `beta`", stacklevel=2
            )
        sizes = np.intersect1d(self._get_window_sizes(), other._get_window_sizes())
        difference = other._fit_slope_at(sizes) - self._fit_slope_at(sizes)
        return Estimate(difference.value, difference.interval)

    def _get_window_sizes(self) -> np.ndarray:
        return self.sizes[self.sizes >= self.window[0]]

    def _fit_slope_at(self, sizes: np.ndarray) -> Slope:
        columns = np.searchsorted(self.sizes, sizes)
        fold_errors = None if self.fold_errors is None else self.fold_errors[..., columns]
        return fit_slope(sizes, self.errors[:, columns], fold_errors=fold_errors)

    def plot(self, ax: "Axes | None" = None, label: str | None = None, **style: Any) -> "Axes":
        """Plot the errors with the fitted line, and the predicted slope if there is one.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is created.
        label : str, optional
            The name in the legend. The default is `name`.
        **style
            Passed to `errorbar`.

        Returns
        -------
        matplotlib.axes.Axes
            The axes, to which another curve can be added.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from isokernels import HardMarginSVC, Stripe, learning_curve
        >>> curve = learning_curve(HardMarginSVC(), Stripe(dimension=2), sizes=[32, 64, 128])
        >>> curve.plot(Figure().add_subplot()).get_xscale()
        'log'
        """
        return super().plot(ax, self.name if label is None else label, **style)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the curve as JSON.

        Parameters
        ----------
        path : str or path-like
            The file to write. An existing file is replaced only if it is a saved curve or empty.

        Examples
        --------
        >>> import tempfile
        >>> from isokernels import HardMarginSVC, Stripe, learning_curve, load_learning_curve
        >>> curve = learning_curve(HardMarginSVC(), Stripe(dimension=2), sizes=[32, 64, 128])
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     curve.save(f"{directory}/curve.json")
        ...     load_learning_curve(f"{directory}/curve.json").beta == curve.beta
        True
        """
        path = Path(path)
        if path.exists() and path.stat().st_size and not is_curve_file(path):
            raise FileExistsError(f"{path} exists and is not a learning curve. Choose another path")
        content = {f.name: _encode_json(getattr(self, f.name)) for f in fields(self)}
        write_json(path, {"type": _FILE_TYPE} | content)

    def __repr__(self) -> str:
        law = [] if self.predicted_beta is None else [f"The law is β = {self.predicted_beta:.3f}"]
        return "\n".join([f"{self.name}: {super().__repr__()}", *law, *self.notes])


def is_curve_file(path: Path) -> bool:
    """Return whether `LearningCurve.save` wrote the file."""
    content = read_json(path)
    return isinstance(content, dict) and content.get("type") == _FILE_TYPE


def load_learning_curve(path: str | os.PathLike[str]) -> LearningCurve:
    """Read a curve that `LearningCurve.save` or `isokernels curve` wrote.

    Parameters
    ----------
    path : str or path-like
        The JSON file.

    Returns
    -------
    LearningCurve
        The curve, with the same exponent, intervals and forecasts.

    Examples
    --------
    >>> import tempfile
    >>> from isokernels import HardMarginSVC, Stripe, learning_curve, load_learning_curve
    >>> curve = learning_curve(HardMarginSVC(), Stripe(dimension=2), sizes=[32, 64, 128])
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     curve.save(f"{directory}/curve.json")
    ...     load_learning_curve(f"{directory}/curve.json").name
    'HardMarginSVC'
    """
    raw_content = Path(path).read_bytes()
    if not is_curve_file(Path(path)):
        raise ValueError(f"{path} is not a learning curve written by `save` or `isokernels curve`")
    content = json.loads(raw_content)
    if content["format"] > FORMAT_VERSION:
        raise ValueError(f"{path} has format {content['format']}. Upgrade isokernels to read it")
    fold_errors, baseline_error = content["fold_errors"], content["baseline_error"]
    return LearningCurve(
        np.array(content["sizes"]),
        np.array(content["errors"], float),
        np.nan if baseline_error is None else baseline_error,
        fold_errors=None if fold_errors is None else np.array(fold_errors, float),
        observables={name: np.array(rows, float) for name, rows in content["observables"].items()},
        notes=tuple(content["notes"]),
        **{key: content[key] for key in _SCALAR_FIELDS},
    )


def _encode_json(value: Any) -> Any:
    """Convert arrays to lists, and NaN, which JSON lacks, to null."""
    if isinstance(value, dict):
        return {key: _encode_json(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | float):
        return np.where(np.isfinite(value), np.asarray(value, object), None).tolist()  # type: ignore[call-overload]
    return value
