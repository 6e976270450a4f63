"""Learning curves with their fitted lines: the `own_data` figure kind, and `curve.plot()`."""

from dataclasses import dataclass
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isokernels import theory
from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.slopes import NOTHING_LEARNED
from isokernels.figures import style
from isokernels.figures.fit_lines import group_by_metric
from isokernels.figures.kinds import figure_kind
from isokernels.figures.labels import format_axis_label, format_estimate, get_metric_label
from isokernels.figures.panels import (
    ManagedFigure,
    add_axes_legend,
    add_figure_legend,
    create_panels,
    measure_legend_height,
    simplify_log_ticks,
    wrap_legend_labels,
)
from isokernels.figures.requirements import require_observables
from isokernels.figures.results import Results
from isokernels.figures.text import escape_text
from isokernels.study.observables import OBSERVABLES

_BASELINE = "nearest_neighbor_error"
_PANEL_OBSERVABLES = ("test_error", "sign_error", "neighbor_distance")
_BASELINE_STYLE: style.Style = style.OPEN_MARKER | {"alpha": 0.4}
_FLOOR_LINE: style.Style = {"linestyle": (0, (4, 1, 1, 1)), "linewidth": 0.8}
_MIN_AXES_HEIGHT_FRACTION = 0.5  # that a legend leaves of a user's axes

_metric_label_by_axes: WeakKeyDictionary[Axes, str] = WeakKeyDictionary()


@dataclass(frozen=True)
class _FittedLine:
    """floor + amplitude * p^-beta, for p >= min_size. A flat curve has a floor, and beta NaN."""

    beta: float
    interval: tuple[float, float]
    min_size: float
    floor: float
    caveat: str

    @classmethod
    def from_curve(cls, curve: ErrorCurve) -> Self:
        """Return the line that `curve` fitted."""
        beta = curve.beta if curve.is_above_floor or not curve.floor else np.nan
        return cls(beta, curve.interval, curve.window[0], curve.floor, curve.caveat)

    @classmethod
    def from_exponent(cls, row: pd.Series) -> Self:
        """Return the line that a `row` of the exponents table describes."""
        if np.isfinite(row.beta_above_floor):
            interval = row.beta_above_floor_low, row.beta_above_floor_high
            beta, min_size = row.beta_above_floor, row.floor_fit_min
            return cls(beta, interval, min_size, row.floor, str(row.reason))
        floor = row.floor if row.floor > 0 else 0.0
        interval = -row.ci_high, -row.ci_low
        return cls(np.nan if floor else -row.slope, interval, row.fit_min, floor, str(row.reason))

    def draw_with_means(self, ax: Axes, rows: pd.DataFrame, point_style: style.Style) -> None:
        """Draw the means in `rows`, and this line with the amplitude that fits them."""
        style.draw_means(ax, rows.p, rows, **point_style)
        line_style = {key: point_style[key] for key in ("color", "alpha") if key in point_style}
        if self.floor:
            ax.axhline(self.floor, **line_style | _FLOOR_LINE)
        if np.isnan(self.beta):
            return
        p, means = rows.loc[rows.p >= self.min_size, ["p", "mean"]].to_numpy(float).T
        if self.floor:  # a mean may lie below the floor, so minimize squared relative errors
            regressor = p**-self.beta / means
            amplitude = regressor @ (1 - self.floor / means) / (regressor @ regressor)
        else:
            amplitude = np.exp(np.mean(np.log(means) + self.beta * np.log(p)))
        sizes = np.geomspace(p[0], p[-1])
        ax.plot(sizes, self.floor + amplitude * sizes**-self.beta, **line_style | style.SOLID_LINE)

    def format_label(self) -> str:
        """Return beta and the floor as legend text."""
        if self.caveat.startswith(NOTHING_LEARNED):
            return NOTHING_LEARNED
        if self.floor and np.isnan(self.beta):
            return f"flat, at a floor of {self.floor:.4g}"
        text = rf"$\beta$ = {format_estimate(self.beta, *self.interval)}"
        return f"{text} above a floor of {self.floor:.4g}" if self.floor else text


