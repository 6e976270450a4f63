# The validated config, and the functions that the rules call.

import os
from contextlib import contextmanager

from isokernels.cli.snakemake_adapter import WorkflowAdapter
from isokernels.errors import ConfigError
from isokernels.pipeline.job_params import (
    get_job_key,
    get_job_params_path,
    read_job_params,
    read_run_settings,
)
from isokernels.terminal import configure_standard_streams, escape_control_characters, print_lines


@contextmanager
def exit_on_user_error():
    """Report invalid input in one line, without Snakemake's traceback."""
    try:
        yield
    except (ConfigError, OSError) as error:
        sys.exit(f"isokernels: {escape_control_characters(error)}")


WORKFLOW = WorkflowAdapter(workflow)
configure_standard_streams()

if WORKFLOW.is_main_process:
    from isokernels.cli.console import ConsoleHandler
    from isokernels.cli.plan import format_plan
    from isokernels.limits import get_memory_limit
    from isokernels.pipeline.locking import lock_working_directory
    from isokernels.pipeline.manifests import get_manifest_path
    from isokernels.pipeline.report import Report
    from isokernels.pipeline.run import Run
    from isokernels.pipeline.steps import StepPlanner

    with exit_on_user_error():
        if any(argument.startswith("--delete-") for argument in sys.argv):
            lock_working_directory()
        # A `configfile:` directive would merge the built-in experiments with the user's.
        RUN = Run.from_config(ROOT, config, WORKFLOW.config_paths)
        PLANNER = StepPlanner(RUN)
    SETTINGS, get_job_params = RUN.settings, RUN.get_job_params
    CONSOLE = ConsoleHandler(WORKFLOW, PLANNER)
    CONSOLE.attach_to_logger()
    WORKFLOW.set_default_resources(get_memory_limit() // 2**20, needs_cores="plan" not in sys.argv)
else:
    # A cluster node may differ from the machine that planned the run, so it only reads the plan.
    with exit_on_user_error():
        SETTINGS = read_run_settings()

    def get_job_params(job_key):
        return read_job_params(get_job_params_path(job_key))


# These paths reach the jobs through the environment. In a command, a change would rerun the job.
os.environ.update(
    ISOKERNELS_PYTHON="python" if WORKFLOW.uses_conda else sys.executable,
    ISOKERNELS_SCRIPTS=SETTINGS.code_directory,
    # Idle BLAS threads would otherwise spin, and slow down the solver's own threads.
    OPENBLAS_THREAD_TIMEOUT="10",
    # glibc would otherwise return every large array to the system, and page it in again.
    MALLOC_MMAP_THRESHOLD_=str(32 << 20),
    MALLOC_TRIM_THRESHOLD_=str(64 << 20),
)


def build_command(script, *, inputs="", outputs=""):
    """Return the command that runs `script` with the rule's named `inputs` and `outputs`."""
    return " ".join(
        [
            f'"$ISOKERNELS_PYTHON" "$ISOKERNELS_SCRIPTS"/{script}.py',
            "--job-params {params.job_params:q} --log {log:q}",
            *(f"--{name} {{input.{name}:q}}" for name in inputs.split()),
            *(f"--{name} {{output.{name}:q}}" for name in outputs.split()),
        ]
    )


def locate_job_params(key_pattern):
    """Return a `params` function that gives the file of the job whose key is `key_pattern`.

    It accepts `output`, so Snakemake treats the value as derived and does not record it. Recording
    a parameter imports pandas, which would slow down a run with nothing to do.
    """
    return lambda wildcards, output: get_job_params_path(key_pattern.format(**wildcards))


def select_environment(default_path):
    """Return the conda environment that the config requires, or else `default_path`."""
    return SETTINGS.conda_environment or str(ROOT / default_path)


def request_resource(stage, resource):
    """Return a function that gives a job's `threads`, `mem_mb` or `runtime`.

    The last two double on each retry, memory up to the preset's limit.
    """

    def get_amount(wildcards, attempt=1):
        names = filter(None, map(wildcards.get, ("points", "models", "measurements")))
        with exit_on_user_error():
            params = get_job_params("/".join([stage, *names]))
        amount = params[resource] * (1 if resource == "threads" else 2 ** (attempt - 1))
        return min(amount, params["max_mem_mb"]) if resource == "mem_mb" else amount

    return get_amount


def plan_inputs(rule_name, stage=None, **arguments):
    """Return the input function of a rule whose outputs have fixed names.

    It raises if an output is a user's file, and forces the job unless its manifest is up to date.
    """

    def get_inputs(wildcards):
        with exit_on_user_error():
            RUN.remove_truncated_archives()
            step = getattr(PLANNER, f"plan_{stage or rule_name}")(**wildcards, **arguments)
            PLANNER.check_outputs(step, *WORKFLOW.list_rule_files(rule_name, wildcards))
        if not step.was_up_to_date:
            WORKFLOW.force_output(get_manifest_path(step.key))
        return step.inputs

    return get_inputs


def start_run():
    """Prepare the jobs. `plan` has none, so it takes no lock and works during another run."""
    WORKFLOW.disable_default_rate_limit()
    with exit_on_user_error():
        if "plan" in WORKFLOW.targets:
            print_lines(format_plan(RUN), sys.stdout)
        if jobs := WORKFLOW.list_scheduled_jobs():
            keys = [get_job_key(job.params_path) for job in jobs]
            RUN.prepare_jobs({key: PLANNER.get_job_params(key) for key in keys})
            CONSOLE.start_progress(jobs)


def get_report_section(wildcards):
    """Return an output's category. The templates can only see `config`, so it holds their data."""
    if "report" not in config:
        with exit_on_user_error():
            config["report"] = Report(PLANNER)
    return config["report"].get_section(wildcards.get("name"))


def add_to_report(path, item, experiment="{name}"):
    """Mark the output `path` for the report, with the caption workflow/report/`item`.rst."""
    labels = {"experiment": experiment, "item": item}
    return report(path, caption=f"../report/{item}.rst", category=get_report_section, labels=labels)


wildcard_constraints:
    name=r"(?!summary\.)[^/]+",
    suffix=r"(\.[^/.]+)?",
    points=r"[^/]+",
    models=r"[^/]+",
    measurements=r"measurements-[^/]+",
