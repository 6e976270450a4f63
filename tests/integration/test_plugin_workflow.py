"""Real Snakemake runs with a kernel, a data model, an observable and a figure from plugins."""

import hashlib
import json
import shutil
import subprocess

import pytest
import yaml
from workflow_helpers import (
    ROOT,
    STRIPES,
    append_text,
    build_command,
    count_pending_jobs,
    read_result_table,
    run_snakemake,
)

from isokernels.pipeline.job_params import RUN_SETTINGS_PATH

MODELS = """
from dataclasses import field
from typing import Literal

import numpy as np
from my_constants import FREQUENCY

from isokernels import Kernel, LabelledCloud
from isokernels.parameters import Positive, Real, parameters


@parameters
class Cauchy(Kernel):
    bandwidth: Positive = 1.0
    name: Literal["cauchy"] = field(default="cauchy", repr=False)

    @property
    def theta(self):
        return 1.0

    def decay(self, s):
        return np.log1p(np.sqrt(s))


@parameters
class Wave(LabelledCloud):
    amplitude: Real = 0.5
    model: Literal["wave"] = field(default="wave", repr=False)

    def coordinate(self, X):
        return X[:, 0] - self.amplitude * np.sin(FREQUENCY * X[:, 1])
"""
OBSERVABLE = """
import numpy as np

from isokernels import ClassifierTrial, observable


@observable("median dual variable", r"\\tilde\\alpha")
def median_alpha(trial: ClassifierTrial) -> float:
    return np.median(trial.alpha)
"""
FIGURE = """
from isokernels import figure_kind


@figure_kind(name="medians")
def plot_medians(results):
    from matplotlib import pyplot

    figure, ax = pyplot.subplots()
    ax.plot(results.get_curve("base", "median_alpha")["mean"])
    ax.set_title("Drawn by a plugin")
    return figure
"""
SOURCES = {
    "my_models.py": MODELS,
    "my_observable.py": OBSERVABLE,
    "my_figure.py": FIGURE,
    "my_constants.py": "FREQUENCY = 1",  # not a plugin itself
}
PLUGINS = [f"code/{name}" for name in list(SOURCES)[:3]]
SMALL_STRIPES = STRIPES | {"sizes": [64, 128, 256], "realizations": 2}
EXPERIMENTS = {
    "stripes": SMALL_STRIPES,
    "wave": SMALL_STRIPES
    | {
        "data": {"model": "wave", "dimension": 2},
        "kernel": {"name": "cauchy", "bandwidth": 100},
        "observables": ["test_error", "median_alpha"],
        "figure": "medians",
    },
}
TARGETS = ["figures/wave.pdf", "results/stripes/curves.csv"]


@pytest.fixture(scope="module")
def finished_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("plugins")
    (directory / "code").mkdir()
    for name, source in SOURCES.items():
        (directory / "code" / name).write_text(source)
    (directory / "code/my_models.py").chmod(0o600)
    run_snakemake(directory, EXPERIMENTS, *TARGETS, plugins=PLUGINS)
    return directory


@pytest.fixture
def directory(finished_directory, tmp_path):
    return shutil.copytree(finished_directory, tmp_path / "copy")


def read_run_settings(directory):
    return json.loads((directory / RUN_SETTINGS_PATH).read_text())


def test_plugin_definitions_reach_tables_and_figure(finished_directory):
    curves = read_result_table(finished_directory, "wave/curves.csv")
    means = curves.pivot(index="p", columns="observable", values="mean")
    assert (means.median_alpha > 0).all()
    assert means.test_error[256] < means.test_error[64] < 0.2
    assert "Drawn by a plugin" in (finished_directory / "figures/wave.svg").read_text()


def test_provenance_records_name_and_hash_of_each_file(finished_directory):
    provenance = json.loads((finished_directory / "results/wave/provenance.json").read_text())
    expected = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in SOURCES.items()}
    assert [record["plugins"] for record in provenance["produced_by"]] == [expected] * 4


def test_frozen_copies_of_private_plugin_are_private(finished_directory):
    copies = (finished_directory / ".snakemake").rglob("my_models*")
    assert {path.stat().st_mode & 0o077 for path in copies} == {0}


@pytest.mark.parametrize(
    ("name", "text", "expected_rules"),
    [
        ("my_models.py", "# a comment", ""),
        ("my_models.py", "EDITED = True", "train evaluate aggregate fit plot"),
        ("my_constants.py", "FREQUENCY = 2", "train evaluate aggregate fit plot"),
        ("my_observable.py", "EDITED = True", "evaluate aggregate fit plot"),
        ("my_figure.py", "EDITED = True", "plot"),
    ],
)
def test_edit_reruns_only_dependent_jobs(directory, name, text, expected_rules):
    append_text(directory / "code" / name, text)
    pending = count_pending_jobs(directory, EXPERIMENTS, *TARGETS, plugins=PLUGINS)
    assert pending == dict.fromkeys(expected_rules.split(), 1)


def test_cluster_node_runs_job_from_frozen_code_and_parameters(directory):
    # A node parses the Snakefile again, perhaps after the config and the plugins were edited.
    (models,) = directory.glob("results/cache/*/wave-*/models.npz")
    original = models.read_bytes()
    models.unlink()
    shutil.rmtree(directory / "code")
    job = f"train:points={models.parts[-3]},models={models.parts[-2]}"
    options = ["--mode", "remote", "--target-jobs", job, "--allowed-rules", "train", "--no-hooks"]
    run_snakemake(directory, {"wave": {"task": "half typed"}}, *options, plugins=PLUGINS)
    assert models.read_bytes() == original


def test_plugins_select_complete_environment(finished_directory):
    environment = read_run_settings(finished_directory)["conda_environment"]
    assert environment == str(ROOT / "envs/plot.yaml")


def test_paths_are_relative_to_config_in_another_directory(directory, tmp_path):
    (directory / "environment.yaml").write_text("dependencies: [python]")
    config = yaml.safe_load((directory / "mine.yaml").read_text())
    config["conda_environment"] = "environment.yaml"
    (directory / "mine.yaml").write_text(yaml.safe_dump(config))
    arguments = ["--until", "generate", "--configfile", directory / "mine.yaml"]
    subprocess.run(build_command(tmp_path / "run", None, *arguments), check=True)
    environment = read_run_settings(tmp_path / "run")["conda_environment"]
    assert environment == str(directory / "environment.yaml")


def test_exception_in_plugin_gives_one_line(directory):
    (directory / "code/my_constants.py").write_text("\nFREQUENCY = 1 / 0")
    output = run_snakemake(directory, EXPERIMENTS, plugins=PLUGINS, expect_success=False)
    assert "my_constants.py, line 2: ZeroDivisionError" in output.splitlines()[-1]
    assert "Traceback" not in output
