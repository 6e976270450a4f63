"""A data model as a source: fresh points in each realization, and an importance-sampled test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from isokernels.data.clouds import LabelledCloud
from isokernels.data.generation import RngFactory, create_rng_factory, generate_arrays
from isokernels.data.importance import estimate_band_width, sample_weighted_test_set
from isokernels.model_selection.fits import Fit
from isokernels.model_selection.samples import DataSource, HeldOutSet, Sample


@dataclass
class ModelSample(Sample):
    """One realization of a data model."""

    X: np.ndarray
    y: np.ndarray
    create_rng: RngFactory
    test_counts: Mapping[int, int]  # the number of test points at each size
    data: LabelledCloud

    def get_test_set(self, fit: Fit) -> HeldOutSet:
        """Sample noise-free test points, most of them as close to the interface as the errors."""
        if fit.is_hard_margin and not self.data.noise:
            offsets = self.data.compute_offset(fit.function.support_vectors)
            width = np.average(offsets, weights=np.abs(fit.function.dual_coef))
        else:
            width = estimate_band_width(self.data, fit.model.predict, self.create_rng("pilot"))
        count, rng = self.test_counts[fit.p], self.create_rng("test")
        X, weights = sample_weighted_test_set(self.data, width, count, rng)
        return HeldOutSet(X, self.data.labels(X), weights)


@dataclass(frozen=True)
class ModelSource(DataSource):
    """Realizations of `data`. `arrays` holds the output of `generate_arrays`, if it was stored."""

    data: LabelledCloud
    seed: int
    test_counts: Mapping[int, int]
    arrays: Mapping[str, np.ndarray] | None = None

    def create_sample(self, realization: int, sizes: Sequence[int]) -> ModelSample:
        rngs = create_rng_factory(self.data.density, self.data.dimension, self.seed, realization)
        arrays = self.arrays or generate_arrays(self.data, self.seed, realization, sizes[-1])
        data, X = self.data.create_realization(rngs("model")), arrays[f"{realization}/X"]
        if data.has_builtin_density:
            X = data.transform_points(X)
        y = data.labels(X) if data.has_builtin_density else arrays[f"{realization}/y"]
        return ModelSample(X, data.flip_labels(y, rngs("noise")), rngs, self.test_counts, data)
