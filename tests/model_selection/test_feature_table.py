import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from isokernels.model_selection.column_checks import extract_numeric_columns
from isokernels.model_selection.leakage import create_splitter

ROWS = np.r_[:98, 3, 5]  # the last two rows are duplicates
VALUES = np.random.default_rng(0).random((98, 3))[ROWS]
TOKENS = [[f"w{value:.4f}" for value in row[: 2 + (row[0] > 0.5)]] for row in VALUES]
COLUMNS = {"name": [tokens[0] for tokens in TOKENS], "x": VALUES[:, 0], "flag": VALUES[:, 1] > 0.5}
# Each input, and the names of its numeric columns.
INPUTS = {
    "array": (VALUES, ["0", "1", "2"]),
    "Fortran float32": (np.asfortranarray(VALUES, np.float32), ["0", "1", "2"]),
    "images": ((255 * VALUES).astype(np.uint8).reshape(100, 1, 3), ["0", "1", "2"]),
    "nested lists": (VALUES.tolist(), ["0", "1", "2"]),
    "mixed lists": ([list(row) for row in zip(*COLUMNS.values(), strict=True)], ["1", "2"]),
    "empty column": (np.c_[VALUES[:, 0], np.full(100, np.nan), np.ones(100)], ["0", "1", "2"]),
    "infinity": (np.where(VALUES > 0.9, np.inf, VALUES), ["0", "1", "2"]),
    "pandas": (pd.DataFrame(COLUMNS, index=ROWS), ["x", "flag"]),
    "pandas nullable": (pd.DataFrame(COLUMNS).convert_dtypes().shift(1, axis=1), None),
    "pandas category": (pd.DataFrame({"k": pd.Categorical(ROWS % 3), "x": VALUES[:, 0]}), ["x"]),
    "pandas dates": (pd.DataFrame({"t": pd.to_datetime(ROWS, unit="D"), **COLUMNS}), None),
    "pandas series": (pd.Series(COLUMNS["name"]), []),
    "Polars": (pl.DataFrame(COLUMNS), ["x", "flag"]),
    "Polars nulls": (pl.DataFrame(COLUMNS).with_columns(empty=None), ["x", "flag", "empty"]),
    "Polars lists": (pl.DataFrame({"tokens": TOKENS, "vector": VALUES}), []),
    "Polars series": (pl.Series(COLUMNS["name"]), []),
    "dicts": (pd.DataFrame(COLUMNS).to_dict("records"), ["x", "flag"]),
    "word counts": (
        [dict.fromkeys(tokens + [t + "s" for t in tokens], 1) for tokens in TOKENS],
        [],
    ),
    "strings": ([" ".join(tokens) for tokens in TOKENS], []),
    "token lists": (TOKENS, []),
    "token sets": ([set(tokens) for tokens in TOKENS], []),
    "ragged arrays": ([row[: 2 + (row[0] > 0.5)] for row in VALUES], []),
    "sparse": (sparse.coo_matrix(VALUES), []),
    "wide sparse": (sparse.csr_array((VALUES[:, 0], (range(100), ROWS)), (100, 2**31)), []),
}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("split", ["auto", "blocks"])
def test_duplicates_are_found_in_any_input(name, split):
    y = np.array(["no", "yes"])[ROWS % 2]
    splitter = create_splitter(INPUTS[name][0], y, classify=True, split=split)
    assert sorted(splitter.rows) == list(range(98))


@pytest.mark.parametrize("name", [name for name in INPUTS if INPUTS[name][1] is not None])
def test_numeric_columns_are_extracted_from_any_input(name):
    X, expected_names = INPUTS[name]
    values, names, positions = extract_numeric_columns(X)
    assert names == expected_names
    assert values.shape == (100, len(positions)) == (100, len(names))
    assert values.dtype.kind == "f"


def test_numeric_columns_keep_their_positions_and_missing_values():
    frame = pd.DataFrame({"name": ["a", "b"], "count": pd.array([None, 2], "Int64")})
    values, _, positions = extract_numeric_columns(frame)
    np.testing.assert_array_equal(values, [[np.nan], [2]])
    assert positions == [1]
