"""Compute small `Results`, lay out figures as `save_figure` does, and inspect their text."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from matplotlib.text import Text
from workflow_helpers import create_config

from isokernels.analysis.aggregation import compute_means, split_measurements
from isokernels.analysis.exponents import ExponentFitter
from isokernels.figures import get_figure_spec
from isokernels.figures.panels import finalize_figure
from isokernels.figures.results import Results
from isokernels.figures.theme import use_theme
from isokernels.model_selection.curve_runner import run_with_progress
from isokernels.pipeline.result_tables import read_table, write_table
from isokernels.study.measuring import ObservableMeasurer, create_setup, select_observables
from isokernels.study.problems import create_problem
from isokernels.study.stored_fits import compute_first_fit

STAMP = "test stamp"
SMALL_RUN = {"sizes": [32, 64, 128], "realizations": 3, "test_points": 256}


def render_figure(plot, look=None):
    """Return the figure of `plot()` in `look`, with its layout computed."""
    with use_theme(look):
        figure = plot()
        finalize_figure(figure, STAMP)
        figure.draw_without_rendering()
    return figure


def list_texts(figure):
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def assert_inside_figure(artist, figure):
    """Assert that `artist` lies within `figure`, to 2 pixels."""
    box, bounds = artist.get_window_extent(), figure.bbox.padded(2)
    assert bounds.x0 < box.x0 <= box.x1 < bounds.x1
    assert bounds.y0 < box.y0 <= box.y1 < bounds.y1


def reload_table(table):
    """Return `table` with the column types that a plot job reads from its CSV file."""
    with TemporaryDirectory() as directory:
        write_table(path := Path(directory, "table.csv"), table)
        return read_table(path)


def compute_results(entry, directories=()):
    """Run the experiment `entry` in process, and return its `Results`."""
    config = create_config({"x": SMALL_RUN | entry}, directories)
    experiment, tables = config.experiments["x"], []
    for label, case in experiment.cases.items():
        arrays = config.files.load_dataset(case)[1] if case.dataset else None
        setup = create_setup(case)
        measure = ObservableMeasurer(setup, select_observables(setup, case.observables))
        problem = create_problem(case, arrays)
        measurements = run_with_progress(problem, case.realizations, measure, None, False)
        tables.append(measurements.assign(case=label))
    scalars, _, fold_errors = split_measurements(pd.concat(tables, ignore_index=True))
    fitter = ExponentFitter(experiment, scalars, fold_errors)
    return Results(
        experiment,
        curves=compute_means(scalars, ["case", "p", "observable"]),
        exponents=reload_table(fitter.fit_exponents()),
        local_slopes=reload_table(fitter.fit_local_slopes()),
        first_fit=lambda label: compute_first_fit(experiment.cases[label]),
    )


def render_kind(results, kind):
    spec = get_figure_spec(results.experiment, kind)
    return render_figure(lambda: spec.plot(results))
