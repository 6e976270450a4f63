"""The data models at d = 2, with their support vectors and their true and learned boundaries."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from isokernels.classification.decision import DecisionFunction
from isokernels.data.models import LabelledCloud, Stripe
from isokernels.figures import style
from isokernels.figures.kinds import figure_kind
from isokernels.figures.panels import add_figure_legend, create_panels
from isokernels.figures.requirements import HARD_MARGIN_CLASSIFIER, require_of_all_cases
from isokernels.figures.results import Results
from isokernels.figures.text import escape_text

_CLASS_COLORS = np.array([style.PALETTE[0], style.PALETTE[1]])
_GRID_POINTS = 200  # along each axis, for the contours
_SCALE_BAR: style.Style = {"color": style.PALETTE[3], "linewidth": 2.5, "solid_capstyle": "butt"}


@figure_kind(
    HARD_MARGIN_CLASSIFIER,
    require_of_all_cases("dimension 2", lambda case: case.data.dimension == 2),
    name="models",
    needs_fit=True,
)
def plot_decision_boundaries(results: Results) -> Figure:
    """Plot each case's first fit over all its data, and below it magnified at an interface."""
    count = len(results.cases)
    figure, axes = create_panels(2 * count, column_count=count, height=2.45)
    for label, overview_ax, zoom_ax in zip(results.cases, axes[:count], axes[count:], strict=True):
        sample, fit = results.first_fit(label)
        data, function = sample.data, fit.function
        X, y = sample.get_training_set(fit.p)
        band_width = results.get_curve(label, "band_width")["mean"].iloc[-1]
        sv_spacing = results.get_curve(label, "sv_spacing")["mean"].iloc[-1]

        _draw_points(overview_ax, X, y, function, marker_scale=1)
        _draw_boundaries(overview_ax, data, function, *_get_overview_square(data, X), band_width)

        center = _find_interface_point(data, function)
        half_width = max(6 * band_width, 4 * sv_spacing)
        _draw_points(zoom_ax, X, y, function, marker_scale=5)
        _draw_boundaries(zoom_ax, data, function, center, half_width, band_width)
        _draw_scale_bars(zoom_ax, center, half_width, band_width, sv_spacing)

        side = 2 * half_width
        frame = Rectangle(center - half_width, side, side, fill=False, color="black", zorder=5)
        overview_ax.add_patch(frame)
        n = len(data.boundaries)
        title = (
            f"{n} interface{'s' * (n > 1)}" if isinstance(data, Stripe) else escape_text(data.model)
        )
        overview_ax.set_title(title)
    handles = [
        style.create_handle("training points", marker=".", color="0.6"),
        style.create_handle(r"support vectors, area $\propto\alpha$", marker="o", mfc="none"),
        style.create_handle("true boundary", linestyle="--"),
        style.create_handle("learned boundary", linestyle="-", color="black"),
        style.create_handle(r"within $\Delta$ of the interface", linestyle="-", lw=6, color="0.9"),
    ]
    add_figure_legend(figure, handles, max_columns=3, title=results.title)
    return figure


def _get_overview_square(data: LabelledCloud, X: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the centre and half the side of a square that holds nearly all the points `X`."""
    if data.has_builtin_density:
        return np.zeros(2), data.scale * (3 if data.density == "gaussian" else 0.5)
    low, high = np.quantile(X, [0.002, 0.998], axis=0)
    return (low + high) / 2, (high - low).max() / 2


def _find_interface_point(data: LabelledCloud, function: DecisionFunction) -> np.ndarray:
    """Return the point on the first interface and the x_1 axis, or else one near an interface."""
    point = np.array([[data.boundaries[0], 0.0]])
    if data.has_builtin_density and data.coordinate(point)[0] == data.boundaries[0]:
        return point[0]
    return function.support_vectors[data.compute_offset(function.support_vectors).argmin()]


def _draw_points(
    ax: Axes, X: np.ndarray, y: np.ndarray, function: DecisionFunction, marker_scale: float
) -> None:
    """Draw the points `X` (p, 2) coloured by their labels `y`, and circle the support vectors."""
    colors = _CLASS_COLORS[(y > 0).astype(int)]
    ax.scatter(
        X[:, 0], X[:, 1], s=1.5 * marker_scale, c=colors, alpha=0.55, linewidths=0, rasterized=True
    )
    order = np.argsort(-np.abs(function.dual_coef))  # small markers on top of large ones
    dual_coef, (x1, x2) = function.dual_coef[order], function.support_vectors[order].T
    areas = 4 * marker_scale * np.abs(dual_coef) / np.abs(dual_coef).mean()
    colors = _CLASS_COLORS[(dual_coef > 0).astype(int)]
    ax.scatter(x1, x2, s=areas, facecolors="none", edgecolors=colors, linewidths=0.7, zorder=2)


def _draw_boundaries(
    ax: Axes,
    data: LabelledCloud,
    function: DecisionFunction,
    center: np.ndarray,
    half_width: float,
    band_width: float,
) -> None:
    """Draw both boundaries and the band, in the square within `half_width` of `center`."""
    x1, x2 = np.meshgrid(
        *(np.linspace(c - half_width, c + half_width, _GRID_POINTS) for c in center)
    )
    grid = np.column_stack([x1.ravel(), x2.ravel()])
    coordinate = data.coordinate(grid).reshape(x1.shape)
    distance = data.distance_to_interface(grid).reshape(x1.shape)
    ax.contourf(x1, x2, distance, [-1, band_width], colors="0.9", zorder=0)
    ax.contour(x1, x2, coordinate, data.boundaries, colors="0.3", linestyles="--", linewidths=0.8)
    ax.contour(x1, x2, function(grid).reshape(x1.shape), [0], colors="black", linewidths=0.9)
    ax.set(xlim=x1[0, [0, -1]], ylim=x2[[0, -1], 0], xlabel="$x_1$", ylabel="$x_2$", aspect="equal")


def _draw_scale_bars(
    ax: Axes, center: np.ndarray, half_width: float, band_width: float, sv_spacing: float
) -> None:
    """Draw a bar of length Delta across the interface, and one of length r_c along it."""
    x, y = center
    top, right = y + 1.05 * half_width, x + 1.05 * half_width
    ax.plot([x, x + band_width], [top, top], clip_on=False, **_SCALE_BAR)
    ax.plot([right, right], [y - sv_spacing / 2, y + sv_spacing / 2], clip_on=False, **_SCALE_BAR)
    ax.text(x + band_width / 2, top + 0.03 * half_width, r"$\Delta$", ha="center", va="bottom")
    ax.text(right + 0.05 * half_width, y, "$r_c$", ha="left", va="center")
