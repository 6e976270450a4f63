"""A Teacher as a source: a Gaussian field of the first d_parallel coordinates (Section 2)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isokernels.data.clouds import Cloud
from isokernels.data.densities import sample_points
from isokernels.data.generation import RngFactory, create_rng_factory, generate_arrays
from isokernels.kernels import Kernel
from isokernels.model_selection.fits import Fit
from isokernels.model_selection.samples import DataSource, HeldOutSet, Sample


@dataclass(frozen=True)
class TeacherSource(DataSource):
    """Realizations of a Teacher field on the points of `data`."""

    data: Cloud
    seed: int
    test_count: int
    teacher: Kernel
    d_parallel: int | None
    field_count: int  # to average a linear Student's error over; 0 takes the exact mean
    classify: bool  # the targets are the signs of the field
    arrays: Mapping[str, np.ndarray] | None = None

    def create_sample(self, realization: int, sizes: Sequence[int]) -> "TeacherSample":
        data = self.data
        rngs = create_rng_factory(data.density, data.dimension, self.seed, realization)
        arrays = self.arrays or generate_arrays(data, self.seed, realization, sizes[-1])
        test_points = sample_points(data.density, self.test_count, data.dimension, rngs("test"))
        X, X_test = map(data.transform_points, (arrays[f"{realization}/X"], test_points))
        return TeacherSample(self, X, X_test, rngs)


class TeacherSample(Sample):
    """One realization of the points. A field is sampled on them only if `y` is read."""

    def __init__(
        self, source: TeacherSource, X: np.ndarray, X_test: np.ndarray, create_rng: RngFactory
    ) -> None:
        self.source, self.data, self.X, self.X_test = source, source.data, X, X_test
        self.create_rng = create_rng

    @cached_property
    def y(self) -> np.ndarray:  # type: ignore[override]
        """The targets of the training points."""
        return self._targets[: len(self.X)]

    @cached_property
    def _targets(self) -> np.ndarray:
        from isokernels.regression.teacher import sample_fields

        points = np.vstack([self.X, self.X_test])[:, : self.source.d_parallel]
        field = sample_fields(self.source.teacher, points, 1, self.create_rng("field"))[:, 0]
        if not self.source.classify:
            return field
        # A Teacher that is wide beside the data seldom changes sign, so split it at its median.
        return np.where(field > np.median(field), 1.0, -1.0)

    def get_test_set(self, fit: Fit) -> HeldOutSet:
        return HeldOutSet(self.X_test, self._targets[len(self.X) :])

    def compute_student_errors(self, fits: Iterable[Fit]) -> list[float]:
        """Compute each linear Student's mean error over Teachers, in one pass over the kernel."""
        from isokernels.regression.teacher import compute_averaged_errors, compute_sampled_errors

        source, weights = self.source, [fit.model for fit in fits]
        X, X_test = (points[:, : source.d_parallel] for points in (self.X, self.X_test))
        if source.field_count:
            rng = self.create_rng("field")
            errors = compute_sampled_errors(
                source.teacher, X, X_test, weights, source.field_count, rng
            )
        else:
            errors = compute_averaged_errors(source.teacher, X, X_test, weights)
        return [error.mean() for error in errors]
