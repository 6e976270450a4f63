"""Observables that are functions of a coordinate. In units of r_c, all sizes should coincide."""

from matplotlib.figure import Figure

from isokernels.figures import style
from isokernels.figures.kinds import figure_kind
from isokernels.figures.panels import WIDE_PANEL_WIDTH, add_figure_legend, create_panels
from isokernels.figures.requirements import HARD_MARGIN_CLASSIFIER, require_observables
from isokernels.figures.results import Results


@figure_kind(
    HARD_MARGIN_CLASSIFIER, require_observables("structure_factor_plateau"), name="structure_factor"
)
def plot_structure_factor(results: Results) -> Figure:
    """Plot the charge structure factor of Eq. 30 against the wave number."""
    y_label = r"structure factor $|\tilde Q(k)|^2 \,/\, \sum\alpha^2$"
    figure = _plot_profiles(results, "structure_factor", r"wave number $k\,r_c$", y_label)
    for ax in figure.axes:
        ax.axhline(1, color="black", label="Eq. 30", **style.PREDICTION_LINE)
    add_figure_legend(figure, figure.axes[0].get_legend_handles_labels()[0], title=results.title)
    return figure


@figure_kind(
    HARD_MARGIN_CLASSIFIER, require_observables("disturbance_radius"), name="minimal_disturbance"
)
def plot_minimal_disturbance(results: Results) -> Figure:
    """Plot the change of alpha against the distance from an added training point (Eq. 35)."""
    x_label = "distance from the added point $r/r_c$"
    y_label = r"change of a neighbour $|d\alpha|\,/\,\alpha^*$"
    figure = _plot_profiles(results, "alpha_change", x_label, y_label)
    for ax in figure.axes:
        ax.axvline(1, color="black", label="$r = r_c$", **style.PREDICTION_LINE)
    add_figure_legend(figure, figure.axes[0].get_legend_handles_labels()[0], title=results.title)
    return figure


def _plot_profiles(results: Results, observable: str, x_label: str, y_label: str) -> Figure:
    """Plot the profile `observable`, with a panel for each case and a colour for each size."""
    figure, axes = create_panels(len(results.cases), height=2.8, min_width=WIDE_PANEL_WIDTH)
    table = results.profiles[results.profiles.observable == observable]
    for ax, (label, case) in zip(axes, results.cases.items(), strict=True):
        for p, color in zip(case.sizes, style.get_sequential_colors(len(case.sizes)), strict=True):
            rows = table[(table["case"] == label) & (table.p == p)].sort_values("coordinate")
            # The last bins are empty in most realizations, so their means are unreliable.
            rows = rows[2 * rows.realizations > rows.realizations.max()]
            line = {"color": color, "linestyle": "-", "lw": 0.5, "label": f"$p$ = {p:,}"}
            style.draw_means(ax, rows.coordinate, rows, **line)
        style.label_axes(ax, x_label, y_label)
        ax.set_title(f"$d$ = {case.data.dimension}")
    return figure
