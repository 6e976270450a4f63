"""Fit a case's estimator at every size, for a batch of realizations."""

from pathlib import Path

from isokernels.model_selection.learners import StorableLearner
from isokernels.model_selection.loop import fit_task, plan_tasks
from isokernels.pipeline.archives import Archive, create_archive
from isokernels.pipeline.stage import JobContext, log, run_stage
from isokernels.study.case import Stage
from isokernels.study.parsing import parse_stage_case
from isokernels.study.problems import create_problem
from isokernels.study.realizations import RealizationRange


def train_models(context: JobContext, points: Path, models: Path) -> None:
    """Fit `context["case"]` on the archive `points`, and write the fits to `models`."""
    case, arrays = parse_stage_case(Stage.TRAINING, context["case"]), Archive(points)
    with create_archive(
        models, lambda: [*arrays.read_provenance(), context.get_provenance()]
    ) as store:
        for realizations in map(RealizationRange._make, context["batch"]):
            problem = create_problem(case.restrict_to(realizations), arrays)
            assert isinstance(problem.learner, StorableLearner)
            for task in plan_tasks(problem, range(realizations.first, realizations.stop)):
                for fit in fit_task(problem, task)[1]:
                    store(task.realization, fit.p, **problem.learner.serialize_fit(fit))
                    log.info("fitted realization %d at p = %d", task.realization, fit.p)


if __name__ == "__main__":
    run_stage(train_models)
