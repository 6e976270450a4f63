"""Track which config produced which tables, so that one config does not replace another's."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from isokernels.errors import ConfigError
from isokernels.pipeline.config import Config
from isokernels.storage import read_json

# These keys set how much of a case is measured. The others define the case.
_EXTENT_KEYS = ("sizes", "realizations", "taper", "test_points", "observables")


def check_tables_are_replaceable(name: str, config: Config) -> None:
    """Raise if running `config` would discard finished tables of the experiment `name`.

    An edited config may replace its own tables. Another config or preset may replace them only if
    it measures everything that they hold, as the default preset does for the quick one.
    """
    provenance, experiment = _read_provenance(name), config.experiments[name]
    if "cases" not in provenance:
        return
    new_cases = [json.loads(json.dumps(case.to_dict())) for case in experiment.cases.values()]
    old_cases = provenance["cases"].values()
    if all(any(_is_extension(new, old) for new in new_cases) for old in old_cases):
        return
    old_preset = config.presets.get(provenance["preset"])
    was_draft = old_preset and old_preset.max_size and not config.preset.max_size
    if _is_owned_by(name, config) and (provenance["preset"] == experiment.preset or was_draft):
        return
    owner = provenance.get("config") or "the built-in config"
    raise ConfigError(
        f"results/{name} holds a finished run of {owner} with preset {provenance['preset']}, which "
        f"this run would replace. Keep both with --directory NEW, or delete results/{name}"
    )


def choose_joined_suffix(config: Config) -> str:
    """Return the suffix of `results/exponents` and `figures/summary`, such as ".mine".

    It is empty unless the joined table lists experiments of another config.
    """
    table = Path("results/exponents.csv")
    lines = table.read_text("utf-8", "replace").splitlines() if table.is_file() else []
    names = {row[0] for row in csv.reader(line[:100] for line in lines[1:]) if row}
    if all(name in config.experiments or _is_owned_by(name, config) for name in names):
        return ""
    return "." + re.sub(r"[^A-Za-z0-9_-]+", "_", Path(config.name or "default").stem)


def _is_owned_by(name: str, config: Config) -> bool:
    provenance = _read_provenance(name)
    if not provenance or "config" in provenance:
        return provenance.get("config", config.name) == config.name
    # Release 0.1 did not record the config, so the experiment's name decides.
    return not config.name if name in config.built_in_names else name in config.experiments


def _read_provenance(name: str) -> dict[str, Any]:
    return read_json(Path("results", name, "provenance.json"))


def _is_extension(new_case: dict[str, Any], old_case: dict[str, Any]) -> bool:
    """Return whether `new_case` measures everything that `old_case` measured."""
    defining_keys = (new_case.keys() & old_case.keys()).difference(_EXTENT_KEYS)
    return (
        ("estimator" in new_case) == ("estimator" in old_case)
        and all(_is_equal_on_shared_keys(new_case[key], old_case[key]) for key in defining_keys)
        and new_case["sizes"][-1] >= old_case["sizes"][-1]
        and new_case["realizations"] >= old_case["realizations"]
        and set(new_case["observables"]) >= set(old_case["observables"])
    )


def _is_equal_on_shared_keys(new: Any, old: Any) -> bool:
    """Compare recursively. Keys that only one side has are ignored, as releases add keys."""
    if isinstance(new, dict) and isinstance(old, dict):
        return all(_is_equal_on_shared_keys(new[key], old[key]) for key in new.keys() & old.keys())
    return new == old
