"""The training set or the test set, as the reader of any format returns it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class RowLocator:
    """Maps a row index to a location that the user can find in the file."""

    line_numbers: Sequence[int] | None = None  # None for an array
    source: str = ""  # such as "the test file"; empty for the training set

    def format_location(self, row: int) -> str:
        """Return the line of a text file, counted from 1, or the row of an array, from 0."""
        location = f"row {row}" if self.line_numbers is None else f"line {self.line_numbers[row]}"
        return f"{location} of {self.source}" if self.source else location


@dataclass(frozen=True)
class Partition:
    """The n rows of one file or array, before categories and labels are encoded."""

    X: np.ndarray  # (n, c) float64, NaN in empty cells and in text columns
    column_names: list[str]
    labels: np.ndarray  # (n,) text or numbers
    label_name: str
    locator: RowLocator
    text_columns: dict[str, np.ndarray] = field(default_factory=dict)  # features, by name
    ignored_columns: dict[str, np.ndarray] = field(default_factory=dict)
    groups: np.ndarray | None = None
    kept_names: frozenset[str] = frozenset()  # of the features under data.keep
    notes: tuple[str, ...] = ()
