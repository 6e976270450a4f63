"""Manifests record the digest of a step's parameters and the checksums of its files.

Tables and figures have fixed names, so neither their names nor their modification times show
whether they match the config. Manifests do, and they move with the results directory.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from isokernels.pipeline.layout import CACHE_DIRECTORY, MANIFEST_DIRECTORY
from isokernels.storage import read_json, write_json

_LEGACY_DIRECTORY = Path("results", ".receipts")  # of release 0.2


def get_manifest_path(job_key: str) -> str:
    """Return the manifest of the step `job_key`, such as "fit/sphere"."""
    return f"{MANIFEST_DIRECTORY}/{job_key}.json"


def compute_checksums(paths: Iterable[Path]) -> dict[str, str]:
    """Return the SHA-256 of each existing file. That of a cache file is empty: its name is one."""
    return {
        str(path): "" if is_cached else hashlib.sha256(path.read_bytes()).hexdigest()
        for path in paths
        if (is_cached := path.is_relative_to(CACHE_DIRECTORY)) or path.is_file()
    }


def write_manifest(path: Path, digest: str, checksums: dict[str, str]) -> None:
    """Write the manifest of a step that has succeeded."""
    sizes = {name: Path(name).stat().st_size for name, checksum in checksums.items() if checksum}
    write_json(path, {"digest": digest, "files": checksums, "sizes": sizes}, indent=1)


def read_manifest(job_key: str) -> dict[str, Any]:
    """Return the manifest of a step, with empty values if it has none."""
    directory = MANIFEST_DIRECTORY if MANIFEST_DIRECTORY.exists() else _LEGACY_DIRECTORY
    return {"digest": None, "files": {}, "sizes": {}} | read_json(directory / f"{job_key}.json")


def is_up_to_date(job_key: str, digest: str) -> bool:
    """Return whether the step last ran with `digest`, and none of its files has changed since."""
    manifest = read_manifest(job_key)
    checksums = manifest["files"]
    return manifest["digest"] == digest and compute_checksums(map(Path, checksums)) == checksums


def migrate_legacy_manifests() -> None:
    """Move the manifests of release 0.2 to their present directory."""
    if _LEGACY_DIRECTORY.is_dir() and not MANIFEST_DIRECTORY.exists():
        _LEGACY_DIRECTORY.rename(MANIFEST_DIRECTORY)
