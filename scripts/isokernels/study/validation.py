"""Checks on combinations of a case's keys that are each valid alone."""

from isokernels.data.models import TeacherField
from isokernels.errors import ParameterError, Setting
from isokernels.model_selection.metrics import create_metric
from isokernels.study.case import Case
from isokernels.study.estimator_spec import create_estimator


def validate_case(case: Case) -> None:
    """Raise a `ValueError` that names the first key of `case` that conflicts with another."""
    if list(case.sizes) != sorted(set(case.sizes)):
        raise ParameterError(Setting("sizes"), f" must increase, not {list(case.sizes)}")
    validate_learner(case)
    if isinstance(case.data, TeacherField):
        _validate_teacher(case)
    if case.dataset:
        _validate_file_sizes(case)


def validate_learner(case: Case) -> None:
    """Check the kernel or the estimator against the task and the scoring."""
    methods = create_metric(case.scoring, case.is_classification).response_methods
    if case.estimator:
        has_response = _validate_estimator(case, methods)
    else:
        _validate_kernel(case)
        has_response = bool({"predict", "decision_function"} & set(methods))
    if not has_response:
        raise ParameterError(
            Setting("scoring", case.scoring),
            f" needs an estimator with {' or '.join(methods)}. Set ",
            Setting("estimator"),
            " to one, such as sklearn.linear_model.LogisticRegression",
        )


def _validate_estimator(case: Case, response_methods: tuple[str, ...]) -> bool:
    from sklearn.base import is_classifier, is_regressor

    assert case.estimator
    estimator = create_estimator(case.estimator)
    if not (is_classifier if case.is_classification else is_regressor)(estimator):
        raise ParameterError(
            Setting("task", case.task),
            f" needs a {'classifier' if case.is_classification else 'regressor'}, and "
            f"{case.estimator['class']} is not one",
        )
    return any(hasattr(estimator, method) for method in response_methods)


def _validate_kernel(case: Case) -> None:
    if (kernel := case.kernel) is None:
        raise ValueError("kernel is missing. Give a kernel, or an estimator in its place")
    if not kernel.length_scale > 0:
        raise ParameterError(Setting("kernel.bandwidth", kernel.bandwidth), " must be above 0")
    if not (case.is_classification or kernel.positive_definite):
        raise ValueError(f"regression needs a positive definite kernel, not {kernel!r}")
    if case.bandwidth_unit == "spacing" and not (
        kernel.positive_definite and kernel.length_scale < 1
    ):
        raise ParameterError(
            Setting("bandwidth_unit", "spacing"),
            f" needs a positive definite kernel with a bandwidth below 1, not {kernel!r}",
        )


def _validate_teacher(case: Case) -> None:
    if case.teacher is None:
        raise ValueError("teacher is missing. A field needs the Teacher's kernel")
    if not case.teacher.positive_definite:
        raise ValueError(f"teacher must be a positive definite kernel, not {case.teacher!r}")
    if (case.d_parallel or 1) > case.data.dimension:
        raise ValueError(
            f"d_parallel must be from 1 to data.dimension ({case.data.dimension}), "
            f"not {case.d_parallel}"
        )


def _validate_file_sizes(case: Case) -> None:
    assert case.dataset
    if case.taper:
        raise ValueError(
            "taper has no meaning for a file, whose sizes share their test rows. Remove it"
        )
    if case.sizes[-1] > (max_size := case.dataset.max_train_size):
        raise ParameterError(
            f"the largest size is {case.sizes[-1]:,}, but the file has {case.dataset.row_count:,} "
            f"usable rows, of which testing leaves {max_size:,}. Reduce ",
            Setting("sizes"),
            ", or set ",
            Setting("data.test"),
        )
