"""The general figure kinds, which plot any experiment's observables against p."""

from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from isokernels.figures import style
from isokernels.figures.fit_lines import draw_curve, draw_local_slopes, draw_series, group_by_metric
from isokernels.figures.kinds import figure_kind
from isokernels.figures.labels import format_slope
from isokernels.figures.panels import add_figure_legend, create_panels
from isokernels.figures.requirements import ANY_OBSERVABLE
from isokernels.figures.results import Results

_MAX_SEPARATE_CASES = 4  # with more cases, their local slopes share a panel


class _Quantity(NamedTuple):
    """An observable in one metric, with the labels of the cases that can share its axis."""

    observable: str
    axis_label: str
    labels: list[str]


@figure_kind(ANY_OBSERVABLE, name="curves")
def plot_curves(results: Results) -> Figure:
    """Plot each observable against p, the error against `against`, and its local slopes."""
    quantities, styles = _list_quantities(results), _assign_styles(results)
    error_groups = list(group_by_metric(results, "test_error").values())
    fitted_labels = set(results.exponents.query("observable == 'test_error'")["case"])
    series_names = [name for name in results.series if name in fitted_labels]
    series_groups = [
        names
        for labels in error_groups
        if (names := [name for name in series_names if results.series[name][0] in labels])
    ]
    error_labels = results.select_labels("test_error")
    is_separate = 1 < len(error_labels) <= _MAX_SEPARATE_CASES
    slope_groups = [[label] for label in error_labels] if is_separate else error_groups
    slope_start = len(quantities) + len(series_groups)
    if is_separate:
        figure, axes = create_panels(slope_start, height=2.2, bottom_count=len(slope_groups))
    else:
        figure, axes = create_panels(slope_start + len(slope_groups), height=2.2)

    for ax, quantity in zip(axes, quantities, strict=False):
        for label in quantity.labels:
            draw_curve(ax, results, label, quantity.observable, **styles[label])
        style.label_axes(ax, "p", quantity.axis_label)
    for ax, labels in zip(axes[slope_start:], slope_groups, strict=True):
        for label in labels:
            draw_local_slopes(ax, results, label, "test_error", **styles[label])
        if is_separate:
            ax.set_title(results.format_name(labels[0]))

    handles = _create_handles(results, styles)
    colors = dict(zip(series_names, style.get_sequential_colors(len(series_names)), strict=True))
    for ax, names in zip(axes[len(quantities) : slope_start], series_groups, strict=True):
        for series in names:
            marker = {"color": colors[series], "marker": "X"}
            exponent = draw_series(ax, results, series, "test_error", **marker)
            text = f"{results.format_name(series)}: slope {format_slope(exponent)}"
            handles.append(style.create_handle(text, **marker))
    add_figure_legend(figure, handles, title=results.title)
    return figure


@figure_kind(ANY_OBSERVABLE, name="local_slopes")
def plot_local_slopes(results: Results) -> Figure:
    """Plot each observable's slope between consecutive sizes, which shows if it has converged."""
    observables, styles = _list_observables(results), _assign_styles(results)
    if len(results.cases) <= _MAX_SEPARATE_CASES:  # a row per observable, and a column per case
        column_count = len(results.cases)
        figure, axes = create_panels(len(observables) * column_count, column_count, height=1.7)
        for row, observable in enumerate(observables):
            for label in results.select_labels(observable):
                ax = axes[row * column_count + list(results.cases).index(label)]
                draw_local_slopes(ax, results, label, observable, **styles[label])
                if row == 0:
                    ax.set_title(results.format_name(label))
        for ax in axes:
            ax.set_visible(ax.has_data())
    else:
        quantities = _list_quantities(results)
        figure, axes = create_panels(len(quantities), height=1.7)
        for ax, quantity in zip(axes, quantities, strict=True):
            for label in quantity.labels:
                draw_local_slopes(ax, results, label, quantity.observable, **styles[label])
    add_figure_legend(figure, _create_handles(results, styles), title=results.title)
    return figure


@figure_kind(ANY_OBSERVABLE, name="constants")
def plot_constants(results: Results) -> Figure:
    """Plot observables that should not depend on p, each divided by its value at the largest p."""
    quantities, styles = _list_quantities(results), _assign_styles(results)
    figure, axes = create_panels(len(quantities))
    for ax, (observable, axis_label, labels) in zip(axes, quantities, strict=True):
        for label in labels:
            rows = results.get_curve(label, observable)
            line = styles[label] | {"linestyle": "-", "lw": 0.5}
            if results.get_exponent(label, observable).verdict == "out_of_range":
                line |= style.OPEN_MARKER
            style.draw_means(ax, rows.p, rows, 1 / rows["mean"].iloc[-1], **line)
        ax.axhline(1, color="black", **style.PREDICTION_LINE)
        style.label_axes(ax, "p", "over its last value")
        ax.set_title(axis_label)
    add_figure_legend(figure, _create_handles(results, styles), title=results.title)
    return figure


def _list_observables(results: Results) -> list[str]:
    return list(dict.fromkeys(name for case in results.cases.values() for name in case.observables))


def _list_quantities(results: Results) -> list[_Quantity]:
    return [
        _Quantity(observable, axis_label, labels)
        for observable in _list_observables(results)
        for axis_label, labels in group_by_metric(results, observable).items()
    ]


def _assign_styles(results: Results) -> dict[str, style.Style]:
    """Return each case's colour and marker. Colours follow the dimension if that is unambiguous."""
    groups = results.group_labels(lambda case: getattr(case.data, "dimension", None))
    colors = {dimension: style.get_dimension_color(dimension) for dimension in groups}
    max_group_size = 3 if len(groups) > 1 else 1
    if max(map(len, groups.values())) <= max_group_size and len({*colors.values()}) == len(groups):
        return {
            label: {"color": colors[dimension], "marker": style.MARKERS[index]}
            for dimension, labels in groups.items()
            for index, label in enumerate(labels)
        }
    count = len(results.cases)
    palette = style.PALETTE if count <= len(style.PALETTE) else style.get_sequential_colors(count)
    return {
        label: {"color": palette[index], "marker": style.MARKERS[index % len(style.MARKERS)]}
        for index, label in enumerate(results.cases)
    }


def _create_handles(results: Results, styles: dict[str, style.Style]) -> list[Line2D]:
    """Return a legend handle with the name and beta of each case, and those for the line styles."""
    handles = []
    for label, case in results.cases.items():
        parts = [results.format_name(label)]
        if "test_error" in case.observables:
            beta = format_slope(results.get_exponent(label, "test_error"), sign=-1)
            parts.append(rf"$\beta$ = {beta}")
        handles.append(style.create_handle(":  ".join(filter(None, parts)), **styles[label]))
    if results.exponents.predicted.notna().any():
        suffix = ", in brackets" if results.select_labels("test_error") else ""
        handles.append(style.create_handle(f"predicted slope{suffix}", linestyle="--"))
    return handles + style.create_out_of_range_handles(results.exponents)
