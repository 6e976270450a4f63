"""Which law applies to a case, which rival laws it is compared with, and when the law holds."""

from collections.abc import Mapping
from math import inf, isfinite, nan

from isokernels import theory
from isokernels.data.clouds import LabelledCloud
from isokernels.data.models import Stripe
from isokernels.study.case import Case
from isokernels.study.conditions import (
    describe_first_violation,
    determine_regime,
    get_band_conditions,
)
from isokernels.study.observables import OBSERVABLES
from isokernels.study.variables import VARIABLES
from isokernels.theory import Law


def predict_law(case: Case, variable: str) -> Law:
    """Return the slopes against `variable`. Where there are none, the law's name says why."""
    if case.dataset:
        return Law("no law is known for the data of a file")
    if case.is_linear_student and not case.ridge:
        return _predict_regression_law(case, variable)
    if not _is_separable_hard_margin(case):
        return Law("the laws are for a hard margin on noise-free labels, and ridgeless regression")
    if own_law := _get_own_law(case):
        if variable != "p":
            return Law(f"{case.data.model} states a law against p only")
        return own_law._replace(size=1)
    if not case.data.has_builtin_density:
        return Law(f"{case.data.model} has a density of its own, and states no law in get_law")
    return _predict_classification_law(case, variable)


def predict_slope(case: Case, observable: str, variable: str) -> float | None:
    """Return the predicted slope of `observable` against `variable`, or None if there is none."""
    slope = OBSERVABLES[observable].slope(predict_law(case, VARIABLES[variable].name))
    if not isfinite(slope):
        return None
    return slope if abs(slope) > 1e-12 else 0.0  # exponents that cancel must give exactly zero


def explain_missing_prediction(case: Case, variable: str) -> str:
    """Return the reason to show if `predict_slope` is None."""
    law = predict_law(case, variable)
    return f"{law.name} does not cover this observable" if isfinite(law.test_error) else law.name


def find_unmet_condition(
    case: Case, variable: str, observable: str, p: int, means: Mapping[str, float]
) -> str | None:
    """Describe a condition of the law that fails, given all observables' `means` at size p."""
    if not _is_paper_setting(case):
        return None
    conditions = get_band_conditions(case, predict_law(case, variable), observable, p, means)
    return describe_first_violation(conditions | VARIABLES[variable].conditions(case))


def get_rival_laws(case: Case) -> list[Law]:
    """Return other laws against p, which the measurements should be able to rule out."""
    if case.is_linear_student:
        return _get_regression_rivals(case)
    if not _is_separable_hard_margin(case):
        return []
    assert case.kernel
    d, H = case.data.dimension, getattr(case.data, "smoothness", inf)
    laws = [
        theory.create_band_law("the curse, 1/d", -1 / d, size=1),
        theory.predict_size_law(d, case.kernel.xi),
    ]
    laws += [theory.predict_unresolved_roughness_law(d, H)] if H < 1 else []
    return [law for law in laws if law.name != predict_law(case, "p").name]


def compute_prefactor(case: Case) -> float:
    """Compute the predicted error at fixed p up to a constant of the series, or return NaN."""
    data, kernel = case.data, case.kernel
    if not (
        kernel and _is_paper_setting(case) and isinstance(data, Stripe) and data.compression == 1
    ):
        return nan
    if determine_regime(case) == "vanishing" or not 3 - data.dimension < kernel.xi < 2:
        return nan
    return theory.compute_error_prefactor(data, kernel)


def _is_separable_hard_margin(case: Case) -> bool:
    is_noise_free = isinstance(case.data, LabelledCloud) and not case.data.noise
    return case.is_hard_margin and is_noise_free and case.scoring in (None, "accuracy")


def _get_own_law(case: Case) -> Law | None:
    law = case.data.get_law(case.kernel)
    if not (law is None or isinstance(law, Law)):
        name = type(case.data).__name__
        raise ValueError(f"{name}.get_law returned {law!r}. It must return a Law, or None")
    return law


def _is_paper_setting(case: Case) -> bool:
    return (
        _is_separable_hard_margin(case) and case.data.has_builtin_density and not _get_own_law(case)
    )


def _predict_classification_law(case: Case, variable: str) -> Law:
    assert case.kernel
    d, xi, H = case.data.dimension, case.kernel.xi, getattr(case.data, "smoothness", inf)
    if d < 2 or xi >= 2:
        return Law("the laws need d >= 2, and a kernel with a cusp, xi < 2")
    if determine_regime(case) == "vanishing":
        if variable == "p" and H >= 1:
            return theory.predict_nearest_neighbor_law(d)
        return Law("a vanishing bandwidth has a law against p only, on a smooth interface")
    if d + xi >= 3 and theory.compute_resolved_smoothness(d, xi) <= H:
        return VARIABLES[variable].law(case)
    if variable == "p":
        return theory.predict_rough_size_law(d, xi, H)
    return Law("the paper's argument needs d + xi >= 3 and a smooth interface")


def _predict_regression_beta(case: Case, dimension: int) -> float:
    assert case.teacher
    assert case.kernel
    alphas = case.teacher.alpha(dimension), case.kernel.alpha(dimension)
    return theory.predict_regression_beta(dimension, *alphas)


def _predict_regression_law(case: Case, variable: str) -> Law:
    if variable != "p":
        return Law(f"no law gives the error of regression against the {variable}")
    if not isfinite(beta := _predict_regression_beta(case, case.data.dimension)):
        return Law("the error of a smooth Student on a smooth Teacher falls faster than any power")
    return Law("Section 2", test_error=-beta, size=1)


def _get_regression_rivals(case: Case) -> list[Law]:
    assert case.teacher
    d, d_parallel = case.data.dimension, case.d_parallel or case.data.dimension
    laws = [
        Law("the worst case", test_error=-theory.predict_worst_case_beta(d, case.teacher.alpha(d))),
        Law("d_parallel for d", test_error=-_predict_regression_beta(case, d_parallel)),
    ]
    return laws if d_parallel < d else laws[:1]
