"""Read a run's exponents back from its tables, for the run summary and the report.

A run with nothing to do also prints them, so they are read without the slow import of pandas.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import isfinite, nan
from pathlib import Path

from isokernels.io.data_file import DataFile
from isokernels.pipeline.config import Config
from isokernels.study.case_files import get_notes
from isokernels.terminal import escape_control_characters, format_count

MAX_HEADLINE_ROWS = 30
MISSING = "-"
_VERDICTS = ("agrees", "near", "differs", "undecided", "out_of_range", "no_prediction")


@dataclass(frozen=True)
class ExponentRow:
    """A row of exponents.csv. Its text properties are safe to print."""

    cells: dict[str, str]

    experiment = property(lambda self: self.cells["experiment"])
    case = property(lambda self: escape_control_characters(self.cells["case"]))
    verdict = property(lambda self: self.cells["verdict"].replace("_", " "))
    reason = property(lambda self: escape_control_characters(self.cells["reason"]))

    @property
    def is_beta(self) -> bool:
        return (self.cells["observable"], self.cells["variable"]) == ("test_error", "p")

    @property
    def beta(self) -> float:
        return -self._get_number("slope")

    def format_beta(self) -> str:
        """Return beta with half the width of its 95% interval."""
        return self._format_with_margin(self.beta, "ci_low", "ci_high")

    def format_predicted_beta(self) -> str:
        """Return the predicted beta as text."""
        return _format_number(-self._get_number("predicted"))

    def format_largest_size(self) -> str:
        """Return the largest fitted training size as text."""
        return _format_number(self._get_number("fit_max"), ",.0f")

    def format_final_error(self) -> str:
        """Return the mean at the largest size, with its standard error. Old tables lack both."""
        mean, sem = (
            _format_number(self._get_number("final_mean"), "#.3g"),
            self._get_number("final_sem"),
        )
        return f"{mean} ± {sem:.2g}" if isfinite(sem) else mean

    def format_floor(self) -> str:
        """Return the error floor and beta above it, or "" if the error tends to zero."""
        if not self._get_number("floor") > 0:
            return ""
        floor, column = f"{self._get_number('floor'):.3g}", "beta_above_floor"
        beta = self._format_with_margin(self._get_number(column), f"{column}_low", f"{column}_high")
        return floor if beta == MISSING else f"{floor}, above it β = {beta}"

    def _format_with_margin(self, value: float, low_column: str, high_column: str) -> str:
        margin = (self._get_number(high_column) - self._get_number(low_column)) / 2
        return _format_number(value) + (f" ± {margin:.3f}" if isfinite(margin) else "")

    def _get_number(self, column: str) -> float:
        return float(self.cells.get(column) or nan)


class ExponentTable:
    """The exponents of the experiments `names`, in the order of `config`."""

    def __init__(self, config: Config, names: Iterable[str]) -> None:
        self.config, requested_names = config, set(names)
        self.rows = {
            name: _read_rows(name) for name in config.experiments if name in requested_names
        }

    def list_beta_rows(self, *names: str) -> list[ExponentRow]:
        """Return the rows of the test error against p, for the experiments `names` or for all."""
        return [row for name in names or self.rows for row in self.rows[name] if row.is_beta]

    def list_headline_rows(self) -> list[ExponentRow]:
        """Return at most `MAX_HEADLINE_ROWS` beta rows, preferring `headline` experiments."""
        rows = self.list_beta_rows()
        if len(rows) > MAX_HEADLINE_ROWS and not self.config.name:
            rows = [row for row in rows if self.config.options[row.experiment].headline] or rows
        return rows[:MAX_HEADLINE_ROWS]

    def count_verdicts(self, *names: str) -> dict[str, int]:
        """Return the number of slopes with each verdict, in the experiments `names` or in all."""
        counts = Counter({verdict.replace("_", " "): 0 for verdict in _VERDICTS})
        counts.update(row.verdict for name in names or self.rows for row in self.rows[name])
        return dict(counts)

    def list_warnings(self) -> list[str]:
        """Return the qualifications that a reader of the headline rows needs."""
        return [*self._list_preset_warnings(), *self._list_reasons(), *self._list_disagreements()]

    def list_notes(self) -> list[str]:
        """Return the notes on the data of these experiments."""
        return list_case_notes(self.config, self.rows)

    def _list_preset_warnings(self) -> list[str]:
        max_size = self.config.preset.max_size
        if not (max_size and any(self.config.options[name].scales for name in self.rows)):
            return []
        return [
            f"The preset {self.config.preset_name} stops at p = {max_size:,}, and the laws hold "
            "for large p: its slopes are approximate."
        ]

    def _list_reasons(self) -> list[str]:
        labels_by_message = defaultdict(list)
        for row in self.list_headline_rows():
            case = self.config.experiments[row.experiment].cases.get(row.cells["case"])
            is_file = case is not None and isinstance(case.data, DataFile)
            if row.reason and not (is_file and row.verdict == "no prediction"):
                labels_by_message[row.experiment, f"{row.verdict}: {row.reason}"].append(row.case)
        return _format_case_messages(self.config, labels_by_message)

    def _list_disagreements(self) -> list[str]:
        counts = [
            f"{name} ({count} of {len(rows)})"
            for name, rows in self.rows.items()
            if (count := self.count_verdicts(name)["differs"])
        ]
        return [f"Slopes that differ from their prediction: {', '.join(counts)}."] if counts else []


def list_case_notes(config: Config, names: Iterable[str]) -> list[str]:
    """Return the notes on the data of the experiments `names`."""
    labels_by_message = defaultdict(list)
    for name in names:
        for label, case in config.experiments[name].cases.items():
            for note in map(escape_control_characters, get_notes(case)):
                labels_by_message[name, note].append(escape_control_characters(label))
    return _format_case_messages(config, labels_by_message)


def _format_case_messages(
    config: Config, labels_by_message: dict[tuple[str, str], list[str]]
) -> list[str]:
    """Return a line for each (experiment, message), naming its cases unless it holds for all."""
    lines = []
    for (name, message), labels in labels_by_message.items():
        cases = "; ".join(labels) if len(labels) < 3 else format_count(len(labels), "case")
        holds_for_all = len(labels) == len(config.experiments[name].cases)
        lines.append(f"{name}: {message}" if holds_for_all else f"{name} ({cases}): {message}")
    return lines


def _read_rows(name: str) -> list[ExponentRow]:
    with Path("results", name, "exponents.csv").open(encoding="utf-8", newline="") as file:
        return [ExponentRow(cells) for cells in csv.DictReader(file)]


def _format_number(number: float, format_spec: str = ".3f") -> str:
    # Adding 0.0 drops the sign of -0.0.
    return format(number + 0.0, format_spec).removesuffix(".") if isfinite(number) else MISSING
