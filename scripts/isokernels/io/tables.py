"""Parse a delimited text file into columns, keeping the line number of each row."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import repeat
from pathlib import Path

import numpy as np
import pandas as pd

from isokernels.errors import ParameterError, Setting
from isokernels.io.cells import (
    BOOLEANS,
    MISSING_MARKERS,
    SWAP_DECIMAL_MARKS,
    detect_decimal,
    parse_numbers,
)
from isokernels.io.data_file import DataFile, Name
from isokernels.io.name_matching import find_name
from isokernels.io.table_layout import (
    find_header,
    read_records,
    split_cells,
    strip_comment_mark,
    take_sample,
)
from isokernels.limits import require_memory
from isokernels.parameters import format_value

ROW_NAMES = "row names"
_NA_VALUES = [*MISSING_MARKERS, *map(str.upper, MISSING_MARKERS), "NaN"]
_SAMPLE_CELLS = 10_000
_TOTALS_ROW = re.compile(r'[ "]*(grand )?totals?:?"?[,;|\t]', re.IGNORECASE)
# From 3.1 on, pandas always rounds correctly and deprecates the option.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}

TextColumns = dict[int, np.ndarray]  # object arrays of str, by column index


def read_frame(
    path: str | Path,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    header: bool | int = True,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the named columns of a table, and the line number of each row.

    The options are those of `DataFile`. Numeric columns are float64, with NaN for a missing value.
    In any other column, the cells that are not finite numbers stay text.
    """
    options: dict = {"separator": separator, "decimal": decimal, "encoding": encoding}
    table = Table(Path(path), DataFile(str(path), header=header, **options))
    columns = table.get_named_columns()
    values, text_columns = table.parse_columns(columns, [])
    frame = pd.DataFrame(values, columns=[table.names[i] for i in columns])
    for column, cells in text_columns.items():
        numbers = table.parse_numbers(cells)
        is_text = np.isinf(numbers)
        stripped = np.array([cell.strip() for cell in cells], object)
        frame[table.names[column]] = (
            np.where(is_text, stripped, numbers) if is_text.any() else numbers
        )
    return frame, np.asarray(table.line_numbers)


