"""A case: one source of data, one estimator and one list of training-set sizes."""

from copy import copy
from dataclasses import asdict, fields
from enum import IntEnum
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from isokernels.data.clouds import LabelledCloud
from isokernels.data.models import TeacherField
from isokernels.io.data_file import DataFile
from isokernels.kernels import Kernel
from isokernels.parameters import (
    Count,
    Integer,
    Positive,
    Real,
    define_keyword_parameters,
    get_type_adapter,
    parameters,
)
from isokernels.study.components import AnyData, AnyKernel
from isokernels.study.estimator_spec import EstimatorSpec
from isokernels.study.realizations import RealizationRange, create_realization_ranges

Size = Annotated[Integer, Field(ge=2, le=2**32)]
TestPoints = Annotated[Integer, Field(ge=16, le=10**7)]
_MIN_TAPERED_TEST_POINTS = 1024


class Stage(IntEnum):
    """The stages of the workflow that read a case, in order."""

    TRAINING = 0
    EVALUATION = 1
    TABLES = 2


@parameters
class DoublingSizes:
    """The sizes min, 2 min, 4 min, ... and max."""

    min: Size
    max: Size

    def __post_init__(self) -> None:
        if self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max}). Lower min, or raise max")

    def list_sizes(self) -> tuple[int, ...]:
        """Return the sizes in increasing order."""
        doublings = range(((self.max - 1) // self.min).bit_length())
        return (*(self.min << k for k in doublings), self.max)


def _parse_sizes(raw_value: Any) -> Any:
    if isinstance(raw_value, dict):
        return get_type_adapter(DoublingSizes).validate_python(raw_value).list_sizes()
    return raw_value


@parameters
class DatasetMetadata:
    """What planning and fitting need to know about a data file without reading it again."""

    sha256: str  # of the points, targets and splitter, so independent of the file's format
    row_count: int  # usable for training or for holding out
    test_row_count: int  # of a separate test set
    max_train_size: int
    default_train_size: int
    column_count: int
    feature_count: int  # as the estimator sees them
    class_count: int  # 0 for numeric targets
    categorical_columns: tuple[int, ...]
    has_missing: bool
    is_standardized: bool
    rms_distance: float  # between rows, as the estimator sees them
    notes: tuple[str, ...] = ()


@define_keyword_parameters
class Case:
    """The keys of a config that determine one learning curve. See docs/configuration.md."""

    task: Literal["classification", "regression"]
    data: AnyData
    sizes: Annotated[tuple[Size, ...], Field(min_length=1), BeforeValidator(_parse_sizes)]
    realizations: Annotated[Count, Field(le=10_000)] = 8
    taper: Annotated[Integer, Field(ge=0, le=4)] = 0
    test_points: TestPoints = 4096
    observables: tuple[str, ...] = ("test_error",)
    scoring: str | None = None
    seed: Annotated[Integer, Field(ge=0)] = 0

    kernel: AnyKernel | None = None
    estimator: EstimatorSpec | None = None
    tol: Annotated[Positive, Field(lt=1)] = 1e-3
    solver: Literal["working_set", "full"] = "working_set"
    C: Positive | None = None
    ridge: Annotated[Real, Field(ge=0)] = 0.0
    bandwidth_unit: Literal["length", "spacing"] = "length"  # spacing is gamma p^(-1/d)

    teacher: AnyKernel | None = None
    d_parallel: Count | None = None
    drawn_fields: Annotated[Integer, Field(ge=0, le=10_000)] = 0  # 0 takes the exact mean

    dataset: DatasetMetadata | None = None  # set once a data file has been read; not a config key

    @property
    def is_classification(self) -> bool:
        return self.task == "classification"

    @property
    def is_hard_margin(self) -> bool:
        """Whether the estimator is our classifier with no `C`."""
        return self.is_classification and self.estimator is None and self.C is None

    @property
    def is_linear_student(self) -> bool:
        """Whether the error is averaged over Teachers, from kernel regression's weights."""
        is_kernel_regression = not self.is_classification and self.estimator is None
        return is_kernel_regression and isinstance(self.data, TeacherField)

    @property
    def feature_count(self) -> int:
        """The number of coordinates of a point; d + 1 covers the hypersphere."""
        return self.dataset.feature_count if self.dataset else self.data.dimension + 1

    def get_kernel_at(self, p: int) -> Kernel:
        """Return the kernel at size p, with its bandwidth in units of length."""
        assert self.kernel
        if self.bandwidth_unit == "length":
            return self.kernel
        bandwidth = self.kernel.length_scale * self.data.compute_spacing(p)
        return self.kernel.replace_params(bandwidth=bandwidth)

    def get_realization_ranges(self) -> list[RealizationRange]:
        """Return all realizations, grouped by the largest size that they train on."""
        return create_realization_ranges(self.sizes, self.realizations, self.taper)

    def restrict_to(self, realization_range: RealizationRange) -> Self:
        """Return the case with only the sizes that `realization_range` trains on."""
        test_points = self.test_points and self.get_test_count(realization_range.size)
        sizes = tuple(size for size in self.sizes if size <= realization_range.size)
        return self.replace_params(sizes=sizes, test_points=test_points)

    def get_test_count(self, p: int) -> int:
        """Return the number of test points at size p. A taper halves it every two sizes."""
        if not self.taper:
            return self.test_points
        halvings = (len(self.sizes) - 1 - self.sizes.index(p)) // 2
        return max(self.test_points >> halvings, min(self.test_points, _MIN_TAPERED_TEST_POINTS))

    def replace_params(self, **changes: Any) -> Self:
        """Return a modified copy without validation, since a stage's case lacks later fields."""
        case = copy(self)
        vars(case).update(changes)
        return case

    def get_field_stages(self) -> dict[str, Stage]:
        """Return the first stage that reads each field, omitting those that have no meaning here.

        A field counts for training unless it is listed, so a new one cannot leave a stale cache.
        """
        has_kernel, is_field = self.estimator is None, isinstance(self.data, TeacherField)
        has_meaning = {
            "kernel": has_kernel,
            "estimator": not has_kernel,
            **dict.fromkeys(("tol", "solver", "C"), has_kernel and self.is_classification),
            "ridge": has_kernel and not self.is_classification,
            "bandwidth_unit": self.is_hard_margin and isinstance(self.data, LabelledCloud),
            **dict.fromkeys(("teacher", "d_parallel"), is_field),
            "drawn_fields": self.is_linear_student,
            "scoring": not self.is_linear_student,
            "dataset": isinstance(self.data, DataFile),
        }
        stages = dict.fromkeys(("realizations", "observables"), Stage.TABLES)
        stages["scoring"] = Stage.EVALUATION
        if self.is_linear_student:  # its stored weights serve every Teacher
            stages |= dict.fromkeys(("teacher", "d_parallel", "drawn_fields"), Stage.EVALUATION)
        if isinstance(self.data, LabelledCloud):  # other sources fix their test points for training
            stages |= dict.fromkeys(("test_points", "taper"), Stage.EVALUATION)
        names = (field.name for field in fields(self) if has_meaning.get(field.name, True))
        return {name: stages.get(name, Stage.TRAINING) for name in names}

    def to_dict(self, stage: Stage = Stage.TABLES) -> dict[str, Any]:
        """Return the fields that `stage` or an earlier one reads, as JSON-compatible values."""
        stages, values = self.get_field_stages(), asdict(self)
        if self.dataset and stage < Stage.TABLES:  # a fit depends on a file's numbers, not its name
            values["data"] = asdict(DataFile("", components=self.data.components))
            values["dataset"]["notes"] = ()
        return {name: values[name] for name in stages if stages[name] <= stage}
