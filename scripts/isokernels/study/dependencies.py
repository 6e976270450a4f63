"""The inputs and the modules, beyond a stage script's own imports, that a case depends on."""

from collections.abc import Sequence

from isokernels.study.case import Case, Stage
from isokernels.study.estimator_spec import find_defining_modules
from isokernels.study.file_rows import FileRows
from isokernels.study.measuring import create_setup, select_observables
from isokernels.study.realizations import RealizationRange
from isokernels.study.stored_inputs import StoredInput, TrainingPoints


def create_input(case: Case, batch: Sequence[RealizationRange]) -> StoredInput:
    """Return what the generate rule stores for this `batch` of realizations."""
    data, metadata = case.data, case.dataset
    if metadata:
        value_count = (metadata.row_count + metadata.test_row_count) * metadata.column_count
        return FileRows(data, case.task, metadata.sha256, value_count)
    own_model = None if data.has_builtin_density else data
    return TrainingPoints(data.density, data.dimension, case.seed, tuple(batch), own_model)


def get_defining_modules(case: Case, stage: Stage) -> list[str]:
    """Return the modules that define the components which `case` uses up to `stage`."""
    components = [case.data, case.kernel]
    if case.teacher and case.get_field_stages()["teacher"] <= stage:
        components.append(case.teacher)
    modules = {type(component).__module__ for component in components if component}
    modules |= set(find_defining_modules(case.estimator))
    if stage >= Stage.EVALUATION:
        observables = select_observables(create_setup(case), case.observables)
        modules |= {observable.measure.__module__ for observable in observables}
    return sorted(modules)
