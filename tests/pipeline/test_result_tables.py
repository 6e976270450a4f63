import numpy as np
import pandas as pd
import pytest

from isokernels.pipeline.result_tables import read_table, write_table


@pytest.mark.filterwarnings("error")
def test_round_trip_preserves_floats_exactly_and_names_as_text(tmp_path, rng):
    values = rng.standard_normal(5000) * 10.0 ** rng.integers(-300, 300, 5000)
    values[:3] = np.nan, np.inf, 5e-324
    columns = {"experiment": "007", "case": "NA", "p": 8, "resolved": True, "value": values}
    write_table(tmp_path / "table.csv", pd.DataFrame(columns))
    table = read_table(tmp_path / "table.csv")
    np.testing.assert_array_equal(table.value, values)
    assert table.iloc[0].tolist()[:4] == ["007", "NA", 8, True]
    assert table.p.dtype == np.int64
