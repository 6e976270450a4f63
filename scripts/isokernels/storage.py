"""Atomic file output, with permissions that protect the files that an output derives from."""

import json
import os
import socket
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import psutil

FORMAT_VERSION = 1


@contextmanager
def write_atomically(path: Path, umask: int = 0) -> Iterator[IO[bytes]]:
    """Yield a temporary file that replaces `path` once it is complete and synced to disk.

    The permission bits in `umask` are cleared, in addition to those of the process's umask.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name includes the host and pid, because a job of a killed run may still be writing.
    prefix = f".{path.name}.{socket.gethostname()}."
    for sibling in path.parent.glob(".*.partial"):
        pid = sibling.stem.removeprefix(prefix)
        if pid.isdecimal() and (int(pid) == os.getpid() or not psutil.pid_exists(int(pid))):
            sibling.unlink(missing_ok=True)
    temporary_path = path.with_name(f"{prefix}{os.getpid()}.partial")
    try:
        with create_file(temporary_path, umask) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def create_file(path: Path, umask: int = 0) -> IO[bytes]:
    """Open the new file `path` for writing, without the permission bits in `umask`."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o666 & ~umask))


def compute_umask(sources: Iterable[Path]) -> int:
    """Return the umask under which a copy is no more readable than any file in `sources`.

    The copy is assumed to lie below the working directory. A source is also protected by its
    parent directories, except for those that it shares with the copy.
    """
    umask, working_directory = 0, Path.cwd()
    directory_status = working_directory.stat()
    inherits_group = directory_status.st_mode & stat.S_ISGID or not hasattr(os, "getegid")
    copy_group = directory_status.st_gid if inherits_group else os.getegid()
    for source in map(Path.resolve, sources):
        parents = [path for path in source.parents if not working_directory.is_relative_to(path)]
        for path, other_bit in [(source, stat.S_IROTH), *((p, stat.S_IXOTH) for p in parents)]:
            status = path.stat()
            group_has_access = status.st_mode & (other_bit << 3)
            if not (group_has_access and status.st_mode & other_bit):
                umask |= 0o007 if group_has_access and status.st_gid == copy_group else 0o077
    return umask


def write_json(
    path: Path, content: dict[str, Any], indent: int | None = None, umask: int = 0
) -> None:
    """Write `content` and the format version to `path` atomically."""
    with write_atomically(path, umask) as file:
        text = json.dumps({"format": FORMAT_VERSION} | content, indent=indent, default=float)
        file.write(f"{text}\n".encode())


def read_json(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`, or an empty dict if it is missing or invalid."""
    try:
        content = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
