"""Read files that may be compressed, within the available memory."""

import bz2
import gzip
import lzma
from pathlib import Path
from typing import IO, Any

import numpy as np

from isokernels.limits import require_memory

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CHUNK_BYTES = 2**24
# Peak memory of parsing, in bytes: copies of the content, and Python objects for each line.
_MEMORY_PER_BYTE = 4
_MEMORY_PER_LINE = 200


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix of the file's format: `.csv` for `a.csv.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


def open_binary(path: Path) -> IO[bytes]:
    """Open `path` for reading, decompressing it if its suffix says so."""
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def read_bytes(path: Path, is_text: bool = True) -> bytes:
    """Return the decompressed content, or raise `MemoryError` if parsing it would not fit.

    A compressed file does not state its size, so the estimate is checked after each chunk.
    """
    chunks, required_bytes = [], 0
    with open_binary(path) as file:
        while chunk := file.read(_CHUNK_BYTES):
            chunks.append(chunk)
            line_count = _count_line_ends(chunk) if is_text else 0
            required_bytes += _MEMORY_PER_BYTE * len(chunk) + _MEMORY_PER_LINE * line_count
            require_memory(required_bytes / 8, "reading the file")
    return b"".join(chunks)


def _count_line_ends(chunk: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))) or chunk.count(b"\r")
