"""Score forecasts and floors on public learning curves, power laws and the paper's curves.

    uv run --with lcdb==0.1.0 python benchmarks/forecast_accuracy.py [SECTION ...]

The public curves are LCDB 1.0 (Mohr, Viering, Loog and van Rijn, "LCDB 1.0: An Extensive Learning
Curves Database for Classification Tasks", ECML 2022; MIT licence). The section
`refit_coefficients` fits the shipped coefficients, and `--output FILE` writes them to an existing
file.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier
from timing import Rows, main, time_call

from isokernels import HardMarginSVC, RidgelessRegressor, Stripe, learning_curve
from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.extrapolation import (
    Coefficients,
    Trend,
    compute_features,
    measure_trend,
    predict_lower_bound,
    predict_median,
    predict_upper_bound,
)
from isokernels.analysis.extrapolation_coefficients import COEFFICIENTS
from isokernels.analysis.fitting import fit_learning_curve
from isokernels.analysis.mean_curve import MeanCurve

REFERENCE_DIRECTORY = Path(__file__).parents[1] / "results" / "reference"
# The OpenML identifiers of the 99 data sets that no coefficient or threshold was fitted on.
HELD_OUT_DATASETS = frozenset({
    12, 13, 16, 21, 23, 24, 31, 36, 38, 54, 61, 182, 184, 188, 293, 380, 389, 392, 396, 401, 446,
    715, 718, 720, 723, 727, 734, 735, 737, 741, 743, 752, 799, 806, 821, 845, 866, 871, 881, 901,
    903, 914, 930, 953, 958, 962, 978, 995, 1000, 1002, 1018, 1019, 1020, 1041, 1042, 1050, 1069,
    1083, 1084, 1120, 1134, 1146, 1441, 1448, 1457, 1461, 1468, 1475, 1477, 1487, 1499, 1503, 1515,
    1566, 1575, 1590, 1592, 4135, 4137, 4538, 4541, 23512, 40498, 40664, 40668, 40701, 40971, 40983,
    41158, 41161, 41167, 41169, 41228, 41972, 42732, 42733, 42742, 42769, 42810,
})  # fmt: skip
REALIZATION_COUNT = 8  # given to a forecast. The others are its target
MIN_TARGET_REALIZATIONS = 5
SIZE_COUNTS = range(5, 9)
FACTORS = (2, 8, 32)
FOLD_COUNT = 5
SIMULATED = -1  # in place of a data set's identifier
SIMULATED_CURVE_COUNT = 3000
TRAINING_DOUBLINGS = (0, 1, 3, 5, 7, 9)
RIDGE = 2e-4
SIMULATED_WEIGHTS = (0.7, 0.25)  # of a simulated curve, in the fits of the median and the bounds
TAIL_PROBABILITY = 0.015  # below 0.025, since coverage varies between collections of data sets
# (realizations, whether they are paired across sizes), as users supply them.
DESIGNS = ((8, True), (8, False), (3, True), (1, False))


class PublicCurve(NamedTuple):
    """The validation errors of one learner on one data set of LCDB."""

    dataset: int
    sizes: np.ndarray  # (k,) powers of 2
    errors: np.ndarray  # (25, k), NaN where a realization is missing

    def get_target(self, size: int) -> float:
        """Return the mean error at `size` of the realizations that forecasts do not see, or NaN."""
        errors = self.errors[REALIZATION_COUNT:, self.sizes == size]
        errors = errors[~np.isnan(errors)]
        return errors.mean() if len(errors) >= MIN_TARGET_REALIZATIONS and errors.any() else np.nan

    def iterate_prefixes(self, size_counts: Iterable[int]) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield the sizes and errors of each complete prefix that a larger size follows."""
        for count in size_counts:
            errors = self.errors[:REALIZATION_COUNT, :count]
            if count < len(self.sizes) and not np.isnan(errors).any():
                yield self.sizes[:count], errors


