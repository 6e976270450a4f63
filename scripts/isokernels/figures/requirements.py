"""The requirements that figure kinds commonly pass to `figure_kind`."""

from collections.abc import Callable
from typing import Any

from isokernels.data.clouds import LabelledCloud
from isokernels.figures.kinds import Requirement


def require_of_all_cases(description: str, predicate: Callable[[Any], bool]) -> Requirement:
    """Return the requirement that `predicate(case)` is true for every case."""
    return Requirement(
        description, lambda experiment: all(map(predicate, experiment.cases.values()))
    )


def require_observables(*names: str) -> Requirement:
    """Return the requirement that every case measures the observables `names`."""
    return require_of_all_cases(
        f"{', '.join(names)} among the observables",
        lambda case: set(names) <= set(case.observables),
    )


def require_against(variable: str) -> Requirement:
    """Return the requirement that the experiment fits slopes against `variable`."""
    return Requirement(f"against: {variable}", lambda experiment: experiment.against == variable)


HARD_MARGIN_CLASSIFIER = require_of_all_cases(
    "the classifier with a `kernel` on a data model, with no `C` and the default `scoring`",
    lambda case: (
        case.is_hard_margin
        and isinstance(case.data, LabelledCloud)
        and case.scoring in (None, "accuracy")
    ),
)
TEACHER_REGRESSION = require_of_all_cases(
    "regression on a field, with a `kernel`", lambda case: case.is_linear_student
)
BUILTIN_DENSITY = require_of_all_cases(
    "a data model with a built-in density",
    lambda case: getattr(case.data, "has_builtin_density", False),
)
ANY_OBSERVABLE = Requirement(
    "an observable", lambda experiment: any(case.observables for case in experiment.cases.values())
)
COMMON_SIZE = Requirement(
    "a size that all cases share",
    lambda experiment: bool(experiment.get_common_sizes(experiment.cases)),
)
COMPARISON = Requirement("compare: true", lambda experiment: experiment.compare)
