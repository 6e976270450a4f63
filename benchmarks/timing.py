"""Timers, subprocess isolation and the command line that the benchmarks share."""

import argparse
import inspect
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

Row = dict[str, Any]
Rows = Iterator[Row]

MIN_TRAIN_SIZE = 250


def time_call(function: Callable[..., object], *arguments: Any, repeats: int = 1) -> float:
    """Return the minimum wall-clock time of `repeats` calls of `function`, in seconds."""
    durations = []
    for _ in range(repeats):
        start_time = time.perf_counter()
        function(*arguments)
        durations.append(time.perf_counter() - start_time)
    return min(durations)


def get_train_sizes(max_size: int) -> list[int]:
    """Return the halvings of `max_size` that are at least `MIN_TRAIN_SIZE`, in increasing order."""
    halvings = (max_size >> shift for shift in reversed(range(max_size.bit_length())))
    return [size for size in halvings if size >= MIN_TRAIN_SIZE]


def compute_laplace_matrix(X: np.ndarray, bandwidth: float) -> np.ndarray:
    """Return the full Laplace kernel matrix of `X`, from scikit-learn's distances and in place."""
    matrix = euclidean_distances(X)
    matrix *= -1 / bandwidth
    return np.exp(matrix, out=matrix)


def fit_precomputed_svc(X: np.ndarray, y: np.ndarray, bandwidth: float = 100.0) -> SVC:
    """Fit scikit-learn's `SVC` with a hard margin on the full Laplace kernel matrix of `X`."""
    return SVC(kernel="precomputed", C=1e20).fit(compute_laplace_matrix(X, bandwidth), y)


def run_in_subprocess(
    function: Callable[..., Row], *arguments: Any, thread_count: int = 1, python: str = ""
) -> Row:
    """Return the row of `function(*arguments)` from a new process, with its peak memory.

    `python` is the interpreter, by default this one. That of another checkout runs the same
    benchmark against that checkout's package.
    """
    script = Path(inspect.getfile(function))
    call = f"{script.stem}.{function.__name__}(*{arguments!r})"
    program = f"import timing, {script.stem}; timing.print_row({call})"
    environment = {"OMP_NUM_THREADS": str(thread_count), "OPENBLAS_THREAD_TIMEOUT": "10"}
    command = [python or sys.executable, "-B", "-c", program]
    output = subprocess.check_output(command, cwd=script.parent, env=os.environ | environment)
    return json.loads(output)


@contextmanager
def use_empty_numba_cache() -> Iterator[None]:
    """Give the subprocesses that start in this context a new, empty numba cache."""
    with TemporaryDirectory() as directory, patch.dict(os.environ, NUMBA_CACHE_DIR=directory):
        yield


def print_row(row: Row) -> None:
    """Print `row` as JSON, with the peak resident memory of this process."""
    # getrusage would report the parent's peak, which a new process inherits.
    peak_kib = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    print(json.dumps(row | {"peak GB": int(peak_kib) * 1024 / 1e9}))


def main(*sections: Callable[..., Rows], **path_options: str) -> None:
    """Print the table of each section named on the command line, or of all, on one thread.

    `path_options` maps the name of an option to its help text. The option's value is passed to
    each section that has a parameter of that name.
    """
    sections_by_name = {section.__name__: section for section in sections}
    valid_names = ", ".join(sections_by_name)
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", help=valid_names)
    for option, help_text in path_options.items():
        parser.add_argument(f"--{option}", default="", help=help_text, type=_parse_existing_path)
    arguments = parser.parse_args()
    if unknown_names := set(arguments.sections) - set(sections_by_name):
        parser.error(f"unknown sections {sorted(unknown_names)}. Choose from {valid_names}")
    for name in arguments.sections or sections_by_name:
        section, start_time = sections_by_name[name], time.perf_counter()
        options = {key: getattr(arguments, key) for key in inspect.signature(section).parameters}
        with threadpool_limits(1):
            table = pd.DataFrame(section(**options))
        print(f"\n{name}: {inspect.getdoc(section)} ({time.perf_counter() - start_time:.0f} s)")
        print(table.to_string(index=False, float_format="{:.3g}".format), flush=True)


def _parse_existing_path(path: str) -> str:
    """Return `path` as an absolute path, or "" for an option that was omitted."""
    if path and not Path(path).exists():
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return path and str(Path(path).absolute())
