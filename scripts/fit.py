"""Fit an experiment's slopes, and compare each with its prediction."""

from pathlib import Path

from isokernels.analysis.exponents import ExponentFitter
from isokernels.analysis.rivals import compare_rivals
from isokernels.pipeline.result_tables import read_table, write_table
from isokernels.pipeline.serialization import deserialize_experiment
from isokernels.pipeline.stage import JobContext, run_stage


def fit_slopes(
    context: JobContext,
    measurements: Path,
    fold_errors: Path,
    exponents: Path,
    local_slopes: Path,
    differences: Path,
    rivals: Path,
) -> None:
    """Read the tables `measurements` and `fold_errors`, and write the other four."""
    experiment = deserialize_experiment(context["experiment"])
    fitter = ExponentFitter(experiment, read_table(measurements), read_table(fold_errors))
    write_table(exponents, fitter.fit_exponents())
    write_table(local_slopes, fitter.fit_local_slopes())
    write_table(differences, fitter.fit_differences())
    write_table(rivals, compare_rivals(fitter))


if __name__ == "__main__":
    run_stage(fit_slopes)
