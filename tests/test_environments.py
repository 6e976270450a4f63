"""The conda environments hold what their rules import, at the versions of the lock file."""

import sys
import tomllib

import pytest
import yaml
from workflow_helpers import ROOT

from isokernels.pipeline.hashing import CodeSnapshot

PYPI_NAMES = {"sklearn": "scikit-learn"}
SCRIPTS_BY_ENVIRONMENT = {
    "train": ["train"],
    "evaluate": ["evaluate"],
    "tables": ["generate", "isokernels.study.file_rows", "aggregate", "fit", "join", "verify"],
    "plot": ["plot", "summarize", "isokernels"],  # a plugin can import any public name
}
# `fit` imports the class of a curve, but never calls its `plot` method.
UNUSED_IMPORTS = {"tables": {"matplotlib", "seaborn"}}

for_each_environment = pytest.mark.parametrize(
    "name", sorted(path.stem for path in (ROOT / "envs").glob("*.yaml"))
)


def read_pins(name):
    dependencies = yaml.safe_load((ROOT / "envs" / f"{name}.yaml").read_text())["dependencies"]
    pairs = (dependency.split("=") for dependency in dependencies)
    return {package.removesuffix("-base"): pin for package, pin in pairs if package != "python"}


@pytest.fixture(scope="module")
def snapshot():
    return CodeSnapshot(ROOT / "scripts")


@for_each_environment
def test_pins_equal_lock_file(name):
    packages = tomllib.loads((ROOT / "uv.lock").read_text())["package"]
    assert read_pins(name).items() <= {(entry["name"], entry.get("version")) for entry in packages}


@pytest.mark.integration
@for_each_environment
def test_environment_holds_exactly_the_imported_packages(name, snapshot):
    scripts = SCRIPTS_BY_ENVIRONMENT[name]
    imported = {module.split(".")[0] for module in snapshot.find_imported_modules(*scripts)}
    imported -= {*sys.stdlib_module_names, "isokernels", *scripts, *UNUSED_IMPORTS.get(name, ())}
    assert {PYPI_NAMES.get(package, package) for package in imported} == set(read_pins(name))
