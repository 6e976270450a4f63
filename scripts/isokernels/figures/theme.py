"""The matplotlib settings of all figures, combined with the user's style."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import matplotlib.style
import seaborn as sns
from matplotlib.cbook import is_math_text
from matplotlib.mathtext import MathTextParser

from isokernels.errors import ParameterError, Setting
from isokernels.figures.text import escape_unprintable
from isokernels.look import Look, activate_look

_RC_PARAMS = {
    "font.family": "DejaVu Sans",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "lines.linewidth": 1.0,
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.hashsalt": "isokernels",  # makes equal figures byte-identical
}


@contextmanager
def use_theme(look: Look | None = None) -> Iterator[None]:
    """Activate `look`, and set the rcParams that its style and matplotlibrc leave at default."""
    theme: dict[Any, Any] = (
        sns.axes_style("ticks") | sns.plotting_context("paper", font_scale=0.9) | _RC_PARAMS
    )
    with activate_look(look), mpl.rc_context():
        if look and look.style:
            _apply_style(look.style)
        customized = {key for key in theme if mpl.rcParams[key] != mpl.rcParamsDefault[key]}
        if "font.size" in customized:  # matplotlib's other font sizes are relative to it
            customized |= {key for key in theme if key.endswith(("labelsize", "fontsize"))}
        if "font.sans-serif" in customized:
            customized.add("font.family")
        mpl.rcParams.update({key: value for key, value in theme.items() if key not in customized})
        if look and look.width:  # for plot functions that call pyplot.subplots
            default_width, default_height = mpl.rcParams["figure.figsize"]
            mpl.rcParams["figure.figsize"] = look.width, look.width * default_height / default_width
        yield


def check_look(look: Look) -> None:
    """Raise ParameterError if matplotlib cannot load `look.style` or parse `look.names`."""
    with use_theme(look):
        if mpl.rcParams["text.usetex"]:  # LaTeX accepts more than matplotlib's parser
            return
        for name in look.names.values():
            try:
                for line in filter(is_math_text, escape_unprintable(name).split("\n")):
                    MathTextParser("path").parse(line)
            except ValueError:
                raise ParameterError(
                    Setting("look.names"),
                    rf": matplotlib cannot parse the TeX in {name!r}. Correct it, or write \$ "
                    "for a dollar sign",
                ) from None


def _apply_style(style: str) -> None:
    try:
        matplotlib.style.use(style)
    except (OSError, UnicodeError):
        raise ParameterError(
            Setting("look.style"),
            f": matplotlib finds no style {style!r}. Give the name of an installed style, or the "
            "path of a .mplstyle file",
        ) from None
