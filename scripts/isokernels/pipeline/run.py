"""A run: the cached jobs of a config, and the frozen code and parameters that they execute."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from isokernels.errors import ConfigError
from isokernels.limits import GB
from isokernels.parameters import format_unknown_name
from isokernels.pipeline.archives import remove_if_truncated
from isokernels.pipeline.config import Config, load_config
from isokernels.pipeline.data_files import DataFiles
from isokernels.pipeline.git_commit import get_commit
from isokernels.pipeline.hashing import CodeSnapshot
from isokernels.pipeline.job_params import RunSettings, write_job_params
from isokernels.pipeline.jobs import Job, create_evaluation_jobs, get_resources, list_data_paths
from isokernels.pipeline.layout import STATE_DIRECTORY, get_workflow_root
from isokernels.pipeline.locking import lock_working_directory
from isokernels.pipeline.manifests import migrate_legacy_manifests
from isokernels.storage import compute_umask, read_json, write_json

_PARSE_CACHE_PATH = STATE_DIRECTORY / "parse_cache.json"


class Run:
    """The generate, train and evaluate jobs of `config`. Equal jobs of experiments are shared."""

    def __init__(self, config: Config, code: CodeSnapshot, root: Path | None = None) -> None:
        self.config, self.code, self.root = config, code, root or get_workflow_root()
        self.default_names = [name for name in config.options if not config.options[name].optional]
        self._evaluation_jobs: dict[str, dict[str, list[Job]]] = {}
        self._has_removed_truncated_archives = False

    @classmethod
    def from_config(
        cls, root: Path, overrides: dict[str, Any], config_paths: Iterable[Path] = ()
    ) -> Self:
        """Return the run of the workflow in `root` for the working directory.

        `overrides` is the user's merged config, which came from the files `config_paths`.
        """
        built_in_path, cwd = (root / "config.yaml").resolve(), Path.cwd()
        paths = [Path(path).resolve() for path in config_paths]
        directories = [path.parent for path in paths]
        code = CodeSnapshot(root / "scripts", read_json(_PARSE_CACHE_PATH))
        files = DataFiles([cwd, *directories], code, STATE_DIRECTORY / "datasets")
        name = " ".join(
            str(path.relative_to(cwd)) if path.is_relative_to(cwd) else path.name
            for path in paths
            if path != built_in_path
        )
        return cls(load_config(built_in_path, overrides, files, name, directories), code, root)

    @cached_property
    def settings(self) -> RunSettings:
        environment = self.config.conda_environment
        if self.config.plugins and not environment:
            environment = self.root / "envs" / "plot.yaml"  # it has every dependency
        code_directory = STATE_DIRECTORY / f"code-{self.code.compute_version()}"
        return RunSettings(str(code_directory), str(environment) if environment else None)

    @cached_property
    def jobs_by_key(self) -> dict[str, Job]:
        return {job.key: job for job in self.list_jobs(self.config.experiments)}

    @cached_property
    def data_paths(self) -> dict[str, set[Path]]:
        """The user's data files, by experiment."""
        return {
            name: {
                p for case in experiment.cases.values() for p in list_data_paths(case, self.config)
            }
            for name, experiment in self.config.experiments.items()
        }

    def get_evaluation_jobs(self, name: str) -> dict[str, list[Job]]:
        """Return the evaluate jobs of the experiment `name`, by the label of their case."""
        if name not in self.config.experiments:
            valid_names = [*self.config.experiments, "summary"]
            raise ConfigError(format_unknown_name("experiment or figure", name, valid_names))
        if name not in self._evaluation_jobs:
            self._evaluation_jobs[name] = {
                label: list(
                    create_evaluation_jobs(case, f"{name} ({label})", self.config, self.code)
                )
                for label, case in self.config.experiments[name].cases.items()
            }
        return self._evaluation_jobs[name]

    def list_jobs(self, names: Iterable[str]) -> list[Job]:
        """Return the distinct generate, train and evaluate jobs of the experiments `names`."""
        jobs: dict[str, Job] = {}
        for name in names:
            for evaluation in self._list_evaluation_jobs(name):
                for job in (*evaluation.dependencies, evaluation):
                    jobs.setdefault(job.key, job)
        return list(jobs.values())

    def list_pending_jobs(self, name: str) -> list[Job]:
        """Return the jobs that must run before the experiment `name` can be aggregated."""
        evaluations = [job for job in self._list_evaluation_jobs(name) if not job.is_complete]
        jobs = (job for evaluation in evaluations for job in (*evaluation.dependencies, evaluation))
        return [job for job in jobs if not job.is_complete]

    def check_memory(self, name: str) -> None:
        """Raise if an incomplete job of the experiment `name` exceeds the preset's memory."""
        limit = self.config.preset.memory
        for job in self.list_jobs([name]):
            if job.cost.memory > limit and not job.is_complete:
                raise ConfigError(
                    f"{job.title}: to {job.stage} needs about {job.cost.memory / GB:,.1f} GB of "
                    f"memory, and the limit is {limit / GB:,.1f} GB. Lower sizes.max, raise "
                    "kernel.bandwidth, or set the preset's memory_gb for a larger machine"
                )

    def get_job_params(self, key: str) -> dict[str, Any]:
        """Return the parameters and the resource requests of the job `key`."""
        if key not in self.jobs_by_key:
            raise ConfigError(f"no case of this config has the job {key}")
        job = self.jobs_by_key[key]
        resources = get_resources(job.cost, bool(self.config.plugins))
        return job.params | resources | {"title": job.title, "max_mem_mb": self._max_mem_mb}

    def remove_truncated_archives(self) -> None:
        """Delete this run's truncated cache files. Only the first call does any work."""
        if not self._has_removed_truncated_archives:
            self._has_removed_truncated_archives = True
            for job in self.jobs_by_key.values():
                remove_if_truncated(Path(job.output))

    def prepare_jobs(self, params_by_key: dict[str, dict[str, Any]]) -> None:
        """Lock the working directory, freeze the code, and write the parameters of the jobs."""
        lock_working_directory()
        migrate_legacy_manifests()
        self.code.copy_to(Path(self.settings.code_directory))
        write_json(_PARSE_CACHE_PATH, self.code.parse_cache)
        shared_params = {
            "commit": get_commit(self.root),
            "plugins": [path.name for path in self.config.plugins],
            "plugin_checksums": self.code.get_plugin_checksums(),
        }
        umasks = self._compute_umasks()
        self._restrict_cached_files(umasks)
        write_job_params(
            {
                key: params | shared_params | {"umask": umasks.get(key, 0)}
                for key, params in params_by_key.items()
            },
            self.settings,
        )

    @cached_property
    def _max_mem_mb(self) -> int:
        return int(self.config.preset.memory // 2**20)

    def _list_evaluation_jobs(self, name: str) -> list[Job]:
        return [job for jobs in self.get_evaluation_jobs(name).values() for job in jobs]

    def _compute_umasks(self) -> dict[str, int]:
        """Return the umask of each job that works on a private data file, by job key."""
        umasks: dict[str, int] = {}
        for name, paths in self.data_paths.items():
            if umask := compute_umask(paths):
                keys = [job.key for job in self.list_jobs([name])]
                for key in [*keys, *(f"{stage}/{name}" for stage in ("aggregate", "fit", "plot"))]:
                    umasks[key] = umasks.get(key, 0) | umask
        return umasks

    def _restrict_cached_files(self, umasks: dict[str, int]) -> None:
        """Apply `umasks` to cache files that were written while their source was public."""
        for key in umasks.keys() & self.jobs_by_key.keys():
            path = Path(self.jobs_by_key[key].output)
            if path.exists() and (mode := path.stat().st_mode) & umasks[key]:
                path.chmod(mode & ~umasks[key])
