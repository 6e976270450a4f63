"""Sample the training points of a batch of realizations, or read a user's file."""

from pathlib import Path
from pkgutil import resolve_name

from isokernels.parameters import get_type_adapter
from isokernels.pipeline.archives import create_archive
from isokernels.pipeline.stage import JobContext, run_stage


def generate_points(context: JobContext, points: Path) -> None:
    """Write the arrays that `context["source"]` describes to the archive `points`."""
    stored_input = get_type_adapter(resolve_name(context["kind"])).validate_python(
        context["source"]
    )
    with create_archive(points, lambda: [context.get_provenance()]) as store:
        for name, array in stored_input.generate_arrays():
            store(**{name: array})


if __name__ == "__main__":
    run_stage(generate_points)
