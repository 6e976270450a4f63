"""The examples of docs/library.md and docs/own-data.md run, and print what those pages show."""

import doctest
import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_digits
from workflow_helpers import (
    ROOT,
    extract_code_blocks,
    read_result_table,
    run_isokernels,
    run_snakemake,
)

from isokernels import HardMarginSVC, learning_curve, load_learning_curve
from isokernels.cli.curve_options import create_parser
from isokernels.io.data_file import DataFile
from isokernels.io.reading import read_dataset
from isokernels.study.observables import OBSERVABLES

X, DIGITS = load_digits(return_X_y=True)


def read_page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to a directory that has examples/digits.csv, as a checkout does."""
    (tmp_path / "examples").mkdir()
    shutil.copy(ROOT / "examples/digits.csv", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    return tmp_path


@pytest.fixture(scope="module")
def parity_curve():
    return learning_curve(HardMarginSVC(), X, DIGITS % 2 == 0)


@pytest.mark.parametrize("page", ["library.md", "own-data.md"])
def test_python_examples_print_documented_output(page, working_directory):
    session = "\n".join(extract_code_blocks(read_page(page), "pycon"))
    examples = doctest.DocTestParser().get_doctest(session, {}, page, page, 0)
    results = doctest.DocTestRunner(verbose=False).run(examples)
    assert results.attempted == read_page(page).count(">>> ") > 0
    assert not results.failed
    assert (working_directory / "digits.pdf").exists()


def test_commands_print_documented_output_and_match_library(working_directory, parity_curve):
    for block in extract_code_blocks(read_page("own-data.md"), "console"):
        command, _, expected_output = block.partition("\n")
        arguments = shlex.split(command.removeprefix("$ uv run isokernels "))
        process = run_isokernels(working_directory, *arguments)
        assert process.returncode == 0, process.stderr
        assert process.stdout.strip() == expected_output.strip()
    for suffix in "pdf", "png", "csv", "json":
        stems = {path.stem for path in working_directory.glob(f"*.{suffix}")}
        assert stems == {"digits-curve", "ridge"}
    assert np.array_equal(load_learning_curve("digits-curve.json").errors, parity_curve.errors)


def test_config_example_runs_and_matches_library(working_directory, parity_curve):
    (config,) = extract_code_blocks(read_page("own-data.md"), "yaml")
    run_snakemake(working_directory, yaml.safe_load(config)["experiments"], seed=0)
    assert (working_directory / "figures/mine.pdf").exists()
    assert len(read_result_table(working_directory, "mine/differences.csv"))
    exponents = read_result_table(working_directory, "mine/exponents.csv")
    kernel_row, tree_row = exponents.query("observable == 'test_error'").itertuples()
    assert -kernel_row.slope == pytest.approx(parity_curve.beta, abs=1e-4)
    assert kernel_row.verdict == tree_row.verdict == "no_prediction"


def test_option_tables_list_every_option_of_curve_command():
    first_cells = re.findall(r"^\| (`-.*?`) \|", read_page("own-data.md"), re.MULTILINE)
    documented_options = set(re.findall(r"`(--[\w-]+)", " ".join(first_cells)))
    actual_options = set(re.findall(r"--\w[\w-]*", create_parser().format_help()))
    assert documented_options == actual_options - {"--help"}


def test_methods_page_lists_every_builtin_observable():
    section = read_page("methods.md").split("\n## Observables\n")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE)
    builtin_names = {
        name
        for name, observable in OBSERVABLES.items()
        if observable.measure.__module__ == "isokernels.study.observables"
    }
    assert set(re.findall(r"\w+", " ".join(first_cells))) == builtin_names


def test_example_file_equals_load_digits():
    (entry,) = yaml.safe_load((ROOT / "examples/digits.yaml").read_text())["experiments"].values()
    data_file = DataFile(**entry["data"] | {"path": str(ROOT / "examples/digits.csv")})
    dataset = read_dataset(data_file, True)
    assert np.array_equal(dataset.X, X)
    assert np.array_equal(dataset.y, np.where(DIGITS % 2, -1, 1))


def test_mnist_table_equals_published_results():
    published_cells = []
    for name in "mnist", "fashion_mnist":
        exponents = pd.read_csv(ROOT / f"examples/results/{name}/exponents.csv")
        for row in exponents.query("observable in ('test_error', 'sign_error')").itertuples():
            published_cells.append(f"{-row.slope:.3f} ± {(row.ci_high - row.ci_low) / 2:.3f}")
    documented_cells = re.findall(r"\d\.\d{3} ± \d\.\d{3}", read_page("own-data.md"))
    assert sorted(documented_cells) == sorted(published_cells)
