"""From a user's file to its tables and figure, through Snakemake."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from workflow_helpers import count_pending_jobs, read_result_table, run_snakemake

from isokernels import Laplace, learning_curve
from isokernels.model_selection.leakage import create_splitter

SIZES = [16, 32, 64, 128, 256, 512, 1024]
FILE_NAME = "my {data}.csv"


def create_entry(task, label):
    other_labels = [name for name in ("$k$", "height", "noisy") if name != label]
    data = {"model": "file", "path": FILE_NAME, "label": label, "ignore": other_labels}
    return {
        "task": task,
        "data": data,
        "kernel": {"name": "laplace", "bandwidth": 2},
        "sizes": SIZES,
    }


def test_tables_match_independent_solvers_and_library(tmp_path, rng):
    X = rng.random((1500, 3)) @ np.linalg.qr(rng.standard_normal((6, 3)))[0].T  # 3 of 6 dimensions
    height = np.sin(5 * X[:, 0])
    labels = np.where(height > np.median(height), "up", "down")
    noisy = height + 0.3 * rng.standard_normal(1500)
    frame = pd.DataFrame(X).assign(**{"$k$": labels}, height=height, noisy=noisy)
    frame.to_csv(tmp_path / FILE_NAME, sep=";", index=False)
    sweep = {"estimator": [None, "sklearn.linear_model.LogisticRegression"]}
    experiments = {
        "classes": create_entry("classification", "$k$") | {"sweep": sweep, "compare": True},
        "heights": create_entry("regression", "height"),
        "noisy": create_entry("regression", "noisy") | {"ridge": 0.1},
    }
    run_snakemake(tmp_path, experiments, seed=0)

    rows = read_result_table(tmp_path, "exponents.csv").query("observable == 'test_error'")
    kernel_row, logistic_row, heights_row, noisy_row = rows.itertuples()
    assert (kernel_row.verdict, heights_row.verdict) == ("no_prediction", "no_prediction")
    assert (noisy_row.verdict, noisy_row.floor) == ("out_of_range", pytest.approx(0.09, rel=0.2))
    assert rows.dimension.between(2.6, 3.2).all()
    curve = learning_curve(LogisticRegression(), X, labels, SIZES)
    assert (logistic_row.ci_low, logistic_row.ci_high) == pytest.approx(curve.slope.interval)

    def read_error(name):
        table = read_result_table(tmp_path, f"{name}/measurements.csv")
        return table.query(
            "realization == 1 and p == 1024 and observable == 'test_error'"
        ).value.iloc[0]

    train, test = create_splitter(X, labels, classify=True).split(SIZES, 4096, 0, 1)
    svc = SVC(kernel="precomputed", C=1e20).fit(Laplace(2.0)(X[train]), labels[train])
    expected = 1 - svc.score(Laplace(2.0)(X[test], X[train]), labels[test])
    assert read_error("classes") == pytest.approx(expected, rel=1e-6)
    train, test = create_splitter(X, height, classify=False).split(SIZES, 4096, 0, 1)
    mean = height[train].mean()
    ridge = KernelRidge(alpha=0, kernel="precomputed").fit(
        Laplace(2.0)(X[train]), height[train] - mean
    )
    expected = np.mean((mean + ridge.predict(Laplace(2.0)(X[test], X[train])) - height[test]) ** 2)
    assert read_error("heights") == pytest.approx(expected, rel=1e-6)

    frame[1:].to_csv(tmp_path / FILE_NAME, index=False)
    assert count_pending_jobs(tmp_path, experiments, seed=0)["train"] == 4
