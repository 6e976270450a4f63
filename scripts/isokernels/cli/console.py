"""Show a run's progress, and then its summary or its failures, in place of Snakemake's log.

The Snakefile attaches this handler. Registered as a logger plugin, it would have to be named on
every command line, and would have no access to the run's jobs and tables.
"""

import logging
import signal
import sys
import time
import traceback
from subprocess import CalledProcessError
from threading import Event, RLock, Thread, current_thread, main_thread
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from isokernels.cli.failures import JobFailure, format_failure_summary
from isokernels.cli.progress_bar import ProgressDisplay
from isokernels.cli.run_summary import format_bullets, format_run_summary
from isokernels.cli.runtime_estimate import RuntimeEstimator, Task
from isokernels.cli.snakemake_adapter import (
    FAILURE_NOTICE_ORIGINS,
    NOISE_ORIGINS,
    NOTICE_ORIGINS,
    ScheduledJob,
    WorkflowAdapter,
    get_failed_process,
    has_origin,
)
from isokernels.cli.targets import suggest_correction
from isokernels.pipeline.exponent_table import list_case_notes
from isokernels.pipeline.job_params import get_job_key
from isokernels.pipeline.steps import STEP_SECONDS, StepPlanner
from isokernels.terminal import (
    escape_control_characters,
    format_count,
    format_duration,
    get_width,
    print_lines,
)

_REFRESH_SECONDS = 0.5
_NO_HOOKS_MESSAGE = (
    "isokernels: remove --no-hooks. The onstart hook locks the directory and writes the "
    "parameters of the jobs"
)


