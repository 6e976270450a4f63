"""The registry of figure kinds: the values that an experiment's `figure` key accepts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from isokernels.parameters import Registry

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from isokernels.figures.results import Results
    from isokernels.study.experiment import Experiment

PlotFunction = Callable[["Results"], "Figure"]


@dataclass(frozen=True)
class Requirement:
    """A condition that an experiment must meet for a figure kind to apply."""

    description: str  # completes the sentence "the figure needs ..."
    is_met: Callable[["Experiment"], bool]


@dataclass(frozen=True)
class FigureSpec:
    """A figure kind: the function that plots it, and the inputs that it needs."""

    plot: PlotFunction
    requirements: tuple[Requirement, ...]
    needs_fit: bool  # `plot` calls `Results.first_fit`, which reads stored points and models


FIGURE_KINDS: Registry[FigureSpec] = Registry("figure")


def figure_kind(
    *requirements: Requirement, name: str | None = None, needs_fit: bool = False
) -> Callable[[PlotFunction], PlotFunction]:
    """Register a plot function, so that an experiment can select it with `figure: NAME`.

    Parameters
    ----------
    *requirements : Requirement
        Conditions on the experiment, checked before any job starts.
        `isokernels.figures.requirements` has the common ones.
    name : str, optional
        The name in a config. The default is the function's name. It must differ from the names
        of the built-in kinds.
    needs_fit : bool, default=False
        Whether the function calls `Results.first_fit`.

    Returns
    -------
    decorator : callable
        Registers and returns a function that takes `Results` and returns a matplotlib `Figure`.

    Examples
    --------
    >>> from isokernels import figure_kind
    >>> from isokernels.figures.requirements import require_observables
    >>> @figure_kind(require_observables("test_error"), name="final_errors")
    ... def plot_final_errors(results):
    ...     from matplotlib import pyplot
    ...
    ...     figure, ax = pyplot.subplots()
    ...     for label in results.cases:
    ...         ax.barh(label, results.get_curve(label, "test_error")["mean"].iloc[-1])
    ...     return figure
    """
    for requirement in requirements:
        if not isinstance(requirement, Requirement):
            raise TypeError(
                f"figure_kind takes Requirement objects, not {requirement!r}. Write "
                "@figure_kind() or @figure_kind(name=...)"
            )

    def register_plot(plot: PlotFunction) -> PlotFunction:
        kind_name = name or plot.__name__
        existing = FIGURE_KINDS.get(kind_name)
        if existing and _is_builtin(existing.plot) != _is_builtin(plot):
            raise ValueError(
                f"the figure kind {kind_name!r} is built in. Pass another name to "
                "@figure_kind(name=...)"
            )
        FIGURE_KINDS[kind_name] = FigureSpec(plot, requirements, needs_fit)
        return plot

    return register_plot


def _is_builtin(plot: PlotFunction) -> bool:
    return plot.__module__.startswith(f"{__package__}.")
