"""The variables that a slope can be taken against, each with the hard margin's law in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from isokernels import theory
from isokernels.data.models import LabelledCloud, Stripe
from isokernels.parameters import Registry
from isokernels.study.conditions import Conditions, determine_regime, get_bandwidth_conditions
from isokernels.theory import Law


@dataclass(frozen=True)
class Variable:
    """A variable of `against`. Each of its functions takes a case."""

    name: str
    label: str  # of an axis
    key: str  # the config key that a sweep sets to vary it
    value: Callable[[Any], float | None]  # None if the case has no such parameter
    law: Callable[[Any], Law]
    family: Callable[[Any], str] = lambda case: ""  # a series holds cases of one family
    conditions: Callable[[Any], Conditions] = lambda case: {}  # in addition to those of the band


VARIABLES: Registry[Variable] = Registry("variable")


def _define(*arguments: Any, **options: Any) -> None:
    variable = Variable(*arguments, **options)
    VARIABLES[variable.name] = variable


_define(
    "p",
    "training points $p$",
    key="sizes",
    value=lambda case: None,  # it varies within a case
    law=lambda case: theory.predict_size_law(case.data.dimension, case.kernel.xi),
)

_define(
    "compression",
    r"compression $\lambda$",
    key="data.compression",
    value=lambda case: getattr(case.data, "compression", None),
    law=lambda case: theory.predict_compression_law(case.data.dimension, case.kernel.xi),
)

_define(
    "bandwidth",
    r"bandwidth $\sigma$",
    key="kernel.bandwidth",
    value=lambda case: case.kernel and case.kernel.bandwidth,
    law=lambda case: (
        theory.predict_large_bandwidth_law(case.kernel.xi)
        if determine_regime(case) == "diverging"
        else theory.predict_intermediate_bandwidth_law(case.data.dimension, case.kernel.xi)
    ),
    family=lambda case: (
        f"{determine_regime(case)} bandwidth" if isinstance(case.data, LabelledCloud) else ""
    ),
    conditions=get_bandwidth_conditions,
)

_define(
    "width",
    "distance between interfaces $w$",
    key="data.interfaces",
    value=lambda case: (
        case.data.width if isinstance(case.data, Stripe) and case.data.interfaces[1:] else None
    ),
    law=lambda case: theory.predict_width_law(
        len(case.data.interfaces), case.data.dimension, case.kernel.xi
    ),
    family=lambda case: f"n={len(case.data.interfaces)}",
    conditions=lambda case: {"w << gamma": (case.data.width, case.data.scale)},
)
