"""Looking up kernels and data models by the name that a config gives, including users' classes."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import MISSING, asdict, field
from functools import cache
from typing import Annotated, Any, ClassVar, get_origin, get_type_hints

from pydantic import PlainValidator

from isokernels.data import models, rough  # noqa: F401 (importing them defines their classes)
from isokernels.data.clouds import Cloud
from isokernels.io.data_file import DataFile
from isokernels.kernels import Kernel
from isokernels.parameters import format_unknown_name, format_value, get_type_adapter, parameters


def parse_kernel(raw_value: Any) -> Kernel:
    """Return the kernel that a mapping such as `{name: laplace, bandwidth: 2}` describes."""
    return _parse_component(raw_value, "name", (Kernel,))


def parse_data(raw_value: Any) -> Cloud | DataFile:
    """Return the data model or file that a mapping such as `{model: stripe, ...}` describes."""
    return _parse_component(raw_value, "model", (Cloud, DataFile))


AnyKernel = Annotated[Kernel, PlainValidator(parse_kernel)]
AnyData = Annotated[Any, PlainValidator(parse_data)]


def _parse_component(raw_value: Any, name_key: str, base_classes: tuple[type, ...]) -> Any:
    if isinstance(raw_value, base_classes):
        return raw_value
    if not isinstance(raw_value, dict):
        raise ValueError(
            f"expected a mapping such as {{{name_key}: ...}}, not {format_value(raw_value)}"
        )
    if name_key not in raw_value:
        raise ValueError(f"the key {name_key!r} is missing")
    name = raw_value[name_key]
    names = {
        cls: _get_component_name(cls, name_key)
        for base_class in base_classes
        for cls in _find_subclasses(base_class)
        if cls is not Cloud
    }
    matches = [cls for cls in names if names[cls] == name]
    if not matches:
        valid_names = dict.fromkeys(names[cls] for cls in names if not inspect.isabstract(cls))
        raise ValueError(format_unknown_name(name_key, name, valid_names))
    qualified_names = [f"{cls.__module__}.{cls.__qualname__}" for cls in matches]
    if len(matches) > 1:
        raise ValueError(f"{name!r} names both {' and '.join(qualified_names)}. Rename one")
    if methods := sorted(getattr(matches[0], "__abstractmethods__", ())):
        raise ValueError(f"{qualified_names[0]} must define {' and '.join(methods)}")
    config_class = _get_config_class(matches[0], name_key, base_classes)
    return get_type_adapter(config_class).validate_python(raw_value)


def _find_subclasses(cls: type) -> Iterator[type]:
    if "_is_config_class" not in vars(cls):
        yield cls
        subclasses: list[type] = cls.__subclasses__()
        for subclass in subclasses:
            yield from _find_subclasses(subclass)


def _get_component_name(cls: type, name_key: str) -> str:
    """Return the class's own `name` or `model` attribute, or else its name in snake case."""
    name = vars(cls).get(name_key)
    name = getattr(name, "default", name)  # a `field` in a class that is not yet a dataclass
    return (
        name if isinstance(name, str) else re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()
    )


@cache
def _get_config_class(cls: type, name_key: str, base_classes: tuple[type, ...]) -> type:
    """Return `cls`, or a dataclass derived from it whose fields are its annotated attributes."""
    declared_fields = getattr(cls, "__dataclass_fields__", {})
    if "__pydantic_fields__" in vars(cls) and name_key in vars(cls) and name_key in declared_fields:
        return cls
    if "__init__" in vars(cls) and "__dataclass_fields__" not in vars(cls):
        raise ValueError(
            f"{cls.__name__} defines __init__. To use it in a config, declare its parameters as "
            "annotated class attributes instead, such as `amplitude: float = 0.5`"
        )
    own_names = () if "__dataclass_fields__" in vars(cls) else inspect.get_annotations(cls)
    hints = {
        name: hint
        for name, hint in get_type_hints(cls, include_extras=True).items()
        if get_origin(hint) is not ClassVar
        and not name.startswith("_")
        and (name in own_names or name not in declared_fields)
    }
    namespace: dict[str, Any] = {name: getattr(cls, name, MISSING) for name in hints}
    namespace = {name: value for name, value in namespace.items() if value is not MISSING} | {
        "__annotations__": hints | {name_key: str},
        "__module__": cls.__module__,
        "__reduce__": lambda self: (_parse_component, (asdict(self), name_key, base_classes)),
        "_is_config_class": True,
        name_key: field(default=_get_component_name(cls, name_key), repr=False),
    }
    try:
        return parameters(type(cls.__name__, (cls,), namespace), kw_only=True)
    except TypeError as error:
        raise ValueError(f"{cls.__name__} cannot be configured: {error}") from None
