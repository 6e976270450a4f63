"""Render docs/claims.md and the README's results from the published tables.

Usage: uv run python docs/source/render.py
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from isokernels.figures.published import get_reference_directory, load_published_experiment
from isokernels.pipeline.result_tables import read_table
from isokernels.study.laws import compute_prefactor

ROOT = Path(__file__).parents[2]
VERDICTS = ("agrees", "near", "differs", "undecided", "out_of_range")
README_RESULTS = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- end -->)", re.DOTALL)


@cache
def load_table(name: str, experiment: str = "") -> pd.DataFrame:
    """Return the published table `name` of `experiment`, or of the whole default run."""
    return read_table(get_reference_directory() / experiment / f"{name}.csv")


def select_rows(
    name: str, experiment: str, case: str = "", observable: str = "test_error"
) -> pd.DataFrame:
    """Return the rows of the table `name` for `observable` and `case`.

    `case` is a whole label, or some of its comma-separated settings. "" matches every case.
    """
    table = load_table(name, experiment)
    rows = table[table.observable == observable]
    if case in set(rows["case"]):
        return rows[rows["case"] == case]
    settings = set(filter(None, case.split(", ")))
    return rows[[settings <= set(label.split(", ")) for label in rows["case"]]]


def get_single_row(rows: pd.DataFrame) -> pd.Series:
    """Return the row of `rows`, and raise ValueError unless there is exactly one."""
    if len(rows) != 1:
        raise ValueError(f"expected 1 row, and the template selects {len(rows)}:\n{rows}")
    return rows.iloc[0]


def get_exponent(*selection: str) -> pd.Series:
    """Return the row of exponents.csv for `selection`: experiment, case and observable."""
    return get_single_row(select_rows("exponents", *selection))


def get_rival(hypothesis: str, *selection: str) -> pd.Series:
    """Return the row of rivals.csv for `selection` whose hypothesis contains `hypothesis`."""
    rows = select_rows("rivals", *selection)
    return get_single_row(rows[rows.hypothesis.str.contains(hypothesis)])


def get_difference(experiment: str, baseline: str, case: str) -> pd.Series:
    """Return the error's slope in `case` minus that in `baseline`, in the column `slope`."""
    rows = select_rows("differences", experiment, case).rename(columns={"difference": "slope"})
    return get_single_row(rows[rows.baseline == get_exponent(experiment, baseline)["case"]])


def get_mean(p: int, *selection: str) -> float:
    """Return the mean of the observable in `selection` at the training size `p`."""
    rows = select_rows("curves", *selection)
    return get_single_row(rows[rows.p == p])["mean"]


def predict_prefactor(experiment: str, label: str) -> float:
    """Return the finite-size prediction of the error of the case `label`, up to a constant."""
    return compute_prefactor(load_published_experiment(experiment).cases[label])


def check_claim(condition: Any) -> str:
    """Return "", or raise ValueError if `condition` is empty or has a false element.

    A template calls this beside each qualitative statement, so that a new reference cannot
    falsify one unnoticed.
    """
    if not np.size(condition) or not np.all(condition):
        raise ValueError(
            f"a statement no longer holds for results/reference (condition={condition!r}). Reword "
            "it at the line of the template in this traceback"
        )
    return ""


def format_number(value: float, digits: int = 3) -> str:
    """Return `value` with `digits` decimals and a typographic minus sign."""
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "\N{MINUS SIGN}")


def format_interval(row: pd.Series, sign: int = 1) -> str:
    """Return `sign` times the slope of `row`, ± half its 95% interval."""
    half_width = (row.ci_high - row.ci_low) / 2
    digits = int(np.clip(np.ceil(-np.log10(half_width) - 0.3), 3, 5))
    return f"{format_number(sign * row.slope, digits)} ± {half_width:.{digits}f}"


def format_verdict(row: pd.Series) -> str:
    """Return the slope of `row` with its interval and verdict."""
    return f"{format_interval(row)} `{row.verdict}`"


def format_comparison(row: pd.Series) -> str:
    """Return the slope of `row` with its interval, prediction and verdict."""
    return f"{format_interval(row)} ({format_number(row.predicted)}) `{row.verdict}`"


def format_drift(row: pd.Series) -> str:
    """Return the drift of `row` with its interval."""
    drift = {"slope": row.drift, "ci_low": row.drift_low, "ci_high": row.drift_high}
    return format_interval(pd.Series(drift))


def format_verdict_counts(rows: pd.DataFrame) -> str:
    """Return the number of each verdict among the `rows` that have a prediction."""
    counts = rows[rows.predicted.notna()].verdict.value_counts()
    return ", ".join(f"{counts[verdict]} `{verdict}`" for verdict in VERDICTS if verdict in counts)


def compute_rms_deviation(rows: pd.DataFrame) -> float:
    """Return the root mean square difference between the measured and predicted slopes."""
    return float(np.sqrt(np.mean((rows.slope - rows.predicted) ** 2)))


def is_prediction_excluded(rows: pd.DataFrame) -> pd.Series:
    """Return, for each of `rows`, whether its prediction lies outside its 95% interval."""
    return (rows.predicted < rows.ci_low) | (rows.predicted > rows.ci_high)


TEMPLATE_FUNCTIONS = (
    load_table,
    select_rows,
    get_exponent,
    get_rival,
    get_difference,
    get_mean,
    predict_prefactor,
    check_claim,
)
TEMPLATE_FILTERS = (
    format_number,
    format_interval,
    format_verdict,
    format_comparison,
    format_drift,
    format_verdict_counts,
    compute_rms_deviation,
    is_prediction_excluded,
)


def render_pages() -> dict[Path, str]:
    """Return the expected text of docs/claims.md and README.md, by path."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {function.__name__: function for function in TEMPLATE_FUNCTIONS}
    environment.globals["np"] = np
    environment.filters |= {function.__name__: function for function in TEMPLATE_FILTERS}
    results = environment.get_template("results.md.jinja").render()
    readme, count = README_RESULTS.subn(
        lambda match: results, (ROOT / "README.md").read_text(encoding="utf-8")
    )
    if count != 1:
        raise ValueError(
            f"README.md has {count} sections between <!-- results --> and <!-- end -->, and needs 1"
        )
    return {
        ROOT / "docs/claims.md": environment.get_template("claims.md.jinja").render(),
        ROOT / "README.md": readme,
    }


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, encoding="utf-8")