def plot_error_curve(curve: ErrorCurve, name: str, ax: Axes | None, **kwargs: Any) -> Axes:
    """Draw `curve` on `ax`, or on a new pyplot figure, with `name` in the legend.

    `kwargs` go to `Axes.errorbar`. A curve with a `predicted_beta` also gets a reference line.
    """
    if ax is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(4.8, 3.6), layout="constrained", FigureClass=ManagedFigure)
        ax = figure.add_subplot()
    y_label = _register_metric(ax, getattr(curve, "metric_label", None))
    line = _FittedLine.from_curve(curve)
    label = ": ".join(filter(None, [_escape_legend_label(name), line.format_label()]))
    if (predicted_beta := getattr(curve, "predicted_beta", None)) is not None:
        label += f" (predicted {predicted_beta:.3f}, dashed)"
    point_style = _get_case_style(len(ax.containers)) | {"label": label} | kwargs
    line.draw_with_means(ax, curve.table, point_style)
    if predicted_beta is not None:
        style.draw_reference_line(
            ax,
            curve.table.p,
            curve.table["mean"],
            -predicted_beta,
            curve.window,
            color=point_style["color"],
        )
    style.label_axes(ax, "p", y_label)
    simplify_log_ticks(ax)
    _update_legend(ax)
    return ax


def _register_metric(ax: Axes, metric_label: str | None) -> str:
    """Record that `ax` shows the metric `metric_label`, and return the label of its y axis.

    None stands for errors measured elsewhere, which may share an axis with any metric.
    """
    if not ax.has_data():  # new, or cleared
        _metric_label_by_axes.pop(ax, None)
    if metric_label and _metric_label_by_axes.setdefault(ax, metric_label) != metric_label:
        raise ValueError(
            f"ax shows the {_metric_label_by_axes[ax]}, and this curve measures the "
            f"{metric_label}. Plot it on other axes"
        )
    default_label = OBSERVABLES["test_error"].label
    label = _metric_label_by_axes.get(ax, default_label)
    return format_axis_label("test_error") if label == default_label else label


def _update_legend(ax: Axes) -> None:
    """Replace the legend above `ax`, and make space for all of it inside the figure."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    previous_height = measure_legend_height(ax.get_legend())
    if (legend := add_axes_legend(ax)) is None:
        return
    wrap_legend_labels(legend, ax.bbox.width)
    added_height = measure_legend_height(legend) - previous_height
    if isinstance(figure, ManagedFigure):
        figure.set_figheight(figure.get_figheight() + added_height)
    elif figure.get_layout_engine() is None:  # nothing else will shrink the user's axes
        box = ax.get_position()
        fraction = max(1 - added_height * figure.dpi / ax.bbox.height, _MIN_AXES_HEIGHT_FRACTION)
        ax.set_position((box.x0, box.y0, box.width, box.height * fraction))
        ax.set_in_layout(True)  # `set_position` would exclude it from a later `tight_layout`


@figure_kind(require_observables("test_error"), name="own_data")
def plot_own_data(results: Results) -> Figure:
    """Plot the test error and its fit beside the nearest neighbour's, and neighbour distances."""
    panels = [
        (observable, axis_label, labels)
        for observable in _PANEL_OBSERVABLES
        for axis_label, labels in group_by_metric(results, observable).items()
    ]
    figure, axes = create_panels(len(panels), height=2.6)
    styles = {label: _get_case_style(index) for index, label in enumerate(results.cases)}
    baseline_labels = results.select_labels(_BASELINE)
    for ax, (observable, axis_label, labels) in zip(axes, panels, strict=True):
        for label in labels:
            _draw_fitted_curve(ax, results, label, observable, styles[label])
        style.label_axes(ax, "p", axis_label)
        for label in labels:
            if observable == "test_error" and label in baseline_labels:
                _draw_fitted_curve(ax, results, label, _BASELINE, styles[label] | _BASELINE_STYLE)

    handles = [
        style.create_handle(_format_case_summary(results, label), **styles[label])
        for label in results.cases
    ]
    if len(results.cases) == 1:
        (label,) = results.cases
        if baseline_labels:
            text = f"nearest neighbour: {_format_fit(results, label, _BASELINE)}"
            handles.append(style.create_handle(text, **styles[label] | _BASELINE_STYLE))
        handles += _draw_dimension_laws(axes[0], results, label)
    elif baseline_labels:
        handles.append(style.create_handle("nearest neighbour", marker="o", **_BASELINE_STYLE))
    add_figure_legend(figure, handles, max_columns=2, title=results.title)
    return figure


