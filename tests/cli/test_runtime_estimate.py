import pytest

from isokernels.cli.runtime_estimate import RuntimeEstimator, Task


def create_estimator(estimated_seconds, slot_count=1, has_queue=False):
    tasks = {index: Task("train", "x", seconds) for index, seconds in enumerate(estimated_seconds)}
    return RuntimeEstimator(tasks, slot_count, has_queue)


def test_fraction_counts_work_and_not_jobs():
    estimator = create_estimator([91, *[1] * 9])
    for job_id in range(1, 10):
        estimator.start_job(job_id, now=job_id - 1)
        estimator.finish_job(job_id, now=job_id)
    assert estimator.estimate_fraction_done(now=9) == pytest.approx(0.09)
    estimator.start_job(0, now=9)
    assert estimator.estimate_fraction_done(now=50) == pytest.approx(0.5)
    assert estimator.estimate_remaining_seconds(now=50) == pytest.approx(50)
    assert 0.9 < estimator.estimate_fraction_done(now=10_000) < 1


@pytest.mark.parametrize("runtime_ratio", [0.3, 4])
@pytest.mark.parametrize("concurrency", [1, 2])
def test_remaining_time_adapts_to_runtime_ratio_and_concurrency(runtime_ratio, concurrency):
    estimator, job_seconds = create_estimator([60] * 100, slot_count=2), 60 * runtime_ratio
    assert estimator.estimate_remaining_seconds(now=0) == 3000
    for job_id in range(20):
        start_time = job_id // concurrency * job_seconds
        estimator.start_job(job_id, start_time)
        estimator.finish_job(job_id, start_time + job_seconds)
    now = 20 / concurrency * job_seconds
    assert estimator.estimate_remaining_seconds(now) == pytest.approx(4 * now, rel=0.05)


def test_slow_short_jobs_do_not_inflate_long_jobs():
    estimator, now = create_estimator([1] * 50 + [100] * 3), 0
    for job_id in range(52):
        estimator.start_job(job_id, now)
        estimator.finish_job(job_id, now := now + (5 if job_id < 50 else 100))
    assert estimator.estimate_remaining_seconds(now) == pytest.approx(100, rel=0.05)


def test_single_job_is_not_divided_among_cores():
    estimator = create_estimator([100], slot_count=8)
    estimator.start_job(0, now=0)
    assert estimator.estimate_remaining_seconds(now=0) == 100
    assert estimator.describe_running_tasks() == ["train x"]


def test_retry_does_not_lower_fraction():
    estimator = create_estimator([100])
    estimator.start_job(0, now=0)
    fraction = estimator.estimate_fraction_done(now=50)
    estimator.stop_job(0, now=50)
    assert estimator.estimate_fraction_done(now=51) == fraction


def test_remaining_time_on_cluster_includes_queue():
    estimator = create_estimator([1] * 10 + [9] * 10, slot_count=20, has_queue=True)
    for job_id in range(10):
        estimator.start_job(job_id, now=0)
        estimator.finish_job(job_id, now=6 * (job_id + 1))
    assert estimator.estimate_remaining_seconds(now=60) == pytest.approx(540)
