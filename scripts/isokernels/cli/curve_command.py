"""`isokernels curve`: the learning curve of a data file, without a config."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from isokernels.cli.curve_options import create_config_entry, create_parser, format_option_setting
from isokernels.errors import ParameterError
from isokernels.limits import PrecisionError, require_memory
from isokernels.terminal import escape_control_characters

if TYPE_CHECKING:
    import pandas as pd

    from isokernels.cli.curve_outputs import CurveOutputs
    from isokernels.model_selection.curve_result import LearningCurve
    from isokernels.study.experiment import Experiment

_LABEL = "base"  # of the only case
_OTHER_ERRORS = {"sign_error": "Sign error", "nearest_neighbor_error": "Nearest neighbour"}


def main(arguments: list[str]) -> None:
    """Run the command. Invalid input exits with a one-line message."""
    options = create_parser().parse_args(arguments)
    try:
        _run_command(options)
    except (ValueError, OSError, MemoryError, PrecisionError) as error:
        hint = ". Reduce --max-size" if isinstance(error, MemoryError) else ""
        message = ParameterError.from_error(error).format_message(format_option_setting)
        sys.exit(f"isokernels curve: {escape_control_characters(message)}{hint}")


def _run_command(options: argparse.Namespace) -> None:
    # Deferred, so that --help and a mistyped option answer at once.
    from isokernels.cli.curve_outputs import choose_outputs, format_source_note
    from isokernels.model_selection.curve_runner import collect_curve, run_with_progress
    from isokernels.model_selection.metrics import create_metric
    from isokernels.pipeline.case_defaults import build_case
    from isokernels.pipeline.config import locate_errors
    from isokernels.pipeline.data_files import DataFiles
    from isokernels.plugins import load_plugins
    from isokernels.study.case_costs import estimate_training_cost
    from isokernels.study.case_files import get_notes
    from isokernels.study.experiment import Experiment
    from isokernels.study.measuring import ObservableMeasurer, create_setup, select_observables
    from isokernels.study.problems import create_problem

    for name in "error", "cores", "max_size":
        if (value := getattr(options, name)) is not None and not value > 0:
            raise ValueError(f"--{name.replace('_', '-')} must be above zero, not {value:g}")
    input_paths = [Path(path) for path in (options.path, options.test) if path]
    outputs = choose_outputs(options.output, input_paths)
    load_plugins([Path(path) for path in options.plugins or ()])
    files = DataFiles()
    with locate_errors(""):
        case = build_case(create_config_entry(options), files, options.max_size)
    memory = estimate_training_cost(case).memory * min(options.cores or 1, case.realizations)
    require_memory(memory / 8, f"training on {case.sizes[-1]:,} rows")
    outputs.csv.parent.mkdir(parents=True, exist_ok=True)
    print(*map(escape_control_characters, get_notes(case)), sep="\n", flush=True)

    problem, setup = create_problem(case, files.load_dataset(case)[1]), create_setup(case)
    measure = ObservableMeasurer(setup, select_observables(setup, case.observables))
    measurements = run_with_progress(problem, case.realizations, measure, options.cores, True)
    default_name = "HardMarginSVC" if case.is_classification else "RidgelessRegressor"
    curve = collect_curve(
        problem,
        measurements,
        name=case.estimator["class"].rpartition(".")[2] if case.estimator else default_name,
        scoring=create_metric(case.scoring, case.is_classification).name,
        is_classification=case.is_classification,
        notes=(*get_notes(case), format_source_note(input_paths[0], outputs.json.parent)),
    )
    experiment = Experiment("curve", "none", {_LABEL: case}, {_LABEL: {}})
    _report_results(experiment, measurements.assign(case=_LABEL), curve, outputs, options.error)


def _report_results(
    experiment: "Experiment",
    measurements: "pd.DataFrame",
    curve: "LearningCurve",
    outputs: "CurveOutputs",
    target_error: float | None,
) -> None:
    from isokernels.analysis.aggregation import compute_means, split_measurements
    from isokernels.analysis.exponents import ExponentFitter
    from isokernels.analysis.forecasts import format_size_forecast
    from isokernels.figures.export import save_figure
    from isokernels.figures.own_data import plot_own_data
    from isokernels.figures.results import Results
    from isokernels.pipeline.result_tables import write_table

    scalars, _, fold_errors = split_measurements(measurements)
    means = compute_means(scalars, ["case", "p", "observable"])
    curve.save(outputs.json)
    write_table(outputs.csv, means.drop(columns="case"))

    fitter = ExponentFitter(experiment, scalars, fold_errors)
    exponents = fitter.fit_exponents()
    print(f"\n{fitter.get_error_curve(_LABEL, 'test_error')}")
    if target_error:
        print(format_size_forecast(curve, target_error))
    print()
    for name, title in _OTHER_ERRORS.items():
        if name in experiment.cases[_LABEL].observables:
            print(f"{title}: {fitter.get_error_curve(_LABEL, name)}".replace("\n", "\n  "))
    if (dimension := exponents.dimension.iloc[0]) > 0:
        print(f"Effective dimension: {dimension:.1f}")

    results = Results(experiment, curves=means, exponents=exponents)
    save_figure([outputs.pdf, outputs.png], lambda: plot_own_data(results), "", {"stamp": False})
    print("\nWrote {}, {}, {} and {}".format(*map(escape_control_characters, outputs)))
