import numpy as np
import pandas as pd
import pytest
from case_helpers import measure_case
from sklearn.datasets import load_wine
from workflow_helpers import ROOT, create_case, create_config

from isokernels import Laplace
from isokernels.errors import ConfigError
from isokernels.study.case_files import get_notes

DIGITS = {"model": "file", "path": str(ROOT / "examples/digits.csv"), "label": "digit"}


@pytest.fixture
def frame(rng):
    X = rng.standard_normal((200, 3))
    return pd.DataFrame(X, columns=list("abc")).assign(y=X[:, 0] > 0)


@pytest.fixture
def write_entry(tmp_path):
    def write_table(frame, **data):
        frame.to_csv(path := tmp_path / "data.csv", index=False)
        data = {"model": "file", "path": str(path), "label": "y"} | data
        return {"task": "classification", "data": data}

    return write_table


def test_file_determines_all_defaults():
    config = create_config({"x": {"task": "classification", "data": DIGITS | {"positive": [0, 2]}}})
    (case,) = config.experiments["x"].cases.values()
    assert (case.kernel, case.sizes[-2:]) == (Laplace(1e4), (674, 1348))
    assert config.options["x"].figure == "own_data"
    assert get_notes(case)[0].startswith("Label +1 (355) is '0' (178), '2' (177)")
    assert get_notes(case)[-1].startswith("The bandwidth is 10000")


@pytest.mark.parametrize(
    ("keys", "data", "message"),
    [
        ({"ridge": 1}, {}, "ridge has no meaning for classification"),
        ({}, {"components": 4}, "data.components: 4 exceeds the 3 features"),
        ({"sizes": [8, 200]}, {}, "largest size is 200, but the file has 200 usable rows"),
        ({"taper": 1}, {}, "taper has no meaning for a file"),
        ({"scoring": "neg_log_loss"}, {}, "needs an estimator with predict_proba"),
        ({}, {"test": "absent.csv"}, "data.test: there is no file"),
    ],
)
def test_invalid_combination_is_rejected_before_any_job(frame, write_entry, keys, data, message):
    with pytest.raises(ConfigError, match=message):
        create_case(write_entry(frame, **data) | keys)


def test_identifier_column_needs_ignore_or_keep(frame, write_entry):
    frame = frame.assign(n=range(200))
    with pytest.raises(ConfigError, match=r"'n' numbers the rows.*data.ignore: n.*data.keep: n"):
        create_case(write_entry(frame))
    assert create_case(write_entry(frame, ignore="n")).feature_count == 3
    assert create_case(write_entry(frame, keep="n")).feature_count == 4


@pytest.mark.parametrize("row", [6, 7, 199])
def test_gross_outlier_is_named_in_any_row(frame, write_entry, row):
    frame.loc[row, "b"] = 99999
    with pytest.raises(ConfigError, match=f"line {row + 2}, column 'b' is 99999"):
        create_case(write_entry(frame))


def test_dominant_column_is_standardized_unless_disabled(write_entry):
    wine = load_wine(as_frame=True).frame.rename(columns={"target": "y"})
    assert "column 'proline'" in " ".join(get_notes(create_case(write_entry(wine))))
    scaled, raw = (
        measure_case(write_entry(wine, **keys) | {"sizes": [64]})["test_error"].mean(axis=None)
        for keys in ({}, {"standardize": False})
    )
    assert scaled < 0.1 < raw


def test_text_features_and_empty_cells_are_learned_from(frame, write_entry, rng):
    frame = frame.assign(region=np.where(frame.y, "north", "south"), a=rng.random(200))
    frame.loc[::7, "b"] = np.nan
    assert measure_case(write_entry(frame))["test_error"].iloc[:, -1].mean() < 0.02


def test_discrete_rows_reach_their_noise_level(write_entry, rng):
    X = rng.integers(2, size=(3000, 6))
    frame = pd.DataFrame(X).add_prefix("q").assign(y=X[:, 0] ^ (rng.random(3000) < 0.1))
    values = measure_case(write_entry(frame) | {"sizes": [2000]})
    assert values["test_error"].mean(axis=None) == pytest.approx(0.1, abs=0.02)
    assert values["neighbor_distance"].max(axis=None) == 0


def test_default_sizes_start_where_estimator_fits(frame, write_entry):
    estimator = {"class": "sklearn.neighbors.KNeighborsClassifier", "params": {"n_neighbors": 25}}
    assert create_case(write_entry(frame) | {"estimator": estimator}).sizes == (38, 75, 150)
    estimator["params"]["n_neighbors"] = 60
    with pytest.raises(ConfigError, match=r"estimator fails on .*n_neighbors"):
        create_case(write_entry(frame) | {"estimator": estimator})
