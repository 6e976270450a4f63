"""Which edits change a stage's digest, on a small package that the tests write."""

import json
from pathlib import Path

import pytest

from isokernels.errors import ConfigError
from isokernels.pipeline import hashing
from isokernels.pipeline.hashing import CodeSnapshot

SOLVER = '''"""A solver."""
class Solver:
    def predict(self, x):
        """Predict."""
        if x < 0:
            raise ValueError(f"x={x} is negative")
        return 2 * x  # doubled
'''
PACKAGE = {
    "train.py": "from isokernels.learners.solver import Solver",
    "isokernels/__init__.py": "_EXPORTS = {'Solver': 'learners.solver'}",
    "isokernels/learners/__init__.py": "",
    "isokernels/learners/solver.py": SOLVER,
    "isokernels/study/__init__.py": "",
    "isokernels/unrelated.py": "",
}


@pytest.fixture
def create_snapshot(tmp_path):
    """A function that writes `PACKAGE` with some files replaced, and returns its snapshot."""

    def write_package(changes=None, parse_cache=None):
        for name, source in (PACKAGE | (changes or {})).items():
            (path := tmp_path / "scripts" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source)
        return CodeSnapshot(tmp_path / "scripts", parse_cache)

    return write_package


@pytest.mark.parametrize(
    ("old", "new", "changes_digest"),
    [
        ("2 * x", "3 * x", True),  # in a method that nothing in the package calls
        ("ValueError", "TypeError", True),
        ("# doubled", "# twice\n\n", False),
        ('"""Predict."""', "", False),
        ("A solver.", "Another summary.", False),
        ("is negative", "must be at least 0", False),
    ],
)
def test_digest_depends_on_code_only(create_snapshot, old, new, changes_digest):
    original = create_snapshot().compute_digest("train")
    edited = create_snapshot({"isokernels/learners/solver.py": SOLVER.replace(old, new)})
    assert (edited.compute_digest("train") != original) == changes_digest


def test_digest_ignores_modules_that_are_not_imported(create_snapshot):
    original = create_snapshot()
    edited = create_snapshot({"isokernels/unrelated.py": "EDITED = True"})
    assert edited.compute_digest("train") == original.compute_digest("train")
    assert edited.compute_version() != original.compute_version()


@pytest.mark.parametrize(
    ("source", "is_followed"),
    [
        ("from isokernels import Solver", True),
        ("from isokernels import Solver as Machine", True),
        ("import isokernels", True),
        ("import isokernels.unrelated", True),  # which binds `isokernels`, with its exports
        ("from isokernels import *", True),
        ("def f():\n    from ..learners.solver import Solver", True),
        ("from ..learners import solver", True),
        ("from .. import Solver", True),
        ("import importlib\nimportlib.import_module('isokernels.learners.solver')", True),
        ("NAME = 'isokernels.learners.solver:Solver'", True),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    from isokernels import Solver", True),
        ("if TYPE_CHECKING:\n    from isokernels import Solver", False),
        ("if typing.TYPE_CHECKING:\n    from isokernels import Solver", False),
        ("from isokernels import unrelated", False),
    ],
)
def test_import_forms_are_followed(create_snapshot, source, is_followed):
    snapshot = create_snapshot({"isokernels/study/new.py": source})
    modules = snapshot.find_imported_modules("isokernels.study.new")
    assert ("isokernels.learners.solver" in modules) == is_followed


def test_parse_cache_is_used_only_for_unchanged_files(create_snapshot, monkeypatch):
    original = create_snapshot()
    digest = original.compute_digest("train")
    cache = json.loads(json.dumps(original.parse_cache))
    edited = create_snapshot({"isokernels/learners/solver.py": "EDITED = True"}, cache)
    assert edited.compute_digest("train") != digest
    monkeypatch.delattr(hashing, "_parse_source")
    assert create_snapshot(parse_cache=cache).compute_digest("train") == digest


def test_plugin_is_hashed_with_its_siblings(create_snapshot, tmp_path):
    def compute_digests(constant):
        (tmp_path / "models.py").write_text("import constants")
        (tmp_path / "constants.py").write_text(f"VALUE = {constant}")
        snapshot = create_snapshot()
        snapshot.add_plugins({Path(path.name): path for path in tmp_path.glob("*.py")})
        return snapshot.compute_digest("train"), snapshot.compute_digest("train", "models")

    original, edited = compute_digests(1), compute_digests(2)
    assert original[0] == edited[0]
    assert original[1] != edited[1]


def test_copy_of_private_plugin_is_private(create_snapshot, tmp_path):
    plugin, snapshot = tmp_path / "models.py", create_snapshot()
    plugin.write_text("VALUE = 1")
    snapshot.add_plugins({Path(plugin.name): plugin})
    snapshot.copy_to(tmp_path / "frozen")
    plugin.chmod(0o600)
    snapshot.copy_to(tmp_path / "frozen")
    assert (tmp_path / "frozen/models.py").stat().st_mode & 0o077 == 0
    assert (tmp_path / "frozen/models.py").read_text() == "VALUE = 1"


def test_plugin_named_like_a_stage_script_is_rejected(create_snapshot, tmp_path):
    with pytest.raises(ConfigError, match="stage script 'train'"):
        create_snapshot().add_plugins({Path("train.py"): tmp_path / "train.py"})
