"""`isokernels redraw`: a published figure in the user's `look`, without running an experiment."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import yaml

from isokernels.errors import ConfigError, ParameterError, Setting, format_config_setting
from isokernels.figures import get_figure_spec
from isokernels.figures.export import FIGURE_SUFFIXES, check_replaceable, save_figure
from isokernels.parameters import format_unknown_name, format_value
from isokernels.pipeline.config import ExperimentOptions, load_config
from isokernels.pipeline.layout import get_workflow_root
from isokernels.study.parsing import get_case_keys
from isokernels.terminal import escape_control_characters

_CREATOR = "isokernels redraw"
_SUMMARY = "summary"
# Top-level keys that only affect a run. Omitting `plugins` also keeps their code from running.
_RUN_KEYS = ("seed", "preset", "presets", "plugins", "conda_environment")


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Exit with `message` on one line, without the usage."""
        sys.exit(f"{self.prog}: {escape_control_characters(message)}. See {self.prog} --help")


def main(arguments: list[str]) -> None:
    """Run the command with `arguments`, which follow the word `redraw`."""
    options = _create_parser().parse_intermixed_args(arguments)
    try:
        paths = _redraw_figure(options.name, options.config, options.output)
    except (ValueError, OSError) as error:
        message = ParameterError.from_error(error).format_message(_format_setting)
        sys.exit(f"isokernels redraw: {escape_control_characters(message)}")
    print(escape_control_characters(f"Wrote {paths[0]}, {paths[1]} and {paths[2]}"))


def _create_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        "isokernels redraw",
        description="Draw a figure from the published tables, with the `look` of your config. No "
        "experiment is run.",
    )
    parser.add_argument("name", metavar="NAME", help="a built-in experiment, or summary")
    parser.add_argument(
        "config",
        metavar="CONFIG",
        nargs="?",
        type=Path,
        help="a YAML config, of which only the top-level and the experiment's `look` are used",
    )
    parser.add_argument(
        "--output",
        "-o",
        metavar="STEM",
        help="write STEM.pdf, STEM.svg and STEM.png; the default is NAME-redrawn",
    )
    return parser


def _format_setting(setting: Setting) -> str:
    return "--output" if setting.key == "output" else format_config_setting(setting)


def _redraw_figure(name: str, config_path: Path | None, output: str | None) -> list[Path]:
    """Draw the published figure `name`, and return the paths of its files."""
    built_in_path = get_workflow_root() / "config.yaml"
    names = [*_read_yaml(built_in_path)["experiments"], _SUMMARY]
    if name not in names:
        raise ValueError(format_unknown_name("figure", name, names))
    user_config = _read_yaml(config_path) if config_path else {}
    config = load_config(built_in_path, _extract_look_overrides(user_config, name, names[:-1]))
    paths = _get_output_paths(name, output)
    check_replaceable(paths, _CREATOR)

    # Imported after the checks, since pandas and matplotlib take seconds to load.
    from isokernels.figures.published import load_published_exponents, load_published_results
    from isokernels.figures.summary import plot_summary

    plot: Callable[[], Any]
    if name == _SUMMARY:
        exponents, look = load_published_exponents(), config.look
        plot, preset = partial(plot_summary, exponents), exponents.preset.iloc[0]
    else:
        results, look = load_published_results(name), config.options[name].look
        spec = get_figure_spec(results.experiment, config.options[name].figure, look)
        plot, preset = partial(spec.plot, results), results.experiment.preset
    save_figure(paths, plot, f"{name}, preset {preset}", asdict(look), _CREATOR)
    return paths


def _read_yaml(path: Path) -> dict[Any, Any]:
    """Return the mapping in the YAML file `path`. An empty file gives an empty mapping."""
    try:
        with path.open(encoding="utf-8") as file:
            content = yaml.safe_load(file)
    except OSError as error:
        raise ConfigError(f"cannot read the config {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise ConfigError(f"the config {path} is not valid YAML: {error}") from None
    return _require_mapping(content, f"the config {path}")


def _require_mapping(value: Any, description: str) -> dict[Any, Any]:
    if not isinstance(value, dict | None):
        raise ConfigError(f"{description} must be a mapping of keys, not {format_value(value)}")
    return value or {}


def _extract_look_overrides(
    user_config: dict[Any, Any], name: str, built_in_names: list[str]
) -> dict[str, Any]:
    """Return `user_config` without the keys that would change the cases or the figure kind.

    Unknown keys and experiment names are kept, so that `load_config` reports a misspelled one.
    """
    ignored_keys = {*get_case_keys(), *(field.name for field in fields(ExperimentOptions))}
    ignored_keys.remove("look")
    # `load_config` needs at least one experiment, though the summary uses none.
    experiments: dict[str, Any] = {built_in_names[0] if name == _SUMMARY else name: {}}
    for key, value in _require_mapping(user_config.get("experiments"), "experiments").items():
        entry = _require_mapping(value, f"experiments.{key}")
        if key in built_in_names or "task" not in entry:
            experiments[key] = {k: v for k, v in entry.items() if k not in ignored_keys}
    overrides = {key: value for key, value in user_config.items() if key not in _RUN_KEYS}
    return overrides | {"experiments": experiments}


def _get_output_paths(name: str, output: str | None) -> list[Path]:
    """Return a path for each format. `output` is a stem, one of the paths, or a directory."""
    stem = Path(output or ".")
    if stem.is_dir() or str(output).endswith("/"):
        stem /= f"{name}-redrawn"
    elif stem.suffix in FIGURE_SUFFIXES:
        stem = stem.with_suffix("")
    return [stem.with_name(stem.name + suffix) for suffix in FIGURE_SUFFIXES]
