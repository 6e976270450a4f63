"""Module-level imports point from a higher layer of the package to the same or a lower one."""

import ast
from pathlib import Path

import isokernels

PACKAGE_DIRECTORY = Path(isokernels.__file__).parent
# From lowest to highest. A module belongs to the layer of its longest listed prefix, and an
# unlisted top-level module, such as `errors`, is below them all.
LAYERS = [
    ["kernels", "data", "theory", "io"],
    ["estimators", "classification", "regression"],
    ["model_selection"],
    ["study"],
    ["analysis"],
    [
        "figures",
        "model_selection.curve",
        "model_selection.curve_result",
        "model_selection.curve_runner",
    ],
    ["pipeline", "figures.published"],
    ["cli"],
]
LAYER_INDICES = {name: index for index, names in enumerate(LAYERS) for name in names}


def get_layer_index(parts):
    return LAYER_INDICES.get(".".join(parts[:2]), LAYER_INDICES.get(parts[0], -1))


def test_no_module_imports_from_higher_layer():
    imports = [
        (path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts, f"{node.module}.{alias.name}")
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("isokernels")
        for alias in node.names
    ]
    assert imports
    violations = [
        (".".join(importer), name)
        for importer, name in imports
        if get_layer_index(name.split(".")[1:]) > get_layer_index(importer)
    ]
    assert violations == []
