"""Solve random ill-conditioned problems, and check each result without the solver's arithmetic.

python benchmarks/randomized_test.py [PROBLEM_COUNT [FIRST_SEED]]
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from time import process_time

import numpy as np
from scipy.spatial.distance import cdist

from isokernels import GammaExponential, Gaussian, Laplace, Matern, Power, PrecisionError
from isokernels.classification.svc import HardMarginSVC
from isokernels.kernels import Kernel

DISTRIBUTIONS = (
    *("gaussian", "uniform", "heavy tails", "outliers"),
    *("lattice", "clusters", "manifold", "compressed"),
)
LABEL_RULES = ("interface", "ball", "stripes", "flipped", "rare")
CONFIRMED, PRECISION_ERROR, WRONG = "confirmed", "PrecisionError", "WRONG"


@dataclass(frozen=True)
class RandomProblem:
    """A training set, with the kernel and the tolerance to fit it with."""

    description: str
    X: np.ndarray
    y: np.ndarray
    kernel: Kernel
    tol: float


def create_problem(seed: int, max_size: int) -> RandomProblem:
    """Return a random problem. Consecutive seeds cover every distribution and label rule."""
    rng = np.random.default_rng(seed)
    distribution = DISTRIBUTIONS[seed % len(DISTRIBUTIONS)]
    label_rule = LABEL_RULES[seed % len(LABEL_RULES)]
    d = int(rng.choice([1, 2, 2, 3, 3, 5, 8, 20, 50, 200, 800]))
    p = int(rng.uniform(2100, max_size if d <= 20 else min(max_size, 2100 + 2e5 / d)))
    X = _sample_points(distribution, p, d, rng)
    y = _assign_labels(label_rule, X, rng)
    scale, shift = 10 ** rng.uniform(-3, 3), rng.choice([0, 0, 1000])
    kernel = _sample_kernel(scale * d**0.5 * 10 ** rng.uniform(-1, 3), rng)
    tol = float(rng.choice([1e-2, 1e-3, 1e-3, 1e-6]))
    description = f"seed {seed}: {distribution}, {label_rule}, {X.shape}, {kernel!r}, tol={tol:g}"
    return RandomProblem(description, scale * (X + shift), y, kernel, tol)


def _sample_points(distribution: str, p: int, d: int, rng: np.random.Generator) -> np.ndarray:
    X = rng.standard_normal((p, d))
    match distribution:
        case "uniform":
            return rng.uniform(-2, 2, (p, d))
        case "heavy tails":
            return rng.standard_t(1.5, (p, d))
        case "outliers":
            X[rng.choice(p, 5)] *= 10 ** rng.uniform(2, 6, (5, 1))
        case "lattice":
            side = max(round((2 * p) ** (1 / d)), 2)
            return rng.permutation(np.unique(rng.integers(0, side, (p, d)), axis=0)) * 4 / side
        case "clusters":
            cluster_ids = rng.integers(0, 12, p)
            radii = 10 ** rng.uniform(-3, 0, 12)[cluster_ids, None]
            return X[cluster_ids] + radii * rng.permutation(X)
        case "manifold":
            return np.tanh(X[:, :3] @ rng.standard_normal((min(d, 3), d)))
        case "compressed":
            X[:, 1:] /= 10 ** rng.uniform(1, 4)
    return X


def _assign_labels(rule: str, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    coordinate = np.linalg.norm(X, axis=1) if rule == "ball" else X[:, 0] + 0.01 * X[:, -1]
    quantile = np.argsort(np.argsort(coordinate, kind="stable")) / len(X)
    match rule:
        case "stripes":
            is_positive = np.floor(6 * quantile) % 2 == 0
        case "flipped":
            is_positive = (quantile > 0.5) ^ (rng.random(len(X)) < 10 ** rng.uniform(-2.5, -0.5))
        case "rare":
            is_positive = quantile < 10 ** rng.uniform(-3.5, -1.5)
        case _:
            is_positive = quantile > 0.5
    return np.where(is_positive, 1.0, -1.0)


def _sample_kernel(bandwidth: float, rng: np.random.Generator) -> Kernel:
    xi = float(rng.choice([0.25, 0.5, 1.5, rng.uniform(0.2, 1.9)]))
    kernels = [
        Laplace(bandwidth),
        Laplace(bandwidth),
        Power(xi, bandwidth),
        GammaExponential(xi, bandwidth),
        Matern(xi / 2, bandwidth),
        Matern(1.5, bandwidth) if rng.random() < 0.5 else Gaussian(bandwidth),
    ]
    return kernels[rng.integers(len(kernels))]


def compute_max_residual(model: HardMarginSVC, X: np.ndarray, y: np.ndarray) -> float:
    """Return the largest residual of Eq. 14 to 17, from public attributes and scipy's distances."""
    kernel, dual_coef, support = model.kernel_, model.dual_coef_[0], model.support_
    if (dual_coef * y[support] <= 0).any() or abs(dual_coef.sum()) > 1e-12 * abs(dual_coef).sum():
        return np.inf
    sums = [
        kernel.evaluate_variogram(cdist(part, X[support], "sqeuclidean") / kernel.length_scale**2)
        @ dual_coef
        for part in np.array_split(X, len(X) // 256 + 1)
    ]
    margins = y * (model.intercept_[0] - np.concatenate(sums))
    return float(max(1 - margins.min(), abs(margins[support] - 1).max()))


def check_problem(problem: RandomProblem) -> str:
    """Fit `problem`, and return `CONFIRMED`, `PRECISION_ERROR` or `WRONG`."""
    try:
        model = HardMarginSVC(problem.kernel, problem.tol).fit(problem.X, problem.y)
    except PrecisionError:
        return PRECISION_ERROR
    return CONFIRMED if compute_max_residual(model, problem.X, problem.y) <= problem.tol else WRONG


def main() -> None:
    """Check the requested problems, and exit with status 1 if any result is wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem_count", type=int, nargs="?", default=200)
    parser.add_argument("first_seed", type=int, nargs="?", default=1000)
    arguments = parser.parse_args()
    outcome_counts: Counter[str] = Counter()
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.problem_count):
        problem, start_time = create_problem(seed, max_size=10_000), process_time()
        outcome_counts[outcome := check_problem(problem)] += 1
        print(f"{process_time() - start_time:6.2f} s  {outcome}  {problem.description}", flush=True)
    print(dict(outcome_counts))
    raise SystemExit(outcome_counts[WRONG] > 0)


if __name__ == "__main__":
    main()
