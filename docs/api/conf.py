"""Configure the API reference: `uv run sphinx-build -W docs/api build/api`."""

import inspect
from dataclasses import MISSING, fields
from functools import cached_property
from typing import Any

from jinja2 import Template
from pydantic.dataclasses import is_pydantic_dataclass

import isokernels

project = "isokernels"
release = isokernels.__version__

extensions = ["sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
default_role = "py:obj"
add_module_names = False
toc_object_entries_show_parents = "hide"

html_show_copyright = False
html_show_sourcelink = False
html_sidebars = {"**": ["about.html", "searchfield.html", "localtoc.html"]}
html_theme_options = {"page_width": "1200px", "sidebar_width": "280px"}

autosummary_generate = False
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the numpydoc sections give the types, with shapes
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False

EXPORTS = [getattr(isokernels, name) for name in isokernels.__all__]


def list_members(cls: type) -> list[str]:
    """Return the documented methods and properties of `cls` that no exported base class shows."""
    shown_classes = {c for base in cls.__mro__[1:] if base in EXPORTS for c in base.__mro__}
    members = {
        name: member
        for base in reversed(cls.__mro__)
        if base.__module__.startswith("isokernels.") and base not in shown_classes
        for name, member in vars(base).items()
        if not name.startswith("_") or name in ("__call__", "__sub__")
    }
    return [
        name
        for name, member in members.items()
        if (inspect.isfunction(member) or isinstance(member, property | cached_property))
        and member.__doc__
    ]


def render_template(app: Any, document_name: str, source: list[str]) -> None:
    """Fill index.rst with the names in `isokernels.__all__`."""
    source[0] = Template(source[0]).render(
        exports=EXPORTS, is_class=inspect.isclass, list_members=list_members
    )


def format_dataclass_signature(
    app: Any, what: str, name: str, documented: Any, *unused: Any
) -> tuple[str, None] | None:
    """Return the signature of a kernel or data model, which pydantic shows as `*args`."""
    if what != "class" or not is_pydantic_dataclass(documented):
        return None
    arguments: dict[bool, list[str]] = {False: [], True: []}
    for field in fields(documented):
        if field.repr:  # omits the tag that selects the class in a config
            default = "" if field.default is MISSING else f"={field.default!r}"
            arguments[field.kw_only is True].append(field.name + default)
    keyword_only = ["*", *arguments[True]] if arguments[True] else []
    return f"({', '.join(arguments[False] + keyword_only)})", None


def setup(app: Any) -> None:
    """Register the event handlers with Sphinx."""
    app.connect("source-read", render_template)
    app.connect("autodoc-process-signature", format_dataclass_signature)
