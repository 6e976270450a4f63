"""Time the classifier against R's kernlab, scikit-learn's SVC, and another checkout.

Every fit of `HardMarginSVC` is certified, and is timed after a small fit that loads numba.
"""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from timing import (
    Row,
    Rows,
    fit_precomputed_svc,
    get_train_sizes,
    main,
    run_in_subprocess,
    time_call,
    use_empty_numba_cache,
)

from isokernels import HardMarginSVC, Laplace, Matern, Power, Sphere, Stripe

DEFAULT_KERNEL = Laplace(100.0)
KERNLAB_CACHE_MB = 1000
VARIED_CASES: dict[str, tuple[Any, Any]] = {
    "one interface": (Stripe(4), DEFAULT_KERNEL),
    "sphere": (Sphere(4), DEFAULT_KERNEL),
    "two interfaces": (Stripe(4, interfaces=(-0.3, 1.18549)), DEFAULT_KERNEL),
    "xi=0.5": (Stripe(4), Power(0.5)),
    "xi=0.7": (Stripe(4), Power(0.7)),
    "xi=1.5": (Stripe(4), Power(1.5)),
    "Matern nu=0.3": (Stripe(4), Matern(0.3, 100.0)),
    "compression 16": (Stripe(4, compression=16), DEFAULT_KERNEL),
    "bandwidth 2": (Stripe(4), Laplace(2.0)),
    "bandwidth 0.1, uniform, d=3": (Stripe(3, density="uniform"), Laplace(0.1)),
    "d=20": (Stripe(20), DEFAULT_KERNEL),
}


def sample_data(data: Any, p: int) -> tuple[np.ndarray, np.ndarray]:
    """Sample `p` points and their labels from the model `data`, with a fixed seed."""
    return data.sample(p, np.random.default_rng(7))


def fit_curve(X: np.ndarray, y: np.ndarray, kernel: Any = DEFAULT_KERNEL) -> Any:
    """Fit every halving of len(X) down to about 250 points, and return the largest model."""
    *_, model = HardMarginSVC(kernel).fit_nested(X, y, get_train_sizes(len(X)))
    return model


def load_compiled_loops() -> None:
    """Fit and predict once, so that later times exclude loading numba."""
    X, y = sample_data(Stripe(5), 10_000)
    fit_curve(X, y).predict(X)


def time_curve(X: np.ndarray, y: np.ndarray, kernel: Any, repeats: int = 1) -> tuple[Any, Row]:
    """Return the largest model of a curve, and a row with its size and the time in seconds."""
    load_compiled_loops()
    models = []
    elapsed = time_call(lambda: models.append(fit_curve(X, y, kernel)), repeats=repeats)
    return models[0], {"p": len(X), "n": len(models[0].support_), "seconds": elapsed}


def run_with_baseline(baseline: str, function: Any, *arguments: Any) -> Row:
    """Return the row of `function`, plus its time and memory under the Python `baseline`."""
    row = run_in_subprocess(function, *arguments)
    if not baseline:
        return row
    baseline_row = run_in_subprocess(function, *arguments, python=baseline)
    return row | {
        "baseline s": baseline_row["seconds"],
        "baseline GB": baseline_row["peak GB"],
        "speed-up": baseline_row["seconds"] / row["seconds"],
    }


def time_kernlab(X: np.ndarray) -> np.ndarray:
    """Return the seconds that kernlab's `ksvm` takes at each size of the curve."""
    with tempfile.NamedTemporaryFile() as file:
        X.tofile(file.name)
        script = Path(__file__).with_name("kernlab.R")
        arguments = [
            X.shape[1],
            DEFAULT_KERNEL.bandwidth,
            KERNLAB_CACHE_MB,
            *get_train_sizes(len(X)),
        ]
        output = subprocess.check_output(["Rscript", script, file.name, *map(str, arguments)])
    return np.array(output.split(), float)


def compare_kernlab() -> Rows:
    """Time a curve and one fit at p = 64,000, in seconds, as the minimum of two runs."""
    load_compiled_loops()
    for d in range(2, 11):
        X, y = sample_data(Stripe(d), 64_000)
        kernlab_times, row = np.minimum(time_kernlab(X), time_kernlab(X)), {"d": float(d)}
        for name, elapsed, reference in [
            ("curve", time_call(fit_curve, X, y, repeats=2), kernlab_times.sum()),
            (
                "fit",
                time_call(HardMarginSVC(DEFAULT_KERNEL).fit, X, y, repeats=2),
                kernlab_times[-1],
            ),
        ]:
            row |= {
                name: elapsed,
                f"kernlab {name}": reference,
                f"{name} speed-up": reference / elapsed,
            }
        yield row


def compare_full_matrix() -> Rows:
    """Time a curve to p = 16,000, in seconds, as the minimum of two runs."""
    for d in (2, 5, 10):
        X, y = sample_data(Stripe(d), 16_000)
        reference = sum(
            time_call(fit_precomputed_svc, X[:p], y[:p], repeats=2) for p in get_train_sizes(len(X))
        )
        elapsed = time_call(fit_curve, X, y, repeats=2)
        yield {"d": d, "SVC": reference, "HardMarginSVC": elapsed, "speed-up": reference / elapsed}


