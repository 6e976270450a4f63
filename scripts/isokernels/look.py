"""The `look` key of a config: how a figure is laid out. It changes no number."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from isokernels.parameters import Real, parameters


def _split_panel_letters(raw_value: Any) -> Any:
    """Return a string such as "a, g" as a list of letters, and any other value unchanged."""
    if isinstance(raw_value, str):
        return [letter for letter in raw_value if letter not in ", "]
    return raw_value


@parameters
class Look:
    """The layout options of one figure, as listed in docs/figures.md."""

    width: Annotated[Real, Field(ge=2, le=30)] | None = None  # inches
    panels: Annotated[
        tuple[Annotated[str, Field(pattern="^[a-z]$")], ...], BeforeValidator(_split_panel_letters)
    ] = ()  # letters in the complete figure; empty selects all
    names: dict[str, str] = Field(default_factory=dict)  # display names, by case label
    stamp: bool = True  # print the experiment and preset in a corner
    style: str | None = None  # name or path of a matplotlib style


_active_look: ContextVar[Look | None] = ContextVar("active_look", default=None)


def get_active_look() -> Look:
    """Return the look of the enclosing `activate_look` block, or the default look."""
    return _active_look.get() or Look()


@contextmanager
def activate_look(look: Look | None) -> Iterator[None]:
    """Make `look` the result of `get_active_look` within the block."""
    token = _active_look.set(look)
    try:
        yield
    finally:
        _active_look.reset(token)
