"""The thread pool for loops over pairs of points."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_MIN_PARALLEL_PAIR_COUNT = 5e5
_BLAS_LIMIT_LOCK = Lock()  # the BLAS thread limit is global, so only one caller may change it


def run_in_threads(
    function: Callable[[slice], None], parts: Iterable[slice], pair_count: float
) -> None:
    """Call `function` on each of `parts`, in parallel if the work is large enough.

    `pair_count` is the total work, in kernel entries evaluated by numpy.
    """
    thread_count = get_thread_count() if pair_count > _MIN_PARALLEL_PAIR_COUNT else 1
    if thread_count == 1 or not _BLAS_LIMIT_LOCK.acquire(blocking=False):
        for part in parts:
            function(part)
        return
    try:
        with _get_blas_controller().limit(limits=1), ThreadPoolExecutor(thread_count) as executor:
            list(executor.map(function, parts))
    finally:
        _BLAS_LIMIT_LOCK.release()


def get_thread_count() -> int:
    """Return the BLAS thread limit, or else OMP_NUM_THREADS, or else the number of usable CPUs.

    threadpoolctl reports no limit for some BLAS libraries, such as Apple's Accelerate.
    """
    if pools := _get_blas_controller().info():
        return min(pool["num_threads"] for pool in pools)
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # may be a list
    if requested.isdecimal() and int(requested) > 0:
        return int(requested)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
