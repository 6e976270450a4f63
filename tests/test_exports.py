"""Every name in `isokernels.__all__` resolves, has a static type, and is documented."""

import ast
import builtins
import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import isokernels

ROOT = Path(__file__).parents[1]
EXPORTS = {name: getattr(isokernels, name) for name in isokernels.__all__}


def collect_public_methods(cls):
    """Return the package's public methods of `cls`. An undocumented override counts as its base."""
    methods = {}
    for base in reversed(cls.__mro__):
        for name, member in vars(base).items():
            is_public = not name.startswith("_") or name in ("__call__", "__sub__")
            is_defined = inspect.isfunction(member) and member.__module__.startswith("isokernels.")
            is_defined = is_defined and member.__name__ == name  # not the default value of a field
            if is_public and is_defined and (member.__doc__ or name not in methods):
                methods[name] = member
    return {method.__qualname__: method for method in methods.values()}


DOCUMENTED = dict(EXPORTS)
for export in filter(inspect.isclass, EXPORTS.values()):
    DOCUMENTED |= collect_public_methods(export)


def split_sections(documented):
    """Return the text of each numpydoc section, by its title."""
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(documented), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def find_undefined_names(code):
    used_names, defined_names = set(), set(dir(builtins))
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                used_names.add(name)
            case ast.alias(name=name, asname=alias):
                defined_names.add(alias or name)
            case ast.Name(id=name) | ast.arg(arg=name) | ast.FunctionDef(name) | ast.ClassDef(name):
                defined_names.add(name)
    return used_names - defined_names


def test_exports_resolve_to_objects_of_the_same_name():
    assert [export.__name__ for export in EXPORTS.values()] == isokernels.__all__
    assert dir(isokernels) == sorted(isokernels.__all__)


def test_unknown_name_raises_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'Laplacian'"):
        _ = isokernels.Laplacian


@pytest.mark.parametrize("name", DOCUMENTED)
def test_docstring_has_summary_and_self_contained_example(name):
    summary = (DOCUMENTED[name].__doc__ or "").strip().partition("\n")[0]
    assert summary.endswith(".")
    assert summary.split()[0] not in ("A", "An", "The")
    examples = doctest.DocTestParser().get_examples(split_sections(DOCUMENTED[name])["Examples"])
    assert examples
    assert not find_undefined_names("".join(example.source for example in examples))


@pytest.mark.parametrize(
    "name", [n for n, value in DOCUMENTED.items() if inspect.isfunction(value)]
)
def test_docstring_describes_parameters_and_result(name):
    sections, signature = split_sections(DOCUMENTED[name]), inspect.signature(DOCUMENTED[name])
    entries = re.findall(r"^\**(\w+(?:, \w+)*)", sections.get("Parameters", ""), re.MULTILINE)
    expected_names = [parameter for parameter in signature.parameters if parameter != "self"]
    assert [parameter for entry in entries for parameter in entry.split(", ")] == expected_names
    assert ("Returns" in sections) == (signature.return_annotation is not None)


@pytest.mark.integration
def test_type_checker_resolves_every_export():
    program = "\n".join(["import isokernels", *(f"reveal_type(isokernels.{n})" for n in EXPORTS)])
    command = [sys.executable, "-m", "mypy", "--config-file=", "--follow-imports=silent"]
    command += ["--no-site-packages", "--cache-dir", ROOT / ".mypy_cache/exports", "-c", program]
    process = subprocess.run(command, cwd=ROOT / "scripts", capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    revealed_types = re.findall(r'Revealed type is "(.*)"', process.stdout)
    for (name, export), revealed_type in zip(EXPORTS.items(), revealed_types, strict=True):
        assert "def (" in revealed_type or "def [" in revealed_type, name
        if inspect.isclass(export):
            assert f"{export.__module__}.{name}" in revealed_type
