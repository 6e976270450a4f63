"""Regression in the Teacher-Student setting of Section 2."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from isokernels import theory
from isokernels.figures import style
from isokernels.figures.fit_lines import draw_curve
from isokernels.figures.kinds import figure_kind
from isokernels.figures.labels import format_slope
from isokernels.figures.panels import (
    WIDE_PANEL_WIDTH,
    add_axes_legend,
    add_figure_legend,
    create_panels,
)
from isokernels.figures.requirements import TEACHER_REGRESSION, require_observables
from isokernels.figures.results import Results


@figure_kind(TEACHER_REGRESSION, require_observables("test_error"), name="regression_invariance")
def plot_regression_invariance(results: Results) -> Figure:
    """Plot the error against p for each d_parallel, with a panel for each Teacher and dimension."""
    groups = results.group_labels(lambda case: (case.teacher.theta, case.data.dimension))
    figure, axes = create_panels(len(groups), height=3.2, min_width=WIDE_PANEL_WIDTH)
    for ax, ((theta, d), labels) in zip(axes, groups.items(), strict=True):
        for index, color in enumerate(style.get_sequential_colors(len(labels))):
            label, marker = labels[index], style.MARKERS[index % len(style.MARKERS)]
            beta = format_slope(results.get_exponent(label, "test_error"), sign=-1)
            text = rf"$d_\parallel$ = {results.cases[label].d_parallel or 'all'}:  $\beta$ = {beta}"
            draw_curve(ax, results, label, "test_error", color=color, marker=marker, label=text)
        most_invariant = min(labels, key=lambda label: results.cases[label].d_parallel or d)
        _draw_reduced_dimension_slope(ax, results, most_invariant)
        style.label_axes(ax, "p", rf"test error $\epsilon$, for a Teacher of $\nu$ = {theta / 2:g}")
        add_axes_legend(ax)
    rival_label = r"the slope if only the least $d_\parallel$ counted"
    handles = [
        style.create_handle("predicted slope, in brackets", linestyle="--"),
        style.create_handle(rival_label, **style.RIVAL_LINE),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure


def _draw_reduced_dimension_slope(ax: Axes, results: Results, label: str) -> None:
    """Draw the law with d_parallel in place of d, from the first point of the case `label`.

    The line is much steeper than the data, so it does not extend the y limits.
    """
    rows, (y_min, y_max) = results.get_curve(label, "test_error"), ax.dataLim.intervaly
    for slope in results.get_rivals(label, "test_error", "d_parallel for d").predicted:
        errors = rows["mean"].iloc[0] * (rows.p / rows.p.iloc[0]) ** slope
        ax.plot(rows.p, errors, **style.RIVAL_LINE)
        ax.set_yscale("log")
        ax.set_ylim(0.7 * y_min, 1.3 * y_max)


@figure_kind(TEACHER_REGRESSION, require_observables("test_error"), name="regression_exponents")
def plot_regression_exponents(results: Results) -> Figure:
    """Plot beta against the Teacher's smoothness nu, with a panel for each dimension."""
    groups = results.group_labels(lambda case: case.data.dimension)
    figure, axes = create_panels(len(groups))
    for ax, (d, labels) in zip(axes, groups.items(), strict=True):
        nu = [results.cases[label].teacher.theta / 2 for label in labels]
        exponents, color = results.get_exponents(labels, "test_error"), style.get_dimension_color(d)
        style.draw_slopes(ax, nu, exponents, -1, color=color, markersize=4.5, zorder=4)

        alpha_student = results.cases[labels[0]].kernel.alpha(d)
        grid = np.linspace(0, 1.05 * max(filter(np.isfinite, nu), default=1), 200)
        alpha_teacher = d + 2 * grid
        betas = [theory.predict_regression_beta(d, alpha, alpha_student) for alpha in alpha_teacher]
        ax.plot(grid, betas, color="black", **style.PREDICTION_LINE)
        ax.axhline(theory.predict_regression_beta(d, np.inf, alpha_student), color="0.75", zorder=1)
        worst_case_betas = [theory.predict_worst_case_beta(d, alpha) for alpha in alpha_teacher]
        ax.plot(grid, worst_case_betas, color="0.3", linestyle=":")
        style.label_axes(ax, r"smoothness of the Teacher $\nu$", "beta", log="")
        ax.set_title(f"$d$ = {d}")
    handles = [
        style.create_handle(
            r"$\min(\alpha_T - d,\ 2\alpha_S)\,/\,d$", color="black", linestyle="--"
        ),
        style.create_handle(
            r"plateau set by the Student, $2\alpha_S/d$", color="0.75", linestyle="-"
        ),
        style.create_handle(r"worst case, $(\alpha_T - d)/\alpha_T$", linestyle=":"),
    ]
    add_figure_legend(figure, handles, title=results.title)
    return figure
