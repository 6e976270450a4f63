"""Real Snakemake runs of a user's experiments, and the changes that make jobs run again."""

import json
import shutil

import numpy as np
import pytest
from workflow_helpers import (
    FIELD,
    STRIPES,
    append_text,
    copy_workflow,
    count_pending_jobs,
    read_result_table,
    run_snakemake,
)

from isokernels import HardMarginSVC, Stripe
from isokernels.data.densities import create_rng

EXPERIMENTS = {
    "007": STRIPES | {"sweep": {"data.dimension": [2, 3]}},
    "field": FIELD | {"sweep": {"drawn_fields": [0, 200]}},
}


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    """The working directory and the checkout of a finished run, with shell syntax in the paths."""
    home = tmp_path_factory.mktemp("a user's $home")
    directory, root = home / "my run", copy_workflow(home / "check out")
    run_snakemake(directory, EXPERIMENTS, root=root)
    return directory, root


@pytest.fixture
def copied_run(finished_run, tmp_path):
    """A copy of `finished_run` that a test may edit."""
    return [shutil.copytree(path, tmp_path / path.name) for path in finished_run]


def test_only_users_experiments_produce_tables_and_figures(finished_run):
    directory, _ = finished_run
    suffixes = ("pdf", "png", "svg")
    figures = {f"{name}.{suffix}" for name in (*EXPERIMENTS, "summary") for suffix in suffixes}
    assert {path.name for path in (directory / "figures").iterdir()} == figures
    for name, leading_columns in {
        "measurements": "experiment case realization p observable value",
        "curves": "experiment case p observable mean sem realizations",
        "exponents": "experiment case dimension observable variable slope ci_low ci_high "
        "predicted fit_min fit_max verdict",
    }.items():
        columns = list(read_result_table(directory, f"007/{name}.csv"))
        assert columns[: len(leading_columns.split())] == leading_columns.split()
        assert columns[-2:] == ["preset", "data.dimension"]
    assert set(read_result_table(directory, "exponents.csv").experiment) == set(EXPERIMENTS)


def test_tables_match_library_results(finished_run):
    X, y = Stripe(3).sample(1024, create_rng(2021, "gaussian", 3, 2, "train"))
    model = HardMarginSVC().fit(X, y)
    table = read_result_table(finished_run[0], "007/measurements.csv")
    rows = table.query("case == 'dimension=3' and realization == 2 and p == 1024")
    values = rows.set_index("observable").value
    assert values.mean_alpha == pytest.approx(abs(model.dual_coef_).mean(), rel=1e-3)
    assert values.band_width == pytest.approx(abs(model.support_vectors_[:, 0]).mean(), rel=1e-3)
    X, y = Stripe(3).sample(400_000, np.random.default_rng(0))
    assert values.test_error == pytest.approx(1 - model.score(X, y), rel=0.2)


def test_sampled_fields_follow_exact_curve(finished_run):
    table = read_result_table(finished_run[0], "field/curves.csv")
    errors = table.query("observable == 'test_error'")
    curves = errors.pivot(index="p", columns="drawn_fields", values="mean")
    np.testing.assert_allclose(curves[200], curves[0], rtol=0.05)


def test_provenance_records_parameters_and_versions(finished_run):
    provenance = json.loads((finished_run[0] / "results/007/provenance.json").read_text())
    assert provenance["cases"]["dimension=3"]["seed"] == 2021
    assert provenance["cases"]["dimension=3"]["tol"] == 1e-3
    stages = {record["stage"]: record for record in provenance["produced_by"]}
    assert list(stages) == ["generate", "train", "evaluate", "aggregate"]
    assert stages["train"]["packages"]["numpy"] == np.__version__


@pytest.mark.parametrize("threads", [1, 2])
def test_jobs_use_declared_threads(tmp_path, threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(3 - threads))
    options = ["--set-threads", "train=2"] if threads == 2 else []
    run_snakemake(tmp_path, {"x": FIELD}, "results/x/curves.csv", "--until", "train", *options)
    (log_path,) = (tmp_path / "results/logs/train").rglob("*.log")
    assert f"on {threads} threads" in log_path.read_text()


