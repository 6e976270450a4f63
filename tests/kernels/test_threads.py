import os
from threading import Barrier

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from isokernels import Laplace
from isokernels.kernels import threads


@pytest.fixture
def undetected_blas(monkeypatch):
    """A controller without pools, which is what threadpoolctl gives for Accelerate."""
    controller = ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(threads, "_get_blas_controller", lambda: controller)


def test_matrix_is_independent_of_thread_count(rng):
    X = rng.standard_normal((1600, 3))
    with threadpool_limits(2):
        threaded = Laplace()(X)
    assert np.array_equal(threaded, Laplace()(X))


@pytest.mark.parametrize(
    ("value", "expected"), [("3", 3), ("4,2", 4), ("", 7), ("0", 7), ("many", 7), (None, 7)]
)
def test_thread_count_without_blas_pool(value, expected, undetected_blas, monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 7)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    if value is not None:
        monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert threads.get_thread_count() == expected


def test_parts_run_concurrently_without_blas_pool(undetected_blas, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    barrier, arrivals = Barrier(3, timeout=30), []
    threads.run_in_threads(lambda _: arrivals.append(barrier.wait()), [slice(0)] * 3, 1e9)
    assert sorted(arrivals) == [0, 1, 2]
