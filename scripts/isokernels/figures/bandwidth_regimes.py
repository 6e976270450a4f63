"""The classifier from a vanishing to a diverging bandwidth (Eq. 19, 33, 37 and 38, Fig. 14)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
from isokernels.figures.labels import format_slope
from isokernels.figures.panels import add_figure_legend, create_panels
from isokernels.figures.requirements import (
    BUILTIN_DENSITY,
    HARD_MARGIN_CLASSIFIER,
    require_against,
    require_observables,
)
from isokernels.figures.results import Results
from isokernels.study.conditions import determine_regime
from isokernels.study.laws import compute_prefactor

_LAW_NAME_BY_REGIME = {"intermediate": "Eq. 37, 38", "diverging": "Eq. 33"}
_OBSERVABLES_BY_REGIME = {
    "vanishing": (),
    "intermediate": ("in_plane_spacing", "mean_alpha"),
    "diverging": ("mean_alpha", "power_kernel_gap"),
}
_SMALL_BANDWIDTH_STYLES: dict[str, tuple[str, style.Style]] = {
    "nearest_neighbor_error": ("nearest neighbour", {"marker": "D", "ms": 6, "color": "0.8"}),
    "test_error_no_bias": (
        "classifier without its bias",
        {"marker": "o", "ms": 2.5, "color": "black"},
    ),
    "test_error": ("classifier", {"marker": "s", "color": style.PALETTE[3]}),
}


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    BUILTIN_DENSITY,
    require_against("bandwidth"),
    require_observables("test_error"),
    name="bandwidth",
)
def plot_bandwidth_regimes(results: Results) -> Figure:
    """Plot the error at all bandwidths, and panels for each regime that has a law in sigma."""
    draw_overview = partial(_draw_overview, results=results)
    panels: list[Callable[[Axes], None]] = []
    for series, labels in results.series.items():
        regime = determine_regime(results.cases[labels[0]])
        if regime == "vanishing" and not panels:
            panels.append(draw_overview)
        if regime == "intermediate":
            panels.append(partial(_draw_relative_error, results=results, series=series))
            panels.append(partial(_draw_slope_convergence, results=results, series=series))
        panels += [
            partial(_draw_power_law, results=results, series=series, observable=observable)
            for observable in results.experiment.get_common_observables(labels)
            if observable in _OBSERVABLES_BY_REGIME[regime]
        ]
    panels = panels or [draw_overview]
    figure, axes = create_panels(len(panels), height=2.5)
    for ax, draw_panel in zip(axes, panels, strict=True):
        draw_panel(ax)
    handles = [
        style.create_handle("the paper's slope, in brackets", color="black", linestyle="--"),
        create_finite_size_handle(),
        *style.create_out_of_range_handles(results.exponents),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    BUILTIN_DENSITY,
    require_observables("test_error", "test_error_no_bias", "nearest_neighbor_error"),
    name="small_bandwidth",
)
def plot_small_bandwidth(results: Results) -> Figure:
    """Plot each case's error with and without the bias, beside the nearest neighbour's."""
    figure, axes = create_panels(len(results.cases), height=2.4)
    for ax, (label, case) in zip(axes, results.cases.items(), strict=True):
        for observable, (_, marker) in _SMALL_BANDWIDTH_STYLES.items():
            if observable == "test_error_no_bias":
                draw_curve(ax, results, label, observable, **marker)
                continue
            verdict = results.get_exponent(label, observable).verdict
            is_open = observable == "test_error" and verdict == "out_of_range"
            rows = results.get_curve(label, observable)
            style.draw_means(ax, rows.p, rows, **marker | (style.OPEN_MARKER if is_open else {}))
        style.label_axes(ax, "p", "test_error")
        unit = r"$\,\delta$" if case.bandwidth_unit == "spacing" else ""
        ax.set_title(rf"$d$ = {case.data.dimension}, $\sigma$ = {case.kernel.bandwidth:g}{unit}")
    handles = [
        *(style.create_handle(name, **marker) for name, marker in _SMALL_BANDWIDTH_STYLES.values()),
        style.create_handle(r"$p^{-1/d}$, as the spacing $\delta=\gamma p^{-1/d}$", linestyle="--"),
        *style.create_out_of_range_handles(results.exponents),
    ]
    add_figure_legend(figure, handles, max_columns=3, title=results.title)
    return figure


def _get_first_case(results: Results, series: str) -> Any:
    return results.cases[results.series[series][0]]


def _get_series_color(results: Results, series: str) -> Any:
    return style.get_dimension_color(_get_first_case(results, series).data.dimension)


def _draw_overview(ax: Axes, results: Results) -> None:
    """Draw the error of all cases against sigma, and mark the point spacing and the data scale."""
    p = min(case.sizes[-1] for case in results.cases.values())
    rows = results.get_means_at_size(results.cases, "test_error", p)
    data = next(iter(results.cases.values())).data
    color = style.get_dimension_color(data.dimension)
    style.draw_means(ax, rows.x, rows, color=color, linestyle="-", lw=0.5)
    for symbol, length in (r"$\delta$", data.compute_spacing(p)), (r"$\gamma$", data.scale):
        ax.axvline(length, color="0.75", linewidth=0.7, zorder=0)
        ax.text(1.3 * length, 0.92, symbol, transform=ax.get_xaxis_transform())
    style.label_axes(ax, "bandwidth", "test_error")
    ax.set_title(f"$p$ = {p:,}, with points\n" + r"$\delta=\gamma p^{-1/d}$ apart")


def _draw_relative_error(ax: Axes, results: Results, series: str) -> None:
    """Draw the error of `series` divided by that of the largest bandwidth at the same size.

    The unknown factor of the finite-size prediction cancels in this ratio.
    """
    p, case = results.get_exponent(series, "test_error").p, _get_first_case(results, series)
    same_data_labels = [label for label, other in results.cases.items() if other.data == case.data]
    rows = results.get_means_at_size(same_data_labels, "test_error", p)
    baseline_case, baseline_error = results.cases[rows["case"].iloc[-1]], rows["mean"].iloc[-1]
    color = _get_series_color(results, series)
    exponent = draw_series(ax, results, series, "test_error", baseline_error, color=color)

    def compute_prefactor_at(bandwidth: float) -> float:
        kernel = case.kernel.replace_params(bandwidth=bandwidth)
        return compute_prefactor(case.replace_params(kernel=kernel))

    if np.isfinite(baseline_prefactor := compute_prefactor(baseline_case)):
        bandwidths = rows.x[rows["case"].isin(results.series[series])].to_numpy()
        draw_finite_size_curve(ax, bandwidths, compute_prefactor_at, 1 / baseline_prefactor)
    ax.set_ylabel(rf"$\epsilon$ over that at $\sigma$ = {baseline_case.kernel.bandwidth:g}")
    ax.set_title(f"Eq. 38, $p$ = {p:,.0f}\n{format_slope(exponent)}")


def _draw_slope_convergence(ax: Axes, results: Results, series: str) -> None:
    draw_slope_by_size(ax, results, series, color=_get_series_color(results, series))
    draw_finite_size_slope(ax, results, series)


def _draw_power_law(ax: Axes, results: Results, series: str, observable: str) -> None:
    exponent = draw_series(
        ax, results, series, observable, color=_get_series_color(results, series)
    )
    regime = determine_regime(_get_first_case(results, series))
    law_name = "Eq. 19" if np.isnan(exponent.predicted) else _LAW_NAME_BY_REGIME[regime]
    ax.set_title(f"{law_name}, $p$ = {exponent.p:,.0f}\n{format_slope(exponent)}")
