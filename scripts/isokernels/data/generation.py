"""The training points of each realization of a data model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from isokernels.data.clouds import Cloud, LabelledCloud
from isokernels.data.densities import create_rng, sample_points

RngFactory = Callable[[str], np.random.Generator]  # from a purpose, such as "test"


def create_rng_factory(density: str, dimension: int, seed: int, realization: int) -> RngFactory:
    """Return generators that all cases of one density and dimension share, which pairs them."""
    return partial(create_rng, seed, density, dimension, realization)


def generate_arrays(data: Cloud, seed: int, realization: int, count: int) -> dict[str, np.ndarray]:
    """Sample the `count` training points of one realization, as the generate rule stores them.

    A built-in density gives points at unit scale, which several data models can share. A model
    that overrides `sample` gives its own points and noise-free labels.
    """
    rngs = create_rng_factory(data.density, data.dimension, seed, realization)
    if data.has_builtin_density:
        unit_points = sample_points(data.density, count, data.dimension, rngs("train"))
        return {f"{realization}/X": unit_points}
    assert isinstance(data, LabelledCloud)
    model = (replace(data, noise=0.0) if data.noise else data).create_realization(rngs("model"))
    X, y = (np.asarray(array, float) for array in model.sample(count, rngs("train")))
    if X.ndim != 2 or y.shape != (count,) or len(X) != count or not np.isin(y, (-1, 1)).all():
        raise ValueError(
            f"{type(data).__name__}.sample({count}, rng) returned shapes {X.shape} and {y.shape}. "
            f"It must return {count} points as rows, and a label of -1 or +1 for each"
        )
    order = rngs("order").permutation(count)  # a prefix of grouped rows would be a biased sample
    return {f"{realization}/X": X[order], f"{realization}/y": y[order]}
