"""Building a `Case` from the keys of a config or of a job's parameters."""

from dataclasses import fields
from typing import Any

from isokernels.errors import ParameterError, Setting
from isokernels.parameters import format_unknown_name, get_type_adapter
from isokernels.study.case import Case, Stage

_TASKS = ("classification", "regression")


def get_case_keys() -> list[str]:
    """Return the config keys that describe a case."""
    return [field.name for field in fields(Case) if field.name != "dataset"]


def parse_case(entry: dict[str, Any]) -> Case:
    """Validate the type of each key in `entry`, and that it has a meaning for the case."""
    if "task" in entry and entry["task"] not in _TASKS:
        raise ValueError(format_unknown_name("task", entry["task"], _TASKS))
    case = get_type_adapter(Case).validate_python(entry)
    meaningful_keys = case.get_field_stages()
    for key, value in entry.items():
        if key not in meaningful_keys and value is not None:
            learner = " with an estimator" if case.estimator else " with C" if case.C else ""
            raise ParameterError(
                Setting(key),
                f" has no meaning for {case.task} of {case.data.model} data{learner}. Remove it",
            )
    return case


def parse_stage_case(stage: Stage, entry: dict[str, Any]) -> Case:
    """Parse a case for `stage`. Fields of later stages are None, so it cannot depend on them."""
    case = parse_case(entry)
    later_keys = [key for key, first in case.get_field_stages().items() if first > stage]
    return case.replace_params(**dict.fromkeys(later_keys))
