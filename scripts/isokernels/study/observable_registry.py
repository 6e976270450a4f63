"""The definition of an observable, and the decorator that registers one."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any, Literal, NamedTuple, TypeVar, get_type_hints

from isokernels.parameters import Registry
from isokernels.study.trials import Setup, Trial
from isokernels.theory import Law

Function = TypeVar("Function", bound=Callable[[Any], float])


class Profile(NamedTuple):
    """Values along an axis of their own, which go to profiles.csv under `name`."""

    name: str
    compute: Callable[[Any], dict[float, float]]


@dataclass(frozen=True)
class Observable:
    """A number computed from each trial."""

    name: str
    measure: Callable[[Any], float]
    label: str
    symbol: str = ""  # in TeX
    slope: Callable[[Law], float] = lambda law: nan
    applies: Callable[[Setup], bool] = lambda setup: True
    # "basic" is in every table. "free" is measured even if not requested, so that experiments which
    # differ only in such observables share their jobs.
    effort: Literal["basic", "free", "extra"] = "extra"
    is_an_error: bool = False  # comparable with the baseline error
    needs_thin_band: bool = False  # its law assumes distances along the interface (Eq. 30)
    solves: int = 0  # the cost of measuring it, in units of one training
    profile: Profile | None = None

    @cached_property
    def trial_class(self) -> Any:
        """The annotation of the function's parameter, or `Trial` if it has none."""
        parameter = next(iter(inspect.signature(self.measure).parameters))
        return get_type_hints(self.measure).get(parameter, Trial)

    def is_available(self, setup: Setup) -> bool:
        """Return whether trials of `setup` can supply this observable."""
        if setup.is_linear_student:  # it has an error, but no predictions to inspect
            return self.name in ("test_error", "chance_error")
        return issubclass(setup.trial_class, self.trial_class) and self.applies(setup)


OBSERVABLES: Registry[Observable] = Registry("observable")


def observable(
    label: str, symbol: str = "", *, name: str | None = None, **options: Any
) -> Callable[[Function], Function]:
    """Register a function of a trial as an observable.

    The annotation of its parameter states what it needs: a `Trial`, `ClassifierTrial`,
    `InterfaceTrial` or `BandTrial`.

    Parameters
    ----------
    label : str
        The axis label.
    symbol : str, optional
        The symbol in TeX, without dollar signs.
    name : str, optional
        The name in configs and tables. The default is the function's name.
    **options
        Other fields of `Observable`. `slope` maps the `Law` of a case to this observable's
        predicted slope.

    Returns
    -------
    callable
        A decorator that returns the function unchanged.

    Examples
    --------
    >>> from isokernels import ClassifierTrial, observable
    >>> @observable("total dual variable", name="alpha_sum")
    ... def sum_alpha(trial: ClassifierTrial) -> float:
    ...     return trial.alpha.sum()
    """

    def register_observable(function: Function) -> Function:
        key = name or function.__name__
        if key in OBSERVABLES and OBSERVABLES[key].measure.__module__ != function.__module__:
            module = OBSERVABLES[key].measure.__module__
            raise ValueError(f"the observable {key!r} is defined in {module}. Choose another name")
        OBSERVABLES[key] = Observable(key, function, label, symbol, **options)
        return function

    return register_observable
