"""Compare the cost of a finished default run in the working directory with its declared cost."""

import re
import subprocess
import sys
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
from timing import Rows, main, time_call

from isokernels.pipeline.jobs import get_resources
from isokernels.pipeline.run import Run

ROOT = Path(__file__).parents[1]


def get_log_path(job_key: str) -> Path:
    """Return the log file of the job `job_key`, such as "fit/sphere"."""
    return Path(f"results/logs/{job_key}.log")


def read_job_usage(job_key: str) -> dict[str, float]:
    """Return a job's seconds after start-up, its peak memory in MiB, and its total seconds."""
    log_text = get_log_path(job_key).read_text()
    work, peak = re.findall(r"done in ([\d.]+) s .* peak of (\d+) MiB", log_text)[0]
    timing = pd.read_csv(f"results/timings/{job_key}.tsv", sep="\t")
    return {"work": float(work), "peak": int(peak), "total": timing.s[0]}


def measure_memory() -> Rows:
    """Compare declared with measured peak memory. A large job is one above 700 MiB."""
    run = Run.from_config(ROOT, {})
    table = pd.DataFrame(
        {"stage": job.stage, "declared": get_resources(job.cost)["mem_mb"]} | read_job_usage(key)
        for key, job in run.jobs_by_key.items()
        if get_log_path(key).exists()
    )
    for (stage, is_large), jobs in table.groupby(["stage", table.peak > 700]):
        ratios = jobs.declared / jobs.peak
        row = {"stage": stage, "large": is_large, "jobs": len(jobs), "peak MiB": jobs.peak.max()}
        yield row | {"min ratio": ratios.min(), "max ratio": ratios.max()}


def measure_start_up() -> Rows:
    """Sum the seconds of the default run's jobs, and the fraction that is start-up."""
    run = Run.from_config(ROOT, {})
    jobs = run.list_jobs(run.default_names)
    step_keys = map("/".join, product(("aggregate", "fit", "plot"), run.default_names))
    table = pd.DataFrame(map(read_job_usage, [*(job.key for job in jobs), *step_keys]))
    # A job that trains a classifier imports scikit-learn after its timer has started.
    late_import_count = sum(job.stage == "train" and "solver" in job.params["case"] for job in jobs)
    sklearn_seconds, numpy_seconds = (
        time_call(subprocess.check_call, [sys.executable, "-c", f"import {module}"], repeats=3)
        for module in ("sklearn.svm", "numpy")
    )
    start_up_seconds = (table.total - table.work).sum()
    start_up_seconds += late_import_count * (sklearn_seconds - numpy_seconds)
    yield {
        "jobs": len(table),
        "seconds": round(table.total.sum()),
        "start-up fraction": start_up_seconds / table.total.sum(),
    }


def measure_no_op() -> Rows:
    """Time a run with nothing to do, and a dry run of the largest preset."""
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
    run_quietly = partial(subprocess.run, check=True, capture_output=True)
    for options in ([], ["--dry-run", "--config", "preset=cluster"]):
        yield {"options": " ".join(options), "seconds": time_call(run_quietly, command + options)}


if __name__ == "__main__":
    main(measure_memory, measure_start_up, measure_no_op)
