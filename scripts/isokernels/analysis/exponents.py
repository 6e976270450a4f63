"""Every slope of an experiment: against p, against another variable, local, and paired."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from isokernels.analysis.aggregation import add_case_columns, stack_fold_errors
from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.slopes import (
    MIN_FIT_POINTS,
    WINDOW_SIZE,
    Slope,
    describe_unlearned,
    determine_verdict,
    fit_slope,
)
from isokernels.study.case import Case
from isokernels.study.experiment import Experiment
from isokernels.study.laws import (
    explain_missing_prediction,
    find_unmet_condition,
    predict_law,
    predict_slope,
)
from isokernels.study.observables import OBSERVABLES

Row = dict[str, Any]

SLOPE_COLUMNS = ["slope", "ci_low", "ci_high", "predicted"]
_DRIFT_COLUMNS = ["drift", "drift_low", "drift_high"]
_FLOOR_COLUMNS = ["floor", "floor_low", "floor_high"]
_ABOVE_FLOOR_COLUMNS = ["beta_above_floor", "beta_above_floor_low", "beta_above_floor_high"]
_EXPONENT_COLUMNS = [
    *("case", "dimension", "observable", "variable", *SLOPE_COLUMNS, "fit_min", "fit_max"),
    *("verdict", "reason", "p", "law", *_DRIFT_COLUMNS),
    *(*_FLOOR_COLUMNS, *_ABOVE_FLOOR_COLUMNS, "floor_fit_min", "final_mean", "final_sem"),
]


class ExponentFitter:
    """Fits the tables `measurements` and `fold_errors` of an experiment."""

    def __init__(
        self,
        experiment: Experiment,
        measurements: pd.DataFrame,
        fold_errors: pd.DataFrame | None = None,
    ) -> None:
        self.experiment = experiment
        means = measurements.groupby(["case", "p", "observable"]).value.mean().unstack()
        self._means = {key: row.dropna().to_dict() for key, row in means.iterrows()}
        self._values = {
            key: rows.pivot(index="realization", columns="p", values="value")
            for key, rows in measurements.groupby(["case", "observable"])
        }
        groups = () if fold_errors is None else fold_errors.groupby(["case", "observable"])
        self._fold_errors = {key: stack_fold_errors(rows) for key, rows in groups}

    def fit_exponents(self) -> pd.DataFrame:
        """Return exponents.csv."""
        rows = [self._fit_size_row(label, name) for label, name in self.list_curves()]
        rows += [
            self._fit_series_row(series_name, name, sizes[-1])
            for series_name, name, sizes in self.iterate_series()
        ]
        return self.create_table(rows, _EXPONENT_COLUMNS)

    def fit_local_slopes(self) -> pd.DataFrame:
        """Return the slopes between adjacent sizes, and those of each series at each size."""
        rows = []
        for label, name in self.list_curves():
            case = self.experiment.cases[label]
            predicted = predict_slope(case, name, "p")
            for pair in pairwise(case.sizes):
                keys = {"case": label, "observable": name, "variable": "p", "p": pair[1]}
                slope = self.fit_size_slope(label, name, pair, min_points=2)
                rows.append(keys | format_slope_columns(slope, predicted))
        for series_name, name, sizes in self.iterate_series():
            rows += [self._fit_series_row(series_name, name, p) for p in sizes]
        columns = ["case", "observable", "variable", "p", *SLOPE_COLUMNS, "verdict"]
        return self.create_table(rows, columns)

    def fit_differences(self) -> pd.DataFrame:
        """Return each case's slope against p minus each earlier one's, paired by realization."""
        rows, cases = [], self.experiment.cases
        for pair in combinations(cases, 2) if self.experiment.compare else ():
            for name in self.experiment.get_common_observables(pair):
                metrics = {(cases[label].task, cases[label].scoring) for label in pair}
                if len(metrics) > 1 and OBSERVABLES[name].is_an_error:
                    continue  # exponents of different metrics are not comparable
                baseline, slope = (self.fit_size_slope(label, name) for label in pair)
                first, second = (predict_slope(cases[label], name, "p") for label in pair)
                predicted = None if first is None or second is None else second - first
                row = format_slope_columns(slope - baseline, predicted)
                row["resolved"] = row["ci_low"] > 0 or row["ci_high"] < 0
                rows.append({"case": pair[1], "baseline": pair[0], "observable": name} | row)
        columns = ["case", "baseline", "observable", *SLOPE_COLUMNS, "resolved"]
        return self.create_table(rows, columns).rename(columns={"slope": "difference"})

    def fit_size_slope(
        self,
        label: str,
        observable: str,
        sizes: Sequence[int] | None = None,
        min_points: int = MIN_FIT_POINTS,
    ) -> Slope:
        """Fit the slope against p over `sizes`, by default over `get_window`."""
        window = list(self.get_window(label, observable) if sizes is None else sizes)
        values = self._values[label, observable][window].to_numpy()
        fold_errors = self._get_fold_errors(label, observable, window)
        return fit_slope(np.array(window), values, min_points, fold_errors=fold_errors)

    def get_window(self, label: str, observable: str) -> tuple[int, ...]:
        """Return the largest sizes. An error outside the paper's setting skips unlearned ones."""
        case = self.experiment.cases[label]
        if not _can_level_off(case, observable):
            return case.sizes[-WINDOW_SIZE:]
        first_size = self.get_error_curve(label, observable).window[0]
        return tuple(p for p in case.sizes[-WINDOW_SIZE:] if p >= first_size)

    def fit_series_slope(
        self, series_name: str, observable: str, p: int, law_variable: str
    ) -> tuple[Slope, list[str], str | None]:
        """Fit a series at size p, through the cases that meet the law in `law_variable`.

        If fewer than three do, all are fitted. Returns the slope, the labels of the fitted cases,
        and a condition that fails among them.
        """
        all_labels = self.experiment.series[series_name].labels
        violations = {
            label: self.find_violation(label, observable, law_variable, [p]) for label in all_labels
        }
        labels, violation = [label for label in all_labels if not violations[label]], None
        if len(labels) < MIN_FIT_POINTS:
            labels, violation = all_labels, next(filter(None, violations.values()), None)
        values = pd.concat([self._values[label, observable][p] for label in labels], axis=1)
        x = np.array([self.experiment.get_variable_value(label) for label in labels])
        folds: list[Any] = [self._get_fold_errors(label, observable, [p]) for label in labels]
        values, fold_errors = values.dropna(), None
        if all(errors is not None for errors in folds):
            fold_errors = np.concatenate([errors[: len(values)] for errors in folds], axis=2)
        return fit_slope(x, values.to_numpy(), fold_errors=fold_errors), labels, violation

    def find_violation(
        self, label: str, observable: str, variable: str, sizes: Sequence[int]
    ) -> str | None:
        """Return why the law does not apply at both ends of `sizes`, or None if it does."""
        case = self.experiment.cases[label]
        violations = (
            find_unmet_condition(case, variable, observable, p, self._means[label, p])
            for p in (sizes[0], sizes[-1])
        )
        unlearned = self._describe_unlearned(label, observable, sizes[-1])
        return unlearned or next(filter(None, violations), None)

    def list_curves(self) -> list[tuple[str, str]]:
        """Return every pair of a case's label and one of its observables."""
        cases = self.experiment.cases
        return [(label, name) for label, case in cases.items() for name in case.observables]

    def iterate_series(self) -> Iterator[tuple[str, str, list[int]]]:
        """Yield each series with each of its observables, and the sizes that all its cases have."""
        for series_name, series in self.experiment.series.items():
            for name in self.experiment.get_common_observables(series.labels):
                yield series_name, name, self.experiment.get_common_sizes(series.labels)

    def create_table(self, rows: list[Row], columns: list[str]) -> pd.DataFrame:
        """Return `rows` as a table of this experiment."""
        return add_case_columns(pd.DataFrame(rows, columns=columns), self.experiment)

    def get_error_curve(self, label: str, observable: str) -> ErrorCurve:
        """Return the curve of an error, from the realizations that reach the largest size."""
        values = self._values[label, observable].dropna()
        baseline_error = self._means[label, values.columns[-1]]["chance_error"]
        if not OBSERVABLES[observable].is_an_error:  # the tables have no baseline for a sign error
            baseline_error = np.nan
        fold_errors = self._get_fold_errors(label, observable, list(values.columns))
        sizes, errors = values.columns.to_numpy(), values.to_numpy()
        return ErrorCurve(sizes, errors, baseline_error, fold_errors=fold_errors)

    def _get_fold_errors(self, label: str, observable: str, sizes: list[int]) -> np.ndarray | None:
        if (label, observable) not in self._fold_errors:
            return None
        columns = np.searchsorted(self.experiment.cases[label].sizes, sizes)
        return self._fold_errors[label, observable][..., columns]

    def _fit_size_row(self, label: str, observable: str) -> Row:
        case, window = self.experiment.cases[label], self.get_window(label, observable)
        slope = self.fit_size_slope(label, observable, window)
        violation = self.find_violation(label, observable, "p", window)
        row = self._create_verdict_row(label, observable, "p", slope, violation)
        if _can_level_off(case, observable):
            row |= _format_floor_columns(self.get_error_curve(label, observable))
        if reason := self._describe_unlearned(label, observable, window[-1]):
            is_explained = row["reason"].startswith(reason)  # by the curve's longer caveat
            row |= {"verdict": "out_of_range", "reason": row["reason"] if is_explained else reason}
        if (predicted := row["predicted"]) is not None:
            previous_window = case.sizes[: 1 - WINDOW_SIZE][-WINDOW_SIZE:]  # ends where this starts
            previous_slope = self.fit_size_slope(label, observable, previous_window)
            drift = slope.compute_distance(predicted) - previous_slope.compute_distance(predicted)
            row |= dict(zip(_DRIFT_COLUMNS, (drift.value, *drift.interval), strict=True))
        final_values = self._values[label, observable][window[-1]]
        row |= {"final_mean": final_values.mean(), "final_sem": final_values.sem()}
        return row | {"case": label, "fit_min": window[0], "fit_max": window[-1]}

    def _fit_series_row(self, series_name: str, observable: str, p: int) -> Row:
        variable = str(self.experiment.against)
        slope, labels, violation = self.fit_series_slope(series_name, observable, p, variable)
        fit_min, fit_max = map(self.experiment.get_variable_value, (labels[0], labels[-1]))
        row = self._create_verdict_row(labels[0], observable, variable, slope, violation)
        return row | {"case": series_name, "fit_min": fit_min, "fit_max": fit_max, "p": p}

    def _create_verdict_row(
        self, label: str, observable: str, variable: str, slope: Slope, violation: str | None
    ) -> Row:
        case = self.experiment.cases[label]
        predicted = predict_slope(case, observable, variable)
        explanation = explain_missing_prediction(case, variable)
        verdict, reason = determine_verdict(slope, predicted, violation, explanation)
        return format_slope_columns(slope, predicted) | {
            "dimension": self._get_dimension(label),
            "observable": observable,
            "variable": variable,
            "verdict": verdict,
            "reason": reason,
            "law": None if predicted is None else predict_law(case, variable).name,
        }

    def _describe_unlearned(self, label: str, observable: str, p: int) -> str | None:
        means = self._means[label, p]
        error = means[observable if OBSERVABLES[observable].is_an_error else "test_error"]
        return describe_unlearned(error, means.get("chance_error", np.nan))

    def _get_dimension(self, label: str) -> float:
        """Return d, or for a file the effective d in: neighbour distance ~ p^(-1/d)."""
        if (label, "neighbor_distance") not in self._values:
            return getattr(self.experiment.cases[label].data, "dimension", np.nan)
        slope = self.fit_size_slope(label, "neighbor_distance").value
        return -1 / slope if slope < 0 else np.nan


def format_slope_columns(slope: Slope, predicted: float | None) -> Row:
    """Return the values of `SLOPE_COLUMNS`."""
    return dict(zip(SLOPE_COLUMNS, (slope.value, *slope.interval, predicted), strict=True))


def _can_level_off(case: Case, observable: str) -> bool:
    """Return whether `observable` is an error that noise or the estimator may keep above zero."""
    is_an_error = OBSERVABLES[observable].is_an_error or observable == "sign_error"
    is_noise_free = not case.dataset and not getattr(case.data, "noise", 0)
    is_exact = case.is_hard_margin or (case.is_linear_student and not case.ridge)
    return is_an_error and not (is_noise_free and is_exact)


def _format_floor_columns(curve: ErrorCurve) -> Row:
    row: Row = dict(zip(_FLOOR_COLUMNS, (curve.floor, *curve.floor.interval), strict=True))
    row |= {"reason": curve.caveat} if curve.caveat else {}
    row |= {"verdict": "out_of_range"} if curve.floor else {}
    if curve.is_above_floor:
        row |= dict(zip(_ABOVE_FLOOR_COLUMNS, (curve.beta, *curve.interval), strict=True))
        row["floor_fit_min"] = curve.window[0]
    return row
