"""Match the column and class names in a config with those in a file."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress

from isokernels.errors import ParameterError, Setting
from isokernels.io.data_file import Name
from isokernels.parameters import format_unknown_name

YAML_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
MIN_FREQUENT_ROWS = 10
_MAX_DISPLAYED_LENGTH = 80


def match_name(
    requested: Name, names: Sequence[str], normalize: Callable[[str], str] = str
) -> list[int]:
    """Return the indices of the `names` that `requested` can refer to, preferring exact case."""
    if not isinstance(requested, str):
        return [i for i, name in enumerate(names) if _is_parsed_by_yaml_as(name, requested)]
    exact, folded = normalize(requested), normalize_text(requested).casefold()
    return [i for i, name in enumerate(names) if normalize(name) == exact] or [
        i for i, name in enumerate(names) if normalize_text(name).casefold() == folded
    ]


def find_name(
    requested: Name,
    names: Sequence[str],
    noun: str,
    key: str,
    normalize: Callable[[str], str] = str,
) -> int:
    """Return the index in `names` of the value of `data.<key>`, which must match exactly one."""
    matches, setting = match_name(requested, names, normalize), Setting(f"data.{key}")
    is_text = isinstance(requested, str)
    if len(matches) > 1:
        candidates = " or ".join(repr(names[i]) for i in matches)
        subject = repr(requested) if is_text else f"YAML read a name as {requested}, which"
        raise ParameterError(
            setting, f": {subject} could be {candidates}: give it exactly, in quotes"
        )
    if not matches:
        valid_names = (name[:_MAX_DISPLAYED_LENGTH] for name in names if name)
        hint = "" if is_text else ". If you typed another name, put it in quotes"
        raise ParameterError(
            setting, f": {format_unknown_name(noun, str(requested), valid_names)}{hint}"
        )
    return matches[0]


def normalize_text(text: str) -> str:
    """Return `text` in Unicode normal form, with single spaces between words and none around."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def normalize_class_name(name: str) -> str:
    """Return one spelling for Cat and cat, and for 1, +1 and 1.0; 01 and 1.10 stay as they are."""
    text = normalize_text(name).casefold().replace("\N{MINUS SIGN}", "-")
    if integer := re.fullmatch(r"([-+]?(?:0|[1-9]\d{0,99}))([.,]0*)?", text):
        return str(int(integer[1]))
    if re.fullmatch(r"[-+]?\d\.\d+e[-+]\d\d", text):  # the format of numpy.savetxt
        return repr(float(text)).removesuffix(".0")
    return text


def is_rare_variant(count: int, usual_count: int) -> bool:
    """Return whether a spelling in `count` rows is a typo of a similar one in `usual_count`."""
    return count < MIN_FREQUENT_ROWS and count <= max(usual_count / 4, 1)


def _is_parsed_by_yaml_as(name: str, value: bool | int | float) -> bool:
    if isinstance(value, bool):
        return YAML_BOOLEANS.get(name.lower()) is value
    if re.fullmatch(r"[-+]?0[0-7]+", name) and int(name, 8) == value:
        return True
    with suppress(ValueError):
        return float(name) == value
    return False
