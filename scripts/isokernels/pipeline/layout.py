"""The names and paths that the workflow uses in its working directory."""

from pathlib import Path

# A name becomes a path, a wildcard and a title, so it excludes the syntax of all three.
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
RESERVED_NAMES = ("cache", "logs", "reference", "summary", "timings")

CACHE_DIRECTORY = Path("results", "cache")
MANIFEST_DIRECTORY = Path("results", ".manifests")
STATE_DIRECTORY = Path(".snakemake", "isokernels")
JOB_PARAMS_DIRECTORY = STATE_DIRECTORY / "jobs"


def get_workflow_root() -> Path:
    """Return the directory of the Snakefile: inside the wheel, or the root of the checkout."""
    package = Path(__file__).parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def get_reference_path(path: Path) -> Path:
    """Return where the output `path`, in results/ or figures/, is published."""
    top_directory, *parts = path.parts
    reference_path = Path(top_directory, "reference", *parts)
    is_compressed = path.name == "measurements.csv"  # by far the largest table
    return reference_path.with_suffix(".csv.gz") if is_compressed else reference_path
