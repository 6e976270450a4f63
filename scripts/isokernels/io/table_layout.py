"""Find the separator, the header and the records of a delimited text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress, islice, repeat
from operator import and_
from pathlib import Path

from isokernels.errors import ParameterError, Setting
from isokernels.io.cells import is_numeral
from isokernels.io.compression import read_bytes
from isokernels.io.data_file import DataFile, Name
from isokernels.io.name_matching import match_name
from isokernels.parameters import format_value

_SEPARATORS = ";\t,| "  # in order of preference: between semicolons, a comma may be in a number
_BLANK = _SEPARATORS + '"\N{NO-BREAK SPACE}\x1a'  # a line of only these is an empty row
_MIN_SAMPLE_LINES, _MAX_SAMPLE_LINES = 4, 50
_SAMPLE_CHARACTERS = 30_000
_SCORED_COLUMNS = 100


def read_records(path: Path, data_file: DataFile) -> tuple[list[str], Sequence[int], str]:
    """Return the non-empty records from line `data.header` on, their lines, and the separator."""
    start = max(data_file.header, 1)
    text = _decode_text(read_bytes(path), data_file.encoding)
    lines = text.split("\n")[start - 1 :]
    while lines and not lines[-1]:
        lines.pop()
    separator = data_file.separator
    if lines and (declaration := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)):
        separator, lines[0] = separator or declaration[1], ""
    separator = separator or _detect_separator(take_sample(lines), data_file.label)
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    if '"' in text and any(line.count('"') % 2 for line in lines):
        _join_quoted_lines(lines, separator, start)
    line_numbers: Sequence[int] = range(start, start + len(lines))
    if not all(map(str.lstrip, lines, repeat(_BLANK))):
        is_filled = [bool(line.lstrip(_BLANK)) for line in lines]
        lines, line_numbers = [*compress(lines, is_filled)], [*compress(line_numbers, is_filled)]
    if not lines:
        raise ValueError("the file is empty" + f" from line {start} on" * (start > 1))
    return lines, line_numbers, separator


def take_sample(lines: Iterable[str]) -> list[str]:
    """Return the first non-empty `lines`: up to 50, and fewer if they are long."""
    sample = list(islice((line for line in lines if line.lstrip(_BLANK)), _MAX_SAMPLE_LINES))
    # The last three lines do not count, so that long rows below a title are still represented.
    while len(sample) > _MIN_SAMPLE_LINES and sum(map(len, sample[:-3])) > _SAMPLE_CHARACTERS:
        sample.pop()
    return sample


def split_cells(records: Iterable[str], separator: str) -> list[list[str]]:
    """Return the stripped cells of each record."""
    rows = csv.reader(records, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def find_header(rows: list[list[str]], line_numbers: Sequence[int], label: Name | None) -> int:
    """Return the index of the header among the first `rows`, below any title or comments.

    It is the row with the most words among those that name `label`, or else among those above
    the first number.
    """
    width = max(_get_modal_width(rows), 2)
    numeral_counts = [sum(map(is_numeral, row)) for row in rows]
    word_counts = [sum(map(bool, row)) - n for row, n in zip(rows, numeral_counts, strict=True)]
    uncommented = [i for i, row in enumerate(rows) if not row[0].startswith("#")]
    numeric = [i for i in uncommented if 2 * numeral_counts[i] >= width]
    with_label = [i for i, row in enumerate(rows) if _is_header(row, label)]
    first_data = next((i for i in uncommented if numeral_counts[i] and len(rows[i]) >= width), 0)
    candidates = with_label or range(first_data)[::-1]
    index = max(candidates, key=lambda i: (word_counts[i], i in uncommented), default=0)
    line, setting = line_numbers[index], Setting("data.header", line_numbers[index])
    # A label name that stands among numbers in several rows is a class, not a column name.
    if index in numeric and len(with_label) != 1:
        raise ParameterError(
            f"line {line} holds numbers where column names should be. Set ",
            *(Setting("data.header", False), ", and give ", Setting("data.label")),
            *(" as a position, counted from 1. If those are the names, set ", setting),
        )
    if skipped := [i for i in uncommented if i < index and i in numeric + with_label]:
        raise ParameterError(
            f"the header seems to be on line {line}, but line {line_numbers[skipped[0]]} may be "
            "part of the table. To skip the lines above the header, set ",
            setting,
        )
    return index


def strip_comment_mark(header: list[str]) -> list[str]:
    """Return `header` without the "# " that numpy.savetxt writes before it."""
    return [header[0].removeprefix("# "), *header[1:]]


def _decode_text(content: bytes, encoding: str) -> str:
    setting = Setting("data.encoding")
    remedy = (". Set ", setting, ": cp1252 is usual on Windows, and utf-16 is Excel's Unicode text")
    try:
        text = content.decode(encoding)
    except LookupError:
        raise ParameterError(setting, f": there is no encoding {format_value(encoding)}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ParameterError(f"line {line} is not {encoding} text", *remedy) from None
    if "\0" in text:  # pandas would end the cell there
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ParameterError(f"line {line} has a NUL byte, so it is not {encoding} text", *remedy)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff")


def _detect_separator(sample: list[str], label: Name | None) -> str:
    """Return the separator that yields a header, then the most numbers, then equal widths.

    `csv.Sniffer` needs equal counts on nearly all lines, which titles and comments break.
    """

    def score_separator(separator: str) -> tuple[bool, int, int]:
        lines = [" ".join(line.split()) for line in sample] if separator == " " else sample
        with suppress(csv.Error):
            rows = split_cells(lines, separator)
            if (width := _get_modal_width(rows)) > 1:
                rows_of_width = [row for row in rows if len(row) == width]
                cells = [cell for row in rows_of_width for cell in row[:_SCORED_COLUMNS]]
                # With spaces as the separator, "1, 2" and "1 , 2" must not count as numbers.
                if separator != " " or not any(cell in ",;|" for cell in cells if cell):
                    numeral_count = sum(is_numeral(c) and c[-1] != "," for c in cells)
                    has_header = any(_is_header(row, label) for row in rows)
                    return has_header, numeral_count, len(rows_of_width)
        return False, -1, 0

    scores = {separator: score_separator(separator) for separator in _SEPARATORS}
    if sample and max(scores.values())[1] < 0:  # ragged rows, or a single column
        return max(_SEPARATORS, key=sample[0].count)
    return max(scores, key=scores.__getitem__)


def _get_modal_width(rows: list[list[str]]) -> int:
    counts = Counter(map(len, rows))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _is_header(row: list[str], label: Name | None) -> bool:
    """Return whether `row` names `label` and another column. Any row may hold a label like 5."""
    names = list(filter(None, strip_comment_mark(row or [""])))
    matches = [] if label is None or len(names) < 2 else match_name(label, names)
    if matches and is_numeral(names[matches[0]]):
        numerals = list(filter(is_numeral, names))
        return numerals == [str(i) for i in range(len(numerals))]  # pandas's default names
    return bool(matches)


def _join_quoted_lines(lines: list[str], separator: str, first_line: int) -> None:
    """Move each record that spans several `lines` onto its first line, and blank the others.

    Raise if a stray quote is the cause: CSV parsers silently merge the rows up to the next quote.
    """
    reader = csv.reader([*lines, ""], delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for _ in reader:
            if (end := reader.line_num) > start + 1:
                record = " ".join(lines[start:end])
                unpadded = re.sub(r'" +', '"', record) if separator != " " else record
                next(csv.reader([unpadded], reader.dialect, strict=True))
                neighbor = lines[start - 1] if start else lines[start]
                if _has_embedded_row(lines[start:end], neighbor, separator):
                    raise csv.Error
                lines[start:end] = [record] + [""] * (end - start - 1)
            start = end
    except csv.Error:
        raise ValueError(
            f'line {first_line + start} opens a quotation mark (") and does not close it: '
            "close or remove it"
        ) from None


def _has_embedded_row(lines: list[str], neighbor: str, separator: str) -> bool:
    """Return whether a continuation line has the width of the first, and a number below one."""
    first, *others = (
        [is_numeral(cell.strip(' "')) for cell in line.split(separator)] for line in lines
    )
    return len(first) > max(neighbor.count(separator), 1) and any(
        len(other) == len(first) and (not any(first) or any(map(and_, first, other)))
        for other in others
    )
