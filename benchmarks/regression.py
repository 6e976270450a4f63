"""Time the exact mean over Teachers against sampling a field and fitting `KernelRidge`."""

from collections.abc import Callable
from time import perf_counter

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from timing import Rows, get_train_sizes, main, time_call

from isokernels import Laplace, Matern
from isokernels.data.densities import sample_points
from isokernels.regression.cholesky import CholeskySolver
from isokernels.regression.teacher import compute_averaged_errors, sample_fields

TEACHER, STUDENT = Matern(1.5, 2.0), Laplace(2.0)
SIZES, TEST_POINT_COUNT, REALIZATION_COUNT = get_train_sizes(2048), 256, 48


def compute_exact_curve(
    X: np.ndarray, X_test: np.ndarray, d_parallel: int, _: object
) -> list[float]:
    """Return the test error at each of `SIZES`, averaged over Teachers in closed form."""
    weights = CholeskySolver(STUDENT, X).compute_weights(X_test, SIZES)
    errors = compute_averaged_errors(TEACHER, X[:, :d_parallel], X_test[:, :d_parallel], weights)
    return [error.mean() for error in errors]


def compute_sampled_curve(
    X: np.ndarray, X_test: np.ndarray, d_parallel: int, rng: np.random.Generator
) -> list[float]:
    """Return the test error of `KernelRidge` at each of `SIZES`, on one sampled field."""
    field = sample_fields(TEACHER, np.vstack([X, X_test])[:, :d_parallel], 1, rng)[:, 0]
    K, k = STUDENT(X), STUDENT(X_test, X)
    models = [KernelRidge(alpha=0, kernel="precomputed").fit(K[:p, :p], field[:p]) for p in SIZES]
    return [
        np.mean((model.predict(k[:, :p]) - field[len(X) :]) ** 2)
        for p, model in zip(SIZES, models, strict=True)
    ]


def compare_sampled_fields() -> Rows:
    """Compare time per realization times relative variance, at d = 3, nu = 1.5, p <= 2,048."""
    methods: dict[str, Callable[..., list[float]]] = {
        "sampled": compute_sampled_curve,
        "exact": compute_exact_curve,
    }
    for d_parallel in (1, 3):
        row, costs = {"d_parallel": float(d_parallel)}, {}
        for name in methods:
            rng, curves, start_time = np.random.default_rng(7), [], perf_counter()
            for _ in range(REALIZATION_COUNT):
                X = sample_points("hypersphere", SIZES[-1], 3, rng)
                X_test = sample_points("hypersphere", TEST_POINT_COUNT, 3, rng)
                curves.append(methods[name](X, X_test, d_parallel, rng))
            elapsed = (perf_counter() - start_time) / REALIZATION_COUNT
            variance = np.mean(np.var(curves, axis=0, ddof=1) / np.mean(curves, axis=0) ** 2)
            row |= {f"{name} s": elapsed, f"{name} relative std": variance**0.5}
            costs[name] = elapsed * variance
        yield row | {"speed-up": costs["sampled"] / costs["exact"]}


def time_matern_entries() -> Rows:
    """Time one entry of a 3,000 x 3,000 matrix on the sphere S^3, in nanoseconds."""
    X, Y = (sample_points("hypersphere", 3000, 3, np.random.default_rng(seed)) for seed in (0, 1))
    scale = 1e9 / (len(X) * len(Y))
    laplace_time = scale * time_call(STUDENT, X, Y, repeats=3)
    for nu in (0.3, 1.0, 1.5, 7.3):
        elapsed = scale * time_call(Matern(nu, 2.0), X, Y, repeats=3)
        yield {
            "nu": nu,
            "Matern": elapsed,
            "Laplace": laplace_time,
            "ratio": elapsed / laplace_time,
        }


if __name__ == "__main__":
    main(compare_sampled_fields, time_matern_entries)
