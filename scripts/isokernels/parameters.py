"""Validated, immutable parameter objects, shared by the library and the config."""

import reprlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, TypeVar, dataclass_transform

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator
from pydantic.dataclasses import dataclass

T = TypeVar("T")

_MAX_LISTED_NAMES = 40
_ABBREVIATED_REPR = reprlib.Repr()
_ABBREVIATED_REPR.maxlevel, _ABBREVIATED_REPR.maxstring = 2, 80


def format_value(value: object) -> str:
    """Return the `repr` of `value`, abbreviated to fit in an error message."""
    return _ABBREVIATED_REPR.repr(value)


def _parse_number(value: Any) -> Any:
    """Convert numeric text. YAML reads 1e4 as a string, and `--config` passes only strings."""
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {value}")
    if isinstance(value, str):
        with suppress(ValueError):
            return int(value)
        with suppress(ValueError):
            return float(value)
    return value


Real = Annotated[float, BeforeValidator(_parse_number), Field(allow_inf_nan=False)]
Positive = Annotated[Real, Field(gt=0)]
Integer = Annotated[int, BeforeValidator(_parse_number)]
Count = Annotated[Integer, Field(ge=1)]


def format_unknown_name(category: str, name: object, valid_names: Iterable[str]) -> str:
    """Return the error message for a `name` that is not among `valid_names`."""
    names = list(valid_names)
    matches = get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {matches[0]!r}?)" if matches else ""
    listed_names = ", ".join(names[:_MAX_LISTED_NAMES])
    return f"unknown {category} {format_value(name)}{hint}. Valid: {listed_names}"


class Registry(dict[str, T]):
    """Definitions by name. A missing name raises a `ValueError` that lists the valid ones."""

    def __init__(self, category: str) -> None:
        self.category = category

    def __missing__(self, name: str) -> T:
        raise ValueError(format_unknown_name(self.category, name, self))


def _reject_unknown_keys(cls: type, raw_value: Any) -> Any:
    valid_keys = [field.name for field in fields(cls)]
    for key in raw_value if isinstance(raw_value, dict) else ():
        if key not in valid_keys:
            raise ValueError(format_unknown_name("key", key, valid_keys))
    return raw_value


@dataclass_transform(frozen_default=True)
def parameters(cls: type[T], kw_only: bool = False) -> type[T]:
    """Make `cls` a frozen dataclass that validates its fields and rejects unknown ones.

    Parameters
    ----------
    cls : type
        A class with annotated attributes, such as a kernel or a data model.
    kw_only : bool, default=False
        Whether the fields are keyword-only.

    Returns
    -------
    type
        `cls`, as a pydantic dataclass.

    Examples
    --------
    >>> @parameters
    ... class Grid:
    ...     spacing: float = 1.0
    >>> Grid(spacing="0.5")
    Grid(spacing=0.5)
    """
    validator = model_validator(mode="before")(classmethod(_reject_unknown_keys))  # type: ignore
    cls._reject_unknown_keys = validator  # type: ignore[attr-defined]
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
    return dataclass(cls, frozen=True, kw_only=kw_only, config=config)  # type: ignore[return-value]


@dataclass_transform(frozen_default=True, kw_only_default=True)
def define_keyword_parameters(cls: type[T]) -> type[T]:
    """Apply `parameters` with keyword-only fields."""
    return parameters(cls, kw_only=True)


@cache
def get_type_adapter(cls: Any) -> TypeAdapter:
    """Return the cached pydantic validator of `cls`."""
    return TypeAdapter(cls)