class Table:
    """The column names and the unparsed data records of a file."""

    def __init__(self, path: Path, data_file: DataFile) -> None:
        self.data_file = data_file
        self.decimal: str = data_file.decimal or "."
        records, line_numbers, self.separator = read_records(path, data_file)
        rows = split_cells(take_sample(records), self.separator)
        self.notes: list[str] = []
        start = 1 if data_file.header else 0
        if data_file.header is True and (index := find_header(rows, line_numbers, data_file.label)):
            start += index
            self.notes.append(f"The header is on line {line_numbers[index]}")
        self.records, self.line_numbers = records[start:], line_numbers[start:]
        self._validate_records(records[start - 1] if start else "")
        if data_file.header:
            self.names = self._get_names(rows[start - 1], take_sample(self.records))
        else:
            width = max(i + 1 for row in rows for i, cell in enumerate(row) if cell or not i)
            self.names = [str(i + 1) for i in range(width)]

    def get_named_columns(self) -> list[int]:
        """Return the indices of the columns that the file names."""
        return [i for i, name in enumerate(self.names) if name not in ("", ROW_NAMES)]

    def find_column(self, requested: Name, key: str) -> int:
        """Return the index of the column that `data.<key>` names, or gives by position."""
        if self.data_file.header:
            return find_name(requested, self.names, "column", key)
        width = len(self.names)
        if not (re.fullmatch(r"-?[1-9]\d*", str(requested)) and abs(int(requested)) <= width):
            raise ParameterError(
                Setting(f"data.{key}"),
                f": with no header, give a position from 1 to {width}, or -1 for the last column, "
                f"not {format_value(requested)}",
            )
        return int(requested) - 1 if int(requested) > 0 else width + int(requested)

    def parse_columns(
        self, numeric: list[int], text: list[int], optional: Sequence[int] = ()
    ) -> tuple[np.ndarray, TextColumns]:
        """Return the `numeric` columns as a matrix, and the cells of `text` and `optional` ones.

        A `numeric` column that holds anything but plain finite numbers and missing values is
        returned as text instead. A row may end before the `optional` columns.
        """
        require_memory(2 * len(self.records) * len(self.names), "reading the file")
        required = numeric + text
        counts = np.fromiter(map(str.count, self.records, repeat(self.separator)), int) + 1
        needs_width_check = (counts != len(self.names)) | ("" in self.names)
        self._validate_widths(np.flatnonzero(needs_width_check).tolist(), max(required))
        sample = self.records[:: 1 + len(self.records) * len(self.names) // _SAMPLE_CELLS]
        sample_text = "".join(sample)
        if not self.data_file.decimal and ('"' if self.separator == "," else ",") in sample_text:
            rows = split_cells(sample, self.separator)
            self.decimal = detect_decimal(row[i] for row in rows for i in required if i < len(row))
            self.notes += ["The decimal mark is a comma"] * (self.decimal == ",")
        text = sorted({*text, *optional})
        # pandas 3.0 is the faster parser for integers only, and has a large cost per column.
        if self.decimal in sample_text or len(self.records) < len(self.names):
            with suppress(ValueError):
                return self._parse_with_numpy(numeric, text)
        # The counts above include separators within quotes.
        self._validate_widths((i for i, r in enumerate(self.records) if '"' in r), max(required))
        return self._parse_with_pandas(numeric, text)

    def parse_numbers(self, cells: np.ndarray) -> np.ndarray:
        """Return `cells` as float64, with NaN for a missing value and inf for other text."""
        return parse_numbers(cells, self.decimal, is_declared=bool(self.data_file.decimal))

    def _validate_records(self, header: str) -> None:
        """Raise if there is no record, or one that would be mistaken for data."""
        if not self.records:
            raise ValueError("the file has no rows")
        if re.search(r"[^\W\d]", header) and header in self.records:
            line = self.line_numbers[self.records.index(header)]
            raise ValueError(f"line {line} repeats the header: remove it")
        is_total = _TOTALS_ROW.match
        if is_total(self.records[-1]) and not any(map(is_total, self.records[:-1])):
            raise ValueError(f"line {self.line_numbers[-1]} is a row of totals: remove it")

    def _get_names(self, header: list[str], sample: list[str]) -> list[str]:
        names = header[1:] if header[0] == "#" and self.separator == " " else header
        names = strip_comment_mark(names)
        if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
            raise ValueError(
                f"more than one column is named {format_value(repeated[0])}: rename one"
            )
        # pandas leaves the name of the row names empty, and R omits it.
        rows = split_cells(sample, self.separator)
        first_cells = [row[0] for row in rows]
        if all(cell and not re.fullmatch(r"[-+]?\d*[.,]\d+(e.*)?", cell) for cell in first_cells):
            is_wider = all(len(row) == len(names) + 1 for row in rows) and any(r[-1] for r in rows)
            if is_wider and len(set(first_cells)) == len(rows):
                names.insert(0, "")
            if not names[0]:
                names[0] = ROW_NAMES
                self.notes.append("The first column has no name, and is read as row names")
        while not names[-1]:
            names.pop()
        return names

    def _validate_widths(self, rows: Iterable[int], last_required: int) -> None:
        """Raise if one of `rows` is too short or has an unnamed value. pandas accepts both."""
        width = len(self.names)
        unnamed = [i for i, name in enumerate(self.names) if not name]
        for row in rows:
            (cells,) = split_cells([self.records[row]], self.separator)
            line = self.line_numbers[row]
            if any(cells[width:]):
                raise ValueError(
                    f"line {line} has more fields than the header: {len(cells)}, not {width}. "
                    f"Quote any cell that contains the separator {self.separator!r}"
                )
            if len(cells) <= last_required:
                raise ValueError(
                    f"line {line} has {len(cells)} of the {width} fields: complete or remove it"
                )
            if filled := [i for i in unnamed if any(cells[i : i + 1])]:
                raise ValueError(
                    f"column {filled[0] + 1} has values and no name: name it, or remove it"
                )
            self.records[row] += f'{self.separator}""' * (width - len(cells))

    def _parse_with_numpy(
        self, numeric: list[int], text: list[int]
    ) -> tuple[np.ndarray, TextColumns]:
        """Parse a table whose `numeric` cells are all plain numbers, or raise `ValueError`."""
        swap = SWAP_DECIMAL_MARKS if self.decimal == "," else {}
        (first_row,) = split_cells(self.records[:1], self.separator)
        first_cells = dict(enumerate(first_row))
        booleans = [i for i in numeric if first_cells.get(i, "").lower() in BOOLEANS]
        table = np.loadtxt(
            [record.translate(swap) for record in self.records] if swap else self.records,
            dtype=[("numeric", float, (len(numeric),)), ("text", object, (len(text),))],
            delimiter=self.separator.translate(swap),
            quotechar='"',
            comments=None,
            usecols=numeric + text,
            converters=dict.fromkeys(booleans, lambda cell: BOOLEANS[cell.strip().lower()]),
            ndmin=1,
        )
        values, cells = np.ascontiguousarray(table["numeric"]), table["text"]
        has_padded_quote = ' "' in "".join(cells.ravel())  # numpy keeps such quotes in the cell
        if len(values) != len(self.records) or np.isinf(values).any() or has_padded_quote:
            raise ValueError("the table needs the general parser")
        if swap:
            cells = np.frompyfunc(lambda cell: cell.translate(swap), 1, 1)(cells)
        return values, dict(zip(text, cells.T, strict=True))

    def _parse_with_pandas(
        self, numeric: list[int], text: list[int]
    ) -> tuple[np.ndarray, TextColumns]:
        require_memory(4 * len(self.records) * len(self.names), "reading the file")
        frame = self._read_csv(numeric, text)
        text_columns = {i: frame[i].to_numpy(object) for i in text}
        kinds = {i: dtype.kind for i, dtype in frame.dtypes.items()}
        is_parsed = np.array([kinds[i] in "biuf" for i in numeric], bool)
        frame[np.compress(~is_parsed, numeric)] = np.nan
        values = np.require(frame[numeric].to_numpy(float), float, ["C", "W"])
        if unparsed := np.compress(~is_parsed | np.isinf(values).any(axis=0), numeric).tolist():
            frame = self._read_csv([], unparsed)
            text_columns |= {i: frame[i].to_numpy(object) for i in unparsed}
        return values, text_columns

    def _read_csv(self, numeric: list[int], text: list[int]) -> pd.DataFrame:
        with warnings.catch_warnings(), suppress(pd.errors.ParserError):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such a column is read again
            frame = pd.read_csv(
                BytesIO("\n".join(self.records).encode()),
                sep=self.separator,
                header=None,
                names=range(len(self.names)),
                index_col=False,
                usecols=numeric + text,
                dtype=dict.fromkeys(text, object),
                decimal=self.decimal,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=dict.fromkeys(numeric, _NA_VALUES),
                **_EXACT_FLOATS,
            )
            if len(frame) == len(self.records):
                return frame
        raise ValueError(
            'a cell opens a quotation mark (") and does not close it: close or remove it'
        )
