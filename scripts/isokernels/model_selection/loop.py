"""The evaluation loop: for each realization and size, fit a learner and measure the fit.

The library and the `curve` command call `run_loop`. The train rule stores the fits of `fit_task`,
and the evaluate rule calls `run_loop` with a learner that reads them back.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from isokernels.model_selection.fits import Fit
from isokernels.model_selection.learners import Learner
from isokernels.model_selection.samples import DataSource, Sample

_MIN_SIZE_COUNT = 3  # that a slope needs


@dataclass(frozen=True)
class CurveProblem:
    """A learning curve to compute."""

    source: DataSource
    learner: Learner
    sizes: tuple[int, ...]

    @property
    def shared_size(self) -> int | None:
        """The size, if any, whose fit and test are the same in every realization."""
        is_shared = self.learner.is_deterministic and self.source.is_exhaustive(self.sizes[-1])
        return self.sizes[-1] if is_shared else None


class Task(NamedTuple):
    """The sizes of one realization that are fitted in one call."""

    realization: int
    sizes: tuple[int, ...]


class Measurement(NamedTuple):
    """The value of one observable for one fit."""

    realization: int
    p: int
    observable: str
    value: float
    coordinate: float = np.nan  # along the axis of a profile


Measure = Callable[[int, Sample, Iterator[Fit]], Iterable[Measurement]]


def plan_tasks(
    problem: CurveProblem, realizations: Sequence[int], sizes: Sequence[int] | None = None
) -> list[Task]:
    """Return a task for each realization. Only the first one includes the shared size."""
    all_sizes = tuple(problem.sizes if sizes is None else sizes)
    own_sizes = tuple(p for p in all_sizes if p != problem.shared_size)
    later_tasks = [Task(realization, own_sizes) for realization in realizations[1:] if own_sizes]
    return [Task(realizations[0], all_sizes), *later_tasks]


def fit_task(problem: CurveProblem, task: Task) -> tuple[Sample, Iterator[Fit]]:
    """Return the sample of `task`, and its fits, which are computed on demand."""
    sample = problem.source.create_sample(task.realization, problem.sizes)
    return sample, problem.learner.fit_sizes(sample, task.sizes, task.realization)


def run_loop(
    problem: CurveProblem,
    realizations: Sequence[int],
    measure: Measure,
    *,
    sizes: Sequence[int] | None = None,
    n_jobs: int | None = None,
    on_measured: Callable[[int, int], object] = lambda realization, p: None,
) -> list[Measurement]:
    """Fit and measure `sizes`, by default all, in each of `realizations`.

    With `n_jobs`, each process uses one thread, so the results are the same for every value.
    `on_measured` is called with the realization and the size of each finished fit.
    """
    tasks, measurements = plan_tasks(problem, realizations, sizes), list[Measurement]()
    with nullcontext() if n_jobs is None else threadpool_limits(1):
        for row in _run_tasks(problem, tasks, measure, n_jobs):
            if not measurements or measurements[-1][:2] != row[:2]:
                on_measured(row.realization, row.p)
            measurements.append(row)
    shared = [row for row in measurements if row.p == problem.shared_size]
    for realization in realizations[1:]:
        measurements += [row._replace(realization=realization) for row in shared]
    return sorted(measurements, key=lambda row: row[:2])


def _run_tasks(
    problem: CurveProblem, tasks: list[Task], measure: Measure, n_jobs: int | None
) -> Iterator[Measurement]:
    if n_jobs in (None, 1):
        for task in tasks:
            yield from measure(task.realization, *fit_task(problem, task))
        return
    from joblib import Parallel, delayed, parallel_config

    if not problem.learner.is_nested:  # longest first, so that the workers finish together
        tasks = [Task(task.realization, (p,)) for task in tasks for p in task.sizes]
        tasks.sort(key=lambda task: -task.sizes[0])
    with parallel_config(backend="loky", inner_max_num_threads=1):
        parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        for rows in parallel(delayed(_run_task)(problem, task, measure) for task in tasks):
            yield from rows


def _run_task(problem: CurveProblem, task: Task, measure: Measure) -> list[Measurement]:
    return list(measure(task.realization, *fit_task(problem, task)))


def drop_infeasible_sizes(
    problem: CurveProblem, realizations: Sequence[int], measure: Measure, n_jobs: int | None = None
) -> tuple[CurveProblem, list[Measurement]]:
    """Drop the smallest sizes until the estimator fits and predicts in every realization.

    Returns the problem with the remaining sizes, and the measurements at the first of them. If
    fewer than three sizes would remain, the estimator's own exception is raised.
    """
    while True:
        try:
            sizes = problem.sizes[:1]
            return problem, run_loop(problem, realizations, measure, sizes=sizes, n_jobs=n_jobs)
        except Exception:  # estimators report too few rows with many exception types
            if len(problem.sizes) <= _MIN_SIZE_COUNT:
                raise
            problem = replace(problem, sizes=problem.sizes[1:])
