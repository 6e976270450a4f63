"""Display a run's progress: a tqdm bar in a terminal, and an occasional plain line in a file."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import Any, TextIO

from isokernels.cli.failures import JobFailure
from isokernels.cli.runtime_estimate import RuntimeEstimator
from isokernels.terminal import format_count, format_duration, get_width, print_lines

_MIN_LINE_INTERVAL_SECONDS, _MAX_LINE_INTERVAL_SECONDS = 10, 1800
_FAILURE_DELAY_SECONDS = 5  # if the run ends sooner after a failure, its summary is enough


class ProgressDisplay:
    """Write progress and messages to `stream`, without letting them overwrite each other."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self._is_terminal = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._bar: Any = None
        self._last_line_time, self._last_decile = 0.0, 0
        self._failure_times: dict[str, float] = {}  # by subject
        self._reported_subjects: set[str] = set()

    def update(
        self,
        estimator: RuntimeEstimator,
        now: float,
        failures: Collection[JobFailure] = (),
        is_stopping: bool = False,
    ) -> None:
        """Show the state of the run `now` seconds after its start."""
        self._report_failures(failures, now)
        fraction, tasks = estimator.estimate_fraction_done(now), estimator.describe_running_tasks()
        remaining = f"about {format_duration(estimator.estimate_remaining_seconds(now))} left"
        status = f"{int(100 * fraction):3}% after {format_duration(now)}, "
        status += "stopping" if is_stopping else remaining
        status += f", {format_count(len(failures), 'job')} failed" if failures else ""
        if not self._is_terminal:
            self._print_status_if_due(": ".join([status, *tasks[:1]]), int(10 * fraction), now)
        elif estimator.is_running("verify") or not self._is_in_foreground():
            self.close()  # `verify` prints a table, and a background run shares the prompt
        else:
            self._draw_bar(fraction, f"{status}: {'; '.join(tasks)}" if tasks else status)

    def print_lines(self, *lines: str) -> None:
        """Print `lines` in place of the bar, which the next update draws below them."""
        self.clear()
        print_lines(lines, self.stream)

    def clear(self) -> None:
        """Erase the bar until the next update."""
        if self._bar is not None:
            with suppress(OSError):
                self._bar.clear()

    def close(self) -> None:
        """Erase and release the bar."""
        if self._bar is not None:
            with suppress(OSError):
                self._bar.close()
            self._bar = None

    def _report_failures(self, failures: Collection[JobFailure], now: float) -> None:
        for failure in failures:
            age = now - self._failure_times.setdefault(failure.subject, now)
            if age > _FAILURE_DELAY_SECONDS and failure.subject not in self._reported_subjects:
                self._reported_subjects.add(failure.subject)
                self.print_lines(str(failure))

    def _print_status_if_due(self, status: str, decile: int, now: float) -> None:
        has_advanced = decile > self._last_decile
        interval = _MIN_LINE_INTERVAL_SECONDS if has_advanced else _MAX_LINE_INTERVAL_SECONDS
        if now - self._last_line_time >= interval:
            self._last_line_time, self._last_decile = now, decile
            self.print_lines(status)

    def _draw_bar(self, fraction: float, description: str) -> None:
        column_count = get_width(self.stream) - 1
        if self._bar is None:
            from tqdm import tqdm  # a no-op run draws no bar

            # tqdm hides the bar if the terminal reports no rows, so `nrows` is fixed.
            layout = {"bar_format": "|{bar:20}| {desc}", "ncols": column_count, "nrows": 24}
            self._bar = tqdm(total=1, file=self.stream, leave=False, **layout)  # type: ignore
        self._bar.n, self._bar.ncols = min(fraction, 1), column_count
        with suppress(OSError):
            self._bar.set_description_str(description)

    def _is_in_foreground(self) -> bool:
        with suppress(OSError):
            return os.tcgetpgrp(self.stream.fileno()) == os.getpgrp()
        return True
