"""Running the evaluation loop in this process with a progress bar, and collecting its curve."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokernels.analysis.aggregation import split_measurements, stack_fold_errors
from isokernels.model_selection.curve_result import LearningCurve
from isokernels.model_selection.dataset_source import DatasetSource
from isokernels.model_selection.loop import (
    CurveProblem,
    Measure,
    Measurement,
    plan_tasks,
    run_loop,
)
from isokernels.model_selection.model_source import ModelSource
from isokernels.progress import create_progress_bar


def run_with_progress(
    problem: CurveProblem,
    realization_count: int,
    measure: Measure,
    n_jobs: int | None,
    progress: bool,
    finished: Sequence[Measurement] = (),
) -> pd.DataFrame:
    """Return the measurements of all sizes, computing those that are not among `finished`."""
    realizations = range(realization_count)
    sizes = sorted(set(problem.sizes) - {row.p for row in finished})
    total_size = sum(sum(task.sizes) for task in plan_tasks(problem, realizations, sizes))
    with create_progress_bar(total_size, progress) as bar:

        def update_bar(realization: int, p: int) -> None:
            description = f"realization {realization + 1} of {realization_count}, p = {p:,}"
            bar.set_description_str(description, refresh=False)
            bar.update(p)

        rows = run_loop(
            problem, realizations, measure, sizes=sizes, n_jobs=n_jobs, on_measured=update_bar
        )
    return pd.DataFrame([*finished, *rows])


def collect_curve(
    problem: CurveProblem, measurements: pd.DataFrame, **fields: Any
) -> LearningCurve:
    """Return the `LearningCurve` of `measurements`, with the descriptive `fields`."""
    scalars, _, folds = split_measurements(measurements.assign(case=""))
    folds = folds[folds.observable == "test_error"]
    values = {
        name: rows.pivot(index="realization", columns="p", values="value").to_numpy()
        for name, rows in scalars.groupby("observable", sort=False)
    }
    errors = values.pop("test_error")
    return LearningCurve(
        np.array(problem.sizes),
        errors,
        float(values.pop("chance_error")[:, -1].mean()),
        fold_errors=stack_fold_errors(folds) if len(folds) else None,
        observables=values,
        split_fingerprint=_fingerprint_splits(problem, len(errors)),
        **fields,
    )


def _fingerprint_splits(problem: CurveProblem, realization_count: int) -> str:
    """Hash what pairs two curves. Their smallest sizes may differ, since prefixes are nested."""
    source, max_size = problem.source, problem.sizes[-1]
    checksum = hashlib.sha256(repr((max_size, realization_count)).encode())
    if isinstance(source, ModelSource):
        checksum.update(repr((source.seed, source.data.density, source.data.dimension)).encode())
    else:
        assert isinstance(source, DatasetSource)
        sample = source.create_sample(0, problem.sizes)
        checksum.update(np.concatenate([sample.train_rows, sample.test_rows]).astype(np.int64).data)
    return checksum.hexdigest()
