"""Format the summary that a successful run prints."""

from itertools import groupby
from pathlib import Path
from textwrap import wrap

from isokernels.pipeline.exponent_table import ExponentTable
from isokernels.pipeline.steps import StepPlanner
from isokernels.terminal import escape_control_characters, format_columns, format_count

_MAX_BULLETS = 12


def format_run_summary(
    planner: StepPlanner, directory: Path, width: int, include_notes: bool = True
) -> list[str]:
    """Return the lines of the summary, with prose wrapped to `width` columns.

    `directory` is the run's working directory, as the user gave it.
    """
    table = ExponentTable(planner.config, planner.list_requested_names("fit"))
    warnings, notes = table.list_warnings(), table.list_notes() if include_notes else []
    paragraphs = [
        ["About the data:", *format_bullets(notes, width)] if notes else [],
        _format_betas(table) + _format_verdict_counts(table, width),
        ["Needs attention:", *format_bullets(warnings, width)] if warnings else [],
        _format_output_paths(planner, directory),
    ]
    return [line for lines in paragraphs if lines for line in ("", *lines)]


def format_bullets(items: list[str], width: int) -> list[str]:
    """Return the first `items` as a list wrapped to `width` columns."""
    if (omitted_count := len(items) - _MAX_BULLETS) > 1:
        items = [*items[:_MAX_BULLETS], f"and {omitted_count} more: see --report report.html"]
    return [line for item in items for line in _wrap_text(f"- {item}", width)]


def _format_betas(table: ExponentTable) -> list[str]:
    if not (rows := table.list_headline_rows()):
        return []
    floor_header = "floor" if any(row.format_floor() for row in rows) else ""
    cells = [["", "up to p", "final error (s.e.)", "β (95%)", "predicted", "verdict", floor_header]]
    for name, group in groupby(rows, lambda row: row.experiment):
        experiment_rows = list(group)
        has_one_case = [row.case for row in experiment_rows] == ["base"]
        cells += [] if has_one_case else [[name, *[""] * 6]]
        cells += [
            [
                name if has_one_case else f"  {row.case}",
                row.format_largest_size(),
                row.format_final_error(),
                row.format_beta(),
                row.format_predicted_beta(),
                row.verdict,
                row.format_floor(),
            ]
            for row in experiment_rows
        ]
    lines = ["The test error falls as p^-β:", *format_columns(cells, "<>>>><<")]
    if omitted_count := len(table.list_beta_rows()) - len(rows):
        lines.append(f"and {format_count(omitted_count, 'more value')} of β in the tables.")
    return lines


def _format_verdict_counts(table: ExponentTable, width: int) -> list[str]:
    counts = table.count_verdicts()
    if (total := sum(counts.values())) in (
        len(table.list_headline_rows()),
        counts["no prediction"],
    ):
        return []
    listing = ", ".join(f"{verdict} {count}" for verdict, count in counts.items() if count)
    text = f"Verdicts on {format_count(total, 'slope')}, of all observables: {listing}."
    return _wrap_text(text, width)


def _format_output_paths(planner: StepPlanner, directory: Path) -> list[str]:
    prefix = "" if directory == Path() else f"{escape_control_characters(directory)}/"
    patterns_by_title = {
        "Figures:": {"summarize": "figures/{}.pdf", "plot": "figures/{}.pdf"},
        "Tables:": {"join": "results/{}.csv", "aggregate": "results/{}/"},
    }
    lines = []
    for title, patterns in patterns_by_title.items():
        paths = [
            prefix + pattern.format(names[0] if len(names) == 1 else "NAME")
            for stage, pattern in patterns.items()
            if (names := planner.list_requested_names(stage))
        ]
        lines += [f"{title:<9}{', '.join(paths)}"] if paths else []
    return lines


def _wrap_text(text: str, width: int) -> list[str]:
    return wrap(text, max(width - 1, 40), subsequent_indent="  ", break_on_hyphens=False)
