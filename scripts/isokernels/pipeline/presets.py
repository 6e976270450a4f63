"""Presets: how a run scales its experiments, and how it splits them into jobs."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from isokernels.limits import GB, get_memory_limit
from isokernels.parameters import Count, Positive, parameters
from isokernels.study.case import Case, DoublingSizes, TestPoints
from isokernels.study.case_costs import estimate_evaluation_cost, estimate_training_cost
from isokernels.study.costs import MB, Cost
from isokernels.study.dependencies import create_input
from isokernels.study.observables import OBSERVABLES
from isokernels.study.realizations import RealizationRange

Batch = list[RealizationRange]  # the realizations of one job

# The cost of starting Python and importing, by stage.
_STARTUP_COSTS = {
    "generate": Cost(seconds=0.3, memory=100 * MB),
    "train": Cost(seconds=1.5, memory=260 * MB),
    "evaluate": Cost(seconds=0.4, memory=160 * MB),
}


@parameters
class Preset:
    """An entry of `presets`. See docs/configuration.md."""

    max_size: Annotated[Count, Field(ge=16)] | None = None
    max_realizations: Count | None = None
    max_test_points: TestPoints | None = None
    size_factor: Count = 1
    realization_factor: Count = 1
    batch: Count = 8  # the maximum number of realizations in one job
    batch_seconds: Positive = 30  # long enough to amortize start-up, short enough to parallelize
    memory_gb: Positive | None = None  # the limit for one job; by default, this machine's

    @property
    def memory(self) -> float:
        """The memory limit for one job, in bytes."""
        return self.memory_gb * GB if self.memory_gb else get_memory_limit()

    def scale_case(self, case: Case) -> Case:
        """Return `case` with this preset's sizes, realizations and test points."""
        realizations = case.realizations * self.realization_factor
        return case.replace_params(
            sizes=self._scale_sizes(case),
            realizations=min(realizations, self.max_realizations or realizations),
            taper=0 if self.max_realizations else case.taper,
            test_points=min(case.test_points, self.max_test_points or case.test_points),
        )

    def split_into_batches(self, case: Case) -> list[Batch]:
        """Return the realizations of each job."""
        if case.taper:
            return self._fill_batches(case)
        # A batch is always computed in full, so requesting more realizations repeats no work.
        batch_size, seconds = self.batch, estimate_training_cost(case).seconds
        while batch_size > 1 and batch_size * seconds > self.batch_seconds:
            batch_size //= 2
        starts = range(0, case.realizations, batch_size)
        return [[RealizationRange(start, start + batch_size, case.sizes[-1])] for start in starts]

    def _scale_sizes(self, case: Case) -> tuple[int, ...]:
        sizes = case.sizes
        if self.max_size and sizes[-1] > self.max_size:
            sizes = DoublingSizes(min(sizes[0], self.max_size // 8), self.max_size).list_sizes()
        target_size = sizes[-1] * (1 if case.dataset else self.size_factor)
        while sizes[-1] < target_size:
            extended = case.replace_params(sizes=(*sizes, 2 * sizes[-1]))
            costs = estimate_job_costs(extended, [RealizationRange(0, 1, extended.sizes[-1])])
            if max(cost.memory for cost in costs.values()) > self.memory:
                break
            sizes = extended.sizes
        return sizes

    def _fill_batches(self, case: Case) -> list[Batch]:
        """Fill each job up to `batch_seconds`, since a taper has many cheap realizations."""
        batches: list[Batch] = []
        seconds_left = 0.0
        for realizations in case.get_realization_ranges():
            seconds = max(estimate_training_cost(case.restrict_to(realizations)).seconds, 0.01)
            first = realizations.first
            while first < realizations.stop:
                if seconds_left < seconds:
                    batches.append([])
                    seconds_left = self.batch_seconds
                stop = min(first + max(int(seconds_left / seconds), 1), realizations.stop)
                batches[-1].append(realizations._replace(first=first, stop=stop))
                first, seconds_left = stop, seconds_left - (stop - first) * seconds
        return batches


def estimate_job_costs(case: Case, batch: Batch) -> dict[str, Cost]:
    """Estimate the cost of the generate, train and evaluate jobs of `batch`."""

    def sum_over_batch(estimate_cost: Callable[[Case], Cost]) -> Cost:
        costs = [
            estimate_cost(case.restrict_to(r)).repeat_serially(r.stop - r.first) for r in batch
        ]
        return Cost(sum(cost.seconds for cost in costs), max(cost.memory for cost in costs))

    costs = {
        "generate": create_input(case, batch).estimate_generation_cost(),
        "train": sum_over_batch(estimate_training_cost),
        "evaluate": sum_over_batch(_estimate_all_observables_cost),
    }
    return {stage: _STARTUP_COSTS[stage] + cost for stage, cost in costs.items()}


def _estimate_all_observables_cost(case: Case) -> Cost:
    cost = estimate_evaluation_cost(case)
    solve_count = max((OBSERVABLES[name].solves for name in case.observables), default=0)
    return cost + estimate_training_cost(case).repeat_serially(solve_count) if solve_count else cost
