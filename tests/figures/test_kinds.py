"""Register figure kinds, and check their requirements."""

import subprocess
import sys

import pytest
from workflow_helpers import FIELD, ROOT, STRIPES, create_experiment, extract_code_blocks

from isokernels.figures import get_figure_spec
from isokernels.figures.export import save_figure
from isokernels.figures.kinds import FIGURE_KINDS, Requirement, figure_kind
from isokernels.figures.published import load_published_results


@pytest.fixture(autouse=True)
def restored_registry():
    get_figure_spec(create_experiment(STRIPES), "curves")  # registers the built-in kinds
    original = dict(FIGURE_KINDS)
    yield
    FIGURE_KINDS.clear()
    FIGURE_KINDS.update(original)


def plot_nothing(results):
    raise AssertionError("a plot function must not run during registration")


@pytest.mark.parametrize(("name", "expected"), [(None, "plot_nothing"), ("mine", "mine")])
def test_kind_name_defaults_to_function_name(name, expected):
    assert figure_kind(name=name)(plot_nothing) is plot_nothing
    spec = get_figure_spec(create_experiment(STRIPES), expected)
    assert (spec.plot, spec.requirements, spec.needs_fit) == (plot_nothing, (), False)


def test_custom_requirement_is_checked():
    two_cases = Requirement("two cases", lambda experiment: len(experiment.cases) == 2)
    figure_kind(two_cases, name="mine")(plot_nothing)
    get_figure_spec(create_experiment(STRIPES | {"sweep": {"seed": [1, 2]}}), "mine")
    with pytest.raises(ValueError, match="'mine' needs two cases"):
        get_figure_spec(create_experiment(STRIPES), "mine")


def test_built_in_name_cannot_be_redefined():
    with pytest.raises(ValueError, match="'curves' is built in"):
        figure_kind(name="curves")(plot_nothing)


def test_decorator_without_parentheses_raises():
    with pytest.raises(TypeError, match=r"Write @figure_kind\(\)"):
        figure_kind(plot_nothing)


@pytest.mark.parametrize(
    ("entry", "kind", "message"),
    [
        (STRIPES, "curve", "did you mean 'curves'"),
        (STRIPES | {"observables": []}, "curves", "needs an observable"),
        (STRIPES | {"data": {"model": "stripe", "dimension": 3}}, "models", "needs dimension 2"),
        (STRIPES, "compression", "needs against: compression"),
        (STRIPES, "structure_factor", "needs structure_factor_plateau among"),
        (STRIPES, "regression_exponents", "needs regression on a field"),
        (FIELD, "models", "needs the classifier"),
        (STRIPES | {"C": 1}, "high_dimension", "needs the classifier"),
        (STRIPES | {"scoring": "roc_auc"}, "high_dimension", "needs the classifier"),
        (STRIPES | {"task": "regression"}, "high_dimension", "needs the classifier"),
        (STRIPES | {"task": "regression"}, "regression_exponents", "needs regression on a field"),
    ],
)
def test_unmet_requirement_raises(entry, kind, message):
    with pytest.raises(ValueError, match=message):
        get_figure_spec(create_experiment(entry), kind)


@pytest.mark.integration
def test_documented_plugin_figure_is_saved(tmp_path):
    (code,) = extract_code_blocks((ROOT / "docs/figures.md").read_text(encoding="utf-8"), "python")
    exec(code, {"__name__": "my_figures"})
    results = load_published_results("sphere")
    spec = get_figure_spec(results.experiment, "betas")
    look = {"names": {"dimension=2": "a circle"}}
    save_figure([tmp_path / "betas.svg"], lambda: spec.plot(results), "my stamp", look)
    assert "a circle" in (tmp_path / "betas.svg").read_text()


@pytest.mark.integration
def test_defining_a_kind_imports_no_plotting_library():
    program = """
import sys
from isokernels import Results, figure_kind
from isokernels.figures.requirements import require_observables
import isokernels.figures.export

@figure_kind(require_observables("test_error"))
def plot_mine(results: Results): ...

print(sorted({"matplotlib", "pandas", "seaborn", "sklearn", "scipy", "numba"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
