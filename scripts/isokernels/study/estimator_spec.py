"""The `estimator` of a config: a scikit-learn class by its dotted name, with its parameters."""

import re
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import PlainValidator

from isokernels.errors import ParameterError, Setting
from isokernels.parameters import format_unknown_name, format_value
from isokernels.study.components import parse_kernel

_CLASS_KEY = Setting("estimator.class")


def parse_estimator_spec(raw_value: Any) -> dict[str, Any]:
    """Validate the form of a spec without importing its class."""
    spec = {"class": raw_value} if isinstance(raw_value, str) else raw_value
    if not (isinstance(spec, dict) and isinstance(spec.get("class"), str)):
        raise ValueError(
            f"expected a mapping such as {{class: sklearn.svm.SVC, params: {{C: 10}}}}, "
            f"not {format_value(raw_value)}"
        )
    for key in spec.keys() - {"class", "params"}:
        raise ValueError(format_unknown_name("key", key, ["class", "params"]))
    if not isinstance(params := spec.get("params") or {}, dict):
        raise ValueError(f"params must be a mapping, not {format_value(params)}")
    return {"class": spec["class"], "params": _parse_param(params)}


def _parse_param(value: Any) -> Any:
    """Convert the strings that YAML makes of numbers such as 1e-3, at any depth."""
    if isinstance(value, dict):
        return {key: _parse_param(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_parse_param(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"[-+]?\d+\.?\d*[eE][-+]?\d+", value):
        return float(value)
    return value


EstimatorSpec = Annotated[dict[str, Any], PlainValidator(parse_estimator_spec)]


def resolve_estimator_class(dotted_name: str) -> type:
    """Import the class, and reject anything but a subclass of `BaseEstimator`."""
    from sklearn.base import BaseEstimator

    try:
        cls = resolve_name(dotted_name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ParameterError(
            _CLASS_KEY,
            f" {format_value(dotted_name)} cannot be imported ({error}). Give the module and the "
            "class, such as sklearn.svm.SVC",
        ) from None
    if not (isinstance(cls, type) and issubclass(cls, BaseEstimator)):
        raise ParameterError(
            _CLASS_KEY, f" {dotted_name!r} is not a subclass of scikit-learn's BaseEstimator"
        )
    return cls


def create_estimator(spec: dict[str, Any]) -> Any:
    """Construct the estimator. Its parameters may hold further estimators, and our kernels."""
    cls = resolve_estimator_class(spec["class"])
    params = {key: _create_param(key, value) for key, value in (spec.get("params") or {}).items()}
    try:
        return cls(**params)
    except TypeError as error:
        raise ParameterError(Setting("estimator.params"), f": {error}") from None


def _create_param(key: str, value: Any) -> Any:
    if isinstance(value, list):
        items = [_create_param(key, item) for item in value]
        # YAML has no tuples, which `feature_range` and each step of a pipeline require.
        return tuple(items) if key.endswith("_range") or _is_named_step(value) else items
    if isinstance(value, dict) and "class" in value:
        return create_estimator(value)
    return parse_kernel(value) if key == "kernel" and isinstance(value, dict) else value


def _is_named_step(value: list) -> bool:
    return len(value) > 1 and isinstance(value[0], str) and isinstance(value[1], dict)


def find_defining_modules(value: Any) -> Iterator[str]:
    """Yield the modules of the estimator classes and kernels in a spec, importing none."""
    if isinstance(value, dict):
        if isinstance(value.get("class"), str):
            yield value["class"].replace(":", ".")
        if isinstance(value.get("kernel"), dict) and "name" in value["kernel"]:
            yield type(parse_kernel(value["kernel"])).__module__
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from find_defining_modules(item)
