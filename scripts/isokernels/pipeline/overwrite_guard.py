"""Reject a run that would replace or delete a file that the workflow did not write.

A step's manifest identifies its outputs by checksum. A killed job, a deleted results directory and
release 0.1 all leave outputs without a manifest, and those are identified by their content.
"""

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from isokernels.errors import ConfigError
from isokernels.figures.export import WORKFLOW_CREATOR, is_saved_figure
from isokernels.pipeline.manifests import read_manifest
from isokernels.storage import read_json

# How the workflow's files start, and how a complete figure ends.
_PREFIXES = {
    ".csv": b"experiment,case,",
    ".json": b'{\n "format": ',
    ".pdf": b"%PDF",
    ".png": b"\x89PNG",
    ".svg": b"<?xml",
}
_TRAILERS = {".pdf": b"%%EOF", ".png": b"IEND", ".svg": b"</svg>"}


def check_inputs_are_not_outputs(inputs: Collection[Path], outputs: Iterable[Path]) -> None:
    """Raise if one of the user's `inputs` is at the path of one of `outputs`."""
    for output in outputs if inputs else ():
        if output.exists() and any(map(output.samefile, inputs)):
            raise ConfigError(
                f"{output} is an input of this config, and the run would replace it. "
                "Move it, or use --directory"
            )


def check_outputs_are_replaceable(job_key: str, outputs: Iterable[Path]) -> None:
    """Raise if any of the `outputs` of the step `job_key` exists and is not the workflow's."""
    manifest = read_manifest(job_key)
    for path in filter(os.path.lexists, outputs):
        checksum, size = manifest["files"].get(str(path)), manifest["sizes"].get(str(path))
        if not (path.is_file() and _is_workflow_output(path, checksum, size)):
            problem = "has changed since the workflow wrote it"
            raise ConfigError(
                f"{path} {problem if checksum else 'was not written by the workflow'}, and the run "
                "would replace it. Move or delete it, or use --directory"
            )


def check_reference_is_replaceable(paths: Iterable[Path]) -> None:
    """Raise if any of `paths`, in the reference directories, exists and was not published."""
    for path in filter(os.path.lexists, paths):
        if path.suffix == ".png":
            table = "exponents.csv" if path.stem == "summary" else f"{path.stem}/exponents.csv"
            table_path = Path("results", "reference", table)
        else:
            table_path = path.with_name("exponents.csv") if path.suffix == ".gz" else path
        if not (
            table_path.is_file() and _has_workflow_content(table_path, table_path.read_bytes())
        ):
            raise ConfigError(f"{path} was not published by the workflow: move or delete it")


def _is_workflow_output(path: Path, checksum: str | None, size: int | None) -> bool:
    content = path.read_bytes()
    if checksum is None:
        return _has_workflow_content(path, content)
    return hashlib.sha256(content).hexdigest() == checksum or _is_truncated(path, content, size)


def _is_truncated(path: Path, content: bytes, full_size: int | None) -> bool:
    """Return whether `content` looks like the start of an output of `full_size` bytes."""
    if not _PREFIXES[path.suffix].startswith(content[: len(_PREFIXES[path.suffix])]):
        return False
    if path.suffix in _TRAILERS:
        return _TRAILERS[path.suffix] not in content[-32:]
    return full_size is None or len(content) < full_size  # release 0.2 recorded no sizes


def _has_workflow_content(path: Path, content: bytes) -> bool:
    if path.suffix == ".csv":
        header = content.partition(b"\n")[0]
        is_empty_join = content == b"experiment\n"
        return is_empty_join or (header.startswith(_PREFIXES[".csv"]) and b",preset" in header)
    if path.suffix == ".json":
        return content.startswith(_PREFIXES[".json"]) and b'"cases"' in content
    return is_saved_figure(path, WORKFLOW_CREATOR) or _is_legacy_figure(path, content)


def _is_legacy_figure(path: Path, content: bytes) -> bool:
    """Recognize a figure of releases 0.1 and 0.2, which named no creator.

    They wrote an undated PDF and SVG, which matplotlib does only on request, beside each PNG. The
    experiment's tables, or else the stamp in the SVG, confirm the figure.
    """
    if b"Matplotlib" not in content or b"isokernels" in content:
        return False
    svg_path, name = path.with_suffix(".svg"), path.stem.partition(".")[0]
    svg = svg_path.read_bytes() if svg_path.is_file() else b""
    if path.suffix == ".png":
        is_undated = bool(svg) and _is_legacy_figure(svg_path, svg)
    else:
        is_undated = b"/CreationDate" not in content and b"<dc:date>" not in content
    if name == "summary":
        has_tables = Path("results", f"exponents{path.stem.removeprefix(name)}.csv").is_file()
    else:
        has_tables = "produced_by" in read_json(Path("results", name, "provenance.json"))
    return is_undated and (has_tables or f"<!-- {name}, preset ".encode() in svg)
