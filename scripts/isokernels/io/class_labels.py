"""Encode a file's class labels as the targets of a fit, and detect misspelled ones."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from isokernels.errors import ParameterError, Setting
from isokernels.io.cells import MISSING_MARKERS, encode_cells, is_numeral
from isokernels.io.data_file import DataFile
from isokernels.io.name_matching import (
    MIN_FREQUENT_ROWS,
    YAML_BOOLEANS,
    find_name,
    is_rare_variant,
    normalize_class_name,
    normalize_text,
)
from isokernels.parameters import format_value

LocationFormatter = Callable[[int], str]
MAX_CLASSES = 1000
_FEW_CLASSES = 20  # so many are always accepted, and listed in the notes


def encode_classes(
    labels: np.ndarray,
    train_row_count: int,
    label_name: str,
    data_file: DataFile,
    format_location: LocationFormatter,
) -> tuple[np.ndarray, list[str]]:
    """Return the float64 targets, -1 and +1 for two sides or else 0, 1, 2, ..., and notes.

    `labels` has the training rows first. `format_location(row)` locates a label in its file.
    """
    spelling_codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    spellings = [normalize_text(str(label)) for label in distinct]
    class_codes, keys = encode_cells(np.array(spellings, object), normalize_class_name)
    codes = class_codes[spelling_codes]
    variants: list[Counter[str]] = [Counter() for _ in keys]
    counts = np.bincount(spelling_codes[:train_row_count], minlength=len(spellings))
    for code, spelling, count in zip(class_codes, spellings, counts.tolist(), strict=True):
        variants[code][spelling] += count
    names = [
        key if key.lstrip("-").isdigit() else max(counter, key=counter.__getitem__)
        for key, counter in zip(keys, variants, strict=True)
    ]
    counts = np.bincount(codes[:train_row_count], minlength=len(keys))

    def locate_class(code: int) -> str:
        return format_location(int(np.argmax(codes == code)))

    _validate_no_missing(keys, names, data_file, locate_class)
    notes = _merge_case_variants(keys, variants)
    positive = _find_positive_classes(names, data_file)
    if not positive:
        _validate_class_count(names, counts, label_name, data_file.categorical)
    _validate_spelling(names, counts, locate_class)
    y = np.where(np.isin(range(len(keys)), positive), 1.0, -1.0)[codes] if positive else codes + 0.0
    return y, notes + _format_class_counts(names, counts, positive)


def _validate_no_missing(
    keys: list[str], names: list[str], data_file: DataFile, locate_class: LocationFormatter
) -> None:
    requested = [normalize_class_name(str(name)) for name in data_file.positive]
    for code, key in enumerate(keys):
        if key in MISSING_MARKERS and key not in requested:
            marker = f": {names[code]!r} marks a missing value" if key else ""
            raise ValueError(
                f"{locate_class(code)} is missing{marker}. Remove the row, or give it a class"
            )


def _find_positive_classes(names: list[str], data_file: DataFile) -> list[int]:
    """Return the sorted codes of the classes that count as +1; none for a multiclass problem."""
    positive = {
        find_name(name, names, "class", "positive", normalize_class_name)
        for name in data_file.positive
    }
    if len(names) == 1:
        raise ValueError(f"the labels have one class, {format_value(names[0])}: two are needed")
    if len(positive) == len(names):
        raise ParameterError(
            Setting("data.positive"), " lists every label, which gives one class: list fewer"
        )
    return sorted(positive) or ([1] if len(names) == 2 else [])


def _validate_class_count(
    names: list[str], counts: np.ndarray, label_name: str, is_declared: bool
) -> None:
    """Raise if the labels look like a numeric target or an identifier."""
    count, row_count = len(names), counts.sum()
    problem = f"column {format_value(label_name)} has {count:,} different values in {row_count:,} "
    remedy = (". To fit its value, set ", Setting("task", "regression"))
    if count > min(MAX_CLASSES, max(row_count / 5, _FEW_CLASSES)):
        raise ParameterError(f"{problem}rows, which is too many for classes", *remedy)
    # A count or a score has tails of rare values, which numbered classes seldom have.
    has_rare_values = np.count_nonzero(counts <= 2) >= 2 or row_count < MIN_FREQUENT_ROWS * count
    if count > _FEW_CLASSES and has_rare_values and not is_declared and all(map(is_numeral, names)):
        raise ParameterError(
            f"{problem}rows, some of them rare, so it looks like a numeric target",
            *(*remedy, ". If the values are classes, set ", Setting("data.categorical", True)),
        )


def _validate_spelling(
    names: list[str], counts: np.ndarray, locate_class: LocationFormatter
) -> None:
    """Raise for a test class without training rows, or a class that misspells another."""
    codes_by_name = {name.casefold(): code for code, name in enumerate(names)}
    letters = [re.sub(r"\x1b\[[\d;]*m|<[^<>]*>|[\W_]", "", name.casefold()) for name in names]
    most_frequent = {letters[code]: code for code in np.argsort(counts, kind="stable")}
    for code, name in enumerate(names):
        similar = most_frequent[letters[code]]
        if not counts[code]:
            hint = f", but some have {format_value(names[similar])}" if counts[similar] else ""
            raise ValueError(
                f"{locate_class(code)} is {format_value(name)}, which no training row has{hint}. "
                "Spell the classes alike in both sets, or remove the row"
            )
        if counts[code] > 1 or counts[similar] < MIN_FREQUENT_ROWS or not letters[code].isalpha():
            # Other punctuation may tell frequent classes apart, as in A+ and A-.
            similar = codes_by_name.get(name.casefold().removesuffix("."), code)
        if similar != code and counts[similar]:
            raise ValueError(
                f"{locate_class(code)} is {format_value(name)}, and other rows have "
                f"{format_value(names[similar])}: spell them alike, or give them distinct names"
            )


def _merge_case_variants(keys: list[str], variants: list[Counter[str]]) -> list[str]:
    """Return a note for each rare variant in case. Raise for a frequent one, such as CO and Co."""
    notes = []
    for key, counter in zip(keys, variants, strict=True):
        if len(counter) == 1 or is_numeral(key) or key in YAML_BOOLEANS:
            continue
        (usual, usual_count), *others = counter.most_common()
        for variant, count in others:
            if not is_rare_variant(count, usual_count):
                raise ValueError(
                    f"the labels {format_value(usual)} ({usual_count:,} rows) and "
                    f"{format_value(variant)} ({count:,} rows) differ only in case. Spell them "
                    "alike if they are one class, or give them distinct names if they are two"
                )
            notes.append(f"The label {format_value(variant)} is read as {format_value(usual)}")
    return notes[:_FEW_CLASSES]


def _format_class_counts(names: list[str], counts: np.ndarray, positive: list[int]) -> list[str]:
    def format_classes(codes: list[int]) -> str:
        shown = ", ".join(f"{format_value(names[i])} ({counts[i]:,})" for i in codes[:_FEW_CLASSES])
        omitted_count = len(codes) - _FEW_CLASSES
        return f"{shown} and {omitted_count} more" if omitted_count > 0 else shown

    if not positive:
        return [f"{len(names)} classes: {format_classes(list(range(len(names))))}"]
    sides = {"+1": positive, "-1": [i for i in range(len(names)) if i not in positive]}
    return [
        f"Label {sign} ({counts[codes].sum():,}) is {format_classes(codes)}"
        for sign, codes in sides.items()
    ]
