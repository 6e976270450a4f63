"""Explain why jobs failed, from the end of their logs or else from their exit status."""

import shutil
import signal
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from isokernels.pipeline.job_params import CAUSE_PREFIX
from isokernels.terminal import escape_control_characters, format_count

_MAX_LISTED_CASES = 8
_MIN_FREE_BYTES = 2**20  # a job that fills the disk frees its temporary file as it fails


@dataclass(frozen=True)
class JobFailure:
    """What is known about a failed job."""

    stage: str
    subject: str  # the job's case or experiment
    title: str  # the subject and the realizations
    log_path: str
    return_code: int | None = None  # of a local job
    executor_message: str = ""  # of a cluster job

    def determine_cause(self) -> str:
        """Return one line that explains the failure."""
        with suppress(OSError):
            log_text = Path(self.log_path).read_text("utf-8", "replace")
            _, separator, cause = log_text.rpartition(f"\n{CAUSE_PREFIX}")
            if separator:
                return escape_control_characters(cause)
        if shutil.disk_usage(".").free < _MIN_FREE_BYTES:
            return "No space left on device"
        if self.return_code is None:
            return escape_control_characters(self.executor_message) or "no cause was reported"
        # `subprocess` negates the number of a signal, and a shell adds 128 to it.
        signal_number = -self.return_code if self.return_code < 0 else self.return_code - 128
        if signal_number == signal.SIGKILL:
            return "it was killed, most likely for lack of memory"
        if signal_number in signal.valid_signals():
            return (
                f"it was terminated by signal {signal_number} ({signal.strsignal(signal_number)})"
            )
        return f"it exited with status {self.return_code} and logged no cause: see the output above"

    def __str__(self) -> str:
        title = escape_control_characters(self.title)
        return f"{self.stage} {title} failed: {self.determine_cause()}"


def format_failure_summary(failures: list[JobFailure], directory: Path) -> list[str]:
    """Return the log path and the cause of the first failed batch of each case.

    `directory` is the run's working directory, as the user gave it.
    """
    failures_by_case = defaultdict(list)
    for failure in sorted(failures, key=lambda failure: failure.title):
        failures_by_case[failure.stage, failure.subject].append(failure)
    listed = [batches[0] for batches in failures_by_case.values()][:_MAX_LISTED_CASES]
    lines = [f"{format_count(len(failures), 'job')} failed. Completed outputs are kept."]
    if omitted_count := len(failures_by_case) - len(listed):
        lines[0] += f" Besides those below, {format_count(omitted_count, 'other case')} failed."
    for failure in listed:
        log_path = escape_control_characters(directory / failure.log_path)
        lines += [f"See {log_path}", f"isokernels: {failure}"]
    return lines
