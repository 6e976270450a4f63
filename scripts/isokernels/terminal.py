"""Format text for a terminal or a log file, and write it in any encoding."""

import codecs
import io
import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TextIO

_DEFAULT_WIDTH = 100
_ERROR_HANDLER_NAME = "isokernels.transliterate"
_ASCII_REPLACEMENTS = str.maketrans(
    {"β": "beta", "ε": "epsilon", "ξ": "xi", "±": "+-", "²": "^2", "≈": "~", "≤": "<=", "≥": ">="}
)


def configure_standard_streams() -> None:
    """Make stdout and stderr write an ASCII form of any character that they cannot encode."""
    codecs.register_error(_ERROR_HANDLER_NAME, _transliterate_to_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_ERROR_HANDLER_NAME)


def _transliterate_to_ascii(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(_ASCII_REPLACEMENTS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def print_lines(lines: Iterable[str], stream: TextIO) -> None:
    """Write `lines` to `stream`. A closed pipe or a full disk does not end the run."""
    with suppress(OSError):
        stream.write("".join(f"{line}\n" for line in lines))
        stream.flush()


def get_width(stream: TextIO) -> int:
    """Return the number of columns of the terminal behind `stream`, or a default."""
    with suppress(OSError):
        return os.get_terminal_size(stream.fileno()).columns or _DEFAULT_WIDTH
    return _DEFAULT_WIDTH


def escape_control_characters(text: object) -> str:
    """Return `text` on one line, with its control characters as backslash escapes."""
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ("Cc", "Cf", "Cs")
        else character
        for character in " ".join(str(text).split())
    )


def format_count(count: int, noun: str) -> str:
    """Return text such as "1 job" or "1,200 jobs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_duration(seconds: float) -> str:
    """Return text such as "40 s", "4 min" or "2 h 1 min"."""
    if seconds < 180:
        return f"{max(seconds, 1):.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def format_columns(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """Return the lines of a table. `alignment` has a "<" or a ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    format_specs = [f"{side}{width}" for side, width in zip(alignment, widths, strict=True)]
    return ["  ".join(map(format, row, format_specs)).rstrip() for row in rows]