def test_scheduler_wakes_only_when_job_ends(tmp_path):
    experiments = {"x": FIELD | {"sweep": {"data.dimension": [1, 2, 3]}}}
    log = run_snakemake(tmp_path, experiments, "results/x/curves.csv", "--verbose", cores=1)
    assert 0 < log.count("Resources before job selection") <= log.count("Finished jobid") + 1


def test_tables_do_not_depend_on_cores_or_targets(finished_run, tmp_path):
    run_snakemake(tmp_path, EXPERIMENTS, "results/007/exponents.csv", cores=1)
    assert not (tmp_path / "results/field").exists()
    for name in ("measurements", "curves", "exponents"):
        path = f"results/007/{name}.csv"
        assert (tmp_path / path).read_bytes() == (finished_run[0] / path).read_bytes()


def test_rerun_is_noop_after_directory_move_and_comment_edits(copied_run):
    directory, root = copied_run
    append_text(root / "config.yaml", "# a comment")
    for path in (root / "scripts").rglob("*.py"):
        append_text(path, '# a comment\n"""A docstring."""')
    assert count_pending_jobs(directory, EXPERIMENTS, root=root) == {}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("isokernels/figures/summary.py", {"plot": 2, "summarize": 1}),
        ("isokernels/analysis/slopes.py", {"fit": 2, "join": 1, "plot": 2, "summarize": 1}),
        ("isokernels/cli/main.py", {}),
    ],
)
def test_edit_reruns_only_stages_that_import_module(copied_run, path, expected):
    directory, root = copied_run
    append_text(root / "scripts" / path, "EDITED = True")
    assert count_pending_jobs(directory, EXPERIMENTS, root=root) == expected


def test_edit_to_solver_reruns_training(copied_run):
    directory, root = copied_run
    append_text(root / "scripts/isokernels/classification/training.py", "EDITED = True")
    pending = count_pending_jobs(directory, EXPERIMENTS, "results/007/curves.csv", root=root)
    assert pending == {"train": 2, "evaluate": 2, "aggregate": 1}


def test_added_teacher_or_realization_trains_nothing(copied_run):
    directory, root = copied_run
    experiments = {
        "007": EXPERIMENTS["007"] | {"realizations": 5},
        "field": FIELD | {"sweep": {"teacher.nu": [0.5, 1]}},
    }
    expected = {"evaluate": 1, "aggregate": 2, "fit": 2, "join": 1, "plot": 2, "summarize": 1}
    assert count_pending_jobs(directory, experiments, root=root) == expected


def test_verify_passes_on_equal_reference_and_fails_on_other_slopes(copied_run):
    directory, root = copied_run
    shutil.copytree(directory / "results/007", root / "results/reference/007")
    assert "mismatches" in run_snakemake(directory, EXPERIMENTS, "verify", root=root)
    exponents = read_result_table(directory, "007/exponents.csv")
    exponents["slope"] *= 2
    exponents.to_csv(root / "results/reference/007/exponents.csv", index=False)
    output = run_snakemake(directory, EXPERIMENTS, "verify", root=root, expect_success=False)
    assert "values differ from the reference" in output
    assert "slope" in output


def test_reference_target_publishes_only_built_in_config(copied_run):
    directory, root = copied_run
    output = run_snakemake(directory, EXPERIMENTS, "reference", root=root, expect_success=False)
    assert "drop --config" in output
    config = {"seed": 2021, "preset": "laptop", "presets": {"laptop": {}}}
    config["experiments"] = EXPERIMENTS
    (root / "config.yaml").write_text(json.dumps(config, sort_keys=True))
    run_snakemake(directory, None, "reference", root=root)
    for parent, name in [
        (directory / "results", "007/curves.csv"),
        (directory / "results", "exponents.csv"),
        (directory / "figures", "field.png"),
    ]:
        assert (parent / "reference" / name).read_bytes() == (parent / name).read_bytes()
