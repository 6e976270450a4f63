"""Format the remaining work of a run, from the cost estimates that its rules declare."""

from collections.abc import Sequence

from isokernels.errors import ConfigError
from isokernels.limits import GB
from isokernels.pipeline.run import Run
from isokernels.pipeline.steps import STEP_SECONDS, StepPlanner
from isokernels.study.costs import MB, Cost
from isokernels.terminal import escape_control_characters, format_columns

_STEP_MEMORY = 600 * MB


def format_plan(run: Run, names: Sequence[str] = ()) -> list[str]:
    """Return a table of the experiments `names`, or of all, with their cases and pending cost."""
    planner = StepPlanner(run)
    costs = {name: _get_pending_costs(planner, name) for name in names or run.config.experiments}
    rows = [["figure and its cases", "largest p", "runs", "CPU min left", "peak GB"]]
    for name, job_costs in costs.items():
        suffix = "" if name in run.default_names else " (optional)"
        rows.append([f"figures/{name}.pdf{suffix}", "", "", *_format_totals(job_costs)])
        for label, case in run.config.experiments[name].cases.items():
            title = f"  {escape_control_characters(label)}"
            rows.append([title, f"{case.sizes[-1]:,}", str(case.realizations), "", ""])
    selected_names = names or run.default_names
    distinct_costs = {key: cost for name in selected_names for key, cost in costs[name].items()}
    title = f"{'together' if names else 'default run'}, shared cases counted once"
    rows.append([title, "", "", *_format_totals(distinct_costs)])
    lines = [f"preset {run.config.preset_name}", *format_columns(rows, "<>>>>")]
    try:
        for name in selected_names:
            planner.plan_aggregate(name)
    except ConfigError as error:
        lines.append(f"This run would be rejected: {escape_control_characters(error)}")
    return lines


def _get_pending_costs(planner: StepPlanner, name: str) -> dict[str, Cost]:
    """Return the cost of each job that the figure of the experiment `name` needs, by job key."""
    stages = planner.list_pending_stages(name)
    jobs = planner.run.list_pending_jobs(name) if "aggregate" in stages else []
    return {job.key: job.cost for job in jobs} | {
        f"{stage}/{name}": Cost(STEP_SECONDS[stage], _STEP_MEMORY) for stage in stages
    }


def _format_totals(costs: dict[str, Cost]) -> list[str]:
    """Return the total CPU minutes and the peak memory in GB."""
    if not costs:
        return ["done", ""]
    minutes = sum(cost.seconds for cost in costs.values()) / 60
    peak_memory = max(cost.memory for cost in costs.values())
    return [f"{max(minutes, 0.1):,.1f}", f"{peak_memory / GB:,.1f}"]
