"""Hashes of parameters and code, which determine what must be recomputed.

The code of a stage is its script and every module that it imports, directly or indirectly, at the
top level or inside a function. Comments, docstrings and the text of error messages are excluded.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from isokernels.errors import ConfigError
from isokernels.storage import compute_umask, create_file

PACKAGE = "isokernels"


def hash_value(value: Any) -> str:
    """Return 12 hexadecimal digits of the SHA-256 of `value` as JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


class CodeSnapshot:
    """The source of the stage scripts, the package and any plugins, read once.

    `parse_cache` maps the checksum of a file to its code hash and its imports. It can be stored,
    and passed to the next snapshot, which then parses only the files that have changed.
    """

    def __init__(self, scripts_directory: Path, parse_cache: dict[str, Any] | None = None) -> None:
        self.files: dict[Path, bytes] = {}  # by path relative to `scripts_directory`
        self.plugin_files: dict[Path, Path] = {}  # the origin of each file of a plugin
        self.parse_cache: dict[str, Any] = {}
        self._previous_parse_cache = parse_cache or {}
        self._module_paths: dict[str, Path] = {}
        self._checksums: dict[Path, str] = {}
        self._digests: dict[tuple[str, ...], str] = {}
        for path in sorted(scripts_directory.rglob("*.py")):
            self._add_file(path.relative_to(scripts_directory), path.read_bytes())
        self._exports = _parse_lazy_exports(self.files[self._module_paths[PACKAGE]])

    def add_plugins(self, plugin_files: Mapping[Path, Path]) -> None:
        """Add the files that `find_plugin_files` returned, as top-level modules."""
        for path, origin in plugin_files.items():
            if (name := _get_module_name(path)) in self._module_paths:
                raise ConfigError(f"{origin} has the name of the stage script {name!r}: rename it")
            self._add_file(path, origin.read_bytes())
        self.plugin_files |= plugin_files
        self._digests.clear()

    def get_plugin_checksums(self) -> dict[str, str]:
        """Return the SHA-256 of each plugin file, by its relative path."""
        return {path.as_posix(): self._checksums[path] for path in self.plugin_files}

    def compute_version(self) -> str:
        """Return a hash of every byte of every file, comments included."""
        return hash_value({str(path): checksum for path, checksum in self._checksums.items()})

    def compute_digest(self, *modules: str) -> str:
        """Return a hash of the code of `modules` and of all the modules that they import."""
        if modules not in self._digests:
            own_modules = self.find_imported_modules(*modules) & self._module_paths.keys()
            self._digests[modules] = hash_value({m: self._parse_module(m)[0] for m in own_modules})
        return self._digests[modules]

    def find_imported_modules(self, *modules: str) -> set[str]:
        """Return the import closure of `modules`. Other packages appear by top-level name."""
        closure: set[str] = set()
        pending, seen_names = list(modules), set(modules)
        while pending:
            for module in self._resolve_import(pending.pop()) - closure:
                closure.add(module)
                if module in self._module_paths:
                    new_names = set(self._parse_module(module)[1]) - seen_names
                    seen_names |= new_names
                    pending += new_names
        return closure

    def list_submodules(self, package: str) -> list[str]:
        """Return the names of all modules below `package`."""
        return [module for module in self._module_paths if module.startswith(f"{package}.")]

    def copy_to(self, directory: Path) -> None:
        """Write the files to `directory`. A plugin's copy is no more readable than its origin."""
        for relative_path, content in self.files.items():
            path, origin = directory / relative_path, self.plugin_files.get(relative_path)
            umask = compute_umask([origin]) if origin else 0
            if not path.exists() or path.stat().st_mode & umask or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                with create_file(path, umask) as file:
                    file.write(content)

    def _add_file(self, path: Path, content: bytes) -> None:
        self.files[path] = content
        self._module_paths[_get_module_name(path)] = path
        self._checksums[path] = hashlib.sha256(content).hexdigest()

    def _resolve_import(self, name: str) -> set[str]:
        """Return the modules that importing the dotted `name` executes or gives access to."""
        parts = name.split(".")
        if name in (PACKAGE, f"{PACKAGE}.*"):
            return set().union(*map(self._resolve_import, self._exports.values()))
        prefixes = {".".join(parts[:length]) for length in range(1, len(parts) + 1)}
        modules = prefixes & self._module_paths.keys() or {parts[0]}
        if export := self._exports.get(".".join(parts[:2])):
            modules |= self._resolve_import(export)
        return modules - {PACKAGE}  # its __init__ only holds the version and the lazy exports

    def _parse_module(self, module: str) -> tuple[str, list[str]]:
        """Return the code hash of `module` and the dotted names that it imports."""
        path = self._module_paths[module]
        parser_checksum = self._checksums.get(Path(PACKAGE, "pipeline", "hashing.py"))
        key = hash_value([str(path), self._checksums[path], parser_checksum, sys.version])
        if key not in self.parse_cache:
            cached = self._previous_parse_cache.get(key)
            self.parse_cache[key] = cached or _parse_source(self.files[path], path)
        return self.parse_cache[key]


class _NonCodeRemover(ast.NodeTransformer):
    """Remove docstrings, the text of error messages and `if TYPE_CHECKING:` blocks."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        match node.test:
            case ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
                return node.orelse
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):
            node.exc.args = [argument for argument in node.exc.args if not _is_text(argument)]
        return node


def _is_text(node: ast.expr) -> bool:
    is_string = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_string or isinstance(node, ast.JoinedStr)


def _parse_source(source: bytes, path: Path) -> tuple[str, list[str]]:
    tree = _NonCodeRemover().visit(ast.parse(source, str(path)))
    package = ".".join(path.parent.parts)
    imports = {name for node in ast.walk(tree) for name in _iterate_imports(node, package)}
    return hash_value(ast.dump(tree)), sorted(imports)


def _iterate_imports(node: ast.AST, package: str) -> Iterator[str]:
    """Yield the dotted names that `node`, in a module of `package`, imports."""
    match node:
        case ast.Import(names=aliases):
            for alias in aliases:
                yield alias.name
                if not alias.asname:  # `import a.b` also binds `a`
                    yield alias.name.partition(".")[0]
        case ast.ImportFrom(module=module, names=aliases, level=level) if package or not level:
            origin = resolve_name("." * level + (module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in aliases)
        case ast.Constant(value=str(text)) if text.startswith(f"{PACKAGE}."):
            yield text.replace(":", ".")  # for `import_module` or `pkgutil.resolve_name`
        case ast.Call(
            func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
            args=[ast.Constant(value=str(text)), *_],
        ) if not text.startswith("."):
            yield text


def _parse_lazy_exports(source: bytes) -> dict[str, str]:
    """Return the defining module of each name that the package imports on first use."""
    for statement in ast.parse(source).body:
        if isinstance(literal := getattr(statement, "value", None), ast.Dict):
            return {
                f"{PACKAGE}.{name}": f"{PACKAGE}.{module.removeprefix(f'{PACKAGE}.')}"
                for name, module in ast.literal_eval(literal).items()
            }
    return {}


def _get_module_name(path: Path) -> str:
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")
