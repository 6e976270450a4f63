"""Encode text features as category codes, and reject text that is not categorical."""

import re

import numpy as np

from isokernels.errors import ParameterError, Setting
from isokernels.io.cells import MISSING_MARKERS, encode_cells
from isokernels.io.name_matching import is_rare_variant, normalize_text
from isokernels.parameters import format_value

MAX_CATEGORIES = 1000
MAX_DEFAULT_CATEGORIES = 64  # more need data.keep
_MAX_NUMBERED_CATEGORIES = 12  # such as A1, A2, ...; more look like subject numbers
_IDENTIFIER_NAME = re.compile(
    r"(.*[ _.-])?(id|uuid|(subj|subject|patient|participant|person|speaker|user|customer|session)"
    r"([ _.-]?(id|no|nr|number|code|name))?)|(?-i:.*[a-z](ID|Id))",
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{2,4}([ T].*)?|\d\d?:\d\d(:\d\d)?")
_QUANTITY = re.compile(r"[-+(]?[$€£¥] ?[-+]?[\d.,]+\)?|[-+]?[\d.,]+ ?[%$€£¥]")


def encode_categories(cells: np.ndarray, name: str, is_kept: bool) -> np.ndarray:
    """Return the float64 index of each cell among the sorted categories, or NaN if it is missing.

    Raise for identifiers, free text, dates and amounts, unless the column is under `data.keep`.
    """
    codes, categories = _merge_rare_variants(*encode_cells(cells, _normalize_category))
    if not categories[0]:
        codes, categories = codes - 1, categories[1:]
    problem = _diagnose_text(name, categories, int((codes >= 0).sum()))
    is_encodable = len(categories) <= MAX_CATEGORIES
    if problem and not (is_kept and is_encodable):
        keep_remedy = (", or under ", Setting("data.keep"), " to one-hot encode it")
        raise ParameterError(
            f"column {format_value(name)} {problem}, such as {format_value(categories[0])}. List "
            "it under ",
            *(Setting("data.ignore"), ", under ", Setting("data.groups")),
            " if it identifies the subject of several rows",
            *(keep_remedy if is_encodable else ()),
        )
    return np.where(codes < 0, np.nan, codes)


def _normalize_category(cell: str) -> str:
    text = normalize_text(cell)
    return "" if text.lower() in MISSING_MARKERS else text


def _merge_rare_variants(codes: np.ndarray, categories: list[str]) -> tuple[np.ndarray, list[str]]:
    """Merge each rare variant in case or final period, such as "Male.", into the usual spelling."""
    counts = np.bincount(codes).tolist()
    keys = [category.casefold().removesuffix(".") or category for category in categories]
    usual = {keys[i]: i for i in sorted(range(len(keys)), key=counts.__getitem__)}
    merged = [
        usual[key] if is_rare_variant(counts[i], counts[usual[key]]) else i
        for i, key in enumerate(keys)
    ]
    remaining, new_codes = np.unique(merged, return_inverse=True)
    return new_codes[codes], [categories[i] for i in remaining]


def _diagnose_text(name: str, categories: list[str], cell_count: int) -> str:
    """Return why the column is probably not categorical, or "" if it is."""
    count, sample = len(categories), categories[:MAX_CATEGORIES]
    if 2 * sum(bool(_DATE_OR_TIME.fullmatch(value)) for value in sample) > len(sample):
        return "holds dates or times"
    if 2 * sum(bool(_QUANTITY.fullmatch(value)) for value in sample) > len(sample):
        return "holds numbers with a unit that must be removed"
    if count > max(cell_count / 2, 2):
        return f"looks like free text or an identifier: {count:,} values in {cell_count:,} cells"
    is_numbered = len({re.sub(r"\d+", "", value) for value in sample}) == 1
    if (
        count > MAX_DEFAULT_CATEGORIES
        or (count > _MAX_NUMBERED_CATEGORIES and is_numbered)
        or (count > 1 and _IDENTIFIER_NAME.fullmatch(name))
    ):
        return f"looks like an identifier of subjects: {count:,} values that repeat"
    return ""
