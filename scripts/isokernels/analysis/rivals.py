"""The measured slopes against rival hypotheses, to show whether the data can tell them apart."""

from collections.abc import Iterator
from math import isfinite

import numpy as np
import pandas as pd

from isokernels.analysis.exponents import SLOPE_COLUMNS, ExponentFitter, Row, format_slope_columns
from isokernels.analysis.slopes import (
    MIN_FIT_POINTS,
    Slope,
    compute_slope_weights,
    determine_verdict,
)
from isokernels.study.laws import compute_prefactor, get_rival_laws, predict_slope
from isokernels.study.observables import OBSERVABLES
from isokernels.theory import predict_finite_size_law

CONSTANT_HYPOTHESIS = "a constant"
_COLUMNS = [
    *("case", "observable", "variable", "hypothesis", *SLOPE_COLUMNS),
    *("fit_min", "fit_max", "verdict", "reason"),
]


def compare_rivals(fitter: ExponentFitter) -> pd.DataFrame:
    """Return rivals.csv."""
    rows = [*_compare_size_slopes(fitter), *_compare_series_slopes(fitter)]
    return fitter.create_table(rows, _COLUMNS)


def _compare_size_slopes(fitter: ExponentFitter) -> Iterator[Row]:
    for label, name in fitter.list_curves():
        case = fitter.experiment.cases[label]
        if predict_slope(case, name, "p") is None:
            continue
        window, slope = fitter.get_window(label, name), fitter.fit_size_slope(label, name)
        keys = {"case": label, "variable": "p", "fit_min": window[0], "fit_max": window[-1]}
        predictions = {law.name: OBSERVABLES[name].slope(law) for law in get_rival_laws(case)}
        predictions[CONSTANT_HYPOTHESIS] = _compute_mean_slope(fitter, name)
        violation = fitter.find_violation(label, name, "p", window)
        for hypothesis, predicted in predictions.items():
            if isfinite(predicted):
                yield keys | _create_rival_row(name, hypothesis, slope, predicted, violation)


def _compute_mean_slope(fitter: ExponentFitter, observable: str) -> float:
    """Compute the mean slope over a sweep of the dimension alone, or return NaN for any other."""
    labels = [label for label, name in fitter.list_curves() if name == observable]
    if len(labels) < MIN_FIT_POINTS or list(fitter.experiment.swept[labels[0]]) != [
        "data.dimension"
    ]:
        return np.nan
    return float(np.mean([fitter.fit_size_slope(label, observable).value for label in labels]))


def _compare_series_slopes(fitter: ExponentFitter) -> Iterator[Row]:
    """Compare each series with the prefactors of its own cases, which assume no limit."""
    experiment = fitter.experiment
    for series_name, name, sizes in fitter.iterate_series():
        slope, labels, violation = fitter.fit_series_slope(series_name, name, sizes[-1], "p")
        x = np.array([experiment.get_variable_value(label) for label in labels])
        prefactors = [compute_prefactor(experiment.cases[label]) for label in labels]
        if len(set(x)) > 1 and np.isfinite(prefactors).all():
            band_width_slope = float(np.log(prefactors) @ compute_slope_weights(x))
            law = predict_finite_size_law(
                band_width_slope, experiment.cases[labels[0]].data.dimension
            )
            if isfinite(predicted := OBSERVABLES[name].slope(law)):
                keys = {"case": series_name, "variable": experiment.against}
                keys |= {"fit_min": x[0], "fit_max": x[-1]}
                yield keys | _create_rival_row(name, law.name, slope, predicted, violation)


def _create_rival_row(
    observable: str, hypothesis: str, slope: Slope, predicted: float, violation: str | None
) -> Row:
    predicted = round(predicted, 12) + 0.0  # adding zero removes the sign of -0.0
    verdict, reason = determine_verdict(slope, predicted, violation)
    row = {"observable": observable, "hypothesis": hypothesis, "verdict": verdict, "reason": reason}
    return row | format_slope_columns(slope, predicted)