class ConsoleHandler(LogHandlerBase):
    """A Snakemake log handler that follows a run through its structured events."""

    writes_to_stream = has_filter = has_formatter = True
    writes_to_file = needs_rulegraph = False

    def __init__(self, workflow: WorkflowAdapter, planner: StepPlanner) -> None:
        super().__init__(workflow.output_settings, None)
        self.workflow, self.planner = workflow, planner
        self.has_succeeded: bool | None = None  # set by the hooks `onsuccess` and `onerror`
        self._default_handler: logging.Handler | None = None
        self._display = ProgressDisplay(sys.stderr)
        self._estimator: RuntimeEstimator | None = None
        self._jobs: dict[int, ScheduledJob] = {}
        self._failures: dict[int, JobFailure] = {}
        self._failed_processes: list[CalledProcessError] = []
        self._start_time = time.monotonic()
        self._is_executing = self._is_interrupted = False
        self._closed_event, self._display_lock = Event(), RLock()

    def attach_to_logger(self) -> None:
        """Attach the handler to Snakemake's logger. A dry run keeps Snakemake's own output."""
        if not self.workflow.is_dry_run:
            self._default_handler = self.workflow.add_log_handler(self)

    def start_progress(self, jobs: list[ScheduledJob]) -> None:
        """Announce `jobs`, which are about to run, and start the progress display."""
        self._jobs = {job.job_id: job for job in jobs}
        tasks = {job.job_id: self._create_task(job) for job in jobs}
        if is_local := self.workflow.is_local:
            slot_count = self.workflow.core_count
        else:
            slot_count = min(self.workflow.node_count or len(tasks), len(tasks))
        self._estimator = RuntimeEstimator(tasks, slot_count, has_queue=not is_local)
        self._start_time = time.monotonic()
        if current_thread() is main_thread():
            self._observe_signal(signal.SIGINT)
            self._observe_signal(signal.SIGTERM)
        if self.workflow.is_quiet("progress"):
            return
        target = format_count(slot_count, "core") if is_local else "the cluster"
        notes = list_case_notes(self.planner.config, self.planner.list_requested_names("aggregate"))
        self._display.print_lines(
            f"Running {format_count(len(tasks), 'job')} on {target}. --verbose shows each one.",
            *format_bullets(notes, get_width(sys.stderr)),
        )
        if self._default_handler:
            Thread(target=self._refresh_until_closed, args=[self._estimator], daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        """Update the display from `record`, or pass it to the default handler if it is relevant."""
        try:
            with self._display_lock:
                is_handled = self._handle_event(record)
                if not is_handled and self._default_handler and self._is_relevant(record):
                    self._display.clear()
                    self._default_handler.handle(record)
        except Exception:  # a bug in the display must not end the run
            self.handleError(record)

    def close(self) -> None:
        """Print the outcome. Snakemake calls this after its last record, even in a no-op run."""
        super().close()
        if self._closed_event.is_set():
            return
        self._closed_event.set()
        try:
            with self._display_lock:
                self._display.close()
                self._print_outcome()
        except Exception:  # Snakemake would discard it
            traceback.print_exc()

    def _observe_signal(self, signal_number: int) -> None:
        """Record the signal before Snakemake handles it, since it emits no event for one."""
        previous_handler = signal.getsignal(signal_number)
        if callable(previous_handler):

            def handle_signal(*arguments: Any) -> None:
                self._is_interrupted = True
                previous_handler(*arguments)

            signal.signal(signal_number, handle_signal)

    def _handle_event(self, record: Any) -> bool:
        """Update the state from `record`, and return whether that replaces printing it."""
        event, exception = getattr(record, "event", None), getattr(record, "exception", None)
        if event == LogEvent.WORKFLOW_STARTED:
            self._is_executing = True
            if correction := suggest_correction(self.workflow.targets, self.workflow.rule_names):
                sys.exit(f"isokernels: {correction}")
            if self.workflow.skips_hooks:
                sys.exit(_NO_HOOKS_MESSAGE)
        elif exception == "MissingRuleException" and (
            paths := self.workflow.list_unknown_targets()
        ):
            path = escape_control_characters(paths[0])
            self._display.print_lines(f"isokernels: no rule makes {path}. plan lists the figures")
        elif self._estimator is None:
            return False
        elif event == LogEvent.JOB_INFO:
            self._estimator.start_job(record.jobid, self._get_elapsed_seconds())
            if failure := self._failures.pop(record.jobid, None):
                self._display.print_lines(f"Trying again: {failure}")
        elif event == LogEvent.JOB_FINISHED:
            self._estimator.finish_job(record.job_id, self._get_elapsed_seconds())
        elif event == LogEvent.ERROR and (process := get_failed_process()):
            self._failed_processes.append(process)
        elif event == LogEvent.JOB_ERROR and record.jobid in self._jobs:
            self._estimator.stop_job(record.jobid, self._get_elapsed_seconds())
            self._record_failure(self._jobs[record.jobid], record.rule_msg or "")
        else:  # Snakemake's closing errors only say that some job failed
            is_closing_error = has_origin(record, FAILURE_NOTICE_ORIGINS) or (
                event == LogEvent.ERROR and self.has_succeeded is False
            )
            return is_closing_error and (bool(self._failures) or self._is_interrupted)
        return True

    def _is_relevant(self, record: logging.LogRecord) -> bool:
        if self._is_executing and record.levelno < logging.WARNING:
            return has_origin(record, NOTICE_ORIGINS)
        return not has_origin(record, NOISE_ORIGINS)

    def _record_failure(self, job: ScheduledJob, executor_message: str) -> None:
        task, params = (
            self._create_task(job),
            self.planner.get_job_params(get_job_key(job.params_path)),
        )
        processes = [
            process for process in self._failed_processes if job.params_path in process.cmd
        ]
        return_code = processes[-1].returncode if processes else None
        self._failures[job.job_id] = JobFailure(
            task.stage, task.subject, params["title"], job.log_path, return_code, executor_message
        )

    def _create_task(self, job: ScheduledJob) -> Task:
        key = get_job_key(job.params_path)
        if step := self.planner.steps.get(key):
            return Task(step.stage, step.name, STEP_SECONDS[step.stage])
        cached_job = self.planner.run.jobs_by_key[key]
        subject = escape_control_characters(cached_job.case_title.removesuffix(" (base)"))
        threads = job.threads if self.workflow.is_local else 1
        return Task(cached_job.stage, subject, cached_job.cost.seconds, threads)

    def _refresh_until_closed(self, estimator: RuntimeEstimator) -> None:
        while not self._closed_event.wait(_REFRESH_SECONDS):
            with self._display_lock:
                if not self._closed_event.is_set():
                    failures = self._failures.values()
                    stops_on_failure = bool(failures) and not self.workflow.keeps_going
                    is_stopping = self._is_interrupted or stops_on_failure
                    self._display.update(
                        estimator, self._get_elapsed_seconds(), failures, is_stopping
                    )

    def _print_outcome(self) -> None:
        workflow = self.workflow
        has_succeeded = self.has_succeeded or workflow.has_nothing_to_do
        if self._is_interrupted and not has_succeeded:
            self._display.print_lines("isokernels: stopped. The same command resumes the run.")
        elif self._failures:
            failures = list(self._failures.values())
            self._display.print_lines(*format_failure_summary(failures, workflow.directory))
        elif has_succeeded and not workflow.is_quiet("all"):
            if workflow.targets == {"plan"} or workflow.is_touch_run:
                return
            duration = format_duration(self._get_elapsed_seconds())
            self._display.print_lines(f"Done in {duration}." if self._jobs else "Up to date.")
            if workflow.targets == {"verify"}:
                print_lines(["This run matches the published one."], sys.stdout)
            elif not self.planner.list_stale_steps():  # --until can leave some
                include_notes = not self._jobs or workflow.is_quiet("progress")
                width = get_width(sys.stdout)
                lines = format_run_summary(self.planner, workflow.directory, width, include_notes)
                print_lines(lines, sys.stdout)

    def _get_elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time
