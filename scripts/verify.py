"""Compare this run's curves, slopes and verdicts with the published reference."""

from pathlib import Path

import pandas as pd

from isokernels.analysis.verification import compare_curves, compare_fits, compare_slopes
from isokernels.pipeline.result_tables import read_table
from isokernels.pipeline.stage import JobContext, log, run_stage
from isokernels.storage import read_json


def load_tables(directories: list[Path], table_name: str) -> pd.DataFrame:
    """Concatenate one table of each experiment, with the columns `seed` and `realizations`."""
    tables = []
    for directory in directories:
        cases = read_json(directory / "provenance.json")["cases"].values()
        table = read_table(directory / f"{table_name}.csv")
        table["seed"] = str([case["seed"] for case in cases])
        if "realizations" not in table:
            table["realizations"] = sum(
                case["realizations"] * 4 ** case.get("taper", 0) for case in cases
            )
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def compare_runs(directories: list[Path], reference_directories: list[Path]) -> pd.DataFrame:
    """Return every comparison of the experiments in `directories` with their references."""
    curves = load_tables(directories, "curves")
    exponents = load_tables(directories, "exponents")
    reference_curves = load_tables(reference_directories, "curves")
    comparisons = [
        compare_curves(curves, reference_curves),
        compare_slopes(exponents, curves, reference_curves),
        compare_fits(exponents, load_tables(reference_directories, "exponents")),
    ]
    return pd.concat(comparisons, ignore_index=True)


def verify_run(context: JobContext, exponents: list[Path]) -> None:
    """Print a summary for each experiment, and raise ValueError if any value is a mismatch."""
    directories, reference = [path.parent for path in exponents], Path(context["reference"])
    if not directories:
        raise ValueError(
            f"no experiment of this run is in the reference, {reference}. "
            "Run `verify` with the built-in experiments"
        )
    comparisons = compare_runs(directories, [reference / path.name for path in directories])
    if comparisons.empty:
        raise ValueError(
            "this run and the reference have no case and size in common. "
            "Run `verify` with the built-in cases and `sizes`"
        )

    comparisons["is_mismatch"] = comparisons.relative_deviation > 1
    summary = comparisons.groupby("experiment", sort=False).agg(
        values=("relative_deviation", "size"),
        mismatches=("is_mismatch", "sum"),
        worst=("relative_deviation", "max"),
    )
    report = summary.reset_index().to_string(index=False, float_format="{:.2f}".format)
    mismatches = comparisons[comparisons.is_mismatch]
    log.info("\n%s\n%s", report, mismatches.to_string())
    print(f"{report}\n(worst: the largest difference, in units of its tolerance)", flush=True)
    if len(mismatches):
        worst = mismatches.loc[mismatches.relative_deviation.idxmax()]
        raise ValueError(
            f"{len(mismatches)} of {len(comparisons)} values differ from the reference. The "
            f"worst is {worst.quantity}, for {worst.observable} of {worst.experiment} "
            f"({worst['case']}): {worst.value} against {worst.reference}"
        )


if __name__ == "__main__":
    run_stage(verify_run)
