"""Import users' Python files, whose kernels, data models, observables and figures have names."""

import ast
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from isokernels.errors import ConfigError


def load_plugins(paths: Iterable[Path]) -> None:
    """Import each file in `paths` as the module named by its stem.

    A plugin's directory is appended to `sys.path`, so that it can import the modules beside it.

    Raises
    ------
    ConfigError
        If a file is missing, has the name of another module, or raises an exception.
    """
    paths = [Path(path).absolute() for path in paths]
    for path in paths:
        if not path.is_file():
            raise ConfigError(f"the plugin {path} does not exist")
        if path.suffix != ".py" or not path.stem.isidentifier():
            raise ConfigError(
                f"the plugin {path} cannot be imported: name it like my_models.py, "
                "with letters, digits and _"
            )
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
    invalidate_caches()
    for path in paths:
        _check_not_shadowed(path.stem, path)
        _import_plugin(path)


def find_plugin_files(paths: Iterable[Path]) -> dict[Path, Path]:
    """Return the loaded plugins in `paths`, and the modules beside them that they import.

    Imports are followed transitively, including those inside functions. Each key is a file's path
    relative to its plugin's directory, and each value is its absolute path.
    """
    files: dict[Path, Path] = {}
    pending = [(Path(path).absolute().parent, Path(path).stem) for path in paths]
    while pending:
        directory, name = pending.pop()
        for path in _list_module_files(directory, name):
            if (relative_path := path.relative_to(directory)) not in files:
                files[relative_path] = path
                pending += [(directory, imported) for imported in _list_imported_names(path)]
    return dict(sorted(files.items()))


def _import_plugin(path: Path) -> None:
    # Bytecode is validated by a time in whole seconds, so it could hide a quick second edit.
    previous_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        import_module(path.stem)
    except (Exception, SystemExit) as error:
        raise ConfigError(_format_import_error(error, path)) from None
    finally:
        sys.dont_write_bytecode = previous_setting


def _format_import_error(error: BaseException, path: Path) -> str:
    """Describe `error`, with the innermost line in the plugin or in a module beside it."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    location = str(path)
    for frame in traceback.extract_tb(error.__traceback__):
        if Path(frame.filename).parent == path.parent:
            location = f"{frame.filename}, line {frame.lineno}"
    return f"{location}: {type(error).__name__}: {error}"


def _check_not_shadowed(name: str, path: Path) -> None:
    """Raise unless `import name` resolves to `path`."""
    origin = None
    with suppress(ValueError):  # a loaded module without a spec, such as __main__
        origin = (spec := find_spec(name)) and spec.origin
    if not origin or Path(origin).resolve() != path.resolve():
        raise ConfigError(
            f"{path} has the name of another module, {name!r} ({origin or 'built in'}): rename it"
        )


def _list_module_files(directory: Path, name: str) -> list[Path]:
    """Return the files of the module or package `name` in `directory`, if there is one."""
    package = directory / name
    if name == "isokernels":
        return []
    if (package / "__init__.py").is_file():
        _check_not_shadowed(name, package / "__init__.py")
    elif (module := directory / f"{name}.py").is_file():
        _check_not_shadowed(name, module)
        return [module]
    elif not package.is_dir() or ((spec := find_spec(name)) and spec.origin):
        return []  # an installed module takes precedence over a namespace package
    return sorted(package.rglob("*.py"))


def _list_imported_names(path: Path) -> set[str]:
    """Return the top-level names of the absolute imports in the file `path`."""
    try:
        tree = ast.parse(path.read_bytes(), str(path))
    except SyntaxError as error:
        raise ConfigError(_format_import_error(error, path)) from None
    names: list[str] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), level=0):
                names.append(module)
            case ast.Call(
                func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(module)), *_],
            ):
                names.append(module)
    return {name.partition(".")[0] for name in names} - {""}
