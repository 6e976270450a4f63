"""What the generate rule stores for a batch of realizations of synthetic data."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from isokernels.data.clouds import Cloud
from isokernels.data.densities import Density
from isokernels.data.generation import generate_arrays
from isokernels.parameters import parameters
from isokernels.study.components import AnyData
from isokernels.study.costs import Cost

NamedArrays = Iterator[tuple[str, np.ndarray]]


@parameters
class StoredInput(ABC):
    """The parameters of one generate job. Cases with equal parameters share its output."""

    @abstractmethod
    def generate_arrays(self) -> NamedArrays:
        """Yield the arrays to store, with their names."""

    @abstractmethod
    def get_name_parts(self) -> list[str]:
        """Return the readable parts of the name of its cache directory."""

    @abstractmethod
    def estimate_generation_cost(self) -> Cost:
        """Estimate the cost of `generate_arrays`."""

    def get_modules(self) -> list[str]:
        """Return the modules whose code determines the arrays."""
        return [type(self).__module__]

    def to_dict(self) -> dict[str, Any]:
        """Return the parameters as JSON-compatible values."""
        return asdict(self)


@parameters
class TrainingPoints(StoredInput):
    """The training points of a data model or a Teacher field."""

    density: Density
    dimension: int
    seed: int
    batch: tuple[tuple[int, int, int], ...]  # each a `RealizationRange`
    data: AnyData | None = None  # only a model that overrides `sample` has points of its own

    def generate_arrays(self) -> NamedArrays:
        data = self.data or Cloud(self.dimension, self.density)
        for first, stop, size in self.batch:
            for realization in range(first, stop):
                yield from generate_arrays(data, self.seed, realization, size).items()

    def get_name_parts(self) -> list[str]:
        (first, _, size), (_, stop, _) = self.batch[0], self.batch[-1]
        density = self.data.model if self.data else self.density
        return [density, f"d{self.dimension}", f"p{size}", f"{first}to{stop - 1}"]

    def estimate_generation_cost(self) -> Cost:
        point_count = sum((stop - first) * size for first, stop, size in self.batch)
        max_size, feature_count = max(size for *_, size in self.batch), self.dimension + 1
        return Cost(2e-8 * point_count * feature_count, 16 * max_size * feature_count)

    def get_modules(self) -> list[str]:
        return super().get_modules() + ([type(self.data).__module__] if self.data else [])
