"""After any edits, kills, moves and deletions, a successful run leaves the tables of a fresh run.

Set ISOKERNELS_SEQUENCES to test more than one random sequence of such events.
"""

import os
import shutil
import subprocess
from copy import copy

import numpy as np
import psutil
import pytest
from workflow_helpers import (
    FIELD,
    append_text,
    build_command,
    copy_workflow,
    count_pending_jobs,
    kill_process_tree,
    read_result_files,
    run_snakemake,
    wait_until_file_exists,
)

from isokernels.pipeline.job_params import JOB_PARAMS_DIRECTORY

TARGET = "results/exponents.csv"
SMALL_FIELD = FIELD | {"sizes": [32, 64, 128], "realizations": 3}
PLUGIN = """
from dataclasses import field
from typing import Literal

import numpy as np

from isokernels import Kernel
from isokernels.parameters import Positive, parameters


@parameters
class Scaled(Kernel):
    bandwidth: Positive = 1.0
    name: Literal["scaled"] = field(default="scaled", repr=False)

    @property
    def theta(self):
        return 1.0

    def decay(self, s):
        return {factor} * np.sqrt(s)
"""


class Project:
    """A checkout, a plugin, and three experiments: two share a case, and one reads a file."""

    def __init__(self, home):
        self.home, self.dimension, self.row_count, self.kernel_factor = home, 2, 200, 1
        copy_workflow(self.root)
        self.directory.mkdir()
        self.write_inputs(self.directory)

    root = property(lambda self: self.home / "checkout")
    directory = property(lambda self: self.home / "run")
    options = property(lambda self: {"root": self.root, "plugins": ["my_kernel.py"]})

    @property
    def experiments(self):
        field = SMALL_FIELD | {"data": {"model": "field", "dimension": self.dimension}}
        field["kernel"] = {"name": "scaled", "bandwidth": 2}
        own = {key: SMALL_FIELD[key] for key in ("task", "kernel", "sizes", "realizations")}
        own["data"] = {"model": "file", "path": "data.npz"}
        return {"one": field, "two": field | {"sweep": {"d_parallel": [1, 2]}}, "own": own}

    def write_inputs(self, directory):
        X = np.random.default_rng(self.row_count).random((self.row_count, 2))
        np.savez(directory / "data.npz", X=X, y=X.sum(axis=1))
        (directory / "my_kernel.py").write_text(PLUGIN.format(factor=self.kernel_factor))

    def run_workflow(self, *arguments, **options):
        return run_snakemake(
            self.directory, self.experiments, *arguments, **self.options, **options
        )

    def run_other_config(self, experiments, *arguments, **options):
        options |= {"root": self.root, "config_name": "b.yaml"}
        return run_snakemake(self.directory, experiments, *arguments, **options)

    def start_workflow(self, *arguments):
        command = build_command(
            self.directory, self.experiments, TARGET, *arguments, **self.options
        )
        return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def read_tables(self, pattern="**/*.csv"):
        return read_result_files(self.directory, pattern)

    def compute_fresh_tables(self):
        directory = self.home / "fresh"
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        self.write_inputs(directory)
        run_snakemake(directory, self.experiments, TARGET, **self.options)
        return read_result_files(directory)

    def edit_config(self, rng=None):
        self.dimension = 5 - self.dimension

    def edit_data(self, rng=None):
        self.row_count = 401 - self.row_count
        self.write_inputs(self.directory)

    def edit_kernel(self, rng=None):
        self.kernel_factor = 3 - self.kernel_factor
        self.write_inputs(self.directory)

    def move_home(self, rng=None):
        self.home = self.home.rename(self.home.with_name(f"{self.home.name}+"))

    def delete_metadata(self, rng=None):
        shutil.rmtree(self.directory / ".snakemake", ignore_errors=True)

    def delete_cache(self, rng=None):
        shutil.rmtree(self.directory / "results/cache", ignore_errors=True)

    def truncate_files(self, rng):
        results = self.directory / "results"
        paths = sorted([*results.glob("cache/**/*.npz"), *results.glob("[ot]*/*.csv")])
        for path in rng.choice(paths, 3):
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    def touch_outputs(self, rng=None):
        self.start_workflow("--touch").wait()

    def rebuild_one_experiment(self, rng=None):
        self.run_workflow("results/one/exponents.csv")

    def kill_run(self, rng):
        """Kill a run during a random stage, which is forced so that it certainly starts."""
        stage = rng.choice(["train", "evaluate", "aggregate", "fit"])
        shutil.rmtree(self.directory / "results/logs")
        process = self.start_workflow("--forcerun", stage)
        wait_until_file_exists(process, self.directory, f"results/logs/{stage}/**/*.log")
        kill_process_tree(process)


EDITS = [Project.edit_config, Project.edit_data, Project.edit_kernel]
DISRUPTIONS = [
    Project.move_home,
    Project.delete_metadata,
    Project.delete_cache,
    Project.truncate_files,
    Project.touch_outputs,
    Project.rebuild_one_experiment,
    Project.kill_run,
]


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished") / "home")
    project.run_workflow(TARGET)
    return project


