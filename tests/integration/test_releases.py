"""The documented examples of earlier releases still run, and their results are carried on."""

import shutil

import pandas as pd
import pytest
import yaml
from workflow_helpers import (
    ROOT,
    append_text,
    copy_workflow,
    create_config,
    extract_code_blocks,
    read_result_files,
    read_result_table,
    run_snakemake,
)

from isokernels import Stripe
from isokernels.figures import get_figure_spec
from isokernels.pipeline.config import load_config

for_each_release = pytest.mark.parametrize(
    "release", sorted((ROOT / "tests").glob("release_*")), ids=lambda path: path.name
)


def read_examples(release, language, *pages):
    sections = dict(
        part.split("\n", 1) for part in (release / "README.md").read_text().split("\n## ")
    )
    return [block for page in pages for block in extract_code_blocks(sections[page], language)]


@for_each_release
def test_python_examples_run(release, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = dict(zip("Xy", Stripe(3).sample(500, rng), strict=True))
    for code in read_examples(
        release, "python", "README.md", "docs/own-data.md", "docs/library.md"
    ):
        exec(code, names)
    assert names["model"].score(names["Z"], names["z"]) > 0.98
    assert names["errors"].shape == names["heights"].shape == (1000,)
    if release.name != "release_0_1":
        assert 0.6 < names["curve"].beta < 1
        assert (tmp_path / "digits.pdf").exists()


@for_each_release
def test_config_examples_run(release, tmp_path, rng):
    X = rng.standard_normal((1500, 3))
    species = pd.cut(X[:, 0], [-9, -1, 0, 9], labels=["cat", "lynx", "dog"])
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(species=species)
    frame.to_csv(tmp_path / "measurements.csv", index=False)
    experiments = {}
    for text in read_examples(release, "yaml", "docs/configuration.md", "docs/own-data.md"):
        for name, entry in yaml.safe_load(text)["experiments"].items():
            experiments[name] = experiments.get(name, {}) | entry
    presets = {"laptop": {"max_size": 256, "max_realizations": 2, "batch": 2}}
    run_snakemake(tmp_path, experiments, "results/exponents.csv", presets=presets)
    errors = read_result_table(tmp_path, "exponents.csv").query("observable == 'test_error'")
    assert set(errors.experiment) == {"my_stripes", "my_teachers", "single_interface", "mine"}
    assert (errors.slope < 0).all()


def test_kernel_model_and_observable_can_be_added_to_package(tmp_path):
    release = ROOT / "tests/release_0_2"
    root = copy_workflow(tmp_path / "checkout")
    modules = "kernels/families.py", "data/models.py", "study/observables.py"
    for module, code in zip(
        modules, read_examples(release, "python", "docs/extending.md"), strict=False
    ):
        append_text(root / "scripts/isokernels" / module, code)
    entry = yaml.safe_load(*read_examples(release, "yaml", "docs/extending.md"))["experiments"][
        "wave"
    ]
    run_snakemake(tmp_path / "run", {"wave": entry}, "results/wave/exponents.csv", root=root)
    rows = read_result_table(tmp_path / "run", "wave/exponents.csv").set_index("observable")
    assert rows.predicted["test_error"] == pytest.approx(-3 / 7)
    assert rows.slope["test_error"] == pytest.approx(-3 / 7, abs=0.15)
    assert rows.predicted["median_alpha"] == pytest.approx(2 / 7)


@for_each_release
def test_builtin_config_and_its_experiment_names_are_valid(release):
    old_config = yaml.safe_load((release / "config.yaml").read_text())
    config = load_config(ROOT / "config.yaml", old_config)
    for name, experiment in config.experiments.items():
        assert get_figure_spec(experiment, config.options[name].figure)
    amended = create_config(dict.fromkeys(old_config["experiments"]))
    assert list(amended.experiments) == list(config.experiments)


@for_each_release
def test_results_directory_of_previous_release_is_updated(release, tmp_path):
    """Recompute one experiment while the others stay, and check that all keep their layout."""
    root, directory = (
        copy_workflow(tmp_path / "checkout"),
        shutil.copytree(release, tmp_path / "run"),
    )
    for name in "stripes", "teachers":
        shutil.copytree(release / "results" / name, root / "results/reference" / name)
    experiments = yaml.safe_load((release / "mine.yaml").read_text())["experiments"]
    run_snakemake(directory, experiments, "results/stripes/exponents.csv", root=root)
    assert read_result_files(directory, "teachers/*") == read_result_files(release, "teachers/*")

    run_snakemake(directory, experiments, "results/exponents.csv", "verify", root=root)
    for name in read_result_files(release):
        old, new = read_result_table(release, name), read_result_table(directory, name)
        assert set(old) <= set(new)
        assert len(old) <= len(new)
    for name in "stripes/curves.csv", "teachers/curves.csv":
        old, new = read_result_table(release, name), read_result_table(directory, name)
        both = old.merge(new, on=["case", "p", "observable"])
        assert len(both) == len(old)
        assert both.mean_y.tolist() == pytest.approx(both.mean_x.tolist(), rel=0.02)
