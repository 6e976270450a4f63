"""Choosing the files that `isokernels curve` writes, so that it replaces only its own."""

import os
import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

from isokernels.errors import ParameterError, Setting
from isokernels.figures.export import check_replaceable
from isokernels.model_selection.curve_result import is_curve_file
from isokernels.storage import read_json

_TABLE_HEADER = b"p,observable,mean,sem,realizations\n"
_FORMAT_SUFFIXES = re.compile(r"(\.[A-Za-z]\w*)?(\.(gz|bz2|xz))?$", re.IGNORECASE)


class CurveOutputs(NamedTuple):
    """The paths of one result."""

    pdf: Path
    png: Path
    csv: Path
    json: Path


def format_source_note(input_path: Path, output_directory: Path) -> str:
    """Return the note by which a saved curve names its data file."""
    return f"Measured on {os.path.relpath(input_path, output_directory)}"


def choose_outputs(stem: str | None, input_paths: list[Path]) -> CurveOutputs:
    """Return the paths for `stem`, by default named after the first input, after checking them."""
    outputs = _name_outputs(stem) if stem else _choose_default_outputs(input_paths[0])
    for path in outputs:
        is_input = path.exists() and any(p.exists() and path.samefile(p) for p in input_paths)
        if is_input or (path.exists() and not _is_own_data_output(path)):
            problem = "is the input" if is_input else "exists and was not written by this command"
            raise ParameterError(f"{path} {problem}. Choose another ", Setting("output"))
    check_replaceable([outputs.pdf, outputs.png])
    return outputs


def _name_outputs(stem: str) -> CurveOutputs:
    return CurveOutputs(*(Path(f"{stem}.{suffix}") for suffix in CurveOutputs._fields))


def _choose_default_outputs(input_path: Path) -> CurveOutputs:
    """Number the stem if it holds the result of another file, such as a.tsv beside a.csv."""
    stem = _FORMAT_SUFFIXES.sub("", input_path.name, count=1) + "-curve"
    own_note = format_source_note(input_path, Path())
    for number in count(1):
        outputs = _name_outputs(stem if number == 1 else f"{stem}-{number}")
        if not is_curve_file(outputs.json) or own_note in read_json(outputs.json)["notes"]:
            break
    return outputs


def _is_own_data_output(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix == ".csv":
        with path.open("rb") as file:
            return file.readline(len(_TABLE_HEADER)) == _TABLE_HEADER
    return path.suffix != ".json" or is_curve_file(path)
