"""Join the exponents of all experiments into one table."""

from pathlib import Path

import pandas as pd

from isokernels.pipeline.result_tables import read_table, write_table
from isokernels.pipeline.stage import JobContext, run_stage


def join_tables(context: JobContext, tables: list[Path], joined: Path) -> None:
    """Concatenate the files `tables` into the file `joined`."""
    frames = [read_table(path) for path in tables] or [pd.DataFrame(columns=["experiment"])]
    write_table(joined, pd.concat(frames, ignore_index=True))


if __name__ == "__main__":
    run_stage(join_tables)
