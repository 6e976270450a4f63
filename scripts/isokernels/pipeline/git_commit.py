"""Identify the git commit of the workflow's code, for provenance."""

import subprocess
from contextlib import suppress
from pathlib import Path


def get_commit(root: Path) -> str:
    """Return the commit of the workflow in `root`. A wheel records it in the file COMMIT."""
    if (root / "COMMIT").exists():
        return (root / "COMMIT").read_text().strip()
    if (root / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            git = ["git", "-C", str(root)]
            head = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
            changes = subprocess.check_output([*git, "status", "--porcelain", "--", "scripts"])
            return f"{head}-modified" if changes else head
    return "unknown"
