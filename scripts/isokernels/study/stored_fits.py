"""Reading the fits of the train rule back, in place of fitting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from isokernels.model_selection.fits import Fit
from isokernels.model_selection.learners import Learner, StorableLearner
from isokernels.model_selection.loop import CurveProblem, Task, fit_task
from isokernels.model_selection.samples import Sample
from isokernels.study.case import Case
from isokernels.study.problems import create_learner, create_problem


class FitArchive(Protocol):
    """The output of the train rule: arrays grouped by realization and size."""

    def read_group(self, *keys: object) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True)
class _StoredLearner(Learner):
    learner: StorableLearner
    archive: FitArchive

    @property
    def is_deterministic(self) -> bool:  # type: ignore[override]
        return self.learner.is_deterministic

    def fit_sizes(self, sample: Sample, sizes: Sequence[int], realization: int) -> Iterator[Fit]:
        for p in sizes:
            yield self.learner.restore_fit(sample, p, self.archive.read_group(realization, p))


def create_stored_problem(
    case: Case, points: Mapping[str, np.ndarray], models: FitArchive
) -> CurveProblem:
    """Return the curve of `case`, with a learner that reads its fits from `models`."""
    learner = _StoredLearner(create_learner(case), models)
    return replace(create_problem(case, points), learner=learner)


def load_first_fit(
    case: Case, points: Mapping[str, np.ndarray], models: FitArchive
) -> tuple[Sample, Fit]:
    """Return realization 0 and its stored fit at the largest size."""
    return _get_last_fit(create_stored_problem(case, points, models))


def compute_first_fit(case: Case) -> tuple[Sample, Fit]:
    """Return realization 0 of a data model and its fit at the largest size, training it now."""
    return _get_last_fit(create_problem(case))


def _get_last_fit(problem: CurveProblem) -> tuple[Sample, Fit]:
    sample, fits = fit_task(problem, Task(0, problem.sizes))
    *_, last_fit = fits
    return sample, last_fit
