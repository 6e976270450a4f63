"""An experiment with its sweep expanded, as the table and figure stages receive it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from isokernels.study.case import Case
from isokernels.study.variables import VARIABLES

Settings = dict[str, Any]  # values of swept parameters, by dotted key


@dataclass(frozen=True)
class Series:
    """Cases that differ only in the variable that their experiment takes slopes against."""

    labels: list[str]  # in increasing order of that variable
    settings: Settings  # None where the cases differ


@dataclass(frozen=True)
class Experiment:
    """A named set of cases, which share their tables and their figure."""

    name: str
    preset: str
    cases: dict[str, Case]  # by label
    swept: dict[str, Settings]  # by label
    against: str | None = None  # also fit slopes against this variable, across the cases
    compare: bool = False  # also compute paired differences of slopes

    def get_variable_value(self, label: str) -> float:
        """Return the value of the variable `against` in the case `label`."""
        value = VARIABLES[str(self.against)].value(self.cases[label])
        if value is None:
            raise ValueError(
                f"against: the case {label!r} has no {self.against} to vary. "
                "Choose a variable that every case has"
            )
        return value

    @cached_property
    def series(self) -> dict[str, Series]:
        """The series by name, in the order of their first cases."""
        if self.against is None:
            return {}
        variable, groups = VARIABLES[self.against], defaultdict(list)
        for label in sorted(self.cases, key=self.get_variable_value):
            others = {key: v for key, v in self.swept[label].items() if key != variable.key}
            parts = filter(None, [format_label(others), variable.family(self.cases[label])])
            groups[", ".join(parts) or f"every {variable.name}"].append(label)
        indices = {label: i for i, label in enumerate(self.cases)}
        names = sorted(groups, key=lambda name: min(indices[label] for label in groups[name]))
        return {
            name: Series(groups[name], self._get_shared_settings(groups[name])) for name in names
        }

    def get_common_sizes(self, labels: Iterable[str]) -> list[int]:
        """Return the sizes that all the cases `labels` have."""
        return sorted(set.intersection(*(set(self.cases[label].sizes) for label in labels)))

    def get_common_observables(self, labels: Iterable[str]) -> list[str]:
        """Return the observables that all the cases `labels` have."""
        first, *others = (self.cases[label].observables for label in labels)
        return [name for name in first if all(name in other for other in others)]

    def validate_series(self) -> None:
        """Raise a `ValueError` unless slopes against the variable `against` can be fitted."""
        if self.against is not None and len(set(map(self.get_variable_value, self.cases))) < 2:
            raise ValueError(
                f"against: the sweep does not vary the {self.against}. "
                "Sweep it, or remove `against`"
            )
        for name, series in self.series.items():
            if not self.get_common_sizes(series.labels):
                raise ValueError(
                    f"against: the cases of {name!r} have no size in common. Change `sizes`"
                )

    def _get_shared_settings(self, labels: list[str]) -> Settings:
        first, *others = (self.swept[label] for label in labels)
        return {
            key: value if all(other[key] == value for other in others) else None
            for key, value in first.items()
        }


def format_label(settings: Settings) -> str:
    """Return the label of a case in the tables, such as "dimension=2, kernel=laplace"."""
    return ", ".join(
        f"{key.removeprefix('data.').removesuffix('.name').removesuffix('.class')}="
        + format_setting(value)
        for key, value in settings.items()
        if value is not None
    )


def format_setting(value: Any) -> str:
    """Return a swept value as text, with 2.0 as "2"."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
