"""Measure how often the 95% interval of beta contains the population's value.

Each scenario samples many independent data sets from one population, and measures the learning
curves of two learners on each. The population's curves come from separate samples.

    python benchmarks/intervals.py [SECTION ...]
"""

import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist
from timing import Rows, main

from isokernels.analysis.slopes import WINDOW_SIZE, Slope, compute_slope_weights, fit_slope
from isokernels.model_selection.leakage import create_splitter
from isokernels.model_selection.metrics import Prediction, create_metric
from isokernels.model_selection.splitters import FOLD_COUNT, Splitter, get_default_sizes

REALIZATION_COUNTS = (8, 32)
POPULATION_FIT_COUNT = 600
POPULATION_TEST_ROW_COUNT = 600

# Maps (X_train, y_train, X_test, sizes) to real-valued predictions after each training prefix.
Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, Sequence[int]], Iterator[np.ndarray]]


def predict_nearest_neighbor(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, sizes: Sequence[int]
) -> Iterator[np.ndarray]:
    """Predict the target of the nearest training row."""
    distances = cdist(X_test, X, "sqeuclidean")
    return (y[distances[:, :size].argmin(axis=1)] for size in sizes)


def predict_kernel_ridge(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, sizes: Sequence[int], ridge: float = 1e-3
) -> Iterator[np.ndarray]:
    """Use a Laplace kernel of bandwidth 10. One Cholesky factor serves all the prefixes."""
    gram = np.exp(cdist(X, X) / -10) + ridge * np.eye(len(X))
    factor = cholesky(gram, lower=True, check_finite=False)
    whitened = solve_triangular(factor, y, lower=True, check_finite=False)
    prefixes = whitened[:, None] * (np.arange(len(y))[:, None] < sizes)
    coefficients = solve_triangular(factor, prefixes, lower=True, trans="T", check_finite=False)
    return iter((np.exp(cdist(X_test, X) / -10) @ coefficients).T)


def predict_linear_ridge(
    X: np.ndarray, y: np.ndarray, X_test: np.ndarray, sizes: Sequence[int]
) -> Iterator[np.ndarray]:
    """Use least squares with a ridge of 1 and no intercept."""
    for size in sizes:
        gram = X[:size].T @ X[:size] + np.eye(X.shape[1])
        yield X_test @ np.linalg.solve(gram, X[:size].T @ y[:size])


LEARNERS: dict[str, Learner] = {
    "neighbor": predict_nearest_neighbor,
    "kernel": predict_kernel_ridge,
    "smooth kernel": partial(predict_kernel_ridge, ridge=0.1),
    "linear": predict_linear_ridge,
}


