"""Draw an experiment's figure."""

from pathlib import Path
from typing import Any

from isokernels.figures import get_figure_spec
from isokernels.figures.export import WORKFLOW_CREATOR, save_figure
from isokernels.figures.results import Results
from isokernels.pipeline.archives import Archive
from isokernels.pipeline.result_tables import read_table
from isokernels.pipeline.serialization import deserialize_experiment
from isokernels.pipeline.stage import JobContext, run_stage
from isokernels.study.stored_fits import load_first_fit


def plot_experiment(
    context: JobContext, tables: list[Path], fits: list[Path], figures: list[Path]
) -> None:
    """Write the figure of `tables` to each path in `figures`.

    `fits` lists the archives that the figure may read. `context["fits"]` has them by case.
    """
    experiment = deserialize_experiment(context["experiment"])

    def load_fit(label: str) -> tuple[Any, Any]:
        points, models = (Archive(Path(path)) for path in context["fits"][label])
        return load_first_fit(experiment.cases[label], points, models)

    spec = get_figure_spec(experiment, context["kind"])
    contents: dict[str, Any] = {path.stem: read_table(path) for path in tables}
    if spec.needs_fit:  # otherwise the archives are not inputs of the job, and may be absent
        contents["first_fit"] = load_fit
    results = Results(experiment, **contents)
    stamp = f"{experiment.name}, preset {experiment.preset}"
    save_figure(figures, lambda: spec.plot(results), stamp, context["look"], WORKFLOW_CREATOR)


if __name__ == "__main__":
    run_stage(plot_experiment)
