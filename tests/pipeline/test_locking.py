import atexit
import errno
import fcntl
import os
import socket

import psutil
import pytest

from isokernels.errors import ConfigError
from isokernels.pipeline import locking

lock_uncached = locking.lock_working_directory.__wrapped__


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pid_directory(monkeypatch):
    """The directory of the pid files, on a file system that does not support flock."""

    def fail_flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", fail_flock)
    monkeypatch.setattr(atexit, "register", lambda *_, **__: None)
    locking.PID_FILE_DIRECTORY.mkdir(parents=True)
    return locking.PID_FILE_DIRECTORY


def test_lock_is_exclusive_until_released():
    with lock_uncached(), pytest.raises(ConfigError, match="another run is in progress"):
        lock_uncached()
    lock_uncached().close()


@pytest.mark.parametrize("host", [socket.gethostname(), "another-node"])
def test_second_run_is_rejected_without_flock(pid_directory, host):
    first_run = pid_directory / f"{os.getppid()}@{host}"
    first_run.touch()
    with pytest.raises(
        ConfigError, match=f"another run is in progress.* delete .*{first_run.name}"
    ):
        lock_uncached()
    assert list(pid_directory.iterdir()) == [first_run]


def test_killed_run_does_not_block_without_flock(pid_directory):
    unused_pid = next(pid for pid in range(30_000, 40_000) if not psutil.pid_exists(pid))
    (pid_directory / f"{unused_pid}@{socket.gethostname()}").touch()
    lock_uncached().close()
    assert [path.name.partition("@")[0] for path in pid_directory.iterdir()] == [str(os.getpid())]
