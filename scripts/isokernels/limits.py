"""The limits of a computation: float64 precision and available memory."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

EPS = sys.float_info.epsilon
GB = 1e9


class PrecisionError(ArithmeticError):
    """Signal that float64 rounding would determine the result.

    The message names the kernel or tolerance at fault, and the remedies.

    Examples
    --------
    >>> import numpy as np
    >>> from isokernels import Gaussian, PrecisionError, RidgelessRegressor
    >>> X = np.linspace(0, 1, 50)[:, None]
    >>> try:
    ...     RidgelessRegressor(Gaussian(bandwidth=100.0)).fit(X, X[:, 0])
    ... except PrecisionError:
    ...     print("too smooth for these points")
    too smooth for these points
    """


def get_max_full_matrix_size(dimension: int) -> int:
    """Return the training size up to which the full kernel matrix is as fast as a working set."""
    return min(900 + 20 * dimension, 4096)


def get_memory_limit(root: Path = Path("/")) -> int:
    """Return the bytes allowed by the machine, the control group and the SLURM allocation."""
    limits = [psutil.virtual_memory().total, *_read_cgroup_limits(root)]
    cpu_count = int(os.environ.get("SLURM_CPUS_ON_NODE", 1))
    for name, multiplier in ("SLURM_MEM_PER_NODE", 1), ("SLURM_MEM_PER_CPU", cpu_count):
        limits.append(int(os.environ.get(name, 0)) * multiplier * 2**20)
    return min(filter(None, limits))


def _read_cgroup_limits(root: Path) -> Iterator[int]:
    """Yield the byte limits of this process's control group (version 1 or 2) and its ancestors."""
    membership_path = root / "proc/self/cgroup"
    for line in membership_path.read_text().splitlines() if membership_path.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for directory in Path(group.lstrip("/"), name).parents:
            path = root / "sys/fs/cgroup" / controllers / directory / name
            if path.exists() and (limit := path.read_text().strip()).isdigit():
                yield int(limit)


def require_memory(float_count: float, purpose: str) -> None:
    """Raise `MemoryError`, naming `purpose`, unless `float_count` more float64 values fit."""
    required_bytes = 8 * float_count
    if required_bytes < 0.1 * GB:  # querying the system would take longer than a small fit
        return
    used_bytes = psutil.Process().memory_info().rss
    free_bytes = min(psutil.virtual_memory().available, get_memory_limit() - used_bytes)
    if required_bytes > free_bytes:
        raise MemoryError(
            f"{purpose} needs {required_bytes / GB:,.1f} GB of memory, and {free_bytes / GB:,.1f} "
            "GB are free. Use less data or more memory."
        )
