"""Run a case of a config in process, and fit tables of exact power laws."""

import pandas as pd
from workflow_helpers import create_case, create_experiment

from isokernels.analysis.exponents import ExponentFitter
from isokernels.model_selection.loop import run_loop
from isokernels.study.datasets import load_dataset
from isokernels.study.measuring import ObservableMeasurer, create_setup, select_observables
from isokernels.study.problems import create_problem


def measure_case(entry, realization_count=2):
    """Return each observable of `entry` at seed 0, as a frame of realizations by sizes."""
    case = create_case(entry, seed=0)
    arrays = load_dataset(case.data, case.task)[1] if case.dataset else None
    setup = create_setup(case)
    measure = ObservableMeasurer(setup, select_observables(setup, case.observables))
    rows = pd.DataFrame(run_loop(create_problem(case, arrays), range(realization_count), measure))
    return {
        name: group.pivot(index="realization", columns="p", values="value")
        for name, group in rows[rows.coordinate.isna()].groupby("observable")
    }


def create_exact_fitter(entry, compute_error):
    """Return a fitter on the errors `compute_error(case, p)`, with 1% between realizations."""
    experiment = create_experiment(entry | {"observables": ["test_error"]})
    rows = [
        (label, realization, p, name, value * (1 + realization / 100))
        for label, case in experiment.cases.items()
        for realization in range(case.realizations)
        for p in case.sizes
        for name, value in {
            "test_error": compute_error(case, p),
            "weighted_band_width": compute_error(case, p),
            "weighted_sv_spacing": compute_error(case, p),
            "chance_error": 0.5,
        }.items()
    ]
    columns = ["case", "realization", "p", "observable", "value"]
    return ExponentFitter(experiment, pd.DataFrame(rows, columns=columns))
