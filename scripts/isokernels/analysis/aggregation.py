"""Means over realizations, and the columns that identify a case in every table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from isokernels.study.experiment import Experiment
from isokernels.study.observables import FOLD_SUFFIX


def compute_means(measurements: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """Compute the mean of `value`, its standard error and its count, grouped `by` columns."""
    grouped = measurements.groupby(list(by), sort=False)["value"]
    return grouped.agg(mean="mean", sem="sem", realizations="size").reset_index()


def split_measurements(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the scalar measurements, the means of the profiles, and the leave-fold-out errors."""
    keys = ["case", "realization", "p", "observable"]
    is_scalar, is_fold = rows.coordinate.isna(), rows.observable.str.endswith(FOLD_SUFFIX)
    profiles = compute_means(rows[~is_scalar & ~is_fold], ["case", "p", "observable", "coordinate"])
    folds = rows[is_fold].assign(
        observable=rows.observable[is_fold].str.removesuffix(FOLD_SUFFIX),
        fold=rows.coordinate[is_fold].astype(int),
    )
    return rows.loc[is_scalar, [*keys, "value"]], profiles, folds[[*keys, "fold", "value"]]


def stack_fold_errors(folds: pd.DataFrame) -> np.ndarray:
    """Return the leave-fold-out errors of one curve, of shape (realizations, folds, sizes)."""
    values = folds.pivot(index=["realization", "fold"], columns="p", values="value").to_numpy()
    return values.reshape(folds.realization.nunique(), -1, values.shape[1])


def add_case_columns(table: pd.DataFrame, experiment: Experiment) -> pd.DataFrame:
    """Return `table` with the experiment first, and the preset and swept parameters last."""
    settings = {name: series.settings for name, series in experiment.series.items()}
    settings |= experiment.swept
    swept_columns = {
        column: pd.Series(
            [_escape_formula(settings[label][column]) for label in table["case"]],
            index=table.index,
            dtype=object,
        )
        for column in next(iter(experiment.swept.values()))
        if column not in table
    }
    table = table.assign(preset=experiment.preset, **swept_columns)
    table.insert(0, "experiment", experiment.name)
    return table


def _escape_formula(value: object) -> object:
    """Quote text that a spreadsheet would evaluate."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "@")) else value
