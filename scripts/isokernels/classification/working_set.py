"""The working-set loop: solve on the points of lowest margin, check the others, and repeat.

The strategies differ in how they solve a working set:

- `training.LibsvmStrategy`: by libsvm, when there are few support vectors.
- `refine.ApproximateRefinement`: by an active-set method that stops early.
- `refine.CertifiedRefinement`: by an active-set method, to the tolerance.
- `shared_matrix.SharedMatrixStrategy`: by libsvm, on rows of a precomputed matrix.
"""

from typing import Protocol, TypeVar

import numpy as np

from isokernels.classification.margins import find_lowest

SolutionT = TypeVar("SolutionT")


class WorkingSetStrategy(Protocol[SolutionT]):
    """The three steps of one round. A solution holds the support vectors and all margins."""

    max_rounds: int

    def select_rows(self, solution: SolutionT) -> np.ndarray:
        """Return the row indices of the next working set."""

    def solve_rows(self, solution: SolutionT, rows: np.ndarray) -> SolutionT:
        """Return the solution on `rows`. Its margins may be out of date."""

    def check_margins(self, solution: SolutionT) -> tuple[SolutionT, bool]:
        """Return `solution` with updated margins, and whether it has converged."""


def run_working_set_loop(
    strategy: WorkingSetStrategy[SolutionT], warm_start: SolutionT
) -> tuple[SolutionT, bool]:
    """Return the last solution, and whether it converged within `strategy.max_rounds`."""
    solution = warm_start
    for _ in range(strategy.max_rounds):
        rows = strategy.select_rows(solution)
        solution, has_converged = strategy.check_margins(strategy.solve_rows(solution, rows))
        if has_converged:
            return solution, True
    return solution, False


def select_support_and_lowest(support: np.ndarray, margins: np.ndarray, size: int) -> np.ndarray:
    """Return `size` sorted row indices: all of `support`, and the others of lowest margin."""
    priorities = margins.copy()
    priorities[support] = -np.inf
    return find_lowest(priorities, size)