def _get_case_style(index: int) -> style.Style:
    """Return the colour and marker of the case at `index`. The first 100 are all different."""
    marker = style.MARKERS[(index + index // len(style.PALETTE)) % len(style.MARKERS)]
    return {"color": style.PALETTE[index % len(style.PALETTE)], "marker": marker}


def _draw_fitted_curve(
    ax: Axes, results: Results, label: str, observable: str, point_style: style.Style
) -> None:
    line = _FittedLine.from_exponent(results.get_exponent(label, observable))
    line.draw_with_means(ax, results.get_curve(label, observable), point_style)


def _format_fit(results: Results, label: str, observable: str) -> str:
    return _FittedLine.from_exponent(results.get_exponent(label, observable)).format_label()


def _get_effective_dimension(results: Results, label: str) -> float:
    """Return the dimension that a file's neighbour distances give, or NaN for a data model."""
    is_file = results.cases[label].dataset is not None
    return results.get_exponent(label, "test_error").dimension if is_file else np.nan


def _format_case_summary(results: Results, label: str) -> str:
    """Return the name, exponents and effective dimension of the case `label` as legend text."""
    parts = [_format_fit(results, label, "test_error")]
    if "sign_error" in results.cases[label].observables:
        parts.append(f"sign error: {_format_fit(results, label, 'sign_error')}")
    if np.isfinite(dimension := _get_effective_dimension(results, label)):
        parts.append(f"effective $d$ = {dimension:.1f}")
    return ": ".join(filter(None, [results.format_name(label), ",  ".join(parts)]))


def _draw_dimension_laws(ax: Axes, results: Results, label: str) -> list[Line2D]:
    """Draw p^(-1/d) and Eq. 34 at the effective dimension d, and return their legend handles."""
    case, exponent = results.cases[label], results.get_exponent(label, "test_error")
    d = _get_effective_dimension(results, label)
    if not np.isfinite(d) or exponent.verdict == "out_of_range":
        return []
    laws = [("$p^{-1/d}$", 1 / d, ":")]
    is_error_rate = get_metric_label(case, "test_error") is None
    if is_error_rate and case.kernel and d >= 2 and case.kernel.xi < 2:
        laws.append(("stripe law", theory.predict_classification_beta(d, case.kernel.xi), "--"))
    rows, window = results.get_curve(label, "test_error"), (exponent.fit_min, exponent.fit_max)
    handles = []
    for name, beta, linestyle in laws:
        line: style.Style = {"color": "0.45", "linestyle": linestyle}
        style.draw_reference_line(ax, rows.p, rows["mean"], -beta, window, zorder=1, **line)
        handles.append(style.create_handle(rf"{name} at that $d$: $\beta$ = {beta:.2f}", **line))
    return handles


def _escape_legend_label(name: str) -> str:
    """Return `name` as literal text. matplotlib would omit a label that starts with "_"."""
    prefix = "\N{ZERO WIDTH SPACE}" if name.startswith("_") else ""
    return prefix + escape_text(name)
