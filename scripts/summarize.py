"""Draw the deviation of every slope of the run from its prediction."""

from pathlib import Path

from isokernels.figures.export import WORKFLOW_CREATOR, save_figure
from isokernels.figures.summary import plot_summary
from isokernels.pipeline.result_tables import read_table
from isokernels.pipeline.stage import JobContext, run_stage


def plot_run_summary(context: JobContext, joined: Path, figures: list[Path]) -> None:
    """Write the summary of the exponents table `joined` to each path in `figures`."""
    exponents, stamp = read_table(joined), f"summary, preset {context['preset']}"
    save_figure(figures, lambda: plot_summary(exponents), stamp, context["look"], WORKFLOW_CREATOR)


if __name__ == "__main__":
    run_stage(plot_run_summary)
