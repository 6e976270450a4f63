"""Compilation decorators and their disk cache. All use of numba's private API is in this module.

numba's `cache=True` keys an entry by the source file's path and modification time, so every frozen
copy of the code would compile again, and it loads machine code without checking it. Here each loop
has one file, which is named by everything its machine code depends on, is written atomically, and
starts with a checksum. If the file is missing, corrupt or unwritable, the loop is compiled.
"""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import register_jitable

_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_CHECKSUM_SIZE = sha256().digest_size

# For helper functions whose sums may be reordered, which lets them vectorize.
register_reduction = register_jitable(_nrt=False, fastmath={"reassoc", "contract"})


def compile_loop(function: Callable[..., Any]) -> Any:
    """Compile `function` on first call. It must not allocate, since reference counting is off."""
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    dispatcher._cache = _SharedCache(function.__name__)
    return dispatcher


class _SharedCache(NullCache):
    def __init__(self, function_name: str) -> None:
        self.function_name = function_name

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        path = self._get_path(sig, target_context.codegen())
        try:
            content = path.read_bytes()
        except OSError:
            return None
        checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != _compute_checksum(path, payload):
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        path, payload = self._get_path(sig, cres.codegen), dumps(cres._reduce())
        temporary_path = path.with_suffix(f".{uuid4().hex}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                temporary_path.write_bytes(_compute_checksum(path, payload) + payload)
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.version_info[:2], numba.__version__, llvmlite.__version__
        cpu_features = codegen.magic_tuple()
        key = sha256(repr((_SOURCES, str(signature), versions, cpu_features)).encode()).hexdigest()
        root = os.getenv("NUMBA_CACHE_DIR") or os.getenv("XDG_CACHE_HOME")
        directory = Path(root or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
        return directory / "isokernels" / f"{self.function_name}-{key[:32]}"


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    """Hash the file name too, so that one loop's entry is never loaded as another's."""
    return sha256(path.name.encode() + payload).digest()
