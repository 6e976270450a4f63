"""Allow one run at a time in a working directory.

Snakemake's own lock outlives a killed run and needs `--unlock`. This one ends with its process.
"""

import atexit
import os
import socket
from functools import cache
from pathlib import Path
from typing import IO

import psutil

from isokernels.errors import ConfigError
from isokernels.pipeline.layout import STATE_DIRECTORY

LOCK_PATH = STATE_DIRECTORY.with_suffix(".lock")
PID_FILE_DIRECTORY = STATE_DIRECTORY / "pids"

_IN_USE_MESSAGE = "another run is in progress in this directory: wait for it, or use --directory"


@cache  # the cached file stays open, and so locked, until the process exits
def lock_working_directory() -> IO[str]:
    """Lock the working directory until this process exits, or raise `ConfigError`."""
    STATE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    lock_file = LOCK_PATH.open("w")
    try:
        import fcntl

        fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock_file.close()
        raise ConfigError(_IN_USE_MESSAGE) from None
    except (ImportError, OSError):  # some cluster file systems do not support flock
        _lock_with_pid_file()
    return lock_file


def _lock_with_pid_file() -> None:
    """Register this process, and raise if another registered process may still be running.

    Each process writes its file before it reads the others, so two can never both proceed.
    """
    PID_FILE_DIRECTORY.mkdir(exist_ok=True)
    own_path = (PID_FILE_DIRECTORY / f"{os.getpid()}@{socket.gethostname()}").absolute()
    own_path.touch()
    try:
        for path in set(own_path.parent.glob("*@*")) - {own_path}:
            _remove_stale_pid_file(path)
    except ConfigError:
        own_path.unlink()
        raise
    atexit.register(own_path.unlink, missing_ok=True)


def _remove_stale_pid_file(path: Path) -> None:
    """Delete `path` if its process has exited, and raise otherwise."""
    pid, _, host = path.name.partition("@")
    if host != socket.gethostname() or psutil.pid_exists(int(pid)):
        raise ConfigError(f"{_IN_USE_MESSAGE}. If process {pid} on {host} has ended, delete {path}")
    path.unlink(missing_ok=True)
