"""Random number generators, and random points at unit scale."""

from typing import Literal
from zlib import crc32

import numpy as np

Density = Literal["gaussian", "uniform", "hypersphere"]


def create_rng(seed: int, *keys: str | int) -> np.random.Generator:
    """Create a generator that depends only on `seed` and `keys`, not on job order or core count."""
    spawn_key = [crc32(key.encode()) if isinstance(key, str) else key for key in keys]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=spawn_key))


def sample_points(
    density: Density, count: int, dimension: int, rng: np.random.Generator
) -> np.ndarray:
    """Sample points of shape (count, d), or (count, d + 1) on the hypersphere S^d.

    For equal generators, a smaller `count` gives a prefix of a larger one.
    """
    if density == "uniform":
        return rng.uniform(-0.5, 0.5, (count, dimension))
    if density == "gaussian":
        return rng.standard_normal((count, dimension))
    points = rng.standard_normal((count, dimension + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def compute_log_density(density: Literal["gaussian", "uniform"], points: np.ndarray) -> np.ndarray:
    """Compute log rho, of shape (n,), at `points` of shape (n, d)."""
    if density == "uniform":
        return np.where(np.abs(points).max(axis=1) <= 0.5, 0.0, -np.inf)
    return -0.5 * (np.square(points) + np.log(2 * np.pi)).sum(axis=1)
