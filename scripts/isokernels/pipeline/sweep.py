"""Expanding an experiment of the config into its labelled cases."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import product
from math import prod
from typing import Any

from isokernels.pipeline.case_defaults import build_case
from isokernels.pipeline.data_files import DataFiles
from isokernels.study.case import Case
from isokernels.study.experiment import Settings, format_label, format_setting

_MAX_CASES = 1000
# These keys set how much is measured, so they label a case only if nothing else distinguishes it.
_EFFORT_KEYS = ("sizes", "realizations", "taper", "test_points", "observables")
_KERNEL_LEARNER_KEYS = ("kernel", "C", "ridge", "tol", "solver", "bandwidth_unit", "drawn_fields")


def expand_sweep(
    base: dict[str, Any], grids: list[dict[str, Any]], files: DataFiles
) -> tuple[dict[str, Case], dict[str, Settings]]:
    """Return the cases by label, and the values of the swept parameters by label.

    Each of `grids` maps dotted keys to lists of values, and stands for all their combinations.
    """
    all_cases = (build_case(entry, files) for entry in _generate_entries(base, grids))
    cases = list({repr(case.to_dict()): case for case in all_cases}.values())
    swept_keys = ["sizes" if key.startswith("sizes.") else key for grid in grids for key in grid]
    has_both_learners = len({case.estimator is None for case in cases}) > 1
    swept_keys += ["kernel.name", "estimator.class"] if has_both_learners else []
    flat_cases = [_flatten_settings(case.to_dict()) for case in cases]
    columns = dict.fromkeys(
        column
        for key in dict.fromkeys(swept_keys)
        for column in dict.fromkeys(column for values in flat_cases for column in values)
        if column == key
        or (column.startswith(f"{key}.") and len({str(v.get(column)) for v in flat_cases}) > 1)
    )
    for label_columns in [column for column in columns if column not in _EFFORT_KEYS], columns:
        settings = [
            {column: values.get(column) for column in label_columns} for values in flat_cases
        ]
        labels = [format_label(setting) or "base" for setting in settings]
        if len(set(labels)) == len(cases):
            break
    return dict(zip(labels, cases, strict=True)), dict(zip(labels, settings, strict=True))


def _generate_entries(
    base: dict[str, Any], grids: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    grids = [{key: v if isinstance(v, list) else [v] for key, v in grid.items()} for grid in grids]
    if (count := sum(prod(map(len, grid.values())) for grid in grids)) > _MAX_CASES:
        raise ValueError(
            f"sweep: {count:,} cases are more than the limit of {_MAX_CASES:,}. Sweep fewer values"
        )
    for grid in grids:
        if empty_keys := [key for key, values in grid.items() if not values]:
            raise ValueError(f"sweep: {empty_keys[0]} has no values. List at least one")
        for values in product(*grid.values()):
            yield _apply_settings(base, dict(zip(grid, values, strict=True)))


def _apply_settings(base: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Return `base` with the dotted `settings`. A swept estimator or kernel replaces the other."""
    set_keys = {key.partition(".")[0] for key, value in settings.items() if value is not None}
    replaced_keys: tuple[str, ...] = ("estimator",) if "kernel" in set_keys else ()
    replaced_keys = _KERNEL_LEARNER_KEYS if "estimator" in set_keys else replaced_keys
    entry = deepcopy({key: value for key, value in base.items() if key not in replaced_keys})
    for key in sorted(settings, key=lambda key: key.count(".")):  # `kernel` before `kernel.nu`
        *parents, leaf = key.split(".")
        node = entry
        for parent in parents:
            node = node.setdefault(parent, {})
            if not isinstance(node, dict):
                raise ValueError(
                    f"sweep: {key} cannot be set, as {parent} is not a mapping. "
                    f"Write {parent} as a mapping"
                )
        node[leaf] = deepcopy(settings[key])
    return entry


def _flatten_settings(nested: dict[str, Any], prefix: str = "") -> Settings:
    flat: Settings = {}
    for key, value in sorted(nested.items(), key=lambda item: item[0] not in ("name", "model")):
        if isinstance(value, dict):
            flat |= _flatten_settings(value, f"{prefix}{key}.")
        else:
            is_sequence = isinstance(value, tuple | list)
            flat[f"{prefix}{key}"] = " ".join(map(format_setting, value)) if is_sequence else value
    return flat
