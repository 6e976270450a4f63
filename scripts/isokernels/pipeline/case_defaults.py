"""From one entry of a sweep to a validated case, with the keys that it omits filled in."""

from typing import Any

from isokernels.data.models import TeacherField
from isokernels.io.data_file import DataFile
from isokernels.pipeline.data_files import DataFiles
from isokernels.study.case import Case
from isokernels.study.case_files import choose_file_bandwidth, choose_file_sizes
from isokernels.study.measuring import create_setup, get_observables
from isokernels.study.observables import OBSERVABLES
from isokernels.study.parsing import parse_case
from isokernels.study.validation import validate_case, validate_learner

_MODEL_OBSERVABLES = ("band_width", "mean_alpha", "sv_spacing", "support_vectors")
_FILE_OBSERVABLES = (*_MODEL_OBSERVABLES, "neighbor_distance", "nearest_neighbor_error")
_TEACHER_TEST_POINTS = 256  # each costs p^2, and the mean over Teachers has little variance
_MIN_TEST_POINTS = 16


def build_case(entry: dict[str, Any], files: DataFiles, max_size: int | None = None) -> Case:
    """Return the case of `entry`. `max_size` caps the default sizes of a file."""
    case = parse_case(_fill_names(entry))
    validate_learner(case)
    if isinstance(case.data, DataFile):
        case = _complete_file_case(case, entry, files, max_size)
    else:
        kernels = {
            name: getattr(case, name) for name in ("kernel", "teacher") if getattr(case, name)
        }
        case = case.replace_params(
            **{name: k.replace_params(bandwidth=k.length_scale) for name, k in kernels.items()}
        )
    if isinstance(case.data, TeacherField) and "test_points" not in entry:
        case = case.replace_params(test_points=_TEACHER_TEST_POINTS)
    validate_case(case)
    if case.dataset and case.estimator and "sizes" not in entry:
        case = case.replace_params(sizes=files.find_feasible_sizes(case))
    setup, names = create_setup(case), case.observables
    if "observables" not in entry:
        others = _FILE_OBSERVABLES if case.dataset else _MODEL_OBSERVABLES
        names = ("test_error", "sign_error", *others)
        names = tuple(name for name in names if OBSERVABLES[name].is_available(setup))
    return case.replace_params(observables=tuple(o.name for o in get_observables(setup, names)))


def _fill_names(entry: dict[str, Any]) -> dict[str, Any]:
    """Add the default data model, and for a file the default kernel and provisional sizes."""
    if not isinstance(data := entry.get("data"), dict):
        return entry
    is_field = "teacher" in entry or (
        entry.get("task") == "regression" and "estimator" not in entry
    )
    entry = entry | {"data": {"model": "field" if is_field else "stripe"} | data}
    if entry["data"]["model"] != "file":
        return entry
    kernel = entry.get("kernel") or {}
    if isinstance(kernel, dict) and (kernel or not entry.get("estimator")):
        entry["kernel"] = {"name": "laplace"} | kernel
    return {"sizes": [2]} | entry


def _complete_file_case(
    case: Case, entry: dict[str, Any], files: DataFiles, max_size: int | None
) -> Case:
    metadata = files.inspect_dataset(case)
    case, changes = case.replace_params(dataset=metadata), dict[str, Any]()
    if "sizes" not in entry:
        changes["sizes"] = choose_file_sizes(case, max_size)
    if metadata.test_row_count and "test_points" not in entry:
        changes["test_points"] = max(metadata.test_row_count, _MIN_TEST_POINTS)
    if case.kernel and (entry.get("kernel") or {}).get("bandwidth") is None:
        changes["kernel"] = case.kernel.replace_params(bandwidth=choose_file_bandwidth(case))
    return case.replace_params(**changes)
