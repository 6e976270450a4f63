"""The layout of a figure: its width, lettered panels, legends, ticks and stamp."""

from collections.abc import Sequence
from math import ceil
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation

from isokernels.errors import ParameterError, Setting
from isokernels.figures.text import escape_unprintable, wrap_text
from isokernels.look import get_active_look

# Lengths are in inches.
PAGE_WIDTH = 7.2  # two columns of a journal
WIDE_PANEL_WIDTH = 2.6  # the minimum for a panel with its own legend, or with many decades
_MIN_PANEL_WIDTH = 1.65
_MAX_LABEL_OVERHANG = 0.08  # by which a title or label may exceed its axes
_LEGEND_HANDLE_WIDTH = 0.55  # of a legend's marker and padding

_STAMP_STYLE: dict[str, Any] = {"ha": "right", "fontsize": 6, "color": "0.45", "parse_math": False}


class ManagedFigure(Figure):
    """A figure that this package created, and may therefore resize and lay out."""


def create_panels(
    count: int,
    column_count: int | None = None,
    height: float = 2.4,
    bottom_count: int = 0,
    full_width: bool = False,
    min_width: float = _MIN_PANEL_WIDTH,
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a grid of `count` panels, above a row of `bottom_count` smaller ones.

    `height` and `min_width` are those of one panel, in inches. A single column takes 60% of the
    page unless `full_width` is true. The list has an Axes for every panel: those that
    `look.panels` excludes belong to a discarded figure.
    """
    look, total_count = get_active_look(), count + bottom_count
    selected = [ascii_lowercase.index(letter) for letter in look.panels] or list(range(total_count))
    if max(selected) >= total_count:
        raise ParameterError(
            Setting("look.panels"),
            f": there is no panel {ascii_lowercase[max(selected)]}. This figure's last panel is "
            f"{ascii_lowercase[total_count - 1]}",
        )
    column_count = column_count or (2 if count == 4 else min(count, 3))
    has_several_columns = min(max(column_count, bottom_count), len(selected)) > 1
    width = look.width or PAGE_WIDTH * (1 if full_width or has_several_columns else 0.6)
    max_columns = max(int(width / min_width), 1)

    grids, grid_heights = [], []
    for indices, requested_columns, row_height in (
        ([index for index in selected if index < count], column_count, height),
        ([index for index in selected if index >= count], bottom_count, 0.85 * height),
    ):
        if indices:
            columns = min(requested_columns, len(indices), max_columns)
            rows = ceil(len(indices) / columns)
            grids.append((indices, rows, columns))
            grid_heights.append(rows * row_height)

    figure = ManagedFigure(figsize=(width, sum(grid_heights) + 0.3), layout="constrained")
    subfigures = figure.subfigures(len(grids), height_ratios=grid_heights, squeeze=False)[:, 0]
    axes = {
        index: subfigure.add_subplot(rows, columns, cell)
        for subfigure, (indices, rows, columns) in zip(subfigures, grids, strict=True)
        for cell, index in enumerate(indices, start=1)
    }
    if len(axes) > 1:
        for letter, ax in zip(ascii_lowercase, axes.values(), strict=False):
            corner = ax.transAxes + ScaledTranslation(-0.22, 0.09, figure.dpi_scale_trans)
            ax.text(0, 1, letter, transform=corner, weight="bold", size="large", ha="right")
    return figure, [axes.get(index) or Figure().add_subplot() for index in range(total_count)]


def add_figure_legend(
    figure: Figure,
    handles: Sequence[Any],
    max_columns: int | None = None,
    title: str | None = None,
) -> None:
    """Add a legend above all panels, where it covers no data, and enlarge `figure` to hold it."""
    for column_count in range(min(max_columns or len(handles), len(handles)), 0, -1):
        legend = figure.legend(
            handles=handles,
            loc="outside upper center",
            ncols=column_count,
            columnspacing=1.2,
            title=title,
        )
        wrap_text(legend.get_title(), 0.96 * figure.bbox.width)
        is_too_wide = legend.get_window_extent().width >= figure.bbox.width
        if is_too_wide and column_count > 1:
            legend.remove()
            continue
        if is_too_wide:
            wrap_legend_labels(legend, figure.bbox.width)
        figure.set_figheight(figure.get_figheight() + measure_legend_height(legend))
        return


def add_axes_legend(ax: Axes, column_count: int = 1) -> Legend | None:
    """Add a legend directly above `ax` and return it, or return None if no artist has a label."""
    if not ax.get_legend_handles_labels()[0]:
        return None
    return ax.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=column_count,
        borderaxespad=0.1,
        handletextpad=0.4,
        columnspacing=0.8,
        labelspacing=0.25,
        fontsize="small",
    )


def wrap_legend_labels(legend: Legend, max_pixels: float) -> None:
    """Wrap the labels of a single-column `legend`, so that it is at most `max_pixels` wide."""
    for text in legend.get_texts():
        wrap_text(text, max_pixels - _LEGEND_HANDLE_WIDTH * legend.figure.dpi, break_words=True)


def measure_legend_height(legend: Legend | None) -> float:
    """Return the height of `legend` in inches, or 0 for None."""
    return legend.get_window_extent().height / legend.figure.dpi if legend else 0.0


def finalize_figure(figure: Figure, stamp: str) -> None:
    """Prepare `figure` for saving: add `stamp`, and fit the labels of a `ManagedFigure`."""
    for text in figure.findobj(Text):
        text.set_text(escape_unprintable(text.get_text()))
    has_stamp = get_active_look().stamp
    if not isinstance(figure, ManagedFigure):
        if has_stamp:
            figure.draw_without_rendering()
            box = figure.get_tightbbox()
            assert box is not None
            figure.text(
                box.x1 / figure.get_figwidth(),
                box.y0 / figure.get_figheight(),
                stamp,
                va="top",
                **_STAMP_STYLE,
            )
        return
    if has_stamp:
        figure.supxlabel(stamp, x=0.995, **_STAMP_STYLE)
    for ax in figure.axes:
        simplify_log_ticks(ax)
        _wrap_axes_labels(ax)


def simplify_log_ticks(ax: Axes) -> None:
    """Replace the default tick labels of logarithmic axes, which overlap on a short range."""
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log" and axis.isDefault_majloc:
            _set_log_ticks(axis)


def _wrap_axes_labels(ax: Axes) -> None:
    """Wrap the title and axis labels to the grid cell of `ax`, whose own size is not yet final."""
    subfigure, grid = ax.get_figure(root=False), ax.get_gridspec()
    if not (subfigure and grid):
        return
    overhang = _MAX_LABEL_OVERHANG * subfigure.dpi
    wrap_text(ax.yaxis.label, subfigure.bbox.height / grid.nrows - 4 * overhang)
    y_axis_box = ax.yaxis.get_tightbbox(for_layout_only=True)
    y_axis_width = y_axis_box.width if y_axis_box else 0
    for text in (ax.title, ax.xaxis.label):
        wrap_text(text, subfigure.bbox.width / grid.ncols - y_axis_width - overhang)


def _set_log_ticks(axis: Axis) -> None:
    """Label a logarithmic `axis` with decimal numbers if it spans fewer than two powers of ten."""
    low, high = sorted(axis.get_view_interval())
    axis.set_minor_formatter(NullFormatter())
    if np.floor(np.log10(high)) > np.ceil(np.log10(low)):
        return
    is_x_axis = isinstance(axis, XAxis)
    if high > 8 * low:
        axis.set_major_locator(LogLocator(subs=(1, 3) if is_x_axis and high > 100 else (1, 2, 5)))
    else:
        bin_count, min_ticks = (2, 2) if is_x_axis else (4, 3)
        axis.set_major_locator(MaxNLocator(bin_count, steps=[1, 2, 5, 10], min_n_ticks=min_ticks))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
