"""Bundle the workflow into the wheel, and record the commit that a distribution was built from."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# `scripts` holds a second copy of the library, which a rule's conda environment can import
# without also importing the packages that are installed next to the first.
WORKFLOW_PATHS = (
    "Snakefile",
    "config.yaml",
    "envs",
    "profiles",
    "results/reference",
    "scripts",
    "workflow",
)


class WorkflowBuildHook(BuildHookInterface):
    """The custom build hook that hatchling loads from this file."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add `WORKFLOW_PATHS` to a wheel, and a `COMMIT` file to a wheel or source archive."""
        # An attribute, so that the directory exists until the archive is written.
        self._temporary_directory = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        root, included_paths = Path(self.root), build_data["force_include"]
        prefix = "isokernels/_workflow/" if self.target_name == "wheel" else ""
        if prefix:
            included_paths.update({str(root / name): prefix + name for name in WORKFLOW_PATHS})
        commit_path = root / "COMMIT"  # a source archive has this file instead of .git
        if (root / ".git").exists():
            commit_path = Path(self._temporary_directory.name, "COMMIT")
            options = ["--always", "--abbrev=40", "--exclude=*", "--dirty=-modified"]
            commit = subprocess.check_output(["git", "describe", *options], cwd=root)
            commit_path.write_bytes(commit)
        if commit_path.exists():
            included_paths[str(commit_path)] = f"{prefix}COMMIT"
