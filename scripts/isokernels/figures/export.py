"""Writing a figure as PDF, SVG or PNG, and recognizing the files that were written this way."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isokernels.errors import ParameterError, Setting
from isokernels.look import Look
from isokernels.storage import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each command names itself as the creator of its figures, and replaces no other's.
DEFAULT_CREATOR = "isokernels"
WORKFLOW_CREATOR = "isokernels workflow"

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")

# Each pattern is anchored where matplotlib writes the metadata of the file itself, since a
# document that embeds one of our figures may contain the same string elsewhere.
_CREATOR_PATTERNS = {
    ".pdf": rb"/Creator \((isokernels[ a-z]*)\)[^>]*>>\nendobj\nxref\n[^%]*%%EOF\s*\Z",
    ".svg": rb"\A(?:<[?!][^>]*>\s*)*<svg[^>]*>\s*<metadata>.{0,800}?<dc:title>(isokernels[ a-z]*)<",
    # A 4-byte checksum follows the text, and then the 4-byte length of the next chunk.
    ".png": rb"\A\x89PNG.{0,128}?tEXtSoftware\x00(isokernels[ a-z]*).{8}(?:pHYs|tEXt|IDAT)",
}
_MAX_SEARCH_BYTES = 2**20


def save_figure(
    paths: list[Path],
    plot: Callable[[], "Figure"],
    stamp: str,
    look: dict[str, Any],
    creator: str = DEFAULT_CREATOR,
) -> None:
    """Call `plot` under the fields of `Look` in `look`, and write its figure to each of `paths`."""
    # Imported here, so that `check_replaceable` needs no matplotlib.
    from matplotlib import pyplot
    from matplotlib.figure import Figure

    from isokernels.figures.panels import ManagedFigure, finalize_figure
    from isokernels.figures.theme import use_theme

    with use_theme(Look(**look)):
        figure = plot()
        if not isinstance(figure, Figure):
            raise TypeError(f"the plot function must return a matplotlib Figure, not {figure!r}")
        try:
            finalize_figure(figure, stamp)
            # A plugin's figure may have labels outside its edges, and has the stamp there.
            options: dict[str, Any] = (
                {} if isinstance(figure, ManagedFigure) else {"bbox_inches": "tight"}
            )
            for path in paths:
                metadata = _create_metadata(path.suffix, creator)
                with write_atomically(path) as file:
                    figure.savefig(file, format=path.suffix[1:], metadata=metadata, **options)
                figure.set_layout_engine("none")  # the layout takes longer than the drawing
        finally:
            pyplot.close(figure)


def is_saved_figure(path: Path, creator: str | None = None) -> bool:
    """Return whether `save_figure` wrote the file `path`, with `creator` if that is given."""
    if path.suffix not in _CREATOR_PATTERNS or not path.is_file():
        return False
    with path.open("rb") as file:
        if path.suffix == ".pdf":
            file.seek(max(path.stat().st_size - _MAX_SEARCH_BYTES, 0))
        content = file.read(_MAX_SEARCH_BYTES)
    match = re.search(_CREATOR_PATTERNS[path.suffix], content, re.DOTALL)
    return match is not None and creator in (None, match[1].decode())


def _create_metadata(suffix: str, creator: str) -> dict[str, Any]:
    """Return the metadata for the format `suffix`, without a date so that reruns are identical."""
    if suffix == ".png":
        return {"Software": creator}
    return {"Creator": creator, "CreationDate" if suffix == ".pdf" else "Date": None}


def check_replaceable(paths: Iterable[Path], creator: str = DEFAULT_CREATOR) -> None:
    """Raise ParameterError if any of the figure `paths` exists and was not saved by `creator`."""
    for path in paths:
        if os.path.lexists(path) and not is_saved_figure(path, creator):
            raise ParameterError(
                f"{path} exists, and is not marked as a figure that this command wrote. Move it, "
                "or choose another ",
                Setting("output"),
            )
