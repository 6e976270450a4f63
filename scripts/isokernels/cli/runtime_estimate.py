"""Estimate a run's progress and remaining time from the estimated and measured job runtimes."""

from collections import Counter, defaultdict
from dataclasses import dataclass

_LONG_JOB_SECONDS = 5  # shorter jobs are dominated by start-up, whose estimate has its own bias
_PRIOR_WEIGHT_SECONDS = 10  # the measured time that weighs as much as the initial estimate
_MAX_RUNNING_FRACTION = 0.9  # the most that a job counts for until it finishes

Category = tuple[str, bool]


@dataclass(frozen=True)
class Task:
    """A job, as far as the estimate is concerned."""

    stage: str
    subject: str  # the job's case or experiment
    estimated_seconds: float
    threads: int = 1

    @property
    def category(self) -> Category:
        """Tasks of one category share a ratio of measured to estimated runtime."""
        return self.stage, self.estimated_seconds > _LONG_JOB_SECONDS


class RuntimeEstimator:
    """Track `tasks`, by job ID, on `slot_count` cores or nodes.

    Every `now` is in seconds since the start of the run. `has_queue` is true on a cluster.
    """

    def __init__(self, tasks: dict[int, Task], slot_count: int, has_queue: bool = False) -> None:
        self._unfinished, self._slot_count, self._has_queue = dict(tasks), slot_count, has_queue
        self._start_times: dict[int, float] = {}
        self._total_seconds = sum(task.estimated_seconds for task in tasks.values())
        self._estimated_seconds: dict[Category, float] = defaultdict(float)  # of finished tasks
        self._measured_seconds: dict[Category, float] = defaultdict(float)
        self._busy_slot_seconds = 0.0  # of attempts that have ended
        self._fraction_done = 0.0

    def start_job(self, job_id: int, now: float) -> None:
        """Record the start of an attempt of the job `job_id`."""
        if job_id in self._unfinished:
            self._start_times[job_id] = now

    def finish_job(self, job_id: int, now: float) -> None:
        """Record that the job `job_id` has succeeded, with its measured duration."""
        if job_id in self._unfinished:
            seconds, task = self.stop_job(job_id, now), self._unfinished.pop(job_id)
            self._estimated_seconds[task.category] += task.estimated_seconds
            self._measured_seconds[task.category] += seconds

    def stop_job(self, job_id: int, now: float) -> float:
        """End an attempt of the job, and return its duration in seconds."""
        if job_id not in self._start_times:
            return 0.0
        seconds = now - self._start_times.pop(job_id)
        self._busy_slot_seconds += seconds * self._unfinished[job_id].threads
        return seconds

    def is_running(self, stage: str) -> bool:
        """Return whether any job of `stage` is running."""
        return any(self._unfinished[job_id].stage == stage for job_id in self._start_times)

    def estimate_fraction_done(self, now: float) -> float:
        """Return the fraction of the estimated work that is done. A retry does not lower it."""
        seconds = sum(self._estimated_seconds.values()) + sum(
            self._unfinished[job_id].estimated_seconds * self._estimate_job_fraction(job_id, now)
            for job_id in self._start_times
        )
        self._fraction_done = max(self._fraction_done, seconds / self._total_seconds)
        return self._fraction_done

    def estimate_remaining_seconds(self, now: float) -> float:
        """Return the wall time until the last task finishes."""
        tasks = self._unfinished
        categories = {task.category for task in tasks.values()}
        ratios = {category: self._get_runtime_ratio(category) for category in categories}
        seconds = {i: task.estimated_seconds * ratios[task.category] for i, task in tasks.items()}
        for job_id in self._start_times:
            seconds[job_id] *= 1 - self._estimate_job_fraction(job_id, now)
        slot_seconds = sum(seconds[job_id] * task.threads for job_id, task in tasks.items())
        lower_bounds = [slot_seconds / self._estimate_busy_slots(now), *seconds.values()]
        if self._has_queue and (fraction := self.estimate_fraction_done(now)):
            # A queued job looks as if it were running, so the average rate is more reliable.
            lower_bounds.append(now * (1 - fraction) / fraction)
        return max(lower_bounds)

    def describe_running_tasks(self) -> list[str]:
        """Return the running tasks, oldest first, with the batches of a case merged."""
        tasks = (self._unfinished[job_id] for job_id in self._start_times)
        counts = Counter(f"{task.stage} {task.subject}" for task in tasks)
        return [f"{name}, {count} jobs" if count > 1 else name for name, count in counts.items()]

    def _get_runtime_ratio(self, category: Category) -> float:
        """Return measured over estimated runtime in `category`, shrunk to the overall ratio."""
        measured, estimated = self._measured_seconds, self._estimated_seconds
        prior = _PRIOR_WEIGHT_SECONDS
        overall_ratio = (sum(measured.values()) + prior) / (sum(estimated.values()) + prior)
        return (measured[category] + prior * overall_ratio) / (estimated[category] + prior)

    def _estimate_job_fraction(self, job_id: int, now: float) -> float:
        task = self._unfinished[job_id]
        expected_seconds = task.estimated_seconds * self._get_runtime_ratio(task.category)
        return min((now - self._start_times[job_id]) / expected_seconds, _MAX_RUNNING_FRACTION)

    def _estimate_busy_slots(self, now: float) -> float:
        """Return the mean number of slots in use. Memory or dependencies can leave some idle."""
        slot_seconds = self._busy_slot_seconds + sum(
            (now - start_time) * self._unfinished[job_id].threads
            for job_id, start_time in self._start_times.items()
        )
        prior = _PRIOR_WEIGHT_SECONDS
        return (slot_seconds + prior * self._slot_count) / (now + prior)
