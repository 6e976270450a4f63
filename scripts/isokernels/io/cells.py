"""Interpret the text of table cells as numbers or missing values."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf, nan

import numpy as np
import pandas as pd

from isokernels.errors import ParameterError, Setting
from isokernels.parameters import format_value

MISSING_MARKERS = ("", "?", "na", "n/a", "#n/a", "nan", "null", "<na>")
BOOLEANS = {"true": 1.0, "false": 0.0}
_CONSTANTS = BOOLEANS | dict.fromkeys(MISSING_MARKERS, nan)
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d(?:[\d.,]|['\s]\d{3})*+(?:[eE][-+]?\d+)?")
_COMMA_DECIMAL = re.compile(r"[-+\N{MINUS SIGN}]?(\d*|\d{1,3}([.'\s]\d{3})+),\d+([eE][-+]?\d+)?")
_POINT_DECIMAL = re.compile(r"[-+\N{MINUS SIGN}]?(\d*|\d{1,3}([,'\s]\d{3})+)\.\d+([eE][-+]?\d+)?")
_AMBIGUOUS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[,'\s]\d{3})+(?:\.\d*)?")
SWAP_DECIMAL_MARKS = str.maketrans(",.", ".,")


def is_numeral(cell: str) -> bool:
    """Return whether the stripped `cell` looks like a number, with either decimal mark."""
    return bool(_NUMERAL.fullmatch(cell))


def detect_decimal(cells: Iterable[str]) -> str:
    """Return "," if some of `cells` need a decimal comma and none needs a decimal point."""
    unambiguous_cells = [cell for cell in set(cells) if not _AMBIGUOUS.fullmatch(cell)]
    has_comma = any(map(_COMMA_DECIMAL.fullmatch, unambiguous_cells))
    return "," if has_comma and not any(map(_POINT_DECIMAL.fullmatch, unambiguous_cells)) else "."


def parse_numbers(cells: np.ndarray, decimal: str, is_declared: bool) -> np.ndarray:
    """Return `cells` as float64, with NaN for a missing value and inf for any other non-number.

    A lone thousands separator, as in 1,234, is accepted only if the user declared `decimal`.
    """
    text = "".join(cells)
    if decimal == "." and text.isascii() and "_" not in text:
        with suppress(ValueError):
            return cells.astype(float)
    codes, distinct = pd.factorize(cells)
    return np.array([_parse_number(cell, decimal, is_declared) for cell in distinct])[codes]


def _parse_number(cell: str, decimal: str, is_declared: bool) -> float:
    text = cell.strip().lower().replace("\N{MINUS SIGN}", "-")
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if decimal == ",":
        text = text.translate(SWAP_DECIMAL_MARKS)
    if _GROUPED.fullmatch(text) and (is_declared or not _AMBIGUOUS.fullmatch(text)):
        text = re.sub(r"[,'\s]", "", text)
    with suppress(ValueError):
        if text.isascii() and "_" not in text:
            return float(text)
    return inf


def create_number_error(location: str, cell: str, *remedy: str | Setting) -> ParameterError:
    """Return the error for a `cell` that is no finite number, with `remedy` if it is a word."""
    cell = cell.strip()
    problem = f"{location} is {format_value(cell)}"
    comma, point = Setting("data.decimal", ","), Setting("data.decimal", ".")
    if cell.lower() in MISSING_MARKERS:
        return ParameterError(f"{location} is missing: give it a value, or remove the row")
    if _AMBIGUOUS.fullmatch(cell):
        return ParameterError(
            f"{problem}, which may have a thousands separator. Set ",
            *(comma, " if the decimal mark is a comma, or ", point, " if it is a point"),
        )
    if _COMMA_DECIMAL.fullmatch(cell) or ("," in cell and _POINT_DECIMAL.fullmatch(cell)):
        remedy = (". Use one decimal mark throughout the file. For commas, set ", comma)
    elif re.fullmatch(r"[-+]?\d*\.\d+", cell):
        remedy = (". The file is read with ", comma, ": use one decimal mark throughout")
    return ParameterError(f"{problem}, not a finite number", *remedy)


def encode_cells(
    cells: np.ndarray, normalize: Callable[[str], str]
) -> tuple[np.ndarray, list[str]]:
    """Return the index of each cell among the sorted distinct `normalize(cell)`, and those."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    normalized = [normalize(str(cell)) for cell in distinct]
    indices = {value: i for i, value in enumerate(sorted(set(normalized)))}
    return np.array([indices[value] for value in normalized])[codes], list(indices)
