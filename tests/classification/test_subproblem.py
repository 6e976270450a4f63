"""The fallbacks of the working-set solver."""

import numpy as np
import pytest
import randomized_test
from solver_oracles import assert_optimal

from isokernels import GammaExponential, HardMarginSVC, PrecisionError, Stripe
from isokernels.classification import iterative_system, problem, subproblem
from isokernels.classification.active_set import ActiveSetCyclingError
from isokernels.classification.iterative_system import IterativeSystem
from isokernels.classification.linear_system import DirectSystem
from isokernels.classification.mixed_precision import MixedPrecisionProduct


@pytest.fixture
def solved_systems(monkeypatch):
    """The class of each linear system that was solved, in order."""
    system_classes = []
    for system_class in (DirectSystem, IterativeSystem):

        def solve(self, *arguments, original=system_class.solve):
            system_classes.append(type(self))
            return original(self, *arguments)

        monkeypatch.setattr(system_class, "solve", solve)
    return system_classes


def raise_cycling_error(*_):
    raise ActiveSetCyclingError


@pytest.mark.integration
@pytest.mark.parametrize("seed", range(40))
def test_randomized_problem_is_confirmed(seed, monkeypatch):
    if seed % 7:  # most of these small problems use the methods of large ones
        monkeypatch.setattr(problem, "MIN_COMPILED_SIZE", 0)
        monkeypatch.setattr(problem, "_MAX_DIRECT_SUPPORT_COUNT", 20)
    if seed % 6 == 1:
        monkeypatch.setattr(subproblem, "solve_by_block_pivoting", raise_cycling_error)
    random_problem = randomized_test.create_problem(seed, max_size=2400)
    allowed = {randomized_test.CONFIRMED}
    if random_problem.kernel.xi > 1.4:
        allowed.add(randomized_test.PRECISION_ERROR)
    assert randomized_test.check_problem(random_problem) in allowed, random_problem.description


def test_residual_check_detects_wrong_model(rng):
    X, y = Stripe(2).sample(500, rng)
    model = HardMarginSVC().fit(X[:400], y[:400])
    assert randomized_test.compute_max_residual(model, X[:400], y[:400]) <= 1e-3
    assert randomized_test.compute_max_residual(model, X, y) > 0.01


@pytest.mark.integration
def test_large_problem_needs_no_dense_matrix(solved_systems, rng):
    X, y = Stripe(5).sample(12_000, rng)
    half_model, full_model = HardMarginSVC(tol=1e-6).fit_nested(X, y, [6000, 12_000])
    assert_optimal(half_model, X[:6000], y[:6000], 1e-6)
    assert_optimal(full_model, X, y, 1e-6)
    assert set(solved_systems[-8:]) == {IterativeSystem}


def test_cycling_falls_back_to_monotone_ascent(solved_systems, rng, monkeypatch):
    monkeypatch.setattr(subproblem, "solve_by_block_pivoting", raise_cycling_error)
    X, y = Stripe(5).sample(3000, rng)
    assert_optimal(HardMarginSVC().fit(X, y), X, y)
    assert solved_systems[-1] is IterativeSystem


def test_stalled_conjugate_gradients_fall_back_to_cholesky(solved_systems, rng, monkeypatch):
    monkeypatch.setattr(iterative_system, "_MAX_STALLED_ITERATIONS", 0)
    monkeypatch.setattr(iterative_system, "_POINTS_PER_STALLED_ITERATION", np.inf)
    X, y = Stripe(5).sample(3000, rng)
    assert_optimal(HardMarginSVC().fit(X, y), X, y)
    assert IterativeSystem in solved_systems
    assert solved_systems[-1] is DirectSystem


def test_inaccurate_float32_falls_back_to_float64(solved_systems, rng, monkeypatch):
    monkeypatch.setattr(MixedPrecisionProduct, "_estimate_float32_error", lambda *_: 0.0)
    X, y = Stripe(5).sample(3000, rng)
    assert_optimal(HardMarginSVC(tol=1e-8).fit(X, y), X, y, 1e-8)
    assert solved_systems[-1] is IterativeSystem


@pytest.mark.integration
def test_steep_cusp_on_close_points_needs_no_dense_matrix(solved_systems, rng):
    X = np.tanh(4 * rng.standard_normal((4000, 1)))
    y = np.where(np.abs(X[:, 0]) > 0.9, 1.0, -1.0)
    model = HardMarginSVC(GammaExponential(0.5, 0.1)).fit(X, y)
    assert model.certificate_.is_satisfied(1e-3)
    assert set(solved_systems) == {IterativeSystem}


def test_tolerance_below_rounding_raises_early(solved_systems, rng):
    with pytest.raises(PrecisionError, match="tol=1e-15"):
        HardMarginSVC(tol=1e-15).fit(*Stripe(5).sample(8000, rng))
    assert len(solved_systems) < 100
