from pathlib import Path

import pytest

from isokernels.cli.failures import JobFailure, format_failure_summary


@pytest.mark.parametrize(
    ("return_code", "executor_message", "expected"),
    [
        (137, "", "lack of memory"),
        (-9, "", "lack of memory"),
        (-11, "", "signal 11"),
        (1, "", "status 1"),
        (None, "SLURM status is: 'TIMEOUT'.", "'TIMEOUT'."),
    ],
)
def test_job_without_logged_cause_is_explained_by_its_exit(return_code, executor_message, expected):
    failure = JobFailure("train", "x", "x, batch 0", "no.log", return_code, executor_message)
    assert expected in failure.determine_cause()


def test_summary_of_many_failures_is_short():
    failures = [
        JobFailure("train", f"case {case}", f"case {case}, batch {batch}", "no.log", None, "why")
        for case in range(10, 40)
        for batch in range(4)
    ]
    lines = format_failure_summary(failures, Path())
    assert "120 jobs failed" in lines[0]
    assert "22 other cases" in lines[0]
    assert lines[-1] == "isokernels: train case 17, batch 0 failed: why"
