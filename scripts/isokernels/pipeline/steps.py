"""The jobs after `evaluate`, whose outputs have fixed names: tables, figures and the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import Any

from isokernels.errors import ConfigError
from isokernels.figures import get_figure_spec
from isokernels.figures.kinds import FIGURE_KINDS
from isokernels.pipeline.hashing import hash_value
from isokernels.pipeline.layout import MANIFEST_DIRECTORY, get_reference_path
from isokernels.pipeline.manifests import is_up_to_date, read_manifest
from isokernels.pipeline.overwrite_guard import (
    check_inputs_are_not_outputs,
    check_outputs_are_replaceable,
    check_reference_is_replaceable,
)
from isokernels.pipeline.ownership import check_tables_are_replaceable, choose_joined_suffix
from isokernels.pipeline.run import Run
from isokernels.pipeline.serialization import serialize_experiment
from isokernels.pipeline.style_files import get_style_params
from isokernels.study.case import Stage
from isokernels.study.dependencies import get_defining_modules
from isokernels.study.laws import predict_slope

_PUBLISHED_FILES = (
    "curves.csv",
    "exponents.csv",
    "local_slopes.csv",
    "differences.csv",
    "rivals.csv",
    "measurements.csv",
    "profiles.csv",
    "provenance.json",
)
# The estimated runtime of each stage, most of which is the import of pandas and matplotlib.
STEP_SECONDS = {
    "aggregate": 0.7,
    "fit": 1.2,
    "plot": 3.0,
    "join": 0.5,
    "summarize": 2.5,
    "verify": 2.0,
    "publish": 0.3,
}


@dataclass(frozen=True)
class Step:
    """A job that is tracked by a manifest."""

    stage: str
    name: str  # an experiment, or the stem of an output of the whole run
    params: dict[str, Any]
    inputs: list[str]  # those that depend on the config, and so are not listed in the rule

    @property
    def key(self) -> str:
        return f"{self.stage}/{self.name}"

    @cached_property
    def was_up_to_date(self) -> bool:
        """The value of `is_up_to_date` before any job ran."""
        return self.is_up_to_date()

    def is_up_to_date(self) -> bool:
        """Return whether the step's manifest matches its digest and its files now."""
        return is_up_to_date(self.key, self.params["digest"])


