"""The geometry of a learned decision boundary near flat interfaces."""

import numpy as np

from isokernels.kernels.distances import find_nearest
from isokernels.study.trials import BandTrial

_TEST_POINTS_PER_HEIGHT = 16  # since finding one height takes about 7 evaluations of f
_MAX_HEIGHT = 30  # band widths on each side of the interface
_HEIGHT_TOLERANCE = 0.002  # band widths


def find_boundary_heights(trial: BandTrial) -> tuple[np.ndarray, np.ndarray]:
    """Return random points (m, d) on the interface, and the offsets (m,) in x_1 where f = 0."""
    from scipy.optimize.elementwise import find_root

    data, (interface,) = trial.data, trial.data.boundaries
    count = max(len(trial.X_test) // _TEST_POINTS_PER_HEIGHT, 32 * data.dimension)
    points = data.draw_at(np.full(count, interface), trial.sample.create_rng("heights"))
    width = data.compute_offset(trial.function.support_vectors).mean()

    def evaluate_at_heights(heights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return trial.function(np.column_stack([interface + heights, points[rows.astype(int), 1:]]))

    roots = find_root(
        evaluate_at_heights,
        (-_MAX_HEIGHT * width, _MAX_HEIGHT * width),
        args=(np.arange(count),),
        tolerances={"xatol": _HEIGHT_TOLERANCE * width},
    )
    clipped_heights = -np.sign(roots.f_bracket[0]) * _MAX_HEIGHT * width
    return points, np.where(roots.success, roots.x, clipped_heights)


def compute_enclosed_mass(trial: BandTrial, points: np.ndarray, heights: np.ndarray) -> float:
    """Compute the probability between the interface and `heights`, by the midpoint rule."""
    midpoints = np.column_stack([points[:, 0] + heights / 2, points[:, 1:]])
    return float(np.mean(np.abs(heights) * trial.data.density_along(midpoints)))


def compute_in_plane_spacings(trial: BandTrial) -> np.ndarray:
    """Compute each support vector's in-plane distance to the nearest one of its own interface."""
    points = trial.function.support_vectors
    interface_ids = np.abs(np.subtract.outer(points[:, 0], trial.data.boundaries)).argmin(axis=1)
    groups = [points[interface_ids == i, 1:] for i in np.unique(interface_ids)]
    return np.concatenate([find_nearest(group, group)[0] for group in groups if len(group) > 1])
