"""The generate, train and evaluate jobs of a case, each named by a hash of all its parameters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any

from isokernels.io.data_file import DataFile
from isokernels.pipeline.config import Config
from isokernels.pipeline.hashing import CodeSnapshot, hash_value
from isokernels.pipeline.layout import CACHE_DIRECTORY
from isokernels.pipeline.presets import estimate_job_costs
from isokernels.study.case import Case, Stage
from isokernels.study.costs import MB, Cost
from isokernels.study.dependencies import create_input, get_defining_modules
from isokernels.study.file_rows import FileRows
from isokernels.study.observables import OBSERVABLES
from isokernels.study.realizations import RealizationRange

_OUTPUT_PATTERNS = {"generate": "{}/points.npz", "train": "{}/models.npz", "evaluate": "{}.npz"}
_SNAKEMAKE_MEMORY = 220 * MB  # a cluster node runs two Snakemake processes beside the job
_PLUGIN_MEMORY = 200 * MB  # a plugin may import scikit-learn, pandas and matplotlib


@dataclass(frozen=True)
class Job:
    """One stage of one batch of realizations, with its output in the cache."""

    stage: str
    name: str  # its wildcards joined by "/", starting with those of its dependencies
    params: dict[str, Any]
    cost: Cost
    case_title: str
    batch_title: str
    dependencies: tuple["Job", ...] = ()

    @property
    def key(self) -> str:
        return f"{self.stage}/{self.name}"

    @property
    def title(self) -> str:
        return f"{self.case_title}, {self.batch_title}"

    @property
    def output(self) -> str:
        return f"{CACHE_DIRECTORY}/{_OUTPUT_PATTERNS[self.stage].format(self.name)}"

    @property
    def is_complete(self) -> bool:
        return Path(self.output).exists()


def get_resources(cost: Cost, has_plugins: bool = False) -> dict[str, int]:
    """Return the `threads`, `mem_mb` (MiB) and `runtime` (minutes) to request for `cost`."""
    return {
        # More threads are less efficient, so only jobs that take much of the memory get them.
        "threads": 1 if cost.memory < 2500 * MB else 2 if cost.memory < 10_000 * MB else 8,
        "mem_mb": ceil((cost.memory + _SNAKEMAKE_MEMORY + has_plugins * _PLUGIN_MEMORY) / 2**20),
        "runtime": ceil(5 + 3 * cost.seconds / 60),  # with a margin for slower nodes
    }


def list_data_paths(case: Case, config: Config) -> list[Path]:
    """Return the user's data files that `case` reads."""
    if not isinstance(case.data, DataFile):
        return []
    return config.files.locate_file(case.data).get_paths()


def create_evaluation_jobs(
    case: Case, case_title: str, config: Config, code: CodeSnapshot
) -> Iterator[Job]:
    """Yield an evaluate job for each batch of `case`, with its generate and train jobs."""
    train_params: dict[str, Any] = {
        "code": code.compute_digest("train", *get_defining_modules(case, Stage.TRAINING)),
        "case": case.to_dict(Stage.TRAINING),
    }
    evaluate_params = {
        "code": code.compute_digest("evaluate", *get_defining_modules(case, Stage.EVALUATION)),
        "case": case.to_dict(Stage.EVALUATION),
        "extras": sorted(name for name in case.observables if OBSERVABLES[name].effort == "extra"),
    }
    for batch in config.preset.split_into_batches(case):
        costs = estimate_job_costs(case, batch)
        titles = case_title, f"realizations {batch[0].first} to {batch[-1].stop - 1}"

        name, params = _define_generation(case, batch, config, code)
        generate = Job("generate", name, params, costs["generate"], *titles)

        params = train_params | {"batch": batch}
        name += "/" + _format_name(_get_model_name_parts(params["case"]), params)
        train = Job("train", name, params, costs["train"], *titles, (generate,))

        params = evaluate_params | {"batch": batch}
        name += "/" + _format_name(["measurements"], params)
        yield Job("evaluate", name, params, costs["evaluate"], *titles, (generate, train))


def _define_generation(
    case: Case, batch: list[RealizationRange], config: Config, code: CodeSnapshot
) -> tuple[str, dict[str, Any]]:
    """Return the name and the parameters of the generate job of `batch`."""
    source = create_input(case, batch)
    if isinstance(source, FileRows):
        source = replace(source, file=config.files.locate_file(source.file))
    params: dict[str, Any] = {
        "code": code.compute_digest("generate", *source.get_modules()),
        "kind": f"{type(source).__module__}:{type(source).__name__}",
        "source": source.to_dict(),
    }
    # The job verifies that a file still has its checksum.
    identity = source.sha256 if isinstance(source, FileRows) else params
    return _format_name(source.get_name_parts(), identity), params


def _get_model_name_parts(case: dict[str, Any]) -> list[str]:
    if estimator := case.get("estimator"):
        return [case["data"]["model"], estimator["class"].rpartition(".")[2]]
    kernel = case["kernel"]
    numbers = (f"{value:g}" for value in kernel.values() if isinstance(value, int | float))
    return [case["data"]["model"], kernel["name"], *numbers][:6]


def _format_name(parts: list[str], identity: Any) -> str:
    """Return a file name made of the readable `parts` and a hash of `identity`."""
    prefix = "-".join(re.sub(r"[^A-Za-z0-9.]+", "_", part)[:30] for part in parts)
    return f"{prefix}-{hash_value(identity)}"