class StepPlanner:
    """Create and record the steps that Snakemake requests.

    Each method `plan_<stage>` takes the wildcards of its rule, and raises `ConfigError` if the step
    must not run.
    """

    def __init__(self, run: Run) -> None:
        self.run, self.config = run, run.config
        self.joined_suffix = choose_joined_suffix(run.config)
        self.steps: dict[str, Step] = {}  # by key
        self._serialized_experiments: dict[str, dict[str, Any]] = {}

    def plan_aggregate(self, name: str) -> Step:
        """Plan the tables of measurements of the experiment `name`."""
        step = self._create_aggregate_step(name)
        if not step.was_up_to_date:
            check_tables_are_replaceable(name, self.config)
            self.run.check_memory(name)
        return step

    def plan_fit(self, name: str) -> Step:
        """Plan the tables of slopes of the experiment `name`."""
        return self._create_experiment_step("fit", name, [])

    def plan_plot(self, name: str) -> Step:
        """Plan the figure of the experiment `name`, with stored fits as inputs if it needs them."""
        step, options = self._create_plot_step(name), self.config.options[name]
        fit_paths = [path for paths in step.params["fits"].values() for path in paths]
        if step.was_up_to_date:  # the manifest lists the inputs, which saves importing matplotlib
            recorded_paths = read_manifest(step.key)["files"]
            step.inputs[:] = [path for path in fit_paths if path in recorded_paths]
        else:
            try:
                spec = get_figure_spec(self.config.experiments[name], options.figure, options.look)
            except ValueError as error:
                raise ConfigError.from_error(error, f"experiments.{name}: ") from None
            step.inputs[:] = fit_paths if spec.needs_fit else []
        return step

    def plan_join(self, suffix: str) -> Step:
        """Plan results/exponents`suffix`.csv."""
        if suffix != self.joined_suffix:
            raise ConfigError(
                f"results/exponents{suffix}.csv and its summary belong to another config. This one "
                f"has results/exponents{self.joined_suffix}.csv and "
                f"figures/summary{self.joined_suffix}.pdf"
            )
        inputs = [f"results/{name}/exponents.csv" for name in self.run.default_names]
        return self._create_step("join", f"exponents{suffix}", inputs, tables=inputs)

    def plan_summarize(self, suffix: str) -> Step:
        """Plan figures/summary`suffix`."""
        params = {"preset": self.config.preset_name} | get_style_params(self.config.look)
        return self._create_step("summarize", f"summary{suffix}", [], **params)

    def plan_verify(self) -> Step:
        """Plan the comparison of the default experiments with their published tables."""
        reference = self.run.root / "results" / "reference"
        names = [name for name in self.run.default_names if (reference / name).is_dir()]
        inputs = [f"results/{name}/exponents.csv" for name in names]
        return self._create_step("verify", "run", inputs, reference=str(reference))

    def plan_publish(self, part: str) -> Step:
        """Plan the publication of the "default" or the "optional" experiments."""
        if not self.config.is_built_in:
            raise ConfigError(
                "the reference is a snapshot of the default run: drop --config and --configfile"
            )
        names = self.run.default_names
        if part == "optional":
            names = [name for name in self.config.experiments if name not in names]
        inputs = [f"results/{name}/{file}" for name in names for file in _PUBLISHED_FILES]
        inputs += [f"figures/{name}.png" for name in names]
        inputs += ["results/exponents.csv", "figures/summary.png"] if part == "default" else []
        check_reference_is_replaceable(get_reference_path(Path(path)) for path in inputs)
        return self._create_step("publish", part, inputs)

    def check_outputs(self, step: Step, outputs: Sequence[Path], logs: Sequence[Path]) -> None:
        """Raise if writing the `outputs` or `logs` of `step` would replace a user's file."""
        user_inputs = set().union(*self.run.data_paths.values())
        check_inputs_are_not_outputs(user_inputs, [*outputs, *logs])
        if not step.was_up_to_date:
            results = [path for path in outputs if not path.is_relative_to(MANIFEST_DIRECTORY)]
            check_outputs_are_replaceable(step.key, results)

    def get_job_params(self, key: str) -> dict[str, Any]:
        """Return the parameters of the step or cached job `key`."""
        return self.steps[key].params if key in self.steps else self.run.get_job_params(key)

    def list_joined_outputs(self) -> list[str]:
        """Return the table of all exponents, and its figure if any slope has a prediction."""
        has_prediction = any(
            predict_slope(case, observable, "p") is not None
            for name in self.run.default_names
            for case in self.config.experiments[name].cases.values()
            for observable in case.observables
        )
        figures = [f"figures/summary{self.joined_suffix}.pdf"] if has_prediction else []
        return [f"results/exponents{self.joined_suffix}.csv", *figures]

    def list_requested_names(self, stage: str) -> list[str]:
        """Return the names of the steps of `stage` that have been planned."""
        return [step.name for step in self.steps.values() if step.stage == stage]

    def list_stale_steps(self) -> list[Step]:
        """Return the planned tables and figures that are not up to date now."""
        steps = [step for step in self.steps.values() if step.stage not in ("verify", "publish")]
        return [step for step in steps if not (step.was_up_to_date or step.is_up_to_date())]

    def list_pending_stages(self, name: str) -> list[str]:
        """Return the stages, from aggregate to plot, that the experiment `name` must still run."""
        steps = [
            self._create_aggregate_step(name),
            self.plan_fit(name),
            self._create_plot_step(name),
        ]
        return [step.stage for step in dropwhile(lambda step: step.was_up_to_date, steps)]

    def _create_aggregate_step(self, name: str) -> Step:
        jobs_by_label = self.run.get_evaluation_jobs(name)
        batches = {label: [job.output for job in jobs] for label, jobs in jobs_by_label.items()}
        inputs = sorted({path for paths in batches.values() for path in paths})
        step = self._create_experiment_step("aggregate", name, inputs, batches=batches)
        step.params["config"] = self.config.name  # outside the digest: renaming changes no table
        return step

    def _create_plot_step(self, name: str) -> Step:
        jobs_by_label, options = self.run.get_evaluation_jobs(name), self.config.options[name]
        first_fits = {
            label: [job.output for job in jobs[0].dependencies]
            for label, jobs in jobs_by_label.items()
        }
        modules = self.run.code.list_submodules("isokernels.figures")
        # Built-in kinds are only registered once matplotlib is imported, and plugins' already are.
        if (spec := FIGURE_KINDS.get(options.figure)) and spec.plot.__module__ not in modules:
            modules.append(spec.plot.__module__)
        params = {"kind": options.figure, "fits": first_fits} | get_style_params(options.look)
        return self._create_experiment_step("plot", name, [], *modules, **params)

    def _create_experiment_step(
        self, stage: str, name: str, inputs: list[str], *modules: str, **params: Any
    ) -> Step:
        self.run.get_evaluation_jobs(name)  # validates the name
        experiment = self.config.experiments[name]
        if name not in self._serialized_experiments:
            self._serialized_experiments[name] = serialize_experiment(experiment)
        params["experiment"] = self._serialized_experiments[name]
        case_modules = {
            module
            for case in experiment.cases.values()
            for module in get_defining_modules(case, Stage.TABLES)
        }
        return self._create_step(stage, name, inputs, *sorted(case_modules), *modules, **params)

    def _create_step(
        self, stage: str, name: str, inputs: list[str], *modules: str, **params: Any
    ) -> Step:
        params["code"] = self.run.code.compute_digest(stage, *modules)
        # `repr` preserves the order of the cases, which is the order of the table's rows.
        params |= {"digest": hash_value(repr(params)), "title": name}
        step = Step(stage, name, params, inputs)
        return self.steps.setdefault(step.key, step)
