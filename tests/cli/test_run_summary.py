import csv
from dataclasses import replace
from pathlib import Path

import pytest
from workflow_helpers import STRIPES, create_config, create_run

from isokernels.cli.run_summary import format_run_summary
from isokernels.pipeline import exponent_table
from isokernels.pipeline.exponent_table import MAX_HEADLINE_ROWS, ExponentTable
from isokernels.pipeline.steps import StepPlanner

ROW = {
    "case": "base",
    "observable": "test_error",
    "variable": "p",
    "slope": -0.5,
    "ci_low": -0.52,
    "ci_high": -0.48,
    "predicted": -0.25,
    "fit_max": 1024,
    "verdict": "agrees",
    "reason": "",
    "floor": "",
    "beta_above_floor": 0.9,
    "beta_above_floor_low": 0.8,
    "beta_above_floor_high": 1.0,
}


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_exponents(name, *changes):
    """Write the exponents of the experiment `name`: a copy of `ROW` for each of `changes`."""
    rows = [{"experiment": name} | ROW | change for change in changes]
    Path("results", name).mkdir(parents=True)
    with Path("results", name, "exponents.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def get_summary_lines(experiments, **top_level_keys):
    planner = StepPlanner(create_run(experiments, **top_level_keys))
    for name in experiments:
        planner.plan_aggregate(name)
        planner.plan_fit(name)
    return [" ".join(line.split()) for line in format_run_summary(planner, Path("out"), width=200)]


def test_summary_lists_final_errors_betas_and_warnings():
    final_error = {"final_mean": 0.012, "final_sem": 0.00041}
    write_exponents(
        "a", final_error, {"observable": "band_width", "slope": -0.7, "verdict": "differs"}
    )
    write_exponents("b", {"predicted": "", "verdict": "no_prediction", "floor": 0.05})
    no_slope = dict.fromkeys(("slope", "ci_low", "ci_high"), "")
    write_exponents("c", no_slope | {"verdict": "undecided", "reason": "too few sizes"})
    lines = get_summary_lines(dict.fromkeys("abc", STRIPES), preset="quick")
    assert "a 1,024 0.0120 ± 0.00041 0.500 ± 0.020 0.250 agrees" in lines
    assert "b 1,024 - 0.500 ± 0.020 - no prediction 0.05, above it β = 0.900 ± 0.100" in lines
    assert "c 1,024 - - 0.250 undecided" in lines
    assert "- c: undecided: too few sizes" in lines
    assert "- Slopes that differ from their prediction: a (1 of 2)." in lines
    assert "Tables: out/results/NAME/" in lines
    text = "\n".join(lines)
    assert "agrees 1, differs 1, undecided 1, no prediction 1" in text
    assert "The preset quick stops at p = " in text
    assert "0.700" not in text


def test_notes_appear_once_and_are_not_warnings(monkeypatch):
    monkeypatch.setattr(
        exponent_table, "get_notes", lambda case: ["both", f"{case.data.dimension}\a"]
    )
    write_exponents("a", {})
    lines = get_summary_lines({"a": STRIPES | {"sweep": {"data.dimension": [2, 3]}}})
    assert lines.count("- a: both") == 1
    assert "Needs attention:" not in lines
    assert r"- a (dimension=3): 3\x07" in lines


def test_long_summary_keeps_headline_experiments_or_first_rows():
    write_exponents("many", *({"case": f"n={index}"} for index in range(MAX_HEADLINE_ROWS + 5)))
    write_exponents("main", {})
    experiments = {"many": STRIPES, "main": STRIPES | {"headline": True}}
    built_in_table = ExponentTable(replace(create_config(experiments), name=""), experiments)
    assert [row.experiment for row in built_in_table.list_headline_rows()] == ["main"]
    lines = get_summary_lines(experiments)
    assert sum("0.500 ± 0.020" in line for line in lines) == MAX_HEADLINE_ROWS
    assert "and 6 more values of β in the tables." in lines
