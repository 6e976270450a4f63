import re
import sys
from pathlib import Path

import pytest
from workflow_helpers import STRIPES, create_config

from isokernels.errors import ConfigError
from isokernels.plugins import find_plugin_files, load_plugins


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """A function that writes a file below `tmp_path`. Its imports are undone after the test."""
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write_file(name, source=""):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
        return tmp_path / name

    yield write_file
    for name in [name for name in sys.modules if name.startswith("my_")]:
        del sys.modules[name]


def test_plugin_is_imported_once_under_its_stem(write_module):
    write_module("my_constants.py", "VALUE = 3")
    path = write_module("my_models.py", "from my_constants import VALUE")
    load_plugins([path])
    module = sys.modules["my_models"]
    load_plugins([path])
    assert sys.modules["my_models"] is module
    assert module.VALUE == 3
    assert not (path.parent / "__pycache__").exists()


def test_sibling_imports_are_followed_transitively(write_module):
    write_module("my_unused.py")
    write_module("my_package/__init__.py")
    write_module("my_package/formulas.py", "import my_constants")
    write_module("my_constants.py")
    path = write_module("my_models.py", "import numpy\ndef f():\n    import my_package.formulas")
    load_plugins([path])
    expected = "my_constants.py my_models.py my_package/__init__.py my_package/formulas.py"
    assert set(find_plugin_files([path])) == set(map(Path, expected.split()))


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("my_models.py", "x = 1\n1 / 0", "my_models.py, line 2: ZeroDivisionError"),
        ("my_models.py", "\n\ndef f(:", "my_models.py, line 3: SyntaxError"),
        ("my_models.py", "import my_absent", "my_models.py, line 1: ModuleNotFoundError"),
        ("my_models.py", "import json\njson.loads('')", "my_models.py, line 2: JSONDecodeError"),
        ("my_models.py", "raise SystemExit", "my_models.py, line 1: SystemExit"),
        ("numpy.py", "", "has the name of another module, 'numpy'"),
        ("this.py", "", "has the name of another module, 'this'"),
        ("sys.py", "", "has the name of another module, 'sys'"),
        ("my-models.py", "", "name it like my_models.py"),
    ],
)
def test_invalid_plugin_raises_one_message(write_module, name, source, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load_plugins([write_module(name, source)])


def test_two_plugins_with_one_stem_are_rejected(write_module):
    with pytest.raises(ConfigError, match="name of another module"):
        load_plugins([write_module("a/my_models.py"), write_module("b/my_models.py")])


def test_sibling_that_an_installed_module_shadows_is_rejected(write_module):
    write_module("statistics.py")
    path = write_module("my_models.py", "import statistics")
    load_plugins([path])
    with pytest.raises(ConfigError, match=r"statistics\.py has the name of another module"):
        find_plugin_files([path])


def test_config_resolves_paths_against_its_directory(write_module, tmp_path):
    plugin, environment = write_module("my_models.py"), write_module("environment.yaml")
    keys = {"plugins": [plugin.name], "conda_environment": environment.name}
    config = create_config({"x": STRIPES}, [tmp_path], **keys)
    assert (config.plugins, config.conda_environment) == ([plugin], environment)
    assert "my_models" in sys.modules


@pytest.mark.parametrize("key", ["plugins", "conda_environment"])
def test_config_names_missing_file(tmp_path, key):
    with pytest.raises(ConfigError, match=f"^{key}: there is no file .*absent"):
        create_config({"x": STRIPES}, [tmp_path], **{key: "absent.py"})
