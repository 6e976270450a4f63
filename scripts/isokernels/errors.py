"""Exceptions that carry the parameters they refer to, so each interface can use its own syntax."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple, Self


class Setting(NamedTuple):
    """A reference to a config key, optionally with a suggested value, inside an error message."""

    key: str  # dotted, as in a config: "data.header"
    value: Any = None


SettingFormatter = Callable[[Setting], str]


def format_config_setting(setting: Setting) -> str:
    """Return `setting` in YAML syntax, such as `data.header: false`."""
    if setting.value is None:
        return setting.key
    is_bare = isinstance(setting.value, str) and setting.value.isidentifier()
    return f"{setting.key}: {setting.value if is_bare else json.dumps(setting.value)}"


def format_argument_setting(setting: Setting) -> str:
    """Return `setting` as a Python keyword argument, such as `split='blocks'`."""
    name = setting.key.rpartition(".")[2]
    return f"`{name}`" if setting.value is None else f"{name}={setting.value!r}"


class ParameterError(ValueError):
    """Invalid input, described by alternating text and `Setting` references.

    `str(error)` uses config syntax. The command and the library call `format_message` with their
    own formatter, so users' text in the message is never rewritten.
    """

    def __init__(self, *parts: str | Setting) -> None:
        super().__init__(*parts)

    def format_message(self, format_setting: SettingFormatter) -> str:
        """Return the message, with each `Setting` rendered by `format_setting`."""
        return "".join(
            format_setting(part) if isinstance(part, Setting) else part for part in self.args
        )

    @classmethod
    def from_error(cls, error: Exception, *prefix: str | Setting) -> Self:
        """Return `error` with `prefix` prepended, keeping its `Setting` references."""
        return cls(*prefix, *(error.args if isinstance(error, ParameterError) else [str(error)]))

    def __str__(self) -> str:
        return self.format_message(format_config_setting)


class ConfigError(ParameterError):
    """The run cannot start as requested. The message is shown without a traceback."""