@cache
def load_public_curves(is_held_out: bool) -> list[PublicCurve]:
    """Read the validation errors of 5 x 5 seeds at the sizes that are powers of 2."""
    if (spec := find_spec("lcdb")) is None or spec.origin is None:
        raise SystemExit("The package lcdb is not installed. Run with `uv run --with lcdb==0.1.0`.")
    columns = ["openmlid", "learner", "size_train", "outer_seed", "inner_seed", "score_valid"]
    runs = pd.read_csv(Path(spec.origin).with_name("database-accuracy.csv"), usecols=columns)
    runs = runs[
        (runs.openmlid.isin(HELD_OUT_DATASETS) == is_held_out)
        & runs.size_train.isin(2 ** np.arange(4, 31))
        & (runs.inner_seed < 5)
    ]
    runs = runs.assign(
        realization=5 * runs.outer_seed + runs.inner_seed, error=(1 - runs.score_valid).round(4)
    )
    table = runs.pivot(
        index=["openmlid", "learner", "size_train"], columns="realization", values="error"
    )
    return [
        PublicCurve(dataset, rows.index.get_level_values(2).to_numpy(), rows.to_numpy().T)
        for (dataset, _), rows in table.groupby(level=[0, 1])
    ]


def simulate_errors(
    means: np.ndarray, noise: float, realization_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return unbiased log-normal errors. Each size has `noise`, and a realization shares more."""
    shared_noise = noise * rng.random()
    log_factors = noise * rng.standard_normal((realization_count, len(means)))
    log_factors += shared_noise * rng.standard_normal((realization_count, 1))
    return means * np.exp(log_factors - (noise**2 + shared_noise**2) / 2)


@cache
def create_training_set() -> tuple[Trend, pd.DataFrame]:
    """Return the trends of curves' prefixes, and the change of log error that followed each.

    Simulated power laws join the public curves, so that a straight curve is continued straight.
    """
    rng = np.random.default_rng(0)
    trends: list[Trend] = []
    rows: list[tuple] = []

    def add_prefix(
        dataset: int, sizes: np.ndarray, errors: np.ndarray, is_paired: bool, targets: np.ndarray
    ) -> None:
        if errors.any(axis=0).all():
            curve = MeanCurve.from_realizations(sizes, errors, is_paired)
            changes = zip(TRAINING_DOUBLINGS, np.log(targets / curve.means[-1]), strict=True)
            rows.extend((len(trends), dataset, *change) for change in changes)
            trends.append(measure_trend(curve))

    factors = 2 ** np.array(TRAINING_DOUBLINGS)
    for curve in load_public_curves(is_held_out=False):
        for sizes, errors in curve.iterate_prefixes(range(3, len(curve.sizes))):
            targets = np.array([curve.get_target(size) for size in sizes[-1] * factors])
            designs = [DESIGNS[rng.integers(len(DESIGNS))]]
            for count, is_paired in designs + [DESIGNS[0]] * (len(sizes) in SIZE_COUNTS):
                add_prefix(curve.dataset, sizes, errors[:count], is_paired, targets)
    for _ in range(SIMULATED_CURVE_COUNT):
        beta, noise = np.exp(rng.uniform(np.log([0.08, 0.005]), np.log([2.5, 0.2])))
        count, is_paired = DESIGNS[rng.integers(len(DESIGNS))]
        sizes = 16 * 2 ** np.arange(rng.integers(4, 9))
        errors = simulate_errors(sizes**-beta, noise, count, rng)
        add_prefix(SIMULATED, sizes, errors, is_paired, (sizes[-1] * factors) ** -beta)
    table = pd.DataFrame(rows, columns=["trend", "dataset", "doublings", "change"]).dropna()
    return Trend(*map(np.concatenate, zip(*trends, strict=True))), table


def fit_quantile(
    features: np.ndarray,
    predict: Callable[[np.ndarray], np.ndarray],
    score_count: int,
    targets: np.ndarray,
    weights: np.ndarray,
    quantile: float,
) -> np.ndarray:
    """Return the coefficients that minimize the smoothed pinball loss of predict(scores)."""
    weights, step = 100 * weights / weights.sum(), 1e-6
    eigenvalues, eigenvectors = np.linalg.eigh(features.T @ features / len(features))
    whitening = eigenvectors / np.sqrt(eigenvalues)

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = whitening @ parameters.reshape(-1, score_count)
        scores = features @ coefficients
        predictions = predict(scores)
        residuals = targets - predictions
        magnitudes = np.hypot(residuals, 0.01)
        loss = weights @ (magnitudes / 2 + (quantile - 0.5) * residuals)
        derivatives = -weights * (residuals / magnitudes / 2 + quantile - 0.5)
        # A prediction depends on its own row's scores only, so one difference per score suffices.
        jacobian = np.array([predict(scores + step * unit) for unit in np.eye(score_count)])
        gradient = features.T @ ((jacobian - predictions) / step * derivatives).T
        gradient += 2 * RIDGE * coefficients
        return loss + RIDGE * np.sum(coefficients**2), (whitening.T @ gradient).ravel()

    initial = np.zeros(features.shape[1] * score_count)
    result = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return whitening @ result.x.reshape(-1, score_count)


def fit_coefficients(excluded_datasets: Iterable[int] = ()) -> Coefficients:
    """Fit the median, and then the two bounds about it."""
    trends, table = create_training_set()
    table = table[~table.dataset.isin(list(excluded_datasets))]
    trend = Trend(*(values[table.trend] for values in trends))
    features, doublings = compute_features(trend), table.doublings.to_numpy()
    changes, is_simulated = table.change.to_numpy(), table.dataset == SIMULATED

    def predict_change(scores: np.ndarray) -> np.ndarray:
        median = predict_median(trend, scores)
        return median.offset - median.compute_decrease(doublings)

    weights = np.where(is_simulated, SIMULATED_WEIGHTS[0], 1.0)
    median_coefficients = fit_quantile(features, predict_change, 5, changes, weights, 0.5)
    median = predict_median(trend, features @ median_coefficients)
    weights = np.where(is_simulated, SIMULATED_WEIGHTS[1], 1.0)
    lower, upper = (
        fit_quantile(features, partial(bound, median, doublings=doublings), 3, changes, weights, q)
        for bound, q in [
            (predict_lower_bound, TAIL_PROBABILITY),
            (predict_upper_bound, 1 - TAIL_PROBABILITY),
        ]
    )
    return Coefficients(median_coefficients, lower, upper)


def create_curve(sizes: np.ndarray, errors: np.ndarray, is_paired: bool) -> ErrorCurve:
    """Return the curve that `learning_curve`, or else `fit_learning_curve`, would give."""
    if is_paired:
        return ErrorCurve(sizes, errors, np.nan)
    return fit_learning_curve(np.tile(sizes, len(errors)), errors.ravel())


def score_forecasts(
    curves: Iterable[PublicCurve],
    coefficients: Coefficients,
    design: tuple[int, bool] = DESIGNS[0],
) -> pd.DataFrame:
    """Return a row for each prefix and factor. `forecast` is NaN where the curve gives none."""
    rows = []
    for public in curves:
        for sizes, errors in public.iterate_prefixes(SIZE_COUNTS):
            curve = create_curve(sizes, errors[: design[0]], design[1])
            try:
                forecast = curve._create_forecast(coefficients)
            except ValueError:
                forecast = None
            for factor in FACTORS:
                row = {"factor": factor, "target": public.get_target(factor * sizes[-1])}
                if forecast:
                    error = forecast.predict_error(factor * sizes[-1])
                    row |= {"forecast": error, "low": error.interval[0], "high": error.interval[1]}
                rows.append(row | {"last": errors[: design[0], -1].mean(), "floor": curve.floor})
    return pd.DataFrame(rows).dropna(subset="target")


def summarize_scores(scores: pd.DataFrame) -> Rows:
    """Yield a row for each factor. A curve without a forecast counts against the coverage."""
    for factor, rows in scores.groupby("factor"):
        forecast_rows = rows.dropna(subset="forecast")
        yield {
            "factor": factor,
            "curves": len(rows),
            "no forecast": len(rows) - len(forecast_rows),
            "coverage": rows.target.between(rows.low, rows.high).mean(),
            "median |log error|": np.log(rows.forecast / rows.target).abs().median(),
            "of the last error": np.log(forecast_rows["last"] / rows.target).abs().median(),
            "median high / low": (rows.high / rows.low).median(),
            "floors": (rows.floor > 0).sum(),
            "undercut by 10%": (rows.target < 0.9 * rows.floor).sum(),
        }


def refit_coefficients(output: str) -> Rows:
    """Refit the coefficients on the 149 fitting data sets, and compare with the shipped ones."""
    fitted = fit_coefficients()
    for name, actual, shipped in zip(fitted._fields, fitted, COEFFICIENTS, strict=True):
        yield {"quantile": name, "largest difference": np.abs(actual - shipped).max()}
    if output:
        lines = [
            '"""Generated by `benchmarks/forecast_accuracy.py refit_coefficients`.\n',
            "A row is a feature.",
            "Fitted to LCDB 1.0 (Mohr, Viering, Loog and van Rijn, ECML 2022; MIT licence).",
            '"""\n\nimport numpy as np\n',
            "from isokernels.analysis.extrapolation import Coefficients\n",
            "COEFFICIENTS = Coefficients(",
        ]
        for name, values in fitted._asdict().items():
            rows = [f"            {row}," for row in values.round(4).tolist()]
            lines += [f"    {name}=np.array(", "        [", *rows, "        ]", "    ),"]
        Path(output).write_text("\n".join([*lines, ")\n"]), encoding="utf-8")


