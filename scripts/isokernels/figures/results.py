"""The input of a plot function: an experiment and its result tables."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from isokernels.figures.labels import format_settings, format_shared_settings
from isokernels.figures.text import escape_unprintable
from isokernels.look import get_active_look
from isokernels.study.experiment import Experiment

if TYPE_CHECKING:
    import pandas as pd

Key = TypeVar("Key", bound=Hashable)

TABLE_NAMES = ("curves", "exponents", "profiles", "local_slopes", "differences", "rivals")


def _raise_missing_fit(label: str) -> tuple[Any, Any]:
    raise ValueError(
        f"first_fit({label!r}) is not available. Define the figure with "
        "@figure_kind(needs_fit=True)"
    )


@dataclass(frozen=True)
class Results:
    """Give a plot function access to an experiment and its result tables.

    Cases are identified by their labels: the keys of `cases`, and the column `case` of the tables.

    Parameters
    ----------
    experiment : Experiment
        The experiment, with its sweep expanded into cases.
    curves, exponents : pandas.DataFrame
        The tables `curves.csv` and `exponents.csv`.
    profiles, local_slopes, differences, rivals : pandas.DataFrame, optional
        The other tables of the experiment. The workflow passes all of them.
    first_fit : callable, optional
        `first_fit(label)` returns `(sample, fit)` for the first realization of a case at its
        largest size. It is available to figure kinds defined with `needs_fit=True`.

    Examples
    --------
    >>> from isokernels.figures.published import load_published_results
    >>> results = load_published_results("single_interface")
    >>> list(results.cases)
    ['dimension=2', 'dimension=3', 'dimension=5', 'dimension=10']
    >>> results.get_curve("dimension=3", "test_error").p.tolist()[:3]
    [256, 512, 1024]
    >>> print(f"{results.get_exponent('dimension=3', 'test_error').predicted:.3f}")
    -0.429
    >>> results.format_name("dimension=3")
    '$d$ = 3'
    """

    experiment: Experiment
    curves: "pd.DataFrame"
    exponents: "pd.DataFrame"
    profiles: "pd.DataFrame" = None
    local_slopes: "pd.DataFrame" = None
    differences: "pd.DataFrame" = None
    rivals: "pd.DataFrame" = None
    first_fit: Callable[[str], tuple[Any, Any]] = _raise_missing_fit

    @property
    def cases(self) -> dict[str, Any]:
        """The cases, by label."""
        return self.experiment.cases

    @property
    def series(self) -> dict[str, list[str]]:
        """The labels of the cases that differ only in the variable `against`, by series name."""
        return {name: series.labels for name, series in self.experiment.series.items()}

    @property
    def title(self) -> str:
        """The settings that all cases share, as matplotlib text."""
        return format_shared_settings(list(self.cases.values()))

    def format_name(self, label: str) -> str:
        """Return the display name of a case or series.

        Parameters
        ----------
        label : str
            A key of `cases` or `series`.

        Returns
        -------
        name : str
            Its entry in `look.names`, or else its swept settings, as matplotlib text.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.format_name("dimension=3")
        '$d$ = 3'
        """
        if name := get_active_look().names.get(label):
            return escape_unprintable(name)
        series = self.experiment.series.get(label)
        settings = series.settings if series else self.experiment.swept[label]
        return format_settings(settings, self.cases[series.labels[0] if series else label])

    def group_labels(self, key: Callable[[Any], Key]) -> dict[Key, list[str]]:
        """Group the case labels by a property of the case.

        Parameters
        ----------
        key : callable
            Maps a case to a hashable value.

        Returns
        -------
        groups : dict
            The list of labels for each value, in the order of `cases`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.group_labels(lambda case: case.data.dimension > 3)
        {False: ['dimension=2', 'dimension=3'], True: ['dimension=5', 'dimension=10']}
        """
        groups = defaultdict(list)
        for label, case in self.cases.items():
            groups[key(case)].append(label)
        return dict(groups)

    def select_labels(self, observable: str) -> list[str]:
        """Return the labels of the cases that measure an observable.

        Parameters
        ----------
        observable : str
            The name of the observable.

        Returns
        -------
        labels : list of str
            In the order of `cases`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.select_labels("test_error")
        ['dimension=2', 'dimension=3', 'dimension=5', 'dimension=10']
        """
        return [label for label, case in self.cases.items() if observable in case.observables]

    def get_curve(self, label: str, observable: str) -> "pd.DataFrame":
        """Return the mean of an observable at each training size.

        Parameters
        ----------
        label, observable : str
            The case and the name of the observable.

        Returns
        -------
        rows : pandas.DataFrame
            One row of `curves` per size, with the columns `p`, `mean` and `sem`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.get_curve("dimension=3", "test_error").p.tolist()[:3]
        [256, 512, 1024]
        """
        return _select_rows(self.curves, label, observable)

    def get_exponent(self, label: str, observable: str) -> "pd.Series":
        """Return the fitted log-log slope of a case against p, or of a series against its variable.

        Parameters
        ----------
        label, observable : str
            The case or series, and the name of the observable.

        Returns
        -------
        row : pandas.Series
            A row of `exponents`, with `slope`, `ci_low`, `ci_high`, `predicted` and `verdict`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> print(f"{results.get_exponent('dimension=3', 'test_error').predicted:.3f}")
        -0.429
        """
        rows = _select_rows(self.exponents, label, observable)
        if rows.empty:
            raise ValueError(
                f"exponents.csv has no row for label={label!r} and observable={observable!r}. Use "
                "a key of `cases` or `series`, and a name under the experiment's `observables`"
            )
        return rows.iloc[0]

    def get_exponents(self, labels: Iterable[str], observable: str) -> "pd.DataFrame":
        """Return the result of `get_exponent` for several cases.

        Parameters
        ----------
        labels : iterable of str
            The cases or series.
        observable : str
            The name of the observable.

        Returns
        -------
        rows : pandas.DataFrame
            A copy of one row of `exponents` per label, in the order of `labels`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.get_exponents(results.cases, "test_error").predicted.round(3).tolist()
        [-0.5, -0.429, -0.385, -0.357]
        """
        import pandas as pd

        return pd.DataFrame([self.get_exponent(label, observable) for label in labels])

    def get_rivals(
        self, label: str, observable: str, hypothesis: str | None = None
    ) -> "pd.DataFrame":
        """Return the slopes that alternative hypotheses predict.

        Parameters
        ----------
        label, observable : str
            The case or series, and the name of the observable.
        hypothesis : str, optional
            The name of one hypothesis. The default is all of them.

        Returns
        -------
        rows : pandas.DataFrame
            One row of `rivals` per hypothesis, with its slope in `predicted`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.get_rivals("dimension=5", "test_error", "the curse, 1/d").predicted.tolist()
        [-0.2]
        """
        rows = _select_rows(self.rivals, label, observable)
        return rows[rows.hypothesis == hypothesis] if hypothesis else rows

    def get_local_slopes(self, label: str, observable: str) -> "pd.DataFrame":
        """Return a case's slopes between consecutive sizes, or a series' slope at each size.

        Parameters
        ----------
        label, observable : str
            The case or series, and the name of the observable.

        Returns
        -------
        rows : pandas.DataFrame
            Rows of `local_slopes`, with `slope`, `ci_low` and `ci_high`.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> rows = results.get_local_slopes("dimension=3", "test_error")
        >>> len(rows) == len(results.get_curve("dimension=3", "test_error")) - 1
        True
        """
        return _select_rows(self.local_slopes, label, observable)

    def get_means_at_size(self, labels: Iterable[str], observable: str, p: int) -> "pd.DataFrame":
        """Return the mean of an observable in several cases at one training size.

        Parameters
        ----------
        labels : iterable of str
            The cases. Those without the size `p` are omitted.
        observable : str
            The name of the observable.
        p : int
            The training size.

        Returns
        -------
        rows : pandas.DataFrame
            Rows of `curves`, sorted by an added column `x`: the case's value of the variable
            `against`, or its dimension if the experiment has none.

        Examples
        --------
        >>> from isokernels.figures.published import load_published_results
        >>> results = load_published_results("single_interface")
        >>> results.get_means_at_size(results.cases, "test_error", p=1024).x.tolist()
        [2, 3, 5, 10]
        """
        curves, against = self.curves, self.experiment.against
        rows = curves[
            curves["case"].isin(labels) & (curves.observable == observable) & (curves.p == p)
        ]
        x = [
            self.experiment.get_variable_value(label)
            if against
            else self.cases[label].data.dimension
            for label in rows["case"]
        ]
        return rows.assign(x=x).sort_values("x")


def _select_rows(table: "pd.DataFrame", label: str, observable: str) -> "pd.DataFrame":
    return table[(table["case"] == label) & (table.observable == observable)]
