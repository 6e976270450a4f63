"""`isokernels [TARGET ...]`: run the packaged workflow in the working directory."""

import io
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import chdir, redirect_stderr
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from isokernels.cli import snakemake_adapter
from isokernels.cli.plan import format_plan
from isokernels.cli.targets import (
    expand_target,
    is_config_assignment,
    is_config_path,
    is_output_path,
    read_rule_names,
)
from isokernels.errors import ConfigError
from isokernels.pipeline.layout import get_workflow_root
from isokernels.pipeline.run import Run
from isokernels.terminal import print_lines


def main(arguments: list[str]) -> None:
    """Print the plan or run Snakemake, as `arguments` request."""
    parser, options = parse_arguments(arguments)
    config = _read_config(options)
    if "plan" in options.targets:
        _print_plan(config, options)
        return
    try:
        has_succeeded = snakemake_adapter.execute_workflow(parser, options)
    except Exception as error:  # such as incompatible options
        raise ConfigError(str(error)) from None
    sys.exit(0 if has_succeeded else 1)


def parse_arguments(arguments: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Parse `arguments` with Snakemake's parser, and then resolve this command's short forms."""
    # The parser accepts one sequence of targets, and `plan --directory DIR sphere` has two.
    leading_targets = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    arguments = _resolve_packaged_profile(arguments[len(leading_targets) :])
    arguments = ["--help" if argument == "--help-snakemake" else argument for argument in arguments]
    try:
        with redirect_stderr(io.StringIO()) as stderr:  # argparse prints pages of usage on an error
            parser, options = snakemake_adapter.parse_arguments(
                ["--snakefile", str(get_workflow_root() / "Snakefile"), *arguments]
            )
    except SystemExit as error:
        if not error.code:
            raise
        message = re.split(r"\b[Ee]rror: ", stderr.getvalue())[-1].strip(". \n")
        raise ConfigError(f"{message}. See isokernels --help") from None
    except Exception as error:  # such as a profile that cannot be read
        raise ConfigError(str(error)) from None
    options.targets = [*leading_targets, *options.targets]
    _classify_positional_arguments(options)
    snakemake_adapter.set_default_cores(options)
    return parser, options


def _resolve_packaged_profile(arguments: list[str]) -> list[str]:
    """Replace `--profile slurm` with the packaged profile, unless ./slurm is a directory."""
    arguments = [
        part
        for argument in arguments
        for part in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    for index in range(1, len(arguments)):
        if (
            arguments[index - 1 : index + 1] == ["--profile", "slurm"]
            and not Path("slurm").is_dir()
        ):
            arguments[index] = str(get_workflow_root() / "workflow" / "profiles" / "slurm")
    return arguments


def _classify_positional_arguments(options: Namespace) -> None:
    """Sort arguments into config files, config assignments and targets.

    Snakemake assigns every argument after --config or --configfile to that option.
    """
    configfile_arguments = list(map(str, options.configfile or ()))
    config_paths, assignments, targets = configfile_arguments[:1], [], []
    rule_names = read_rule_names(get_workflow_root())
    for argument in [*configfile_arguments[1:], *(options.config or ()), *options.targets]:
        if is_config_assignment(argument):
            assignments.append(argument)
        elif is_config_path(argument) or (
            argument in configfile_arguments
            and Path(argument).is_file()
            and not is_output_path(argument)
        ):
            config_paths.append(argument)
        else:
            targets.append(expand_target(argument, rule_names))
    for path in map(Path, config_paths):
        if not path.is_file():
            candidates = sorted(map(str, path.parent.glob("*.y*ml")))[:5]
            hint = f"type one of {', '.join(candidates)}" if candidates else "check its path"
            raise ConfigError(f"there is no config file {path}: {hint}")
    options.configfile, options.config = list(map(Path, config_paths)), assignments
    options.targets = targets


def _read_config(options: Namespace) -> dict[str, Any]:
    """Return the user's config. Snakemake would report a syntax error with a traceback."""
    try:
        for path in options.configfile:
            with path.open(encoding="utf-8") as file:
                yaml.compose(file)
        return snakemake_adapter.merge_config_options(options)
    except Exception as error:
        raise ConfigError(f"the config cannot be read: {error}") from None


def _print_plan(config: dict[str, Any], options: Namespace) -> None:
    figures = [path for path in map(Path, options.targets) if path.parent.name == "figures"]
    names = [path.stem for path in figures if path.stem.partition(".")[0] != "summary"]
    config_paths = [path.absolute() for path in options.configfile]
    directory = options.directory or os.curdir
    # Planning must not create the directory.
    with TemporaryDirectory() as empty, chdir(directory if Path(directory).is_dir() else empty):
        run = Run.from_config(get_workflow_root(), config, config_paths)
        print_lines(format_plan(run, names), sys.stdout)