@pytest.fixture
def project(finished_project, tmp_path):
    """A copy of `finished_project` that a test may edit."""
    project = copy(finished_project)
    project.home = shutil.copytree(finished_project.home, tmp_path / "home")
    return project


@pytest.mark.parametrize("seed", range(int(os.environ.get("ISOKERNELS_SEQUENCES", 1))))
def test_random_sequence_gives_tables_of_fresh_run(project, seed):
    rng = np.random.default_rng(seed)
    project.run_other_config({"x": SMALL_FIELD}, "results/x/exponents.csv")
    other_tables = project.read_tables("x/*")
    for disruptions in np.array_split(rng.permutation(DISRUPTIONS), 2):
        for action in [*rng.choice(EDITS, 2, replace=False), *disruptions]:
            print(action.__name__)
            action(project, rng)
        project.run_workflow(TARGET)
        assert project.read_tables("x/*") == other_tables
        actual = {name: table for name, table in project.read_tables().items() if name[0] != "x"}
        assert actual == project.compute_fresh_tables()


@pytest.mark.parametrize(
    "actions",
    [
        [Project.edit_config, Project.delete_metadata],
        [Project.edit_config, Project.touch_outputs],
        [Project.edit_kernel, Project.rebuild_one_experiment, Project.delete_cache],
    ],
    ids=lambda actions: " ".join(action.__name__ for action in actions),
)
def test_stale_tables_are_rebuilt(project, actions):
    original = project.read_tables("two/exponents.csv")
    for action in actions:
        action(project)
    project.run_workflow("results/two/exponents.csv")
    assert project.read_tables("two/exponents.csv") != original


def test_rerun_is_noop_after_comment_edit_move_and_cache_deletion(project):
    append_text(project.directory / "my_kernel.py", "# a comment")
    project.move_home()
    project.delete_cache()
    project.delete_metadata()
    pending = count_pending_jobs(project.directory, project.experiments, TARGET, **project.options)
    assert pending == {}


def test_truncated_archives_and_table_are_recomputed(project):
    original, results = project.read_tables(), project.directory / "results"
    for path in [*results.glob("cache/**/*.npz"), results / "one/curves.csv"]:
        path.write_bytes(path.read_bytes()[:-100])
    project.run_workflow(TARGET)
    assert project.read_tables() == original


def test_corrupt_archive_is_reported_and_then_recomputed(project):
    (path,) = (project.directory / "results/cache").glob("file*/*/measurements*.npz")
    original = project.read_tables()
    path.write_bytes(path.read_bytes().replace("test".encode("utf-32-le"), bytes(16)))
    (project.directory / "results/own/curves.csv").unlink()
    assert f"{path.name} was corrupt" in project.run_workflow(TARGET, expect_success=False)
    project.run_workflow(TARGET)
    assert project.read_tables() == original


def test_edits_during_run_do_not_reach_its_results(project):
    original = project.read_tables()
    shutil.rmtree(project.directory / "results")
    project.delete_metadata()
    process = project.start_workflow("--keep-going")
    wait_until_file_exists(process, project.directory, str(JOB_PARAMS_DIRECTORY))
    append_text(project.root / "scripts/isokernels/storage.py", "raise SystemExit(1)")
    project.edit_kernel()
    project.edit_data()
    process.wait()
    (log_path,) = project.directory.glob("results/logs/generate/file*")
    assert "has changed" in log_path.read_text()
    assert project.read_tables("one/exponents.csv") == {
        "one/exponents.csv": original["one/exponents.csv"]
    }


def test_report_of_stale_results_is_rejected(project):
    project.edit_config()
    report_path = project.home / "report.html"
    output = project.run_workflow(TARGET, "--report", report_path, expect_success=False)
    assert "not up to date" in output


def test_other_config_or_smaller_preset_replaces_nothing(project):
    original = project.read_tables()
    smaller_preset = ["--config", "preset=tiny", "presets={tiny: {max_size: 64}}"]
    for output in (
        project.run_workflow(*smaller_preset, expect_success=False),
        project.run_other_config({"one": SMALL_FIELD | {"seed": 5}}, expect_success=False),
    ):
        assert "holds a finished run of mine.yaml" in output
        assert "--directory" in output
    project.run_other_config({"x": SMALL_FIELD})
    assert original.items() < project.read_tables().items()
    assert {"exponents.b.csv", "x/exponents.csv"} < set(project.read_tables())
    assert (project.directory / "figures/summary.b.pdf").exists()


def test_default_preset_replaces_tables_of_smaller_preset(finished_project, tmp_path):
    project = Project(tmp_path)
    project.run_workflow(TARGET, "--config", "preset=tiny", "presets={tiny: {max_size: 64}}")
    project.run_workflow(TARGET)
    assert project.read_tables() == finished_project.read_tables()
