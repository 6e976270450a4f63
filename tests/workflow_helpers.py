"""Build configs and jobs in process, and run the workflow in a subprocess as a user does."""

import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import pandas as pd
import psutil
import yaml

from isokernels.pipeline.config import load_config
from isokernels.pipeline.data_files import DataFiles
from isokernels.pipeline.hashing import CodeSnapshot
from isokernels.pipeline.run import Run

ROOT = Path(__file__).parents[1]

STRIPES = {
    "task": "classification",
    "data": {"model": "stripe", "dimension": 2},
    "kernel": {"name": "laplace", "bandwidth": 100},
    "sizes": {"min": 128, "max": 1024},
    "realizations": 4,
}
FIELD = {
    "task": "regression",
    "data": {"model": "field", "dimension": 2},
    "kernel": {"name": "laplace", "bandwidth": 2},
    "teacher": {"name": "matern", "nu": 0.5, "bandwidth": 2},
    "d_parallel": 1,
    "sizes": {"min": 64, "max": 512},
    "realizations": 4,
}


@cache
def get_code_snapshot():
    return CodeSnapshot(ROOT / "scripts")


def create_config(experiments, directories=(), **top_level_keys):
    """Return the config of `experiments`, whose files are searched for in `directories`."""
    overrides = {"experiments": experiments, **top_level_keys}
    return load_config(ROOT / "config.yaml", overrides, DataFiles(directories), "", directories)


def create_experiment(entry, **top_level_keys):
    return create_config({"x": entry}, **top_level_keys).experiments["x"]


def create_case(entry, **top_level_keys):
    """Return the only case of the experiment `entry`."""
    (case,) = create_experiment(entry, **top_level_keys).cases.values()
    return case


def create_run(experiments, **top_level_keys):
    return Run(create_config(experiments, **top_level_keys), get_code_snapshot())


def list_jobs(experiments, **top_level_keys):
    """Return the generate, train and evaluate jobs of `experiments`."""
    return create_run(experiments, **top_level_keys).list_jobs(experiments)


def build_command(
    directory, experiments, *arguments, root=ROOT, cores=2, config_name="mine.yaml", **top_level
):
    """Write a config to `directory`, and return the Snakemake command line that runs it.

    If `experiments` is None, the built-in config is used.
    """
    directory.mkdir(exist_ok=True)
    options = ["--snakefile", root / "Snakefile", "--directory", directory]
    options += ["--cores", cores] if cores else []
    if experiments is not None:
        config_path = directory / config_name
        config_path.write_text(yaml.safe_dump({"experiments": experiments, **top_level}))
        options += ["--configfile", config_path]
    return [sys.executable, "-m", "snakemake", *map(str, [*arguments, *options])]


def run_snakemake(*arguments, expect_success=True, **options):
    """Run `build_command(*arguments, **options)`, and return its merged stdout and stderr."""
    command = build_command(*arguments, **options)
    process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert (process.returncode == 0) == expect_success, process.stdout
    return process.stdout


def run_isokernels(directory, *arguments):
    """Run the `isokernels` command in `directory`, and return the completed process."""
    program = Path(sys.executable).with_name("isokernels")
    return subprocess.run([program, *arguments], cwd=directory, capture_output=True, text=True)


def count_pending_jobs(*arguments, **options):
    """Return the number of jobs that a run would start, by rule."""
    output = run_snakemake(*arguments, "--dry-run", **options)
    counts = dict(re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE))
    return {rule: int(count) for rule, count in counts.items() if rule not in ("total", "all")}


def wait_until_file_exists(process, directory, pattern):
    """Wait until a file in `directory` matches `pattern`. Fail if `process` exits first."""
    while not any(directory.glob(pattern)):
        assert process.poll() is None, f"the process exited before it wrote {pattern}"
        time.sleep(0.002)


def kill_process_tree(process):
    """Send SIGKILL to the `psutil.Popen` and its descendants, and check that it was running."""
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    assert process.wait() == -signal.SIGKILL


def copy_workflow(destination):
    """Copy the checkout's workflow and package to `destination`, and return it."""
    ignore_bytecode = shutil.ignore_patterns("__pycache__")
    for name in ("scripts", "workflow", "envs", "profiles"):
        shutil.copytree(ROOT / name, destination / name, ignore=ignore_bytecode)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, destination)
    return destination


def append_text(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n{text}\n")


def read_result_table(directory, name):
    return pd.read_csv(directory / "results" / name, dtype={"experiment": str})


def read_result_files(directory, pattern="**/*.csv"):
    """Return the bytes of each file that matches `pattern`, by its path below `results`."""
    results = directory / "results"
    return {str(path.relative_to(results)): path.read_bytes() for path in results.glob(pattern)}


def extract_code_blocks(markdown, language):
    return re.findall(rf"```{language}\n(.*?)```", markdown, re.DOTALL)
