"""Display text for cases, axes and fitted slopes, with the paper's symbols for config keys."""

from pathlib import PurePath
from typing import Any

import numpy as np

from isokernels.data.clouds import Cloud
from isokernels.figures.text import escape_text
from isokernels.model_selection.metrics import create_metric
from isokernels.study.case import Case
from isokernels.study.experiment import Settings, format_setting
from isokernels.study.observables import OBSERVABLES
from isokernels.study.variables import VARIABLES

_SYMBOL_BY_KEY = {
    "data.dimension": "$d$",
    "data.scale": r"$\gamma$",
    "data.compression": r"$\lambda$",
    "data.smoothness": "$H$",
    "kernel.bandwidth": r"$\sigma$",
    "kernel.nu": r"$\nu$",
    "teacher.nu": r"Teacher's $\nu$",
    "C": "$C$",
    "d_parallel": r"$d_\parallel$",
}
_DISPLAY_NAMES = {
    "gaussian": "Gaussian",
    "uniform": "box",
    "laplace": "Laplace",
    "matern": "Matérn",
    "gamma_exponential": "gamma-exponential",
}
_SCALE_LABEL_BY_DENSITY = {
    "uniform": "box of side",
    "gaussian": "Gaussian data of width",
    "hypersphere": "sphere of radius",
}
_AXIS_LABELS = {
    "dimension": "dimension $d$",
    "beta": r"exponent $\beta$",
    "xi": r"cusp exponent $\xi$",
}
_VALUE_ONLY_KEYS = ("data.density", "data.model", "kernel.name", "task", "data.path", "scoring")
_METRIC_OBSERVABLES = ("test_error", "nearest_neighbor_error", "chance_error")


def get_display_name(name: str) -> str:
    """Return the display name of a kernel or density, such as "Matérn" for "matern"."""
    return _DISPLAY_NAMES.get(name, name)


def format_settings(settings: Settings, case: Case) -> str:
    """Return the swept `settings` of `case` as a legend label, omitting those that are None."""
    if not getattr(case.data, "has_builtin_density", True):  # its `density` field is unused
        settings = settings | {"data.density": None}
    return ", ".join(
        _format_assignment(key, value) for key, value in settings.items() if value is not None
    )


def format_shared_settings(cases: list[Case]) -> str:
    """Return the data and learner settings that all `cases` share, as a title."""
    first, *others = map(_describe_case, cases)
    return ", ".join(part for part in first if all(part in other for other in others))


def format_axis_label(key: str) -> str:
    """Return the name and symbol of the observable or variable `key`, or else `key` as text."""
    if key in OBSERVABLES:
        label, symbol = OBSERVABLES[key].label, OBSERVABLES[key].symbol
        return f"{label} ${symbol}$" if symbol else label
    if key in VARIABLES:
        return VARIABLES[key].label
    return _AXIS_LABELS.get(key, key if "$" in key else key.replace("_", " "))


def format_symbol(observable: str) -> str:
    """Return the symbol of `observable` as TeX, or its name if it has no symbol."""
    symbol = OBSERVABLES[observable].symbol
    return f"${symbol}$" if symbol else OBSERVABLES[observable].label


def get_metric_label(case: Case, observable: str) -> str | None:
    """Return the metric in which `case` measures `observable`, such as "mean square error".

    Return None if `observable` does not depend on the metric, or is the fraction of wrong labels.
    """
    if observable not in _METRIC_OBSERVABLES:
        return None
    metric = create_metric(case.scoring, case.is_classification)
    return None if metric.name == "accuracy" else metric.label


def format_observable_label(case: Case, observable: str) -> str:
    """Return the axis label of `observable` in `case`, which names the case's metric."""
    if (metric_label := get_metric_label(case, observable)) is None:
        return format_axis_label(observable)
    if observable == "test_error":
        return metric_label
    return f"{format_axis_label(observable)} ({metric_label})"


def format_estimate(value: float, low: float, high: float, predicted: float = np.nan) -> str:
    """Return `value` ± half its interval from `low` to `high`, with `predicted` in brackets."""
    if not np.isfinite(value):
        return "not measured"
    half_width = (high - low) / 2
    digits = int(np.clip(np.ceil(-np.log10(half_width)), 3, 6)) if half_width > 0 else 3
    text = f"{value:.{digits}f}"
    if half_width > 0:
        text += f" ± {half_width:.{digits}f}"
    if np.isfinite(predicted):
        text += f" ({predicted + 0:.3f})"  # adding 0 turns -0.0 into 0.0
    return text.replace("-", "\N{MINUS SIGN}")


def format_slope(exponent: Any, sign: int = 1) -> str:
    """Return a row of the exponents table as text. With `sign=-1` it gives beta."""
    return format_estimate(
        sign * exponent.slope, exponent.ci_low, exponent.ci_high, sign * exponent.predicted
    )


def _describe_case(case: Case) -> list[str]:
    """Return the parts of a title for the data and the estimator of `case`."""
    data, parts = case.data, []
    if isinstance(data, Cloud):
        parts.append(f"$d$ = {data.dimension}")
        if data.has_builtin_density:
            parts.append(rf"{_SCALE_LABEL_BY_DENSITY[data.density]} $\gamma$ = {data.scale:g}")
        else:
            parts.append(f"{escape_text(case.data.model)} data")
        if noise := getattr(data, "noise", 0):
            parts.append(f"label noise {noise:g}")
    if case.estimator:
        parts.append(_format_class_name(case.estimator["class"]))
    if case.kernel:
        name = getattr(case.kernel, "name", type(case.kernel).__name__)
        parts.append(f"{escape_text(get_display_name(name))} kernel")
        if case.kernel.bandwidth and case.bandwidth_unit == "length":
            parts.append(rf"$\sigma$ = {case.kernel.bandwidth:g}")
    if case.C:
        parts.append(f"$C$ = {case.C:g}")
    if case.ridge:
        parts.append(f"ridge = {case.ridge:g}")
    return parts


def _format_class_name(dotted_name: str) -> str:
    return escape_text(dotted_name.replace(":", ".").rpartition(".")[2])


def _format_assignment(key: str, value: Any) -> str:
    """Return one swept setting, such as "$d$ = 3" for the `key` "data.dimension"."""
    if key.startswith("estimator."):
        if key.endswith(".class"):
            return _format_class_name(value)
        name = key.removeprefix("estimator.").replace("params.", "")
        return escape_text(f"{name} = {format_setting(value)}")
    if key in ("data.path", "data.test"):
        text = escape_text(PurePath(value).name)
    else:
        text = escape_text(get_display_name(format_setting(value)))
    if key in _VALUE_ONLY_KEYS:
        return text
    name = key.removeprefix("data.").removeprefix("kernel.").replace(".", " ").replace("_", " ")
    return f"{_SYMBOL_BY_KEY.get(key, name)} = {text}"