def cross_validate_forecasts() -> Rows:
    """Forecast each of the 149 fitting data sets with coefficients fitted on four other folds."""
    curves = load_public_curves(is_held_out=False)
    datasets = sorted({curve.dataset for curve in curves})
    scores = [
        score_forecasts(
            [curve for curve in curves if curve.dataset in fold], fit_coefficients(fold)
        )
        for fold in (datasets[index::FOLD_COUNT] for index in range(FOLD_COUNT))
    ]
    yield from summarize_scores(pd.concat(scores, ignore_index=True))


def score_held_out() -> Rows:
    """Forecast the 99 held-out data sets with the shipped coefficients."""
    for count, is_paired in (8, True), (8, False), (1, False):
        scores = score_forecasts(load_public_curves(True), COEFFICIENTS, (count, is_paired))
        for row in summarize_scores(scores):
            yield {"realizations": count, "paired": is_paired} | row


def summarize_misses(curves_and_targets: Iterable[tuple[ErrorCurve, float, float]]) -> dict:
    """Summarize the forecasts for triples of a curve, a size and the true error there."""
    misses, hits, floors = [], [], []
    for curve, size, target in curves_and_targets:
        forecast = curve.error_at(size)
        misses.append(100 * (forecast / target - 1))
        hits.append(forecast.interval[0] <= target <= forecast.interval[1])
        floors.append(curve.floor > 0)
    return {
        "curves": len(misses),
        "median miss %": np.median(misses),
        "median |miss| %": np.median(np.abs(misses)),
        "within 10%": np.mean(np.abs(misses) < 10),
        "coverage": np.mean(hits),
        "floors": sum(floors),
    }


