"""The published run in `results/reference`, as input for a plot function."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from isokernels.figures.results import TABLE_NAMES, Results
from isokernels.pipeline.layout import get_workflow_root
from isokernels.pipeline.result_tables import read_table
from isokernels.pipeline.serialization import deserialize_experiment
from isokernels.study.experiment import Experiment
from isokernels.study.stored_fits import compute_first_fit


def get_reference_directory() -> Path:
    """Return the directory of the published tables, in the checkout or the installed package."""
    return get_workflow_root() / "results" / "reference"


def load_published_exponents() -> pd.DataFrame:
    """Return the exponents of all experiments in the published default run."""
    return read_table(get_reference_directory() / "exponents.csv")


def load_published_experiment(name: str) -> Experiment:
    """Return the experiment `name` with the cases of its published run, from its provenance."""
    provenance = json.loads((get_reference_directory() / name / "provenance.json").read_bytes())
    return deserialize_experiment(
        {field.name: provenance[field.name] for field in fields(Experiment)}
    )


def load_published_results(name: str) -> Results:
    """Return the published tables of the experiment `name`, with the cases that produced them.

    No models are published, so `first_fit` trains its one model again.
    """
    directory, experiment = get_reference_directory() / name, load_published_experiment(name)

    def refit_first_model(label: str) -> tuple[Any, Any]:
        return compute_first_fit(experiment.cases[label])

    tables = {table: read_table(directory / f"{table}.csv") for table in TABLE_NAMES}
    return Results(experiment, first_fit=refit_first_model, **tables)
