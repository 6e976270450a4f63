"""Collect an experiment's measurements into tidy tables, and record what produced them."""

import json
from pathlib import Path

import pandas as pd

from isokernels.analysis.aggregation import add_case_columns, compute_means, split_measurements
from isokernels.pipeline.archives import Archive
from isokernels.pipeline.result_tables import write_table
from isokernels.pipeline.serialization import deserialize_experiment
from isokernels.pipeline.stage import JobContext, run_stage
from isokernels.storage import write_json
from isokernels.study.observables import OBSERVABLES


def aggregate_measurements(
    context: JobContext,
    measurements: Path,
    curves: Path,
    profiles: Path,
    fold_errors: Path,
    provenance: Path,
) -> None:
    """Read the archives in `context["batches"]`, and write the four tables and `provenance`."""
    experiment = deserialize_experiment(context["experiment"])
    basic_names = [name for name, observable in OBSERVABLES.items() if observable.effort == "basic"]
    tables, producers = [], []
    for label, case in experiment.cases.items():
        for path in context["batches"][label]:
            batch = Archive(Path(path))
            producers += batch.read_provenance()
            rows = pd.DataFrame(batch.read_group("measurements")).assign(case=label)
            is_requested = rows.observable.isin([*basic_names, *case.observables])
            is_requested |= rows.coordinate.notna()
            # A batch is computed in full, so it may hold more realizations than the case has.
            is_requested &= rows.realization < case.get_realization_ranges()[-1].stop
            tables.append(rows[is_requested & rows.value.notna()])

    scalars, profile_means, folds = split_measurements(pd.concat(tables, ignore_index=True))
    for path, table in {
        measurements: scalars,
        curves: compute_means(scalars, ["case", "p", "observable"]),
        profiles: profile_means,
        fold_errors: folds,
    }.items():
        write_table(path, add_case_columns(table, experiment))

    unique_producers = {json.dumps(p): p for p in [*producers, context.get_provenance()]}
    record = {
        "config": context["config"],
        "produced_by": list(unique_producers.values()),
        "readings": context["batches"],  # the key of format 1
    }
    write_json(provenance, context["experiment"] | record, indent=1)


if __name__ == "__main__":
    run_stage(aggregate_measurements)
