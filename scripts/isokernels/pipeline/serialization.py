"""An experiment as JSON, for the jobs that make its tables and figure, and for its provenance."""

from dataclasses import fields, replace
from typing import Any

from isokernels.study.experiment import Experiment
from isokernels.study.parsing import parse_case


def serialize_experiment(experiment: Experiment) -> dict[str, Any]:
    """Return `experiment` as JSON-compatible values."""
    record = {field.name: getattr(experiment, field.name) for field in fields(experiment)}
    return record | {"cases": {label: case.to_dict() for label, case in experiment.cases.items()}}


def deserialize_experiment(record: dict[str, Any]) -> Experiment:
    """Invert `serialize_experiment`."""
    cases = {label: parse_case(entry) for label, entry in record["cases"].items()}
    return replace(Experiment(**record), cases=cases)
