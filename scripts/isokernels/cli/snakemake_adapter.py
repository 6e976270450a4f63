"""Every use of Snakemake's internals, so that a new release of Snakemake affects only this module.

The rest of the workflow uses only the Snakefile language and the logger plugin interface.
"""

import logging
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, NamedTuple

from snakemake import cli
from snakemake.io import strip_wildcard_constraints
from snakemake.settings.types import ConfigSettings, DeploymentMethod
from snakemake.utils import available_cpu_count

# Some log records carry no event. They are identified by the function that logs them.
NOISE_ORIGINS = {
    ("snakemake/api.py", "execute_workflow", logging.INFO),  # the shared file system
    ("snakemake/workflow.py", "_build_dag", logging.INFO),
    ("snakemake/report/__init__.py", "__post_init__", logging.INFO),  # each embedded file
    ("snakemake/report/__init__.py", "auto_report", logging.WARNING),  # missing run times
    ("snakemake/deployment/conda.py", "_check_condarc", logging.WARNING),  # channel priorities
}
NOTICE_ORIGINS = {
    ("snakemake/deployment/conda.py", "create", logging.INFO),  # which takes minutes
    ("snakemake_executor_plugin_slurm/__init__.py", "__post_init__", logging.INFO),  # the run ID
}
FAILURE_NOTICE_ORIGINS = {("snakemake/scheduling/job_scheduler.py", "schedule", logging.ERROR)}

_VERBOSE_OPTIONS = ("verbose", "printshellcmds", "debug_dag", "show_failed_logs")
_DEFAULT_RATE_LIMIT = (100, 1)  # jobs, seconds


class ScheduledJob(NamedTuple):
    """A job that Snakemake is about to run."""

    job_id: int
    params_path: str
    log_path: str
    threads: int


def parse_arguments(arguments: list[str]) -> tuple[ArgumentParser, Namespace]:
    """Parse a Snakemake command line, with its profiles applied."""
    return cli.parse_args(arguments)


def set_default_cores(options: Namespace) -> None:
    """Use every core for a local run that sets neither --cores nor --jobs."""
    if options.cores is None and options.jobs is None and options.executor in (None, "local"):
        options.cores = available_cpu_count()


def merge_config_options(options: Namespace) -> dict[str, Any]:
    """Return the config that --configfile and --config give together."""
    settings = ConfigSettings(
        config=cli.parse_config(options.config), configfiles=options.configfile
    )
    return settings.overwrite_config


def execute_workflow(parser: ArgumentParser, options: Namespace) -> bool:
    """Run Snakemake, and return whether it succeeded."""
    return cli.args_to_api(options, parser)


def has_origin(record: logging.LogRecord, origins: set[tuple[str, str, int]]) -> bool:
    """Return whether `record` matches a (file, function, level) in `origins`."""
    return any(
        (record.funcName, record.levelno) == (function, level) and Path(record.pathname).match(file)
        for file, function, level in origins
    )


def get_failed_process() -> subprocess.CalledProcessError | None:
    """Return the failed shell command behind the error that Snakemake is logging, if any."""
    error = sys.exception()  # Snakemake logs an exception while it handles it
    while error and not isinstance(error, subprocess.CalledProcessError):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, subprocess.CalledProcessError) else None


