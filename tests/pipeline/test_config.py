import subprocess
import sys

import pytest
import yaml
from workflow_helpers import FIELD, ROOT, STRIPES, create_config, create_experiment, list_jobs

from isokernels.errors import ConfigError

SVC = {"kernel": None, "estimator": "sklearn.svm.SVC"}


@pytest.mark.parametrize("spelling", ["1e4", "1.0e4", "10_000", "'10000'", "1e+4", "10000.0"])
def test_every_spelling_of_number_gives_same_jobs(spelling):
    def list_outputs(number):
        text = (
            f"{{sweep: {{kernel.bandwidth: [{number}, 1e-0]}}, sizes: {{min: 625, max: {number}}}}}"
        )
        return [job.output for job in list_jobs({"x": STRIPES | yaml.safe_load(text)})]

    assert list_outputs(spelling) == list_outputs(10000)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (STRIPES | {"realisations": 3}, r"experiments\.x: unknown key 'realisations' \(did you"),
        (STRIPES | {"dataset": {}}, "unknown key 'dataset'"),
        (
            STRIPES | {"kernel": {"name": "laplace", "bandwith": 1}},
            r"x\.kernel: .*Valid: bandwidth",
        ),
        (STRIPES | {"kernel": {"name": "laplacian"}}, r"x\.kernel: unknown name .*laplace, matern"),
        (STRIPES | {"kernel": {"bandwidth": 1}}, r"x\.kernel: the key 'name' is missing"),
        (STRIPES | {"kernel": {"name": "matern"}}, r"x\.kernel\.nu: Field required"),
        (STRIPES | {"kernel": None}, "kernel is missing"),
        (STRIPES | {"estimator": "sklearn.svm.SVC"}, "kernel has no meaning .* with an estimator"),
        (STRIPES | SVC | {"task": "regression"}, "needs a regressor, and sklearn.svm.SVC is not"),
        (STRIPES | SVC | {"observables": ["product_eq21"]}, "cannot supply the observable"),
        (STRIPES | {"sweep": {"data.dimensions": [2]}}, r"x\.data: unknown key 'dimensions'"),
        (STRIPES | {"sweep": {"data.dimension": [2, 0]}}, r"x\.data\.dimension: .* 1, not 0"),
        (STRIPES | {"sweep": {"data.dimension": []}}, "has no values"),
        (STRIPES | {"sizes": {"min": 64, "max": 32}}, r"x\.sizes: min \(64\) is above"),
        (STRIPES | {"sizes": [64, 32]}, "sizes must increase"),
        (STRIPES | {"realizations": True}, r"x\.realizations: expected a number"),
        (STRIPES | {"observables": ["error"]}, "unknown observable 'error'.*test_error"),
        (STRIPES | {"task": "clasification"}, "did you mean 'classification'"),
        (STRIPES | {"against": "scale"}, "unknown variable 'scale'.*compression"),
        (
            STRIPES
            | {"against": "bandwidth"}
            | {"sweep": [{"kernel.bandwidth": b, "sizes": [[b]]} for b in (64, 128)]},
            "no size in common",
        ),
        (STRIPES | {"sweep": [{"seed": list(range(1000))}] * 2}, "2,000 cases"),
        (STRIPES | {"d_parallel": 1}, "d_parallel has no meaning"),
        (STRIPES | {"against": "width"}, "no width"),
        (STRIPES | {"against": "bandwidth"}, "does not vary the bandwidth"),
        (STRIPES | {"data": {"dimension": 2, "density": "uniform", "interfaces": [0.7]}}, "inside"),
        (STRIPES | {"data": {"model": "file", "path": "absent.csv"}}, "there is no file"),
        (FIELD | {"d_parallel": 3}, r"d_parallel must be from 1 to data\.dimension \(2\)"),
        (FIELD | {"teacher": None}, "teacher is missing"),
        (FIELD | {"kernel": {"name": "power"}}, "positive definite"),
        (FIELD | {"data": STRIPES["data"]}, "teacher has no meaning for regression of stripe"),
        ({"sizes": [64]}, "give a task"),
    ],
)
def test_invalid_experiment_gives_one_message_with_its_key(entry, message):
    with pytest.raises(ConfigError, match=message):
        create_experiment(entry)


@pytest.mark.parametrize(
    ("top_level_keys", "message"),
    [
        ({"preset": "fast"}, "unknown preset 'fast'.*laptop, quick, cluster"),
        ({"presets": {"=2+2": {}}}, r"the name '=2\+2' must be"),
        ({"sead": 1}, "unknown key 'sead'"),
    ],
)
def test_invalid_top_level_key_is_named(top_level_keys, message):
    with pytest.raises(ConfigError, match=message):
        create_experiment(STRIPES, **top_level_keys)


@pytest.mark.parametrize(
    "name", ["../x", "a b; c", "$x_1$", "reference", "Summary", "", "-x", "x\n"]
)
def test_unsafe_experiment_name_is_rejected(name):
    with pytest.raises(ConfigError, match="the name"):
        create_config({name: STRIPES})


def test_user_experiments_replace_builtin_list_and_may_amend_one():
    amendment = {"solver": "full", "sizes": {"max": 1024}}
    config = create_config({"x": STRIPES, "single_interface": amendment})
    assert list(config.experiments) == ["x", "single_interface"]
    assert not config.is_built_in
    cases = config.experiments["single_interface"].cases.values()
    assert [(case.data.dimension, case.solver, case.sizes) for case in cases] == [
        (d, "full", (256, 512, 1024)) for d in (2, 3, 5, 10)
    ]


@pytest.mark.parametrize("depth", [3, 9])
def test_nested_aliases_give_short_message(depth):
    value = ["x"] * 10
    for _ in range(depth):
        value = [value] * 10
    with pytest.raises(ConfigError) as error:
        create_experiment(STRIPES | {"realizations": value})
    assert len(str(error.value)) < 400


@pytest.mark.integration
def test_loading_config_imports_no_slow_package():
    program = (
        "import sys, pathlib; from isokernels.pipeline import config, run, steps; "
        f"config.load_config(pathlib.Path({str(ROOT / 'config.yaml')!r}), {{}}); "
        "print({'sklearn', 'scipy', 'pandas', 'matplotlib', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
