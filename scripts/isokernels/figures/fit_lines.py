"""Measurements with their predicted slopes, as several figure kinds draw them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from isokernels.figures import style
from isokernels.figures.labels import (
    format_axis_label,
    format_observable_label,
    format_symbol,
    get_metric_label,
)
from isokernels.figures.results import Results


def group_by_metric(results: Results, observable: str) -> dict[str, list[str]]:
    """Return the labels of the cases that measure `observable`, by the label of their y axis.

    Each group needs a panel of its own, since errors in different metrics are not comparable.
    """
    groups: dict[str, list[str]] = {}
    for label in results.select_labels(observable):
        y_label = format_observable_label(results.cases[label], observable)
        groups.setdefault(y_label, []).append(label)
    return groups


def draw_curve(ax: Axes, results: Results, label: str, observable: str, /, **kwargs: Any) -> None:
    """Draw `observable` of the case `label` against p, with its predicted slope if it has one."""
    rows, exponent = results.get_curve(label, observable), results.get_exponent(label, observable)
    if not np.isfinite(exponent.predicted):
        kwargs |= {"linestyle": "-", "linewidth": 0.5}
    if exponent.verdict == "out_of_range":
        kwargs |= style.OPEN_MARKER
    style.draw_means(ax, rows.p, rows, **kwargs)
    window = exponent.fit_min, exponent.fit_max
    style.draw_reference_line(
        ax, rows.p, rows["mean"], exponent.predicted, window, color=kwargs["color"]
    )


def compute_midpoints(sizes: tuple[int, ...]) -> np.ndarray:
    """Return the geometric means of consecutive `sizes`, where local slopes are drawn."""
    values = np.array(sizes, float)
    return np.sqrt(values[1:] * values[:-1])


def draw_local_slopes(
    ax: Axes, results: Results, label: str, observable: str, /, **kwargs: Any
) -> None:
    """Draw the slopes between consecutive sizes of the case `label`, in a shaded 95% interval."""
    rows = results.get_local_slopes(label, observable)
    x = compute_midpoints(results.cases[label].sizes)
    low, high = rows.ci_low.to_numpy(float), rows.ci_high.to_numpy(float)
    ax.fill_between(x, low, high, color=kwargs["color"], alpha=0.22, linewidth=0)
    ax.plot(x, rows.slope.to_numpy(float), linewidth=0.7, markersize=2.5, **kwargs)
    if np.isfinite(predicted := results.get_exponent(label, observable).predicted):
        ax.axhline(predicted, color="black", **style.PREDICTION_LINE)
    name = format_symbol(observable)
    if get_metric_label(results.cases[label], observable):
        name = format_observable_label(results.cases[label], observable)
    style.label_axes(ax, "p", f"local slope of {name}", log="x")


def draw_series(
    ax: Axes, results: Results, series: str, observable: str, /, unit: float = 1.0, **kwargs: Any
) -> pd.Series:
    """Draw `observable` / `unit` against the variable of `series`, and return its exponent row.

    Points that the fit excludes get open markers.
    """
    exponent = results.get_exponent(series, observable)
    rows = results.get_means_at_size(results.series[series], observable, exponent.p)
    window = exponent.fit_min, exponent.fit_max
    is_fitted = style.is_in_window(rows.x, window) & (exponent.verdict != "out_of_range")
    style.draw_means(ax, rows.x, rows, 1 / unit, zorder=4, **style.OPEN_MARKER, **kwargs)
    if is_fitted.any():
        style.draw_means(ax, rows.x[is_fitted], rows[is_fitted], 1 / unit, zorder=4, **kwargs)
    style.draw_reference_line(
        ax, rows.x, rows["mean"] / unit, exponent.predicted, window, color="black"
    )
    y_label = format_observable_label(results.cases[results.series[series][0]], observable)
    style.label_axes(ax, str(results.experiment.against), y_label)
    return exponent


def draw_slope_by_size(ax: Axes, results: Results, series: str, **kwargs: Any) -> None:
    """Draw the slope of the test error against the variable of `series`, as a function of p."""
    rows = results.get_local_slopes(series, "test_error")
    style.draw_slopes(ax, rows.p, rows, **kwargs)
    if np.isfinite(predicted := rows.predicted.iloc[0]):
        ax.axhline(predicted, color="black", **style.PREDICTION_LINE)
    symbol = format_axis_label(str(results.experiment.against)).rsplit(" ", 1)[-1]
    style.label_axes(ax, "p", rf"slope of $\epsilon$ against {symbol}", log="x")


def draw_finite_size_curve(
    ax: Axes, x: np.ndarray, compute_prefactor: Callable[[float], float], amplitude: float
) -> None:
    """Draw `amplitude` times the prefactor of `theory.finite_size` over the range of `x`."""
    grid = np.geomspace(x.min(), x.max(), 24)
    ax.plot(grid, [amplitude * compute_prefactor(value) for value in grid], **style.EXTENSION_LINE)


def draw_finite_size_slope(ax: Axes, results: Results, series: str) -> None:
    """Draw the slope of the test error over `series` that `theory.finite_size` predicts."""
    for slope in results.get_rivals(series, "test_error").predicted:
        ax.axhline(slope, **style.EXTENSION_LINE)


def create_finite_size_handle() -> Line2D:
    """Return the legend handle for the predictions of `theory.finite_size`."""
    return style.create_handle("Eq. 23 on the actual data (ours)", **style.EXTENSION_LINE)
