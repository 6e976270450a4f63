"""The config section that describes a user's data file."""

import re
from dataclasses import field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, StrictBool

from isokernels.parameters import Count, format_value, parameters

# YAML parses an unquoted name such as 010 or No as a number or a boolean.
Name = bool | int | float | str
IDX_IMAGES = re.compile(r"images([-.])idx\d(?=-[a-z])")


def _parse_name(value: Any) -> Name:
    if not isinstance(value, Name):
        raise ValueError(f"YAML read a name as {format_value(value)}: put the name in quotes")
    return value.strip() if isinstance(value, str) else value


def _parse_names(value: Any) -> list[Name]:
    return [_parse_name(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _parse_separator(value: str) -> str:
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(value, value)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(
            f"expected tab, space or one ASCII character but a quote, not {format_value(value)}"
        )
    return separator


ColumnName = Annotated[Name, BeforeValidator(_parse_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_parse_names)]


@parameters
class DataFile:
    """A table, an `.npz`, or a LIBSVM or IDX file, and the options for reading it."""

    path: str
    label: ColumnName | None = None
    positive: Names = ()  # the classes that count as +1
    ignore: Names = ()  # columns that are not features
    decimal: Literal[".", ","] | None = None  # None detects it
    keep: Names = ()  # columns that are features, though they look like identifiers
    header: StrictBool | Count = True  # whether there is one, or its line number
    encoding: str = "utf-8"
    categorical: bool = False  # the labels are classes, even for a regression
    test: str | None = None  # a second file, with the test set
    standardize: bool | None = None  # None standardizes if one column dominates the distances
    components: Count | None = None
    groups: ColumnName | None = None  # the column whose equal values stay on one side of a split
    split: Literal["auto", "shuffle", "blocks"] = "auto"
    duplicates: Literal["auto", "keep", "merge"] = "auto"
    separator: Annotated[str, AfterValidator(_parse_separator)] | None = None  # None detects it
    model: Literal["file"] = field(default="file", repr=False)

    def has_classes(self, task: str) -> bool:
        """Return whether the labels are classes, not numbers, under `task`."""
        return task != "regression" or bool(self.positive) or self.categorical

    def get_paths(self) -> list[Path]:
        """Return every file that is read, including the label files of IDX images."""
        paths = [Path(path) for path in (self.path, self.test) if path]
        return paths + [get_idx_labels_path(path) for path in paths if IDX_IMAGES.search(path.name)]


def get_idx_labels_path(images_path: Path) -> Path:
    """Return the path of the labels that belong to IDX images, by MNIST's naming convention."""
    path = images_path.with_name(IDX_IMAGES.sub(r"labels\1idx1", images_path.name))
    return path if path.exists() else path.with_name(re.sub(r"(?<=idx1-)[^.]+", "ubyte", path.name))