def time_small_fits(d: int, bandwidth: float, use_scikit_learn: bool) -> Row:
    """Return the seconds of one fit in `d` dimensions, for each of five training sizes."""
    row = {}
    for p in (200, 900, 1500, 3000, 6000):
        (X, y), repeats = sample_data(Stripe(d), p), 1 + 10_000 // p
        if use_scikit_learn:
            row[f"p={p}"] = time_call(fit_precomputed_svc, X, y, bandwidth, repeats=repeats)
        else:
            row[f"p={p}"] = time_call(HardMarginSVC(Laplace(bandwidth)).fit, X, y, repeats=repeats)
    return row


def compare_small_fits(baseline: str) -> Rows:
    """Divide the time of one fit by that of SVC with its matrix, and by that of the baseline."""
    for d, bandwidth in [(2, 100.0), (5, 100.0), (10, 100.0), (30, 100.0), (3, 0.3), (3, 0.02)]:
        times = run_in_subprocess(time_small_fits, d, bandwidth, False)
        references = {"SVC": run_in_subprocess(time_small_fits, d, bandwidth, True)}
        if baseline:
            references["baseline"] = run_in_subprocess(
                time_small_fits, d, bandwidth, False, python=baseline
            )
        for name, reference in references.items():
            ratios = {key: times[key] / reference[key] for key in times if key.startswith("p=")}
            yield {"d": d, "bandwidth": bandwidth, "reference": name} | ratios


def time_stripe(d: int, log2_size: int) -> Row:
    """Time a curve to p = 2^`log2_size` on the stripe in `d` dimensions."""
    model, row = time_curve(*sample_data(Stripe(d), 2**log2_size), DEFAULT_KERNEL)
    return {
        "d": d,
        **row,
        "ns / (p n)": 1e9 * row["seconds"] / (row["p"] * row["n"]),
        "sum of alpha": abs(model.dual_coef_).sum(),
    }


def time_large_curves(baseline: str) -> Rows:
    """Time curves up to p = 2^23, each in its own process."""
    for d, log2_size in [(2, 20), (2, 23), (3, 20), (5, 18), (5, 20)]:
        yield run_with_baseline(baseline if log2_size == 20 else "", time_stripe, d, log2_size)


def time_largest_curves() -> Rows:
    """Time curves with too many support vectors for a dense factorization."""
    for d, log2_size in [(5, 23), (3, 24)]:
        yield run_in_subprocess(time_stripe, d, log2_size)


def compare_thread_counts() -> Rows:
    """Time a curve on one and on two threads, in seconds."""
    serial, parallel = (
        run_in_subprocess(time_stripe, 5, 21, thread_count=count) for count in (1, 2)
    )
    yield {
        "d": serial["d"],
        "p": serial["p"],
        "1 thread": serial["seconds"],
        "2 threads": parallel["seconds"],
        "speed-up": serial["seconds"] / parallel["seconds"],
        "change in sum of alpha": abs(parallel["sum of alpha"] / serial["sum of alpha"] - 1),
    }


def time_case(name: str) -> Row:
    """Time the curve and the test predictions of `VARIED_CASES[name]`."""
    data, kernel = VARIED_CASES[name]
    model, row = time_curve(*sample_data(data, 50_000), kernel, repeats=2)
    X_test, _ = data.sample(4096, np.random.default_rng(0))
    times = {"curve": row["seconds"], "test": time_call(model.predict, X_test, repeats=2)}
    return {"case": name, "n": row["n"]} | times | {"seconds": sum(times.values())}


def time_varied_cases(baseline: str) -> Rows:
    """Time a curve to p = 50,000 and predictions on 4,096 points, at d = 4 unless stated."""
    for name in VARIED_CASES:
        yield run_with_baseline(baseline, time_case, name)


def time_parity_curve(path: str, p: int) -> Row:
    """Time a curve on the first `p` images of the MNIST file `path`."""
    with np.load(path) as file:
        X, X_test = (file[name].reshape(-1, 784) / 255 for name in ("x_train", "x_test"))
        y, y_test = file["y_train"] % 2, file["y_test"] % 2
    model, row = time_curve(X[:p], y[:p], Laplace(1000.0))
    return row | {"test error": 1 - model.score(X_test, y_test)}


def time_mnist(baseline: str, mnist: str) -> Rows:
    """Time curves on the parity of MNIST's digits. This needs --mnist."""
    for p in (4000, 15_000, 60_000) if mnist else ():
        yield run_with_baseline(baseline, time_parity_curve, mnist, p)


def time_first_fit() -> Row:
    """Return how many seconds longer the first fit of this process takes than the second."""
    first_time, second_time = time_call(load_compiled_loops), time_call(load_compiled_loops)
    return {"extra seconds": first_time - second_time}


def time_startup() -> Rows:
    """Time what numba adds to the first large fit of a process."""
    with use_empty_numba_cache():
        for cache_state in ("empty", "filled"):
            yield {"cache": cache_state} | run_in_subprocess(time_first_fit)


if __name__ == "__main__":
    main(
        compare_kernlab,
        compare_full_matrix,
        compare_small_fits,
        time_large_curves,
        time_largest_curves,
        compare_thread_counts,
        time_varied_cases,
        time_mnist,
        time_startup,
        baseline="the Python of another checkout's environment, to compare with this one",
        mnist="MNIST as an .npz file with x_train, y_train, x_test and y_test",
    )
