"""The taper: extra realizations for the small sizes, which are the noisiest and the cheapest."""

from typing import NamedTuple


class RealizationRange(NamedTuple):
    """The realizations `range(first, stop)`, which train on the sizes up to `size`."""

    first: int
    stop: int
    size: int


def create_realization_ranges(
    sizes: tuple[int, ...], realization_count: int, taper: int
) -> list[RealizationRange]:
    """Return one range, plus `taper` levels that each stop two sizes earlier with 4x the total."""
    ranges = [RealizationRange(0, realization_count, sizes[-1])]
    for size in sizes[-3::-2][:taper]:
        ranges.append(RealizationRange(ranges[-1].stop, 4 * ranges[-1].stop, size))
    return ranges
