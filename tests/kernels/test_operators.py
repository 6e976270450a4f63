"""Every `KernelOperator` against the dense matrix from scipy's distances."""

import numpy as np
import pytest
from solver_oracles import compute_reference_variogram

from isokernels import Laplace
from isokernels.kernels import stored
from isokernels.kernels.fused import FusedOperator, compute_enclosing_ball
from isokernels.kernels.operators import BlockedOperator, TiledOperator
from isokernels.kernels.stored import PackedOperator, StoredOperator

KERNEL = Laplace(2.0)


def create_operator(name, X, dtype):
    match name:
        case "tiled":
            return TiledOperator(X, X, KERNEL.evaluate_variogram, KERNEL.bandwidth, dtype)
        case "blocked":
            return BlockedOperator(X, X, KERNEL.variogram)
        case "fused":
            return FusedOperator.from_ball(X, X, KERNEL, compute_enclosing_ball(X, X)[0], dtype)
    return StoredOperator(KERNEL, X, dtype)


@pytest.mark.parametrize("name", ["tiled", "blocked", "fused", "stored"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_matvec_matches_dense_product(name, dtype, tolerance, rng):
    X = 5 + rng.standard_normal((333, 4))
    operator, G = create_operator(name, X, dtype), compute_reference_variogram(KERNEL, X, X)
    subset = rng.permutation(333)[:200]
    for nonzero_rows in (np.arange(333), subset, subset[:20], subset[:0]):
        weights = np.zeros(333)
        weights[nonzero_rows] = rng.standard_normal(len(nonzero_rows))
        atol = tolerance * np.linalg.norm(weights)
        np.testing.assert_allclose(operator.matvec(weights), G @ weights, atol=atol, rtol=0)
        for rows in (subset, subset[:0]):
            actual = operator.matvec(weights, rows)
            np.testing.assert_allclose(actual, G[rows] @ weights, atol=atol, rtol=0)


@pytest.mark.parametrize(("max_float32_size", "tolerance"), [(10**6, 1e-6), (1, 5e-5)])
def test_packed_matvec_matches_dense_product(max_float32_size, tolerance, rng, monkeypatch):
    monkeypatch.setattr(stored, "_MAX_FLOAT32_SIZE", max_float32_size)
    X = rng.standard_normal((800, 4))
    operator, K = PackedOperator(KERNEL, X), 1 - compute_reference_variogram(KERNEL, X, X)
    for size in (100, 384, 800):
        weights, prefix = rng.standard_normal((size, 2)), operator.select_prefix(size)
        expected, atol = K[:size, :size] @ weights, tolerance * np.linalg.norm(weights)
        np.testing.assert_allclose(prefix.matvec(weights), expected, atol=atol, rtol=0)
        assert np.array_equal(prefix.matvec(weights, [7, 3]), prefix.matvec(weights)[[7, 3]])
