"""Measure the test error and the other observables of a batch of fitted models."""

from pathlib import Path

from isokernels.model_selection.loop import Measurement, run_loop
from isokernels.pipeline.archives import Archive, create_archive
from isokernels.pipeline.stage import JobContext, run_stage
from isokernels.study.case import Stage
from isokernels.study.measuring import ObservableMeasurer, create_setup, select_observables
from isokernels.study.parsing import parse_stage_case
from isokernels.study.realizations import RealizationRange
from isokernels.study.stored_fits import create_stored_problem


def evaluate_models(context: JobContext, points: Path, models: Path, measurements: Path) -> None:
    """Measure the fits in `models`, trained on `points`, and write the archive `measurements`."""
    case = parse_stage_case(Stage.EVALUATION, context["case"])
    arrays, fits, setup = Archive(points), Archive(models), create_setup(case)
    measure, rows = ObservableMeasurer(setup, select_observables(setup, context["extras"])), []
    for realizations in map(RealizationRange._make, context["batch"]):
        problem = create_stored_problem(case.restrict_to(realizations), arrays, fits)
        rows += run_loop(problem, range(realizations.first, realizations.stop), measure)
    columns = dict(zip(Measurement._fields, zip(*rows, strict=True), strict=True))
    with create_archive(
        measurements, lambda: [*fits.read_provenance(), context.get_provenance()]
    ) as store:
        store("measurements", **columns)


if __name__ == "__main__":
    run_stage(evaluate_models)
