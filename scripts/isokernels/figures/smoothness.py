"""The exponents as a function of the smoothness of the kernel and of the interface."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isokernels import theory
from isokernels.figures import style
from isokernels.figures.kinds import figure_kind
from isokernels.figures.labels import format_symbol, get_display_name
from isokernels.figures.panels import (
    WIDE_PANEL_WIDTH,
    add_axes_legend,
    add_figure_legend,
    create_panels,
)
from isokernels.figures.requirements import (
    COMPARISON,
    HARD_MARGIN_CLASSIFIER,
    require_observables,
    require_of_all_cases,
)
from isokernels.figures.results import Results

_BAND_OBSERVABLES = ("test_error", "band_width", "mean_alpha", "sv_spacing")
_ROUGH_KERNEL_OBSERVABLES = ("test_error", "mean_alpha", "sv_spacing")
_FAMILY_COLORS = [style.PALETTE[index] for index in (0, 3, 2, 4, 5)]
_FAMILY_OFFSET = 0.045  # along xi, so that the markers of two families do not overlap
_EXTENSION_LABEL = "this project's prediction"


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_observables(*_BAND_OBSERVABLES),
    COMPARISON,
    name="kernel_smoothness",
)
def plot_kernel_smoothness(results: Results) -> Figure:
    """Plot the slopes of Eq. 33 and 34 against xi for each kernel family, and their differences."""
    figure, (*slope_axes, within_ax, between_ax) = create_panels(6)
    families = results.group_labels(lambda case: (case.kernel.name, case.kernel.bandwidth))
    d = next(iter(results.cases.values())).data.dimension
    styles: dict[str, style.Style] = {}
    offsets: dict[str, float] = {}
    handles = []
    for index, ((name, bandwidth), labels) in enumerate(families.items()):
        marker = {
            "color": _FAMILY_COLORS[index % len(_FAMILY_COLORS)],
            "marker": style.MARKERS[index % len(style.MARKERS)],
        }
        styles |= dict.fromkeys(labels, marker)
        offsets |= dict.fromkeys(labels, _FAMILY_OFFSET * (index - (len(families) - 1) / 2))
        text = rf"{get_display_name(name)}, $\sigma$ = {bandwidth:g}"
        handles.append(style.create_handle(text, **marker))

    grid = np.linspace(0.3, 1.7, 50)
    for ax, observable in zip(slope_axes, _BAND_OBSERVABLES, strict=True):
        for label, case in results.cases.items():
            exponents = results.get_exponents([label], observable)
            style.draw_slopes(ax, [case.kernel.xi + offsets[label]], exponents, **styles[label])
        slopes = [getattr(theory.predict_size_law(d, xi), observable) for xi in grid]
        ax.plot(grid, slopes, color="black", **style.PREDICTION_LINE)
        style.label_axes(ax, "xi", f"slope of {format_symbol(observable)}", log="")
    slope_axes[0].axhline(-1 / d, **style.RIVAL_LINE)
    first_family = next(iter(families.values()))
    _draw_differences(within_ax, between_ax, results, first_family, styles, offsets)

    handles += [
        style.create_handle("Eq. 33 and 34", color="black", linestyle="--"),
        style.create_handle("the curse, $-1/d$", **style.RIVAL_LINE),
        *style.create_out_of_range_handles(results.exponents),
    ]
    add_figure_legend(figure, handles, max_columns=3, title=results.title)
    return figure


def _draw_differences(
    within_ax: Axes,
    between_ax: Axes,
    results: Results,
    first_family: list[str],
    styles: dict[str, style.Style],
    offsets: dict[str, float],
) -> None:
    """Draw paired differences of the error's slope.

    `within_ax` compares values of xi within a family. `between_ax` compares each family with the
    cases in `first_family`, at equal xi.
    """
    rows = results.differences.query("observable == 'test_error'")
    tick_positions: dict[str, int] = {}
    for index, (baseline, label) in enumerate(zip(rows.baseline, rows["case"], strict=True)):
        row = rows.iloc[[index]].rename(columns={"difference": "slope"})
        baseline_xi, xi = results.cases[baseline].kernel.xi, results.cases[label].kernel.xi
        if styles[baseline] == styles[label]:
            x = tick_positions.setdefault(f"{baseline_xi:g}\nto\n{xi:g}", len(tick_positions))
            style.draw_slopes(within_ax, [x + 3 * offsets[label]], row, **styles[label])
            y = row.predicted.item()
            within_ax.plot([x - 0.4, x + 0.4], [y, y], color="black", **style.PREDICTION_LINE)
        elif baseline_xi == xi and baseline in first_family:
            style.draw_slopes(between_ax, [xi + offsets[label]], row, **styles[label])
    within_ax.set_xticks(range(len(tick_positions)), list(tick_positions))
    within_ax.axhline(0, color="0.7")
    between_ax.axhline(0, color="black", **style.PREDICTION_LINE)
    style.label_axes(within_ax, r"change of $\xi$", r"change of the slope of $\epsilon$", log="")
    style.label_axes(between_ax, "xi", r"slope of $\epsilon$ minus the first kernel's", log="")


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_observables(*_ROUGH_KERNEL_OBSERVABLES, "product_eq24"),
    name="rough_kernel",
)
def plot_rough_kernel(results: Results) -> Figure:
    """Plot slopes against xi across d + xi = 3, where Eq. 24 gains a logarithm and then fails."""
    figure, (*slope_axes, product_ax) = create_panels(4, min_width=WIDE_PANEL_WIDTH)
    labels = list(results.cases)
    d = results.cases[labels[0]].data.dimension
    xi_values = [case.kernel.xi for case in results.cases.values()]
    grid = np.linspace(0.8 * min(xi_values), min(1.1 * max(xi_values), 1.99), 100)
    rough_grid = grid[d + grid <= 3]
    for ax, observable in zip(slope_axes, _ROUGH_KERNEL_OBSERVABLES, strict=True):
        exponents = results.get_exponents(labels, observable)
        style.draw_slopes(ax, xi_values, exponents, color=style.get_dimension_color(d), zorder=4)
        slopes = [getattr(theory.predict_size_law(d, xi), observable) for xi in grid]
        ax.plot(grid, slopes, color="black", **style.PREDICTION_LINE)
        slopes = [getattr(theory.predict_rough_size_law(d, xi), observable) for xi in rough_grid]
        ax.plot(rough_grid, slopes, **style.EXTENSION_LINE)
        style.label_axes(ax, "xi", f"slope of {format_symbol(observable)}", log="")

    colors = style.get_sequential_colors(len(labels))
    for label, xi, color in zip(labels, xi_values, colors, strict=True):
        products = results.get_curve(label, "product_eq24")["mean"].to_numpy()
        sv_spacing = results.get_curve(label, "sv_spacing")["mean"]
        x, y = np.log(results.cases[label].data.scale / sv_spacing), products[-1] / products
        product_ax.plot(x, y, label=rf"$\xi$ = {xi:g}", color=color, marker="o", lw=0.5)
    style.label_axes(product_ax, r"$\ln(\gamma/r_c)$", "last value / product of Eq. 24", log="")
    add_axes_legend(product_ax, column_count=3)
    handles = [
        style.create_handle("Eq. 33 and 34", color="black", linestyle="--"),
        style.create_handle(rf"{_EXTENSION_LABEL} for $d+\xi<3$", **style.EXTENSION_LINE),
        *style.create_out_of_range_handles(results.exponents),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_of_all_cases("a rough interface", lambda case: hasattr(case.data, "smoothness")),
    require_observables("test_error"),
    name="rough_interface",
)
def plot_rough_interface(results: Results) -> Figure:
    """Plot beta against the Hoelder exponent H of the interface, with a panel for each d."""
    groups = results.group_labels(lambda case: case.data.dimension)
    figure, axes = create_panels(len(groups), height=2.6)
    for ax, (d, labels) in zip(axes, groups.items(), strict=True):
        smoothness = [results.cases[label].data.smoothness for label in labels]
        xi, grid = results.cases[labels[0]].kernel.xi, np.linspace(0.2, 1.08 * max(smoothness), 200)
        betas = [-theory.predict_rough_size_law(d, xi, H).test_error for H in grid]
        ax.plot(grid, betas, **style.EXTENSION_LINE)
        smooth_beta = theory.predict_classification_beta(d, xi)
        ax.axhline(smooth_beta, color="black", **style.PREDICTION_LINE)
        ax.axhline(1 / d, **style.RIVAL_LINE)
        exponents, color = results.get_exponents(labels, "test_error"), style.get_dimension_color(d)
        style.draw_slopes(ax, smoothness, exponents, -1, color=color, markersize=4.5, zorder=4)
        style.label_axes(ax, "smoothness of the interface $H$", "beta", log="")
        ax.set(title=f"$d$ = {d}", ylim=(0, 0.58))
    extension_label = f"{_EXTENSION_LABEL}, $H/(d-1+H)$ up to Eq. 34"
    handles = [
        style.create_handle("Eq. 34", color="black", linestyle="--"),
        style.create_handle(extension_label, **style.EXTENSION_LINE),
        style.create_handle("the curse, $1/d$", **style.RIVAL_LINE),
        *style.create_out_of_range_handles(results.get_exponents(results.cases, "test_error")),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure
