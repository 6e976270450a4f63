"""Test whether two runs agree within sampling error, in their curves, slopes and verdicts.

Each input table needs a `seed` and a `realizations` column. Each comparison returns the rows that
both runs have, with the columns `quantity`, `value`, `reference` and `relative_deviation`. The
last is the difference in units of its tolerance, so it exceeds 1 where the runs disagree.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from isokernels.analysis.slopes import compute_slope_weights, compute_tolerance

FALSE_POSITIVE_RATE = 0.01  # the probability that two correct, independent runs are rejected
# What `tol` and another BLAS may change: relative for a mean, and absolute for a slope.
_SOLVER_TOLERANCE = 0.005
_PREDICTION_TOLERANCE = 1e-9
_CURVE_KEYS = ["experiment", "case", "observable"]


def compare_curves(run: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Compare the mean at each size in two `curves` tables."""
    pairs = _join_runs(run, reference, [*_CURVE_KEYS, "p"])
    n, m = pairs.realizations, pairs.realizations_reference
    actual, expected = pairs["mean"], pairs.mean_reference

    # Independent samples get a t test with a pooled variance.
    squares = n * (n - 1) * pairs["sem"].fillna(0) ** 2 + m * (m - 1) * pairs.sem_reference**2
    standard_error = np.sqrt(squares / (n + m - 2) * (1 / n + 1 / m))
    tolerance = _compute_critical_value(n + m - 2, len(pairs)) * standard_error
    # Identical realizations must agree within one standard error.
    tolerance = tolerance.where(~pairs.is_same_sample, pairs.sem_reference).fillna(0)
    tolerance += _SOLVER_TOLERANCE * np.maximum(actual, expected).replace(0, 1)
    quantity = "the mean at p=" + pairs.p.astype(str)
    deviation = (actual - expected).abs() / tolerance
    return _create_comparison(pairs, quantity, actual, expected, deviation)


def compare_slopes(
    exponents: pd.DataFrame, curves: pd.DataFrame, reference_curves: pd.DataFrame
) -> pd.DataFrame:
    """Compare the run's slopes against p with those of `reference_curves` over the same sizes."""
    fits = exponents[(exponents.variable == "p") & exponents.slope.notna()].set_index(_CURVE_KEYS)
    column_types = {
        "actual": float,
        "expected": float,
        "standard_error": float,
        "realization_count": float,
        "is_same_sample": bool,
    }
    points, rows = _join_runs(curves, reference_curves, [*_CURVE_KEYS, "p"]), []
    for key, curve in points.groupby(_CURVE_KEYS):
        if key not in fits.index:
            continue
        fit = fits.loc[key]
        window = curve[curve.p.between(fit.fit_min, fit.fit_max) & (curve.mean_reference > 0)]
        if {fit.fit_min, fit.fit_max} <= set(window.p):
            weights = compute_slope_weights(window.p.to_numpy())
            variances = (weights * window.sem_reference / window.mean_reference) ** 2
            counts, is_same_sample = window.realizations_reference, window.is_same_sample.all()
            error = np.sqrt(variances @ (1 + (not is_same_sample) * counts / window.realizations))
            expected = weights @ np.log(window.mean_reference)
            rows.append((*key, fit.slope, expected, error, counts.min(), is_same_sample))
    pairs = pd.DataFrame(rows, columns=[*_CURVE_KEYS, *column_types]).astype(column_types)
    critical_value = _compute_critical_value(pairs.realization_count - 1, len(pairs))
    tolerance = pairs.standard_error * np.where(pairs.is_same_sample, 1, critical_value)
    deviation = (pairs.actual - pairs.expected).abs() / (tolerance.fillna(0) + _SOLVER_TOLERANCE)
    return _create_comparison(pairs, "the slope against p", pairs.actual, pairs.expected, deviation)


def compare_fits(run: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Compare slopes, predictions and verdicts, where both runs fitted the same realizations."""
    pairs = _join_runs(run, reference, [*_CURVE_KEYS, "variable", "fit_min", "fit_max", "p"])
    pairs = pairs[pairs.is_same_sample]
    low, high = pairs.ci_low_reference, pairs.ci_high_reference
    tolerances = {
        "slope": ((high - low) / 4).fillna(0) + _SOLVER_TOLERANCE,
        "predicted": _PREDICTION_TOLERANCE,
    }
    comparisons = []
    for column, tolerance in tolerances.items():
        actual, expected = pairs[column], pairs[f"{column}_reference"]
        is_reported = actual.notna() | expected.notna()
        deviation = ((actual - expected).abs() / tolerance).where(is_reported, 0)
        quantity = f"`{column}` against " + pairs.variable
        comparisons.append(_create_comparison(pairs, quantity, actual, expected, deviation))
    return pd.concat([*comparisons, _compare_verdicts(pairs)])


def _compare_verdicts(pairs: pd.DataFrame) -> pd.DataFrame:
    """Accept a changed verdict only if the interval moved far enough to cross a threshold."""
    low, high = pairs.ci_low_reference, pairs.ci_high_reference
    predicted = pairs.predicted_reference
    tolerance = predicted.map(compute_tolerance)
    thresholds = (predicted - tolerance, predicted, predicted + tolerance)
    distances = [(bound - threshold).abs() for bound in (low, high) for threshold in thresholds]
    shift = np.maximum((pairs.ci_low - low).abs(), (pairs.ci_high - high).abs())
    is_borderline = pd.concat(distances, axis=1).min(axis=1) < shift
    actual, expected = pairs.verdict, pairs.verdict_reference
    deviation = pd.Series(np.where((actual == expected) | is_borderline, 0, np.inf), pairs.index)
    quantity = "the verdict against " + pairs.variable
    return _create_comparison(pairs, quantity, actual, expected, deviation)


def _join_runs(run: pd.DataFrame, reference: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the inner join on `keys`, with the suffix `_reference` on the reference's columns."""
    pairs = run.merge(reference, on=keys, suffixes=("", "_reference"))
    has_same_count = pairs.realizations == pairs.realizations_reference
    return pairs.assign(is_same_sample=(pairs.seed == pairs.seed_reference) & has_same_count)


def _compute_critical_value(degrees_of_freedom: pd.Series, test_count: int) -> pd.Series:
    """Return the two-sided t quantile, with a Bonferroni correction for `test_count` tests.

    Curves and slopes each get half of `FALSE_POSITIVE_RATE`.
    """
    return stdtrit(degrees_of_freedom, 1 - FALSE_POSITIVE_RATE / 4 / max(test_count, 1))


def _create_comparison(
    pairs: pd.DataFrame,
    quantity: str | pd.Series,
    actual: pd.Series,
    expected: pd.Series,
    relative_deviation: pd.Series,
) -> pd.DataFrame:
    """Return the result table. A value that only one run has counts as a mismatch."""
    return pairs[_CURVE_KEYS].assign(
        quantity=quantity,
        value=actual,
        reference=expected,
        relative_deviation=relative_deviation.fillna(np.inf),
    )