def score_power_laws() -> Rows:
    """Forecast simulated power laws at 8 times the last of 6 sizes, with 8 realizations."""
    rng, sizes = np.random.default_rng(1), 32 * 2 ** np.arange(6)
    for noise in 0.03, 0.1:
        for beta in 0.1, 0.3, 0.5, 1.0:
            samples = (simulate_errors(sizes**-beta, noise, 8, rng) for _ in range(200))
            size = 8 * sizes[-1]
            triples = ((ErrorCurve(sizes, errors, np.nan), size, size**-beta) for errors in samples)
            yield {"noise": noise, "beta": beta} | summarize_misses(triples)


def score_paper_curves() -> Rows:
    """Forecast each published test error at its largest size, from sizes up to an eighth of it."""
    triples: dict[str, list] = {}
    for path in sorted(REFERENCE_DIRECTORY.glob("*/measurements.csv.gz")):
        measurements = pd.read_csv(
            path, usecols=["case", "realization", "p", "observable", "value"]
        )
        for _, rows in measurements[measurements.observable == "test_error"].groupby("case"):
            errors = rows.pivot(index="realization", columns="p", values="value")
            early = errors.loc[:, errors.columns <= errors.columns[-1] / 7.9]
            if early.shape[1] >= 3:
                curve = ErrorCurve(early.columns.to_numpy(), early.to_numpy(), np.nan)
                triple = curve, errors.columns[-1], errors.iloc[:, -1].mean()
                triples.setdefault(path.parent.name, []).append(triple)
    triples["all"] = [triple for group in triples.values() for triple in group]
    for experiment, group in triples.items():
        yield {"experiment": experiment} | summarize_misses(group)


