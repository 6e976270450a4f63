"""The colours, markers and line styles that all figures share, and the functions that draw them."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from isokernels.figures.labels import format_axis_label

Style = dict[str, Any]  # keyword arguments of a matplotlib artist

PALETTE = sns.color_palette("colorblind")
MARKERS = "osD^vP<X>*"
PREDICTION_LINE: Style = {"linestyle": "--", "linewidth": 1.0, "zorder": 3}
SOLID_LINE: Style = {"linestyle": "-", "linewidth": 1.0, "zorder": 3}
EXTENSION_COLOR = PALETTE[3]  # of this project's predictions, which extend the paper's
EXTENSION_LINE: Style = SOLID_LINE | {"color": EXTENSION_COLOR}
RIVAL_LINE: Style = {"linestyle": ":", "linewidth": 1.1, "color": "0.3"}
OPEN_MARKER: Style = {"mfc": "white"}

_POINT_STYLE: Style = {"marker": "o", "linestyle": "none", "elinewidth": 0.8}
_COLOR_INDEX_BY_DIMENSION = {2: 0, 3: 1, 5: 2, 10: 4, 1: 9, 4: 5, 7: 8, 14: 6, 20: 7, 80: 9, 320: 3}


def get_dimension_color(dimension: int | None) -> Any:
    """Return the colour of `dimension` in every figure, or dark grey if it has none."""
    if dimension in _COLOR_INDEX_BY_DIMENSION:
        return PALETTE[_COLOR_INDEX_BY_DIMENSION[dimension]]
    return "0.2"


def get_sequential_colors(count: int) -> list[Any]:
    """Return `count` colours for the values of an ordered quantity."""
    return list(mpl.colormaps["viridis"](np.linspace(0, 0.85, count)))


def label_axes(ax: Axes, x: str, y: str, log: str = "xy") -> None:
    """Label the axes with the keys `x` and `y`, and make those named in `log` logarithmic.

    An axis without positive data stays linear.
    """
    ax.set(xlabel=format_axis_label(x), ylabel=format_axis_label(y))
    if "x" in log and ax.dataLim.x1 > 0:
        ax.set_xscale("log")
    if "y" in log and ax.dataLim.y1 > 0:
        ax.set_yscale("log")


def draw_means(ax: Axes, x: Any, rows: pd.DataFrame, factor: Any = 1.0, **style: Any) -> None:
    """Draw `factor` times the columns `mean` and `sem` of `rows` against `x`.

    Means that are not positive are omitted, since the axis is logarithmic.
    """
    means = (rows["mean"].where(rows["mean"] > 0) * factor).to_numpy(float)
    ax.errorbar(x, means, (rows["sem"] * factor).to_numpy(float), **_POINT_STYLE | style)


def draw_slopes(ax: Axes, x: Any, rows: pd.DataFrame, sign: int = 1, **style: Any) -> None:
    """Draw `sign` times the slopes in `rows` against `x`, with their 95% intervals.

    Slopes outside the conditions of their law get open markers.
    """
    x, y = np.asarray(x, float), sign * rows.slope.to_numpy(float)
    half_widths = (rows.ci_high - rows.ci_low).to_numpy(float) / 2
    ax.errorbar(x, y, half_widths, **_POINT_STYLE | style)
    if "verdict" in rows and (mask := (rows.verdict == "out_of_range").to_numpy()).any():
        overlay: Style = {"linestyle": "none", "label": None, "zorder": 5}
        ax.errorbar(x[mask], y[mask], **_POINT_STYLE | style | OPEN_MARKER | overlay)


def draw_reference_line(
    ax: Axes, x: Any, y: Any, slope: float, window: tuple[float, float], **style: Any
) -> None:
    """Draw a power law of `slope` over all `x`, through the points whose `x` lies in `window`."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    mask = is_in_window(x, window) & (y > 0)
    if np.isfinite(slope) and mask.sum() > 1:
        amplitude = np.exp(np.mean(np.log(y[mask]) - slope * np.log(x[mask])))
        endpoints = np.array([x.min(), x.max()])
        ax.plot(endpoints, amplitude * endpoints**slope, **PREDICTION_LINE | style)


def is_in_window(x: Any, window: tuple[float, float]) -> Any:
    """Return the mask of `x` between the bounds in `window`, with a tolerance for rounding."""
    return (x >= 0.999 * window[0]) & (x <= 1.001 * window[1])


def create_handle(label: str, **style: Any) -> Line2D:
    """Return a legend handle with `label`. By default it is grey and has no line."""
    defaults: Style = {"color": "0.3", "linestyle": "none"}
    return Line2D([], [], label=label, **defaults | style)


def create_out_of_range_handles(exponents: pd.DataFrame) -> list[Line2D]:
    """Return the legend handle for open markers, if any row of `exponents` is drawn with one."""
    if not (exponents.verdict == "out_of_range").any():
        return []
    return [create_handle("open: outside the law's conditions", marker="o", **OPEN_MARKER)]
