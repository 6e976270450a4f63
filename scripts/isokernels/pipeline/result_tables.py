"""Read and write the result tables as CSV, with every float preserved exactly."""

from pathlib import Path

import pandas as pd

from isokernels.storage import write_atomically

_TEXT_COLUMNS = (
    "experiment",
    "case",
    "baseline",
    "observable",
    "variable",
    "verdict",
    "reason",
    "preset",
    "law",
    "hypothesis",
)
_INTEGER_COLUMNS = ("p", "realizations")


def read_table(path: Path) -> pd.DataFrame:
    """Read the table `path`. Names stay text, even an experiment called `007` or `NA`."""
    options = {"keep_default_na": False, "na_values": [""]}
    table = pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), **options)
    # The parser of pandas can be off in the last digits, and Python's `float` is exact.
    if float_columns := list(table.select_dtypes(float)):
        cells = pd.read_csv(path, usecols=float_columns, dtype=object, **options)
        table[float_columns] = cells.astype(float)
    return table


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write `table` to `path` atomically, without its index."""
    integer_types = {name: "Int64" for name in _INTEGER_COLUMNS if name in table}
    with write_atomically(path) as file:
        table.astype(integer_types).to_csv(file, index=False, lineterminator="\n")
