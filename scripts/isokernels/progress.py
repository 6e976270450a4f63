"""The progress bar of a long library call or command."""

import sys

from tqdm import tqdm

DISPLAY_DELAY_SECONDS = 3.0  # a shorter call prints nothing
_LOG_INTERVAL_SECONDS = 30.0  # between updates, on a stream that is not redrawn
_BAR_FORMAT = "{percentage:3.0f}% |{bar:20}| {desc}, about {remaining} left"


def create_progress_bar(total: float, enabled: bool) -> tqdm:
    """Return a bar on standard error for `total` units of work."""
    is_interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        total=total,
        disable=not enabled,
        delay=DISPLAY_DELAY_SECONDS,
        mininterval=0.2 if is_interactive else _LOG_INTERVAL_SECONDS,
        miniters=0,
        smoothing=0,
        leave=False,
        bar_format=_BAR_FORMAT,
    )
