from pathlib import Path

import pytest
from workflow_helpers import FIELD, create_run

from isokernels.cli.plan import format_plan


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_plan_omits_completed_jobs():
    run = create_run({"x": FIELD | {"sizes": [8192], "realizations": 64}})

    def get_remaining_minutes():
        return float(format_plan(run)[-1].split()[-2])

    initial_minutes = get_remaining_minutes()
    train_jobs = [job for job in run.list_jobs(["x"]) if job.stage == "train"]
    for job in train_jobs:
        Path(job.output).parent.mkdir(parents=True)
        Path(job.output).touch()
    completed_minutes = sum(job.cost.seconds for job in train_jobs) / 60
    assert completed_minutes > 1
    assert get_remaining_minutes() == pytest.approx(initial_minutes - completed_minutes, abs=0.1)


def test_plan_reports_that_run_would_be_rejected():
    assert "would be rejected" in format_plan(create_run({"x": FIELD | {"sizes": [10**6]}}))[-1]
