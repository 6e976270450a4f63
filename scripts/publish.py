"""Copy results/X and figures/X to results/reference/X and figures/reference/X."""

import gzip
from pathlib import Path

from isokernels.pipeline.layout import get_reference_path
from isokernels.pipeline.result_tables import read_table
from isokernels.pipeline.stage import JobContext, log, run_stage
from isokernels.storage import write_atomically


def publish_files(context: JobContext, files: list[Path]) -> None:
    """Copy `files` to the reference. Measurements are rounded to six digits and compressed."""
    for path in files:
        destination, content = get_reference_path(path), path.read_bytes()
        if destination.suffix == ".gz":
            table = read_table(path)
            table["value"] = table.value.map("{:.6g}".format)
            content = gzip.compress(table.to_csv(index=False).encode(), mtime=0)
        with write_atomically(destination) as file:
            file.write(content)
        log.info("published %s", path)


if __name__ == "__main__":
    run_stage(publish_files)
