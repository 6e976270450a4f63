"""Time `read_dataset` against `pandas.read_csv`, and the preprocessor on MNIST-sized data."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from timing import Rows, main, time_call

from isokernels.io.data_file import DataFile
from isokernels.io.preprocessing import create_preprocessor
from isokernels.io.reading import read_dataset


def time_reading() -> Rows:
    """Time reading a table with every check, and with pandas only, as the minimum of three runs."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for name, frame, options in _create_tables():
            frame.to_csv(path, index=False, **options)
            dialect = {key: options[key] for key in ("sep", "decimal") if key in options}
            elapsed = time_call(read_dataset, DataFile(str(path), "kind"), True, repeats=3)
            pandas_time = time_call(partial(pd.read_csv, path, **dialect), repeats=3)
            yield {
                "table": name,
                "read_dataset": elapsed,
                "pandas": pandas_time,
                "ratio": elapsed / pandas_time,
            }


def time_preprocessing() -> Rows:
    """Time `fit_transform` of the preprocessor on 60,000 x 784 pixels, in seconds."""
    X = _create_pixels(np.random.default_rng(0), 60_000).astype(float)
    for standardize, components in (True, None), (False, 50), (True, 50):
        preprocessor = create_preprocessor([], False, standardize, components)
        assert preprocessor is not None
        elapsed = time_call(preprocessor.fit_transform, X)
        yield {"standardize": standardize, "components": components, "seconds": elapsed}


def _create_pixels(rng: np.random.Generator, row_count: int) -> np.ndarray:
    return rng.integers(256, size=(row_count, 784)) * (rng.random((row_count, 784)) < 0.2)


def _create_tables() -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Yield the name, the content and the `to_csv` options of each table."""
    rng = np.random.default_rng(0)

    def create_frame(X: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(X).add_prefix("x").assign(kind=rng.choice(["cat", "dog"], len(X)))

    six_digits = {"float_format": "%.6g"}
    yield "10,000 x 784 pixels", create_frame(_create_pixels(rng, 10_000)), {}
    frame = create_frame(rng.standard_normal((50_000, 50)))
    yield "50,000 x 50, 6 digits", frame, six_digits
    yield "50,000 x 50, 17 digits", frame, {}
    yield "500,000 x 4, 6 digits", create_frame(rng.standard_normal((500_000, 4))), six_digits
    yield "50,000 x 50, decimal commas", frame, six_digits | {"sep": ";", "decimal": ","}
    mixed = frame.assign(x0=frame.x0.mask(frame.x0 > 1), x1=rng.choice(list("nesw"), len(frame)))
    yield "50,000 x 50, text and empty cells", mixed, six_digits


if __name__ == "__main__":
    main(time_reading, time_preprocessing)
