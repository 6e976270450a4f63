"""From a case to the source and the learner that the evaluation loop takes."""

from collections.abc import Mapping

import numpy as np

from isokernels.data.clouds import LabelledCloud
from isokernels.model_selection.dataset_source import DatasetSource
from isokernels.model_selection.learners import (
    EstimatorLearner,
    KernelLearner,
    StorableLearner,
    StudentLearner,
)
from isokernels.model_selection.loop import CurveProblem
from isokernels.model_selection.model_source import ModelSource
from isokernels.model_selection.samples import DataSource
from isokernels.model_selection.splitters import Splitter
from isokernels.model_selection.teacher_source import TeacherSource
from isokernels.study.case import Case
from isokernels.study.estimator_spec import create_estimator

SPLITTER_PREFIX = "splitter/"  # of the splitter's arrays, among those of a data file


def create_problem(case: Case, arrays: Mapping[str, np.ndarray] | None = None) -> CurveProblem:
    """Return the curve of `case`, on the `arrays` of the generate rule. A file requires them."""
    return CurveProblem(create_source(case, arrays), create_learner(case), case.sizes)


def create_learner(case: Case) -> StorableLearner:
    """Return the learner that the case's `estimator` or `kernel` describes."""
    if case.estimator:
        return EstimatorLearner(create_estimator(case.estimator), case.seed)
    kernels = {p: case.get_kernel_at(p) for p in case.sizes}
    if case.is_linear_student:
        return StudentLearner(kernels[case.sizes[0]], case.ridge)
    names = ("tol", "solver", "C") if case.is_classification else ("ridge",)
    params = {name: getattr(case, name) for name in names}
    return KernelLearner(kernels, case.is_classification, params)


def create_source(case: Case, arrays: Mapping[str, np.ndarray] | None) -> DataSource:
    """Return the source that the case's `data` describes."""
    if case.dataset:
        assert arrays is not None
        return _create_dataset_source(case, arrays)
    if isinstance(case.data, LabelledCloud):
        test_counts = {p: case.get_test_count(p) for p in case.sizes}
        return ModelSource(case.data, case.seed, test_counts, arrays)
    return TeacherSource(
        data=case.data,
        seed=case.seed,
        test_count=case.test_points,
        teacher=case.teacher,  # type: ignore[arg-type]  # None while a linear Student trains
        d_parallel=case.d_parallel,
        field_count=case.drawn_fields,
        classify=case.is_classification,
        arrays=arrays,
    )


def _create_dataset_source(case: Case, arrays: Mapping[str, np.ndarray]) -> DatasetSource:
    metadata, y, preprocessor = case.dataset, arrays["y"], None
    assert metadata
    if metadata.class_count > 2 and not case.is_classification:
        y = (y[:, None] == np.arange(metadata.class_count)).astype(float)
    steps = (
        metadata.categorical_columns,
        metadata.has_missing,
        metadata.is_standardized,
        case.data.components,
    )
    if any(steps):
        from isokernels.io.preprocessing import create_preprocessor

        preprocessor = create_preprocessor(*steps)
    splitter_keys = [key for key in arrays if key.startswith(SPLITTER_PREFIX)]
    splitter = Splitter.from_arrays(
        {key.removeprefix(SPLITTER_PREFIX): arrays[key] for key in splitter_keys}
    )
    return DatasetSource(arrays["X"], y, splitter, case.seed, case.test_points, preprocessor)
