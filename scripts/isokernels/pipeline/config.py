"""Merge a user's config with the built-in one, validate it, and expand it into experiments."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BeforeValidator, Field, ValidationError

from isokernels.errors import ConfigError, Setting
from isokernels.io.data_file import DataFile
from isokernels.look import Look
from isokernels.parameters import (
    Integer,
    format_unknown_name,
    format_value,
    get_type_adapter,
    parameters,
)
from isokernels.pipeline.data_files import DataFiles
from isokernels.pipeline.layout import NAME_PATTERN, RESERVED_NAMES
from isokernels.pipeline.presets import Preset
from isokernels.pipeline.sweep import expand_sweep
from isokernels.plugins import find_plugin_files, load_plugins
from isokernels.study.case import Case
from isokernels.study.experiment import Experiment
from isokernels.study.parsing import get_case_keys

_DATA_FILE_CAPTION = "Learning curves. A solid line is the fit, over the sizes that it uses."
_MAX_VALUE_COUNT = 200_000  # a few lines of nested YAML aliases can expand to billions


@parameters
class ExperimentOptions:
    """The keys of an experiment that do not belong to its cases."""

    sweep: Annotated[
        list[dict[str, Any]],
        Field(min_length=1),
        BeforeValidator(lambda value: [value] if isinstance(value, dict) else value),
    ] = Field(default={}, validate_default=True)
    against: str | None = None
    compare: bool = False
    figure: str = "curves"
    look: Look = Field(default_factory=Look)
    caption: str = "Learning curves. Dashed lines show the predicted slopes."
    claim: str = ""  # what the experiment tests, in a sentence
    headline: bool = False  # whether the summary of the built-in run lists its exponents
    section: str = "Your experiments"
    optional: bool = False  # whether the default run omits it
    scales: bool = True  # whether the preset applies to it


@parameters
class _TopLevelKeys:
    seed: Annotated[Integer, Field(ge=0)]
    preset: str
    presets: dict[str, Preset]
    experiments: Annotated[dict[str, dict[str, Any]], Field(min_length=1)]
    look: dict[str, Any] = Field(default_factory=dict)  # defaults for every experiment's look
    plugins: Annotated[
        tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
    ] = ()
    conda_environment: str | None = None


@dataclass(frozen=True)
class Config:
    """A validated config, with its sweeps expanded and its plugins loaded."""

    name: str  # the names of the user's config files; empty for the built-in config
    preset_name: str
    presets: dict[str, Preset]
    experiments: dict[str, Experiment]
    options: dict[str, ExperimentOptions]
    look: Look  # of the summary figure
    files: DataFiles
    plugins: list[Path]
    conda_environment: Path | None
    built_in_names: list[str]  # of the experiments in the built-in config
    is_built_in: bool  # whether every value equals that of the built-in config

    @property
    def preset(self) -> Preset:
        return self.presets[self.preset_name]


def load_config(
    built_in_path: Path,
    overrides: dict[str, Any],
    files: DataFiles | None = None,
    name: str = "",
    config_directories: Sequence[Path] = (),
) -> Config:
    """Return the config in `built_in_path`, with the user's `overrides` applied.

    The paths in `plugins` and `conda_environment` are resolved against `config_directories`, last
    to first, and then against the working directory. The plugins are imported.
    """
    _check_value_count(overrides)
    built_in = yaml.safe_load(built_in_path.read_text(encoding="utf-8"))
    files = files or DataFiles()
    merged = _merge_values(built_in, overrides)
    if isinstance(user_experiments := overrides.get("experiments"), dict):
        # The user's experiments replace the built-in list.
        merged["experiments"] = {
            key: _amend_built_in_experiment(key, entry, built_in["experiments"])
            for key, entry in user_experiments.items()
        }
        name = name or "--config"
    with locate_errors(""):
        top_level = get_type_adapter(_TopLevelKeys).validate_python(merged)
    with locate_errors("presets"):
        for preset_name in top_level.presets:
            _check_name(preset_name, used_names=[])
    with locate_errors("look"):
        look = get_type_adapter(Look).validate_python(top_level.look)
    with locate_errors("preset"):
        if top_level.preset not in top_level.presets:
            raise ValueError(format_unknown_name("preset", top_level.preset, top_level.presets))

    directories = [*reversed(config_directories), Path.cwd()]
    with locate_errors("conda_environment"):
        environment = top_level.conda_environment
        environment_path = _find_file(environment, directories) if environment else None
    with locate_errors("plugins"):
        plugins = list(dict.fromkeys(_find_file(path, directories) for path in top_level.plugins))
        load_plugins(plugins)
        if files.code:
            files.code.add_plugins(find_plugin_files(plugins))

    experiments: dict[str, Experiment] = {}
    options = {}
    for key, entry in top_level.experiments.items():
        with locate_errors(f"experiments.{key[:64]}"):
            _check_name(key, used_names=[*RESERVED_NAMES, *experiments])
            experiments[key], options[key] = _parse_experiment(key, entry, top_level, files)
    files.release_dataset()
    return Config(
        name=name,
        preset_name=top_level.preset,
        presets=top_level.presets,
        experiments=experiments,
        options=options,
        look=replace(look, panels=(), names={}),
        files=files,
        plugins=plugins,
        conda_environment=environment_path,
        built_in_names=list(built_in["experiments"]),
        is_built_in=top_level == get_type_adapter(_TopLevelKeys).validate_python(built_in),
    )


def _parse_experiment(
    name: str, entry: dict[str, Any], top_level: _TopLevelKeys, files: DataFiles
) -> tuple[Experiment, ExperimentOptions]:
    case_keys, option_keys = get_case_keys(), [field.name for field in fields(ExperimentOptions)]
    for key in entry:
        if key not in case_keys + option_keys:
            raise ValueError(format_unknown_name("key", key, case_keys + option_keys))
    entry = entry | {"look": _merge_values(top_level.look, entry.get("look", {}))}
    options = get_type_adapter(ExperimentOptions).validate_python(
        {key: entry[key] for key in option_keys if key in entry}
    )
    base_case = {"seed": top_level.seed} | {key: entry[key] for key in case_keys if key in entry}
    cases, swept = expand_sweep(base_case, options.sweep, files)
    if options.scales:
        preset = top_level.presets[top_level.preset]
        cases = {label: preset.scale_case(case) for label, case in cases.items()}
    experiment = Experiment(name, top_level.preset, cases, swept, options.against, options.compare)
    experiment.validate_series()
    if "figure" not in entry and not options.against and all(map(_is_file_curve, cases.values())):
        caption = entry.get("caption", _DATA_FILE_CAPTION)
        options = replace(options, figure="own_data", caption=caption)
    return experiment, options


def _is_file_curve(case: Case) -> bool:
    return isinstance(case.data, DataFile) and "test_error" in case.observables


def _find_file(path: str, directories: Sequence[Path]) -> Path:
    """Return the absolute `path` in the first of `directories` that holds it."""
    candidates = [(directory / Path(path).expanduser()).absolute() for directory in directories]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise ValueError(f"there is no file {candidates[0]}. The path is relative to the config file")


def _amend_built_in_experiment(name: str, entry: Any, built_in_entries: dict[str, Any]) -> Any:
    """Return `entry` if it has a task, and otherwise merge it into the built-in `name`."""
    entry = {} if entry is None else entry
    if not isinstance(entry, dict) or "task" in entry:
        return entry
    if name not in built_in_entries:
        raise ConfigError(
            f"experiments.{name}: give a task (classification or regression), or name a built-in "
            f"experiment to amend: {', '.join(built_in_entries)}"
        )
    built_in = built_in_entries[name]
    amended = _merge_values(built_in, entry) | {"optional": entry.get("optional", False)}
    sweep = entry.get("sweep", built_in.get("sweep", {}))
    if "sweep" not in entry:  # the built-in sweep must not override the user's values
        sweep = [
            {path: values for path, values in grid.items() if not _has_value_at(entry, path)}
            for grid in (sweep if isinstance(sweep, list) else [sweep])
        ]
    return amended | {"sweep": sweep}


def _has_value_at(entry: Any, path: str) -> bool:
    """Return whether `entry` sets the dotted `path`, or sets a parent of it to a scalar."""
    for key in path.split("."):
        if not isinstance(entry, dict):
            return True
        if key not in entry:
            return False
        entry = entry[key]
    return True


def _merge_values(base: Any, override: Any) -> Any:
    """Merge `override` into `base` recursively."""
    if not (isinstance(base, dict) and isinstance(override, dict)):
        return override
    if any(override.get(tag, base.get(tag)) != base.get(tag) for tag in ("name", "model", "class")):
        return override  # another kernel, data model or estimator has other parameters
    return base | {key: _merge_values(base.get(key), value) for key, value in override.items()}


def _check_name(name: str, used_names: list[str]) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f"the name {format_value(name)} must be up to 64 letters, digits, _ and -")
    if name.lower() in map(str.lower, used_names):
        raise ValueError(
            f"the name {name!r} is taken by the workflow or another experiment: rename it"
        )


def _check_value_count(config: dict[str, Any]) -> None:
    pending: list[Any] = [config]
    for _ in range(_MAX_VALUE_COUNT):
        if not pending:
            return
        if isinstance(value := pending.pop(), dict | list):
            pending += value.values() if isinstance(value, dict) else value
    raise ConfigError(
        f"the config holds over {_MAX_VALUE_COUNT:,} values once its aliases are expanded"
    )


@contextmanager
def locate_errors(path: str) -> Iterator[None]:
    """Convert a validation error to a `ConfigError` that starts with the failing key in `path`."""
    try:
        yield
    except ValidationError as error:
        details = error.errors()[0]
        key = ".".join(filter(None, [path, *map(str, details["loc"])]))
        location = Setting(key) if key else "config"
        raise ConfigError.from_error(_extract_cause(details), location, ": ") from None
    except ValueError as error:
        prefix: list[str | Setting] = [Setting(path), ": "] if path else []
        raise ConfigError.from_error(error, *prefix) from None


def _extract_cause(details: Any) -> Exception:
    """Return the exception behind one entry of pydantic's `ValidationError.errors()`."""
    context = details.get("ctx", {})
    match details["type"]:
        case "value_error":
            return context["error"]
        case "missing":
            return ValueError(details["msg"])
    return ValueError(f"{details['msg']}, not {format_value(details['input'])}")
