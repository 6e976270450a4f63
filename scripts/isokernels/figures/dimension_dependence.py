"""The exponents as a function of the dimension d, and the learning curves at large d."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isokernels import theory
from isokernels.analysis.rivals import CONSTANT_HYPOTHESIS
from isokernels.figures import style
from isokernels.figures.fit_lines import compute_midpoints
from isokernels.figures.kinds import figure_kind
from isokernels.figures.panels import add_figure_legend, create_panels
from isokernels.figures.requirements import (
    COMMON_SIZE,
    HARD_MARGIN_CLASSIFIER,
    require_observables,
)
from isokernels.figures.results import Results

# By Eq. 34, each observable divided by p^power falls as p^-beta. The values are (power, title).
_BETA_OBSERVABLES = {
    "test_error": (0, r"the test error $\epsilon$"),
    "error_without_tilt": (0, "the error without tilt"),
    "band_width": (0, r"the band width $\Delta$"),
    "support_vectors": (1, "the share of support vectors"),
}
_DATA_COLOR = style.PALETTE[0]
_CONSTANT_COLOR = style.PALETTE[1]
_LIMIT_LINE: style.Style = {"color": "0.7", "linestyle": "-."}


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_observables("test_error", "error_per_sv_fraction"),
    COMMON_SIZE,
    name="dimension",
)
def plot_exponents_by_dimension(results: Results) -> Figure:
    """Plot beta against d for each observable that gives it, and the ratio of footnote 7."""
    labels = sorted(results.cases, key=lambda label: results.cases[label].data.dimension)
    common_observables = results.experiment.get_common_observables(labels)
    observables = [name for name in _BETA_OBSERVABLES if name in common_observables]
    figure, (*beta_axes, ratio_ax, window_ax) = create_panels(len(observables) + 2, height=2.5)
    for ax, observable in zip(beta_axes, observables, strict=True):
        _draw_betas(ax, results, labels, observable)

    p = results.experiment.get_common_sizes(labels)[-1]
    rows = results.get_means_at_size(labels, "error_per_sv_fraction", p)
    style.draw_means(ratio_ax, rows.x, rows, color=_DATA_COLOR)
    style.label_axes(ratio_ax, "dimension", "error / share of support vectors")
    ratio_ax.set_title(f"footnote 7, at $p$ = {p:,}")

    for label in labels:
        d, exponent = results.cases[label].data.dimension, results.get_exponent(label, "test_error")
        window_ax.plot([d, d], [exponent.fit_min, exponent.fit_max], color=_DATA_COLOR, marker="_")
    style.label_axes(window_ax, "dimension", "p")
    window_ax.set_title("the sizes of each fit")

    handles = [
        style.create_handle("Eq. 34", color="black", linestyle="--"),
        style.create_handle("its limit, 1/3", **_LIMIT_LINE),
        style.create_handle("the best constant", color=_CONSTANT_COLOR, linestyle="-"),
        style.create_handle("the curse, $1/d$", **style.RIVAL_LINE),
        *style.create_out_of_range_handles(results.exponents),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure


def _draw_betas(ax: Axes, results: Results, labels: list[str], observable: str) -> None:
    """Draw the beta of `observable` against d, beside Eq. 34 and the alternative hypotheses."""
    power, title = _BETA_OBSERVABLES[observable]
    dimensions = [results.cases[label].data.dimension for label in labels]
    exponents = results.get_exponents(labels, observable)
    exponents[["slope", "ci_low", "ci_high"]] -= power
    style.draw_slopes(ax, dimensions, exponents, sign=-1, color=_DATA_COLOR, zorder=4)

    grid, xi = np.geomspace(2, 1.2 * max(dimensions), 100), results.cases[labels[0]].kernel.xi
    betas = [theory.predict_classification_beta(d, xi) for d in grid]
    ax.plot(grid, betas, color="black", **style.PREDICTION_LINE)
    ax.plot(grid, 1 / grid, **style.RIVAL_LINE)
    ax.axhline(theory.LARGE_DIMENSION_LIMIT, **_LIMIT_LINE)
    for slope in results.get_rivals(labels[0], observable, CONSTANT_HYPOTHESIS).predicted:
        ax.axhline(power - slope, color=_CONSTANT_COLOR)
    style.label_axes(ax, "dimension", "beta", log="x")
    ax.set_title(title)
    ax.set_ylim(min(0.3, -exponents.ci_high.max()), max(0.54, -exponents.ci_low.min()))


@figure_kind(HARD_MARGIN_CLASSIFIER, require_observables("test_error"), name="high_dimension")
def plot_high_dimension(results: Results) -> Figure:
    """Plot the error against p / d, and its local exponent against p / d and p / d^2."""
    figure, (error_ax, linear_ax, quadratic_ax) = create_panels(3, height=2.6)
    handles = []
    for label, case in results.cases.items():
        d = case.data.dimension
        color = style.get_dimension_color(d)
        line = {"color": color, "linestyle": "-", "lw": 0.5}
        curve = results.get_curve(label, "test_error")
        style.draw_means(error_ax, np.array(case.sizes) / d, curve, **line)
        midpoints = compute_midpoints(case.sizes)
        slopes = results.get_local_slopes(label, "test_error")
        style.draw_slopes(linear_ax, midpoints / d, slopes, -1, **line)
        style.draw_slopes(quadratic_ax, midpoints / d**2, slopes, -1, **line)
        handles.append(style.create_handle(results.format_name(label), color=color, marker="o"))
    style.label_axes(error_ax, "points per dimension $p/d$", "test_error")
    for ax, x_label in (linear_ax, "points per dimension $p/d$"), (quadratic_ax, "$p/d^2$"):
        ax.axhline(1, **style.RIVAL_LINE)
        ax.axhline(theory.LARGE_DIMENSION_LIMIT, color="black", **style.PREDICTION_LINE)
        style.label_axes(ax, x_label, r"local exponent $\beta$", log="x")
    handles += [
        style.create_handle(r"$p\to\infty$ first: 1/3", color="black", linestyle="--"),
        style.create_handle(r"$d\to\infty$ first: the perceptron's 1", **style.RIVAL_LINE),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure
