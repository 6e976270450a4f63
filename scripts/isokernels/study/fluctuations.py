"""Fluctuations of the dual coefficients on the scale r_c, which Eq. 25 to 36 describe.

The paper calls a dual coefficient, alpha y, a charge.
"""

from typing import Any

import numpy as np

from isokernels.data.densities import sample_points
from isokernels.kernels import Kernel
from isokernels.kernels.distances import find_nearest
from isokernels.study.trials import BandTrial, ClassifierTrial

_ACCURATE_TOL = 1e-6  # for solutions that are subtracted from one another
_ADDED_POINT_COUNT = 12
_WAVE_VECTORS_PER_BIN = 48
_BIN_RATIO = 10 ** (1 / 5)


def compute_spacings(trial: ClassifierTrial) -> np.ndarray:
    """Compute the distance from each support vector to the nearest other one."""
    return find_nearest(trial.function.support_vectors, trial.function.support_vectors)[0]


def compute_structure_factor(trial: BandTrial) -> dict[float, float]:
    """Compute |Q(k)|^2 / sum(alpha^2) of Eq. 30 by k r_c, for k parallel to the interface."""
    charges, transverse = trial.function.dual_coef, trial.function.support_vectors[:, 1:]
    rng, count = trial.sample.create_rng("structure_factor"), _WAVE_VECTORS_PER_BIN
    r_c, factors = trial.compute_once(compute_spacings).mean(), {}
    for bin_centre in _BIN_RATIO ** np.arange(-8, 11):
        wave_numbers = bin_centre / r_c * _BIN_RATIO ** rng.uniform(-0.5, 0.5, count)
        k = wave_numbers[:, None] * sample_points(
            "hypersphere", count, transverse.shape[1] - 1, rng
        )
        Q = np.exp(-1j * k @ transverse.T) @ charges
        factors[bin_centre] = np.mean(np.abs(Q) ** 2) / (charges @ charges)
    return factors


def compute_disturbance(trial: BandTrial) -> tuple[np.ndarray, np.ndarray]:
    """Add single points inside the margin, and solve again (Eq. 35).

    Returns, for each alpha that changes, its distance from the added point in units of r_c, and
    its change relative to the added point's alpha.
    """
    kernel, p, r_c = trial.function.kernel, trial.p, trial.compute_once(compute_spacings).mean()
    before = solve_accurately(kernel, trial.X, trial.y, trial.support)
    weights = (trial.y_test * before.function(trial.X_test) < 0.99) * trial.test_weights
    rng, distances, changes = trial.sample.create_rng("disturbance"), [], []
    for point in rng.choice(trial.X_test, _ADDED_POINT_COUNT, p=weights / weights.sum()):
        X, y = np.vstack([trial.X, point]), np.append(trial.y, trial.data.labels(point[None]))
        after = solve_accurately(kernel, X, y, before.support)
        change = np.zeros(p + 1)
        change[after.support] = after.function.dual_coef
        change[before.support] -= before.function.dual_coef
        changed_rows = np.flatnonzero(change[:p])
        distances.append(np.linalg.norm(trial.X[changed_rows] - point, axis=1) / r_c)
        changes.append(np.abs(change[changed_rows] / change[p]))
    return np.concatenate(distances), np.concatenate(changes)


def compute_alpha_change_profile(trial: BandTrial) -> dict[float, float]:
    """Average the changes of `compute_disturbance` over half octaves of distance."""
    distances, changes = trial.compute_once(compute_disturbance)
    octaves = np.round(2 * np.log2(distances)) / 2
    return {
        2**centre: changes[octaves == centre].mean() for centre in np.unique(octaves[octaves >= -2])
    }


def solve_accurately(kernel: Kernel, X: np.ndarray, y: np.ndarray, support: np.ndarray) -> Any:
    """Return the hard-margin solution to a tight tolerance, warm-started from rows `support`."""
    from isokernels.classification.refine import refine_solution

    return refine_solution(kernel, X, y, support, _ACCURATE_TOL)
