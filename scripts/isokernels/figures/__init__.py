"""Figures of experiments and learning curves. Any module here may define a figure kind.

Every job loads the user's plugins, and a plugin may define a figure. So this module, `kinds`,
`requirements` and `results` import neither matplotlib nor pandas.
"""

import pkgutil
from importlib import import_module

from isokernels.errors import ParameterError, Setting
from isokernels.figures.kinds import FIGURE_KINDS, FigureSpec
from isokernels.look import Look
from isokernels.parameters import format_unknown_name
from isokernels.study.experiment import Experiment


def get_figure_spec(experiment: Experiment, name: str, look: Look | None = None) -> FigureSpec:
    """Return the figure kind `name`, after checking it and `look` against `experiment`."""
    from isokernels.figures.theme import check_look

    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    spec = FIGURE_KINDS[name]
    for requirement in spec.requirements:
        if not requirement.is_met(experiment):
            raise ParameterError(
                f"the figure {name!r} needs {requirement.description}. Change the experiment, or "
                "choose another ",
                Setting("figure"),
            )
    if look is not None:
        labels = [*experiment.cases, *experiment.series]
        for label in look.names:
            if label not in labels:
                message = format_unknown_name("case", label, labels)
                raise ParameterError(Setting("look.names"), f": {message}")
        check_look(look)
    return spec
