"""Fail unless each experiment in a results directory has the same tables in a baseline directory.

Usage: compare_tables.py RESULTS_DIRECTORY BASELINE_DIRECTORY
"""

import sys
from pathlib import Path

import pandas as pd

TOLERANCE = 5e-3  # another environment's BLAS can change a fit within the solver's `tol`
COMPARED_TABLES = {
    "curves.csv": (["case", "p", "observable", "mean"], {"rtol": TOLERANCE, "atol": 0}),
    "exponents.csv": (["case", "observable", "slope"], {"rtol": 0, "atol": TOLERANCE}),
}

results_directory, baseline_directory = map(Path, sys.argv[1:])
experiments = sorted(path.parent.name for path in results_directory.glob("*/curves.csv"))
if not experiments:
    sys.exit(f"no tables in {results_directory}")
for experiment in experiments:
    for file_name, (columns, tolerances) in COMPARED_TABLES.items():
        actual_path = results_directory / experiment / file_name
        expected_path = baseline_directory / experiment / file_name
        actual, expected = (pd.read_csv(path)[columns] for path in (actual_path, expected_path))
        pd.testing.assert_frame_equal(actual, expected, **tolerances)
        is_identical = actual_path.read_bytes() == expected_path.read_bytes()
        outcome = "identical" if is_identical else "within tolerance"
        print(f"{results_directory.parent.name}: {experiment}/{file_name} is {outcome}")