@dataclass(frozen=True)
class Scenario:
    """A population of Gaussian rows, the size of its data sets, and two learners."""

    name: str
    learners: tuple[str, str]
    row_count: int
    dimension: int
    noise: float = 0.0  # the probability of a flipped label, or the standard deviation of a target
    scoring: str = "accuracy"
    group_size: int = 1  # the mean number of rows that share an offset in X and in the target
    test_row_count: int = 0  # of a separate test set
    max_size: int | None = None
    test_points: int | None = None

    @property
    def classify(self) -> bool:
        return not self.scoring.startswith("neg_mean")

    def sample_rows(
        self, row_count: int, rng: np.random.Generator, has_groups: bool = True
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return X, y and group ids. Without `has_groups`, each row is from its own group."""
        points = rng.standard_normal((row_count, self.dimension + 1))
        groups = np.arange(row_count)
        if self.group_size > 1:
            if has_groups:
                groups = rng.integers(row_count // self.group_size, size=row_count)
            points = (points + rng.standard_normal(points.shape)[groups]) / np.sqrt(2)
        X, latent = points[:, :-1], points[:, -1]
        if not self.classify:
            return X, X[:, 0] + np.sin(2 * X[:, 1]) + self.noise * latent, groups
        is_positive = X[:, 0] + (0.3 * latent if self.group_size > 1 else 0) > 0
        return X, np.where(is_positive ^ (rng.random(row_count) < self.noise), 1.0, -1.0), groups

    def sample_dataset(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Splitter]:
        """Return X, y and the splitter of one data set."""
        X, y, groups = self.sample_rows(self.row_count, rng)
        if self.test_row_count:
            X_test, y_test, test_groups = self.sample_rows(self.test_row_count, rng)
            X, y, groups = np.r_[X, X_test], np.r_[y, y_test], np.r_[groups, len(y) + test_groups]
        splitter = create_splitter(
            X,
            y,
            classify=self.classify,
            test_row_count=self.test_row_count,
            groups=groups if self.group_size > 1 else None,
            split="auto" if self.group_size > 1 else "shuffle",
            duplicates="keep",
        )
        return X, y, splitter

    def get_sizes(self) -> np.ndarray:
        """Return the largest default sizes, which are the same for every data set."""
        max_size = self.max_size or (self.row_count * (4 if self.test_row_count else 3)) // 4
        return np.array(get_default_sizes(max_size)[-WINDOW_SIZE:])

    def predict(self, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> list[Prediction]:
        """Return the prediction of each learner at each size."""
        sizes = self.get_sizes().tolist()
        outputs = [f for name in self.learners for f in LEARNERS[name](X, y, X_test, sizes)]
        if self.scoring == "roc_auc":
            return [Prediction(f, "decision_function", np.array([-1.0, 1.0])) for f in outputs]
        return [Prediction(np.where(f > 0, 1.0, -1.0) if self.classify else f) for f in outputs]


def measure_curves(
    scenario: Scenario, realization_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return errors (2, realizations, sizes) and fold errors (2, realizations, folds, sizes)."""
    X, y, splitter = scenario.sample_dataset(rng)
    metric, sizes = create_metric(scenario.scoring, scenario.classify), scenario.get_sizes()
    errors, fold_errors = [], []
    for realization in range(realization_count):
        train, test = splitter.split(sizes.tolist(), scenario.test_points, 0, realization)
        y_test, fold_ids = y[test], splitter.fold_ids[test]
        for prediction in scenario.predict(X[train], y[train], X[test]):
            errors.append(metric.compute_error(y_test, prediction))
            fold_errors.append(metric.compute_fold_errors(y_test, prediction, fold_ids, FOLD_COUNT))
    shape = (realization_count, 2, len(sizes))
    return (
        np.reshape(errors, shape).transpose(1, 0, 2),
        np.reshape(fold_errors, (*shape, FOLD_COUNT)).transpose(1, 0, 3, 2),
    )


def estimate_population_slopes(
    scenario: Scenario, fit_count: int, rng: np.random.Generator
) -> list[float]:
    """Return the slopes of both learners and their difference, from fresh test rows."""
    metric, sizes = create_metric(scenario.scoring, scenario.classify), scenario.get_sizes()
    errors = []
    for index in range(fit_count):
        # A data set that is much larger than a training set supplies several.
        if index % max(scenario.row_count // (4 * sizes[-1]), 1) == 0:
            X, y, splitter = scenario.sample_dataset(rng)
        train, _ = splitter.split(sizes.tolist(), scenario.test_points, 0, index)
        X_test, y_test, _ = scenario.sample_rows(POPULATION_TEST_ROW_COUNT, rng, has_groups=False)
        predictions = scenario.predict(X[train], y[train], X_test)
        errors.append([metric.compute_error(y_test, prediction) for prediction in predictions])
    first, second = np.log(np.mean(errors, axis=0)).reshape(2, -1) @ compute_slope_weights(sizes)
    return [first, second, first - second]


def fit_slopes(
    sizes: np.ndarray, errors: np.ndarray, fold_errors: np.ndarray | None
) -> list[Slope]:
    """Return the slopes of both learners and their paired difference."""
    first, second = (
        fit_slope(sizes, errors[i], fold_errors=None if fold_errors is None else fold_errors[i])
        for i in range(2)
    )
    return [first, second, first - second]


def measure_coverage(scenario: Scenario, dataset_count: int) -> Rows:
    """Yield a row for each learner of `scenario`, and one for their difference."""
    rng, sizes = np.random.default_rng(zlib.crc32(scenario.name.encode())), scenario.get_sizes()
    expected = np.array(estimate_population_slopes(scenario, POPULATION_FIT_COUNT, rng))
    curves = [measure_curves(scenario, max(REALIZATION_COUNTS), rng) for _ in range(dataset_count)]
    columns = {"beta": -expected}
    for has_folds, suffix in [(True, ""), (False, ", no folds")]:
        for count in REALIZATION_COUNTS:
            slopes = [
                fit_slopes(sizes, errors[:, :count], fold_errors[:, :count] if has_folds else None)
                for errors, fold_errors in curves
            ]
            low, high = np.transpose(
                [[slope.interval for slope in row] for row in slopes], (2, 0, 1)
            )
            columns[f"{count}{suffix}"] = np.mean((low <= expected) & (expected <= high), axis=0)
    for index, name in enumerate([*scenario.learners, "difference"]):
        values = {key: column[index] for key, column in columns.items()}
        yield {"scenario": scenario.name, "slope": name, **values}


_SQUARED_ERROR, _ABSOLUTE_ERROR = "neg_mean_squared_error", "neg_mean_absolute_error"
DEVELOPMENT_SCENARIOS = (
    Scenario("clean", ("neighbor", "kernel"), 300, 5),
    Scenario("noisy", ("neighbor", "kernel"), 300, 8, noise=0.1),
    Scenario("regression", ("linear", "kernel"), 240, 4, 0.3, _SQUARED_ERROR),
    Scenario("40 groups", ("neighbor", "linear"), 480, 5, group_size=12),
    Scenario("150 groups", ("neighbor", "linear"), 600, 4, 0.5, _SQUARED_ERROR, group_size=4),
    Scenario("test set", ("neighbor", "linear"), 256, 6, test_row_count=300),
    Scenario("large file", ("neighbor", "linear"), 6000, 5, max_size=256, test_points=100),
)
VALIDATION_SCENARIOS = (
    Scenario("clean, d = 3", ("kernel", "neighbor"), 360, 3),
    Scenario("5% flipped", ("smooth kernel", "linear"), 320, 12, noise=0.05),
    Scenario("squared error", ("smooth kernel", "linear"), 280, 6, 0.5, _SQUARED_ERROR),
    Scenario("AUC", ("smooth kernel", "linear"), 260, 10, 0.05, "roc_auc"),
    Scenario("24 groups", ("linear", "neighbor"), 480, 8, 0.05, group_size=20),
    Scenario(
        "60 groups", ("smooth kernel", "neighbor"), 300, 3, 0.3, _ABSOLUTE_ERROR, group_size=5
    ),
    Scenario("250 groups", ("linear", "neighbor"), 750, 7, group_size=3),
    Scenario("separate test set", ("smooth kernel", "neighbor"), 192, 8, 0.05, test_row_count=200),
    Scenario("2% held out", ("linear", "neighbor"), 5000, 9, 0.05, max_size=320, test_points=100),
)


def measure_development_coverage() -> Rows:
    """Measure the coverage on the scenarios that the estimator was developed on."""
    for scenario in DEVELOPMENT_SCENARIOS:
        yield from measure_coverage(scenario, 200)


def measure_validation_coverage() -> Rows:
    """Measure the coverage on other scenarios and seeds."""
    for scenario in VALIDATION_SCENARIOS:
        yield from measure_coverage(scenario, 400)


def time_scoring() -> Rows:
    """Measure the CPU time of the error and the fold errors of one fit, on 4,096 test rows."""
    rng, row_count, repeat_count = np.random.default_rng(0), 4096, 5
    fold_ids = rng.integers(FOLD_COUNT, size=row_count)
    names = ["accuracy", "balanced_accuracy", "neg_log_loss", "roc_auc_ovr", "roc_auc_ovo"]
    for name, class_count in [("roc_auc", 2), *((name, 10) for name in [*names, "f1_macro"])]:
        metric, y = create_metric(name, True), rng.integers(class_count, size=row_count)
        prediction = Prediction(rng.permutation(y))
        if "predict_proba" in metric.response_methods:
            probabilities = rng.dirichlet(np.ones(class_count), row_count)
            prediction = Prediction(probabilities, "predict_proba", np.arange(class_count))
        start_time = time.process_time()
        for _ in range(repeat_count):
            metric.compute_error(y, prediction)
            metric.compute_fold_errors(y, prediction, fold_ids, FOLD_COUNT)
        milliseconds = 1000 * (time.process_time() - start_time) / repeat_count
        yield {"scoring": name, "classes": class_count, "ms": milliseconds}


if __name__ == "__main__":
    main(measure_development_coverage, measure_validation_coverage, time_scoring)
