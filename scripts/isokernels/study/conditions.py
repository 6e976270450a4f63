"""The regime of a hard margin on a data model, and the conditions under which its laws hold."""

from collections.abc import Mapping
from math import log
from typing import Literal

from isokernels.data.clouds import LabelledCloud
from isokernels.study.case import Case
from isokernels.study.observables import OBSERVABLES
from isokernels.theory import Law

SEPARATION_FACTOR = 5  # a << b means 5 a <= b

Regime = Literal["vanishing", "intermediate", "diverging"]
Conditions = dict[str, tuple[float, float]]  # by name: the pair (a, b) for which a << b must hold


def determine_regime(case: Case) -> Regime:
    """Compare the bandwidth at the largest size with the point spacing and the data's scale."""
    if not (isinstance(case.data, LabelledCloud) and case.kernel and case.kernel.positive_definite):
        return "diverging"
    sigma = case.get_kernel_at(p := case.sizes[-1]).length_scale
    if sigma < case.data.compute_spacing(p):
        return "vanishing"
    return "intermediate" if sigma < case.data.scale else "diverging"


def get_band_conditions(
    case: Case, law: Law, observable: str, p: int, means: Mapping[str, float]
) -> Conditions:
    """Return the conditions of `law` for `observable`, given all observables' `means` at size p."""
    sigma, spacing = case.get_kernel_at(p).length_scale, case.data.compute_spacing(p)
    if determine_regime(case) == "vanishing":
        conditions = {"sigma << point spacing": (sigma, spacing)}
        if observable == "test_error":  # below this, b outweighs the nearest point's kernel
            name = "a negligible bias, sigma > delta / ln p,"
            conditions[name] = spacing / log(p), SEPARATION_FACTOR * sigma
        return conditions

    delta, r_c = means["weighted_band_width"], means["weighted_sv_spacing"]
    lengths = case.data.get_length_scales()
    conditions = {f"Delta << {name}": (delta, length) for name, length in lengths.items()}
    if determine_regime(case) == "intermediate":
        conditions["r_c << sigma"] = r_c, sigma
    # Where the law keeps Delta / r_c constant, the value of that ratio cannot change a slope.
    if OBSERVABLES[observable].needs_thin_band and abs(law.band_width - law.sv_spacing) > 1e-9:
        conditions["Delta << r_c"] = delta, r_c
    return conditions


def get_bandwidth_conditions(case: Case) -> Conditions:
    """Return the limit in which a power of sigma holds: below gamma (Eq. 38) or above (Eq. 33)."""
    assert case.kernel
    if not case.kernel.positive_definite:
        return {}  # the power kernel is the limit itself
    sigma, gamma = case.kernel.length_scale, case.data.scale
    return (
        {"sigma << gamma": (sigma, gamma)} if sigma < gamma else {"gamma << sigma": (gamma, sigma)}
    )


def describe_first_violation(conditions: Conditions) -> str | None:
    """Return a description of the first condition that fails, or None if all hold."""
    for name, (small, large) in conditions.items():
        if SEPARATION_FACTOR * small > large * (1 + 1e-9):
            return f"{name} fails, by a factor of {SEPARATION_FACTOR * small / large:.3g}"
    return None
