import pytest
from workflow_helpers import (
    FIELD,
    STRIPES,
    create_case,
    create_config,
    create_run,
    get_code_snapshot,
    list_jobs,
)

from isokernels import Laplace
from isokernels.errors import ConfigError
from isokernels.pipeline.jobs import create_evaluation_jobs
from isokernels.study.case import Stage
from isokernels.study.parsing import parse_stage_case

OTHER_VALUES = {
    "sizes": (64,),
    "observables": (),
    "solver": "full",
    "tol": 0.01,
    "bandwidth_unit": "spacing",
    "scoring": "roc_auc",
    "kernel": Laplace(7.0),
    "teacher": Laplace(7.0),
}


def list_outputs(experiments, stage):
    return {job.output for job in list_jobs(experiments) if job.stage == stage}


def test_only_new_work_gets_new_outputs():
    before = {"x": STRIPES, "y": FIELD}
    after = {
        "x": STRIPES | {"realizations": 9, "sweep": {"data.dimension": [2, 3]}},
        "y": FIELD | {"sweep": {"teacher.nu": [0.5, 1]}},
        "same_as_x": STRIPES,
    }
    assert list_outputs(before, "train") < list_outputs(after, "train")
    assert len(list_outputs(after, "train") - list_outputs(before, "train")) == 3
    assert len(list_outputs(after, "evaluate") - list_outputs(before, "evaluate")) == 4


def test_cases_that_differ_in_kernel_or_labels_share_their_points():
    sweep = {
        "kernel.bandwidth": [10, 100],
        "data.noise": [0, 0.1],
        "data.interfaces": [[0], [0, 1]],
    }
    experiments = {"x": STRIPES | {"sweep": sweep}}
    assert [len(list_outputs(experiments, stage)) for stage in ("generate", "train")] == [1, 8]


@pytest.mark.parametrize("entry", [FIELD, STRIPES | {"solver": "full"}, STRIPES | {"C": 1}])
def test_job_beyond_memory_limit_is_rejected(entry):
    with pytest.raises(ConfigError, match=r"needs about [\d,.]+ GB"):
        create_run({"x": entry | {"sizes": [10**6]}}).check_memory("x")


@pytest.mark.parametrize("entry", [STRIPES, FIELD], ids=["classifier", "student"])
def test_field_changes_output_of_exactly_the_stages_that_can_read_it(entry):
    case, config = create_case(entry), create_config({"x": entry})
    before = next(create_evaluation_jobs(case, "", config, get_code_snapshot()))
    # A taper also determines the realizations of a batch.
    for name in case.to_dict().keys() - {"task", "data", "taper"}:
        value = OTHER_VALUES[name] if name in OTHER_VALUES else (getattr(case, name) or 0) + 1
        changed = case.replace_params(**{name: value})
        after = next(create_evaluation_jobs(changed, "", config, get_code_snapshot()))
        for stage, old_job, new_job in [
            (Stage.TRAINING, before.dependencies[1], after.dependencies[1]),
            (Stage.EVALUATION, before, after),
        ]:
            can_read = getattr(parse_stage_case(stage, new_job.params["case"]), name) is not None
            assert (old_job.output != new_job.output) == can_read, (name, stage)
