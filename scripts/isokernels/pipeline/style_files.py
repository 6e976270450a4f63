"""The parameters of a figure besides its tables: the look, and the user's matplotlib files."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from isokernels.look import Look
from isokernels.pipeline.hashing import hash_value


def get_style_params(look: Look) -> dict[str, Any]:
    """Return `look` and a hash of the style files, so that an edit to one redraws the figure."""
    xdg_directory = Path(os.environ.get("XDG_CONFIG_HOME", "~/.config"), "matplotlib")
    directories = [os.environ.get("MPLCONFIGDIR", xdg_directory), "~/.matplotlib"]
    rc_path = os.environ.get("MATPLOTLIBRC", "")  # a file or a directory
    paths = [Path(directory, "matplotlibrc") for directory in [".", rc_path, *directories]]
    paths.append(Path(rc_path))
    if look.style:
        paths.append(Path(look.style))
        paths += [Path(parent, "stylelib", f"{look.style}.mplstyle") for parent in directories]
    contents = [path.read_bytes().hex() for path in map(Path.expanduser, paths) if path.is_file()]
    return {"look": asdict(look), "styles": hash_value(contents)}
