"""The files through which a run passes its decisions to its jobs and to cluster nodes.

They are written once, before the first job. A job reads the file that its rule's `params` names,
and never the config, so the config can be edited while the run is in progress.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from isokernels.errors import ConfigError
from isokernels.pipeline.layout import JOB_PARAMS_DIRECTORY, STATE_DIRECTORY
from isokernels.storage import create_file, read_json, write_json

RUN_SETTINGS_PATH = STATE_DIRECTORY / "run.json"
CAUSE_PREFIX = "Cause: "  # starts the last line in the log of a failed job


class RunSettings(NamedTuple):
    """What the rules need to build their commands."""

    code_directory: str  # the frozen copy of the scripts, the package and the plugins
    conda_environment: str | None  # replaces the environment of every rule


def get_job_params_path(job_key: str) -> str:
    """Return the file of the job `job_key`, such as "fit/sphere"."""
    return f"{JOB_PARAMS_DIRECTORY}/{job_key}.json"


def get_job_key(job_params_path: str) -> str:
    """Invert `get_job_params_path`."""
    return job_params_path.removeprefix(f"{JOB_PARAMS_DIRECTORY}/").removesuffix(".json")


def write_job_params(params_by_key: Mapping[str, dict[str, Any]], settings: RunSettings) -> None:
    """Replace the files of the previous run with one for each job, and write `settings`."""
    # A job of a killed run that is still queued must not pair its old file with the new code.
    shutil.rmtree(JOB_PARAMS_DIRECTORY, ignore_errors=True)
    write_json(RUN_SETTINGS_PATH, settings._asdict())
    for key, params in params_by_key.items():
        path = Path(get_job_params_path(key))
        path.parent.mkdir(parents=True, exist_ok=True)
        with create_file(path, params["umask"]) as file:
            file.write(json.dumps(params, default=float).encode())


def read_job_params(path: Path | str) -> dict[str, Any]:
    """Return the parameters of one job, or raise if the latest run does not include it."""
    if not (params := read_json(Path(path))):
        raise ConfigError(f"{path} does not exist: the job is not part of the latest run")
    return params


def read_run_settings() -> RunSettings:
    """Return the settings of the latest run in the working directory."""
    if not (settings := read_json(RUN_SETTINGS_PATH)):
        raise ConfigError(f"{RUN_SETTINGS_PATH} does not exist: no run has started here")
    return RunSettings(*(settings[name] for name in RunSettings._fields))