def count_floors() -> Rows:
    """Count the floors found in ten data sets of 1,600 rows, with d from 2 to 30."""
    rng = np.random.default_rng(1)

    def sample_stripe(dimension: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        X, y = Stripe(dimension).sample(1600, rng)
        return X, np.where(rng.random(len(y)) < noise, -y, y)

    def sample_regression(
        function: Callable, dimension: int, noise: float
    ) -> tuple[np.ndarray, np.ndarray]:
        X = rng.standard_normal((1600, dimension))
        return X, function(X[:, 0]) + noise * rng.standard_normal(len(X))

    problems: list[tuple] = [
        (LinearRegression(), partial(sample_regression, np.positive), [0.3]),
        (RidgelessRegressor(), partial(sample_regression, np.sin), [0, 0.3]),
        (HardMarginSVC(), sample_stripe, [0, 0.1]),
        (KNeighborsClassifier(1), sample_stripe, [0, 0.1]),
    ]
    for estimator, sample_dataset, noise_levels in problems:
        for noise in noise_levels:
            datasets = (sample_dataset(dimension, noise) for dimension in 2 * [2, 3, 5, 10, 30])
            curves = (learning_curve(estimator, X, y, progress=False) for X, y in datasets)
            floor_count = sum(curve.floor > 0 for curve in curves)
            yield {"estimator": type(estimator).__name__, "noise": noise, "floors": floor_count}


def score_residual_intervals() -> Rows:
    """Measure how often the interval of `fit_learning_curve` contains the true slope."""
    rng = np.random.default_rng(2)
    designs = {
        "3 sizes, 1 run": (100 * 4 ** np.arange(3), 1),
        "5 doublings, 1 run": (100 * 2 ** np.arange(5), 1),
        "20 evenly spaced sizes, 1 run": (100 * np.arange(1, 21), 1),
        "5 doublings, 3 runs": (100 * 2 ** np.arange(5), 3),
    }
    for name, (sizes, count) in designs.items():
        for noise_exponent in 0, 0.25:
            noise, hits = 0.05 * (sizes / sizes[0]) ** -noise_exponent, []
            for _ in range(1000):
                errors = sizes**-0.4 * np.exp(noise * rng.standard_normal((count, len(sizes))))
                low, high = create_curve(sizes, errors, is_paired=False).slope.interval
                hits.append(low <= -0.4 <= high)
            yield {"curves": f"{name}, noise ~ p^-{noise_exponent}", "coverage": np.mean(hits)}
    hits = []
    for public in load_public_curves(is_held_out=False):
        for sizes, errors in public.iterate_prefixes(SIZE_COUNTS):
            targets = [public.get_target(size) for size in sizes[-5:]]
            if np.isfinite(targets).all() and errors[0].all():
                low, high = fit_learning_curve(sizes, errors[0]).slope.interval
                hits.append(low <= np.polyfit(np.log(sizes[-5:]), np.log(targets), 1)[0] <= high)
    yield {"curves": "LCDB, 1 run, against the other runs' slope", "coverage": np.mean(hits)}


def time_forecast() -> Rows:
    """Time one forecast from a new curve of 8 realizations at 8 sizes, with its floor fit."""
    rng, sizes = np.random.default_rng(3), 32 * 2 ** np.arange(8)
    for name, means in ("power law", sizes**-0.4), ("floor", 0.1 + 2 * sizes**-0.8):
        errors = simulate_errors(means, 0.01, 8, rng)
        elapsed = time_call(
            lambda e: ErrorCurve(sizes, e, 1.0).samples_for(0.01), errors, repeats=20
        )
        yield {"curve": name, "ms": 1000 * elapsed}


if __name__ == "__main__":
    main(
        cross_validate_forecasts,
        score_held_out,
        score_power_laws,
        score_paper_curves,
        count_floors,
        score_residual_intervals,
        time_forecast,
        refit_coefficients,
        output="the module that the section `refit_coefficients` overwrites",
    )
