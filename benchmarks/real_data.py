"""Time `learning_curve` on data sets against scikit-learn.

    uv run python benchmarks/real_data.py [SECTION ...] [--mnist FILE]

docs/own-data.md says how to get MNIST. `compare_bare_loop` and `compare_job_counts` do not need it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC
from timing import Row, Rows, compute_laplace_matrix, get_train_sizes, main

from isokernels import HardMarginSVC, Laplace, RidgelessRegressor, learning_curve
from isokernels.model_selection.leakage import create_splitter
from isokernels.model_selection.splitters import TEST_POINTS

Split = tuple[np.ndarray, np.ndarray]

TEST_ROW_COUNT = 4000
MNIST_SIZES, MNIST_BANDWIDTH = get_train_sizes(16_000), 1e5
FOREST_SIZES, FOREST_REALIZATION_COUNT = get_train_sizes(8000), 8
FOREST = RandomForestClassifier(30, random_state=0)
REPEAT_COUNT = 5


def create_splits(
    estimator: Any, X: np.ndarray, y: np.ndarray, sizes: list[int], realization_count: int
) -> list[Split]:
    """Return the training and test rows that `learning_curve` uses in each realization."""
    splitter = create_splitter(X, y, classify=is_classifier(estimator))
    return [splitter.split(sizes, TEST_POINTS, 0, index) for index in range(realization_count)]


def compare_classifier(mnist: str) -> Rows:
    """Time a curve of MNIST's parity to 16,000 rows against `SVC`. This needs --mnist."""
    if mnist:
        reference = SVC(kernel="precomputed", C=1e20)
        yield time_mnist_curves(mnist, HardMarginSVC(Laplace(MNIST_BANDWIDTH)), reference, 4)


def compare_regressor(mnist: str) -> Rows:
    """Time a curve of MNIST's parity to 16,000 rows against `KernelRidge`. This needs --mnist."""
    if mnist:
        reference = KernelRidge(alpha=0, kernel="precomputed")
        yield time_mnist_curves(mnist, RidgelessRegressor(Laplace(MNIST_BANDWIDTH)), reference, 1)


def time_mnist_curves(path: str, estimator: Any, reference: Any, realization_count: int) -> Row:
    """Time `estimator` and `reference` on equal splits, in seconds.

    The time of `reference` includes one kernel matrix, which all of its fits share.
    """
    row_count = MNIST_SIZES[-1] + TEST_ROW_COUNT
    with np.load(path) as file:
        X = file["x_train"][:row_count].reshape(row_count, -1).astype(float)
        y = file["y_train"][:row_count] % 2 * 2.0 - 1
    splits = create_splits(estimator, X, y, MNIST_SIZES, realization_count)
    scoring = "accuracy" if is_classifier(estimator) else "neg_mean_squared_error"

    start_time = perf_counter()
    curve = learning_curve(estimator, X, y, MNIST_SIZES, realization_count, progress=False)
    elapsed, start_time = perf_counter() - start_time, perf_counter()
    matrix = compute_laplace_matrix(X, MNIST_BANDWIDTH)
    matrix_time = perf_counter() - start_time
    _, _, scores = model_selection.learning_curve(
        reference, matrix, y, train_sizes=MNIST_SIZES, cv=splits, scoring=scoring
    )
    reference_time = perf_counter() - start_time
    return {
        "realizations": realization_count,
        "isokernels s": elapsed,
        "scikit-learn s": reference_time,
        "of which matrix s": matrix_time,
        "speed-up": reference_time / elapsed,
        "isokernels error": curve.errors[:, -1].mean(),
        "scikit-learn error": (scoring == "accuracy") - scores[-1].mean(),
    }


def create_forest_data() -> tuple[np.ndarray, np.ndarray]:
    """Return the synthetic two-class data set, with 20 features, on which `FOREST` is timed."""
    return make_classification(FOREST_SIZES[-1] + TEST_ROW_COUNT, n_informative=10, random_state=0)


def run_learning_curve(X: np.ndarray, y: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
    """Return the errors of `FOREST`, of shape (realizations, sizes), with all default checks."""
    return learning_curve(
        FOREST, X, y, FOREST_SIZES, FOREST_REALIZATION_COUNT, progress=False, n_jobs=n_jobs
    ).errors


def run_bare_loop(X: np.ndarray, y: np.ndarray, splits: list[Split]) -> np.ndarray:
    """Return the errors of `run_learning_curve` from only its fits and predictions."""
    errors = np.empty((len(splits), len(FOREST_SIZES)))
    for realization, (train_rows, test_rows) in enumerate(splits):
        X_test, y_test = X[test_rows], y[test_rows]
        for index, p in enumerate(FOREST_SIZES):
            model = clone(FOREST).fit(X[train_rows[:p]], y[train_rows[:p]])
            errors[realization, index] = np.mean(model.predict(X_test) != y_test)
    return errors


def time_alternately(functions: Mapping[str, Callable[[], np.ndarray]]) -> dict[str, np.ndarray]:
    """Return `REPEAT_COUNT` times of each function, in seconds, and check that their errors agree.

    The order reverses in each repeat, so that a drift in the machine's speed affects all alike.
    """
    durations, errors = {name: np.empty(REPEAT_COUNT) for name in functions}, []
    for repeat in range(REPEAT_COUNT):
        for name in list(functions)[:: -1 if repeat % 2 else 1]:
            start_time = perf_counter()
            errors.append(functions[name]())
            durations[name][repeat] = perf_counter() - start_time
            np.testing.assert_allclose(errors[-1], errors[0], rtol=1e-12)
    return durations


def summarize_repeats(columns: Mapping[str, np.ndarray]) -> Rows:
    """Yield a row for each repeat, and a row with the median of each of `columns`."""
    for repeat in range(REPEAT_COUNT):
        yield {"repeat": repeat + 1} | {name: values[repeat] for name, values in columns.items()}
    yield {"repeat": "median"} | {name: np.median(values) for name, values in columns.items()}


def compare_bare_loop() -> Rows:
    """Time a random forest's curve against a loop of the same fits and predictions."""
    X, y = create_forest_data()
    splits = create_splits(FOREST, X, y, FOREST_SIZES, FOREST_REALIZATION_COUNT)
    durations = time_alternately(
        {
            "learning_curve s": partial(run_learning_curve, X, y),
            "bare loop s": partial(run_bare_loop, X, y, splits),
        }
    )
    overhead = 100 * (durations["learning_curve s"] / durations["bare loop s"] - 1)
    yield from summarize_repeats(durations | {"overhead %": overhead})


def compare_job_counts() -> Rows:
    """Time a random forest's curve with 1 and 2 jobs. Only repeat 1 starts the worker processes."""
    X, y = create_forest_data()
    durations = time_alternately(
        {f"n_jobs={count} s": partial(run_learning_curve, X, y, count) for count in (1, 2)}
    )
    speed_up = durations["n_jobs=1 s"] / durations["n_jobs=2 s"]
    yield from summarize_repeats(durations | {"speed-up": speed_up})


if __name__ == "__main__":
    main(
        compare_classifier,
        compare_regressor,
        compare_bare_loop,
        compare_job_counts,
        mnist="MNIST as an .npz file with x_train and y_train",
    )
