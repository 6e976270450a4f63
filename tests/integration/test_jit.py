"""The compilation cache, across processes that run from separate copies of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import isokernels

SCRIPT = """
import sys, numpy as np
from isokernels.kernels import Laplace
from isokernels.classification.decision import DecisionFunction
f = DecisionFunction(Laplace(9.0), np.eye(2000, 2), np.resize([1.0, -1.0], 2000), 0.0)
f(np.ones((100, 2)))
assert not {"numba", "scipy", "sklearn"} & set(sys.modules)
value = f(np.zeros((2000, 2)) + [2, 0])[0]
assert np.isclose(value, np.exp(-1 / 9) - np.exp(-5**0.5 / 9))
from isokernels.kernels.compiled.loops import accumulate_sums
assert sys.modules["isokernels"].__file__.startswith(sys.argv[1])
print(sum(accumulate_sums.stats.cache_hits.values()))
"""


def start_process(directory, cache_directory):
    shutil.copytree(Path(isokernels.__file__).parent, directory / "isokernels")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache_directory)}
    command = [sys.executable, "-c", SCRIPT, str(directory)]
    return subprocess.Popen(command, cwd=directory, env=environment, stdout=subprocess.PIPE)


def read_hit_count(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return int(output)


@pytest.fixture(scope="module")
def cache_entry(tmp_path_factory):
    """The only file in a cache that two processes filled concurrently."""
    root = tmp_path_factory.mktemp("jit")
    processes = [start_process(root / name, root / "cache") for name in "ab"]
    assert min([read_hit_count(process) for process in processes]) == 0
    (path,) = (root / "cache").glob("*/*")
    return path


def test_copies_of_package_share_cache(cache_entry, tmp_path):
    assert read_hit_count(start_process(tmp_path, cache_entry.parents[1])) == 1


@pytest.mark.parametrize("corruption", ["truncated", "overwritten"])
def test_corrupt_entry_is_recompiled_and_replaced(corruption, cache_entry, tmp_path):
    content = cache_entry.read_bytes()
    # Overwriting the start of the machine code leaves a valid pickle.
    tail = b"" if corruption == "truncated" else b"\xff" * 2000 + content[2200:]
    path = tmp_path / "cache/isokernels" / cache_entry.name
    path.parent.mkdir(parents=True)
    path.write_bytes(content[:200] + tail)
    assert read_hit_count(start_process(tmp_path / "first", tmp_path / "cache")) == 0
    assert read_hit_count(start_process(tmp_path / "second", tmp_path / "cache")) == 1


def test_unwritable_cache_is_ignored(tmp_path):
    (tmp_path / "file").touch()
    assert read_hit_count(start_process(tmp_path / "job", tmp_path / "file/cache")) == 0
