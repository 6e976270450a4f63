import io
import re

import pytest

from isokernels.cli.failures import JobFailure
from isokernels.cli.progress_bar import ProgressDisplay
from isokernels.cli.runtime_estimate import RuntimeEstimator, Task


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


def start_task(seconds, subject="x"):
    estimator = RuntimeEstimator({0: Task("train", subject, seconds)}, slot_count=1)
    estimator.start_job(0, now=0)
    return estimator


@pytest.mark.parametrize(("seconds", "line_count"), [(8, 0), (1000, 9), (36_000, 19)])
def test_file_gets_few_plain_lines(seconds, line_count):
    file, estimator = io.StringIO(), start_task(seconds)
    display = ProgressDisplay(file)
    for now in range(0, seconds, max(seconds // 1000, 1)):
        display.update(estimator, now)
    lines = file.getvalue().splitlines()
    assert len(lines) == line_count
    assert all(re.fullmatch(r" +\d+% after .*, about .* left: train x", line) for line in lines)


def test_terminal_gets_one_clipped_line_that_is_erased(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal = FakeTerminal()
    display = ProgressDisplay(terminal)
    display.update(start_task(100, subject="{x}" * 100), now=50)
    display.close()
    *_, bar, erased, rest = terminal.getvalue().split("\r")
    assert re.match(r"\|\S{10} {10}\|  50% after 50 s, about 50 s left: train \{x\}", bar)
    assert len(bar) < 100
    assert (erased, rest) == (" " * len(bar), "")


def test_failure_in_continuing_run_is_reported_once():
    file, estimator = io.StringIO(), RuntimeEstimator({0: Task("train", "x", 1)}, slot_count=1)
    display = ProgressDisplay(file)
    failures = [JobFailure("train", "y", f"y, batch {i}", "no.log", None, "why") for i in range(2)]
    display.update(estimator, 0, failures)
    assert not file.getvalue()
    for now in range(60):
        display.update(estimator, now, failures)
    assert file.getvalue() == "train y, batch 0 failed: why\n"
