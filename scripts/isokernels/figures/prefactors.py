"""The error at fixed p, against the compression and against the distance between interfaces."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from isokernels import theory
from isokernels.figures import style
from isokernels.figures.fit_lines import (
    create_finite_size_handle,
    draw_curve,
    draw_finite_size_curve,
    draw_finite_size_slope,
    draw_series,
    draw_slope_by_size,
)
from isokernels.figures.kinds import figure_kind
from isokernels.figures.labels import format_axis_label, format_slope
from isokernels.figures.panels import add_figure_legend, create_panels
from isokernels.figures.requirements import (
    HARD_MARGIN_CLASSIFIER,
    require_against,
    require_observables,
)
from isokernels.figures.results import Results
from isokernels.study.laws import compute_prefactor

_WIDTH_OBSERVABLES = ("test_error", "mean_alpha", "in_plane_spacing", "sv_spacing")
_BRANCH_COLORS = {"no law": "0.88", r"$s = d+\xi-3$": "#b3d4ea", "$s = n$ or $n+1$": "#a9dfc9"}


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_against("compression"),
    require_observables("test_error"),
    name="compression",
)
def plot_compression(results: Results) -> Figure:
    """Plot each series' error against p, rescaled by the law of Section 5, and against lambda."""
    figure, axes = create_panels(3 * len(results.series), column_count=3, height=2.5)
    factors = sorted({case.data.compression for case in results.cases.values()})
    colors = dict(zip(factors, style.get_sequential_colors(len(factors)), strict=True))
    for row, (series, labels) in enumerate(results.series.items()):
        raw_ax, rescaled_ax, series_ax = axes[3 * row : 3 * row + 3]
        d = results.cases[labels[0]].data.dimension
        color = style.get_dimension_color(d)
        exponent = draw_series(series_ax, results, series, "test_error", color=color)
        for label in labels:
            factor = results.cases[label].data.compression
            rows, marker = results.get_curve(label, "test_error"), {"color": colors[factor]}
            if results.get_exponent(label, "test_error").verdict == "out_of_range":
                marker |= style.OPEN_MARKER
                style.draw_means(raw_ax, rows.p, rows, **marker)
            else:
                draw_curve(raw_ax, results, label, "test_error", **marker)
            scale = factor ** -np.nan_to_num(exponent.predicted)
            style.draw_means(rescaled_ax, rows.p, rows, scale, **marker)
        style.label_axes(raw_ax, "p", "test_error")
        style.label_axes(rescaled_ax, "p", r"$\epsilon\,\lambda^{2(d-1)/(3d-3+\xi)}$")
        raw_ax.set_title(f"$d$ = {d}")
        rescaled_ax.set_title("rescaled by the law")
        series_ax.set_title(f"$p$ = {exponent.p:,.0f}\n{format_slope(exponent)}")
    handles = [
        style.create_handle(rf"$\lambda$ = {factor:g}", color=color, marker="o")
        for factor, color in colors.items()
    ]
    handles.append(style.create_handle("predicted slope, in brackets", linestyle="--"))
    handles += style.create_out_of_range_handles(results.exponents)
    add_figure_legend(figure, handles, max_columns=5, title=results.title)
    return figure


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_against("width"),
    require_observables("test_error"),
    name="interface_width",
)
def plot_interface_width(results: Results) -> Figure:
    """Plot observables against the distance w between interfaces, with a column for each series."""
    common_observables = results.experiment.get_common_observables(results.cases)
    observables = [name for name in _WIDTH_OBSERVABLES if name in common_observables]
    column_count = len(results.series)
    figure, (*grid_axes, branch_ax) = create_panels(
        (len(observables) + 1) * column_count,
        column_count,
        height=1.85,
        bottom_count=1,
        min_width=2.2,
    )
    for column, (series, labels) in enumerate(results.series.items()):
        *observable_axes, slope_ax = grid_axes[column::column_count]
        case = results.cases[labels[0]]
        d, n = case.data.dimension, len(case.data.interfaces)
        marker = {
            "color": style.get_dimension_color(d),
            "marker": style.MARKERS[(n - 2) % len(style.MARKERS)],
        }
        for row, (ax, observable) in enumerate(zip(observable_axes, observables, strict=True)):
            exponent = draw_series(ax, results, series, observable, **marker)
            heading = f"$d$ = {d}, $n$ = {n}, $p$ = {exponent.p:,.0f}\n" if row == 0 else ""
            ax.set(title=heading + format_slope(exponent), xlabel="distance $w$")
        draw_slope_by_size(slope_ax, results, series, **marker)
        if np.isfinite(compute_prefactor(case)):
            _draw_finite_size_error(observable_axes[0], results, series)
            draw_finite_size_slope(slope_ax, results, series)
        branch_ax.plot(n, d, markeredgecolor="white", markersize=6, **marker)
    _draw_branches(branch_ax, case.kernel.xi)
    law_label = "Eq. 39: its slope against the distance $w$ is in brackets"
    handles = [
        style.create_handle(law_label, linestyle="--", color="black"),
        create_finite_size_handle(),
        *style.create_out_of_range_handles(results.exponents),
    ]
    add_figure_legend(figure, handles, max_columns=2, title=results.title)
    return figure


def _draw_finite_size_error(ax: Axes, results: Results, series: str) -> None:
    """Draw the finite-size prediction through the point of largest w, where Delta / w is least."""
    p = results.get_exponent(series, "test_error").p
    rows = results.get_means_at_size(results.series[series], "test_error", p)
    case = results.cases[rows["case"].iloc[-1]]

    def compute_prefactor_at(width: float) -> float:
        interfaces = tuple(width / case.data.width * np.array(case.data.interfaces))
        return compute_prefactor(
            case.replace_params(data=replace(case.data, interfaces=interfaces))
        )

    amplitude = rows["mean"].iloc[-1] / compute_prefactor(case)
    draw_finite_size_curve(ax, rows.x.to_numpy(), compute_prefactor_at, amplitude)


def _draw_branches(ax: Axes, xi: float) -> None:
    """Draw Fig. 5: which branch of Eq. 40 and 41 holds for n interfaces in d dimensions."""

    def get_branch_index(n: int, d: int) -> int:
        s = theory.compute_interface_exponent(n, d, xi)
        return 0 if s is None else 2 if s == n + n % 2 else 1

    counts, dimensions = range(2, 11), range(2, 13)
    grid = [[get_branch_index(n, d) for n in counts] for d in dimensions]
    colormap = ListedColormap(list(_BRANCH_COLORS.values()))
    ax.pcolormesh(counts, dimensions, grid, cmap=colormap, vmin=0, vmax=2, zorder=0)
    for name, color in _BRANCH_COLORS.items():
        ax.fill([], [], color=color, label=name)
    ax.set(xlabel="interfaces $n$", ylabel=format_axis_label("dimension"))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), title="Eq. 40 and 41")
