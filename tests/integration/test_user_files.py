"""Real Snakemake runs neither replace a user's files nor expose private ones."""

import shutil

import numpy as np
import pytest
from workflow_helpers import FIELD, read_result_files, run_snakemake

SMALL_FIELD = FIELD | {"sizes": [32, 64, 128], "realizations": 2}


def write_data_file(path):
    """Write a regression data set to `path`, and return an experiment on it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    X = np.random.default_rng(0).standard_normal((200, 2))
    np.savetxt(path, np.c_[X, X.sum(axis=1)], delimiter=",", header="a,b,y", comments="")
    data = {"model": "file", "path": str(path), "label": "y"}
    return {"task": "regression", "data": data, "sizes": [32, 64, 128], "realizations": 2}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("figures/mine.pdf", []),
        ("figures/mine.svg", ["--delete-all-output"]),
        ("results/exponents.csv", ["--forceall"]),
        ("results/mine/rivals.csv", ["--touch"]),
    ],
)
def test_users_file_at_output_path_stops_run(tmp_path, name, options):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text("my own work")
    output = run_snakemake(tmp_path, {"mine": SMALL_FIELD}, *options, expect_success=False)
    assert f"{name} was not written by the workflow" in output.splitlines()[-1]
    assert (tmp_path / name).read_text() == "my own work"
    assert not (tmp_path / "results/cache").exists()


def test_data_file_at_output_path_stops_run(tmp_path):
    path = tmp_path / "results/mine/measurements.csv"
    experiment, content = write_data_file(path), path.read_bytes()
    output = run_snakemake(tmp_path, {"mine": experiment}, "--forceall", expect_success=False)
    assert "measurements.csv is an input of this config" in output
    assert path.read_bytes() == content


def test_own_figure_is_replaced_after_results_are_deleted(tmp_path):
    experiments = {"mine": SMALL_FIELD | {"look": {"stamp": False}}}
    run_snakemake(tmp_path, experiments, "figures/mine.pdf")
    tables = read_result_files(tmp_path)
    shutil.rmtree(tmp_path / "results")
    run_snakemake(tmp_path, experiments, "figures/mine.pdf")
    assert read_result_files(tmp_path, "mine/*.csv").items() <= tables.items()


def test_copies_of_private_data_are_private(tmp_path):
    experiments = {"mine": write_data_file(tmp_path / "rows.csv")}
    (tmp_path / "rows.csv").chmod(0o600)
    run_snakemake(tmp_path, experiments, "results/mine/curves.csv")
    for pattern in (
        "results/cache/**/*.npz",
        "results/mine/*",
        ".snakemake/isokernels/datasets/*",
        ".snakemake/isokernels/jobs/**/*.json",
    ):
        assert {path.stat().st_mode & 0o077 for path in tmp_path.glob(pattern)} == {0}, pattern
