"""The summary of a run: the deviation of every measured slope from its prediction."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from isokernels.analysis.slopes import RELATIVE_TOLERANCE, compute_tolerance
from isokernels.figures import style
from isokernels.figures.panels import add_figure_legend, create_panels

_STYLE_BY_VERDICT: dict[str, style.Style] = {
    "out_of_range": style.OPEN_MARKER | {"color": "0.7"},
    "agrees": {"color": style.PALETTE[0]},
    "near": {"color": style.PALETTE[9]},
    "undecided": {"color": style.PALETTE[1]},
    "differs": {"color": style.PALETTE[4]},
}
_MAX_DEVIATION_PERCENT = 60  # larger deviations are drawn at this value


def plot_summary(exponents: pd.DataFrame) -> Figure:
    """Plot the deviation of each slope in `exponents`, with a row for each experiment.

    Deviations are scaled so that all tolerances coincide, also that of a prediction of zero.
    """
    rows = exponents.dropna(subset=["slope", "predicted"])
    names = list(rows.experiment.unique())
    figure, (ax,) = create_panels(1, height=1 + 0.36 * len(names), full_width=True)
    tolerance_percent, x_limit = 100 * RELATIVE_TOLERANCE, _MAX_DEVIATION_PERCENT + 2
    slope_per_percent = (
        rows.predicted.map(compute_tolerance)
        / tolerance_percent
        * np.where(rows.predicted < 0, -1, 1)
    )
    groups = rows.groupby("experiment")
    offset_in_row = (groups.cumcount() + 0.5) / groups.slope.transform("size") - 0.5
    rows = rows.assign(
        x=(rows.slope - rows.predicted) / slope_per_percent,
        half_width=((rows.ci_high - rows.ci_low) / 2 / slope_per_percent).abs(),
        y=rows.experiment.map(names.index) + 0.8 * offset_in_row,
    )
    handles = []
    for verdict, marker in _STYLE_BY_VERDICT.items():
        matches = rows[rows.verdict == verdict]
        x, y, half_width = matches.x, matches.y, matches.half_width
        mask = x.abs() <= _MAX_DEVIATION_PERCENT
        ax.errorbar(
            x[mask],
            y[mask],
            xerr=half_width[mask],
            fmt="o",
            ms=2.2,
            elinewidth=0.4,
            mew=0.5,
            **marker,
        )
        x = x.clip(-_MAX_DEVIATION_PERCENT, _MAX_DEVIATION_PERCENT)
        for triangle, is_clipped in ("<", ~mask & (x < 0)), (">", ~mask & (x > 0)):
            ax.plot(x[is_clipped], y[is_clipped], triangle, ms=3, mew=0.5, **marker)
        text = f"{verdict.replace('_', ' ')} ({len(matches)})"
        handles.append(style.create_handle(text, marker="o", **marker))

    ax.axvspan(-tolerance_percent, tolerance_percent, color="0.94", zorder=0)
    ax.axvline(0, color="black", linestyle="--", linewidth=0.6)
    ax.hlines(np.arange(1, len(names)) - 0.5, -x_limit, x_limit, color="0.85", linewidth=0.5)
    ax.set_yticks(range(len(names)), [name.replace("_", " ") for name in names], parse_math=False)
    ax.set(xlim=(-x_limit, x_limit), ylim=(max(len(names), 1) - 0.5, -0.5))
    ax.set_xlabel(
        "measured slope over the predicted one, minus 1 (%)\n"
        "a prediction of zero has the band at ±0.04; triangles lie beyond the edge"
    )
    add_figure_legend(figure, handles)
    return figure