class WorkflowAdapter:
    """A view of the `workflow` object of a Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow

    is_main_process = property(lambda self: self._workflow.is_main_process)
    is_local = property(lambda self: self._workflow.local_exec)
    is_dry_run = property(lambda self: self._workflow.output_settings.dryrun)
    is_touch_run = property(lambda self: self._workflow.touch)
    keeps_going = property(lambda self: self._workflow.execution_settings.keep_going)
    skips_hooks = property(lambda self: self._workflow.execution_settings.no_hooks)
    config_paths = property(lambda self: self._workflow.config_settings.configfiles)
    output_settings = property(lambda self: self._workflow.output_settings)
    core_count = property(lambda self: self._workflow.resource_settings.cores)
    node_count = property(lambda self: self._workflow.resource_settings.nodes)
    targets = property(lambda self: set(map(str, self._workflow.dag_settings.targets)))
    rule_names = property(lambda self: {rule.name for rule in self._workflow.rules})
    directory = property(lambda self: Path(self._workflow.overwrite_workdir or ""))

    @property
    def uses_conda(self) -> bool:
        return DeploymentMethod.CONDA in self._workflow.deployment_settings.deployment_method

    @property
    def is_verbose(self) -> bool:
        return any(getattr(self.output_settings, option) for option in _VERBOSE_OPTIONS)

    @property
    def has_nothing_to_do(self) -> bool:
        """Whether Snakemake built the DAG and found no job to run. It then calls no hook."""
        return self._workflow.scheduler is not None and len(self._workflow.dag) == 0

    def is_quiet(self, topic: str) -> bool:
        """Return whether --quiet covers `topic`, such as "progress"."""
        topics = {choice.name.lower() for choice in self.output_settings.quiet or ()}
        return bool(topics & {topic, "all"})

    def set_default_resources(self, memory_mib: int, needs_cores: bool) -> None:
        """Limit memory in a local run, and the jobs on the login node in a cluster run."""
        workflow, settings = self._workflow, self._workflow.resource_settings
        if not needs_cores and settings.cores is None and not settings.nodes:
            settings.cores = 1
            workflow.register_resource("_cores", 1)
        if settings.nodes is None:
            name, limit = "mem_mb", memory_mib
        else:  # Snakemake accepts --local-cores, but its scheduler ignores it
            name, limit = "local_jobs", settings.local_cores or available_cpu_count()
        if name not in workflow.global_resources:
            workflow.register_resource(name, limit)

    def disable_default_rate_limit(self) -> None:
        """Remove the default limit on job starts, which no run approaches.

        For every job that has ended, the limiter polls all waiting jobs once a second.
        """
        limiter = self._workflow.scheduler.job_rate_limiter
        if limiter and (limiter.max_jobs, limiter.timespan) == _DEFAULT_RATE_LIMIT:
            self._workflow.scheduler.job_rate_limiter = None

    def force_output(self, path: str) -> None:
        """Run the job that writes `path`, whatever the modification times are."""
        self._workflow.dag.forcefiles.add(path)

    def list_rule_files(self, rule_name: str, wildcards: Any) -> tuple[list[Path], list[Path]]:
        """Return the outputs of a job of `rule_name`, and its log and benchmark files."""
        rule = self._workflow.get_rule(rule_name)

        def expand_paths(*patterns: str | None) -> list[Path]:
            return [Path(strip_wildcard_constraints(p).format(**wildcards)) for p in patterns if p]

        return expand_paths(*rule.output), expand_paths(*rule.log, rule.benchmark)

    def list_scheduled_jobs(self) -> list[ScheduledJob]:
        """Return the jobs that will run a script."""
        dag = self._workflow.dag
        return [
            ScheduledJob(dag.jobid(job), job.params.job_params, str(job.log[0]), job.threads)
            for job in dag.needrun_jobs()
            if job.log
        ]

    def list_unknown_targets(self) -> list[str]:
        """Return the targets that are neither a rule nor the output of one."""
        rules = self._workflow.rules
        paths = sorted(self.targets - self.rule_names)
        return [path for path in paths if not any(rule.is_producer(path) for rule in rules)]

    def add_log_handler(self, handler: logging.Handler) -> logging.Handler | None:
        """Attach `handler` in place of the default stream handler, and return the latter.

        A verbose run, or one with --logger, keeps its stream handler, and None is returned.
        """
        logger = self._workflow.logger_manager.logger
        handlers = {existing.name: existing for existing in logger.handlers}
        stream_handler = None if self.is_verbose else handlers.get("DefaultStreamHandler")
        if stream_handler:
            logger.removeHandler(stream_handler)
        if file_handler := handlers.get("DefaultLogFileHandler"):
            file_handler.handleError = lambda record: None  # a full disk is reported once, at exit
        logger.addHandler(handler)
        return stream_handler
