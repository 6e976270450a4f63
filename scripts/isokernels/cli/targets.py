"""Classify positional arguments, all of which Snakemake would treat as files to build."""

import re
from collections.abc import Container, Iterable
from pathlib import Path
from shlex import quote

from isokernels.pipeline.layout import NAME_PATTERN

_DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".npy", ".npz")


def read_rule_names(root: Path) -> set[str]:
    """Return the names of the rules of the workflow in `root`, without loading it."""
    paths = [root / "Snakefile", *root.glob("workflow/rules/*.smk")]
    text = "\n".join(path.read_text(encoding="utf-8") for path in paths)
    return set(re.findall(r"^(?:rule|use rule \w+ as) (\w+)", text, re.MULTILINE))


def is_output_path(argument: str) -> bool:
    """Return whether `argument` is a path below a directory named results or figures."""
    return not {"results", "figures"}.isdisjoint(Path(argument).parent.parts)


def is_config_path(argument: str) -> bool:
    """Return whether `argument` names a YAML file, or a JSON file that is not an output."""
    suffix = Path(argument).suffix
    return suffix in (".yaml", ".yml") or (suffix == ".json" and not is_output_path(argument))


def is_config_assignment(argument: str) -> bool:
    """Return whether `argument` has the form KEY=VALUE."""
    return bool(re.match(r"\w+=", argument))


def expand_target(argument: str, rule_names: Container[str]) -> str:
    """Expand an experiment's name to its figure, such as `sphere` to `figures/sphere.pdf`."""
    match = re.fullmatch(rf"(?:figures/)?({NAME_PATTERN})(\.pdf|\.png|\.svg)?", argument)
    if not match or argument in rule_names:
        return argument
    return f"figures/{match[1]}{match[2] or '.pdf'}"


def suggest_correction(targets: Iterable[str], rule_names: Container[str]) -> str | None:
    """Return an error message for the first of `targets` that was not meant as a target."""
    for target in targets:
        if is_config_path(target):
            return f"{target} is a config, not a target: type --configfile {quote(target)}"
        if is_config_assignment(target):
            return f"{target} is a setting, not a target: type --config {quote(target)}"
        if (figure := expand_target(target, rule_names)) != target:
            return f"{target} is not a target: for an experiment's figure, type {figure}"
        if Path(target).suffix in _DATA_SUFFIXES and not is_output_path(target):
            return f"to measure {target}, type isokernels curve {quote(target)} --label COLUMN"
    return None
