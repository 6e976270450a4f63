"""Multiclass classification: one binary classifier for each pair of classes, and a vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from isokernels.classification.certificate import Certificate
from isokernels.classification.decision import DecisionFunction, has_small_bandwidth
from isokernels.kernels import Kernel
from isokernels.kernels.distances import split_range
from isokernels.kernels.operators import BlockedOperator


class BinarySolution(NamedTuple):
    """The classifier of one pair of classes, which is positive for the second class."""

    support: np.ndarray
    dual_coef: np.ndarray
    bias: float
    certificate: Certificate


def assemble_coefficients(
    solutions: Sequence[BinarySolution], support: np.ndarray, support_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return `SVC`'s `dual_coef_` and `intercept_`, from the pairs (0, 1), (0, 2), ...

    `support` lists the support vectors of all pairs by class, `support_counts[c]` of class c.
    """
    class_count, order = len(support_counts), np.argsort(support)
    sign = 1 if class_count == 2 else -1  # a multiclass SVC is positive for a pair's first class
    dual_coef = np.zeros((class_count - 1, len(support)))
    pairs = combinations(range(class_count), 2)
    for (first, second), solution in zip(pairs, solutions, strict=True):
        rows = np.where(solution.dual_coef < 0, second - 1, first)
        columns = order[np.searchsorted(support, solution.support, sorter=order)]
        dual_coef[rows, columns] = sign * solution.dual_coef
    return dual_coef, sign * np.array([solution.bias for solution in solutions])


@dataclass(frozen=True)
class OneVsOneFunction:
    """The decision functions of all pairs of k classes, in the layout of scikit-learn's `SVC`."""

    kernel: Kernel
    support_vectors: np.ndarray  # (n, d), grouped by class
    support_counts: np.ndarray  # (k,)
    dual_coef: np.ndarray  # (k - 1, n): each support vector's coefficient against each other class
    biases: np.ndarray  # (k (k - 1) / 2,)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Return the votes (m, k) for each class at the points X (m, d)."""
        k = len(self.support_counts)
        parts = split_range(len(X), 2**24 // k**2 + 1)
        return np.concatenate([count_votes(self._evaluate_pairs(X[rows]), k) for rows in parts])

    def _evaluate_pairs(self, X: np.ndarray) -> np.ndarray:
        """Return f (m, pairs), positive for a pair's first class. Entries are evaluated once."""
        use_kernel = has_small_bandwidth(self.kernel, self.support_vectors)
        compute_matrix, sign = (self.kernel, 1) if use_kernel else (self.kernel.variogram, -1)
        stops = np.cumsum(self.support_counts)
        sums = np.empty((len(stops), len(stops) - 1, len(X)))
        for index, members in enumerate(map(slice, stops - self.support_counts, stops)):
            operator = BlockedOperator(X, self.support_vectors[members], compute_matrix)
            sums[index] = operator.matvec(self.dual_coef[:, members].T).T
        first, second = np.triu_indices(len(stops), 1)
        return self.biases + sign * (sums[first, second - 1] + sums[second, first]).T


def create_decision_function(
    kernel: Kernel,
    support_vectors: np.ndarray,
    support_counts: np.ndarray,
    dual_coef: np.ndarray,
    intercept: np.ndarray,
) -> DecisionFunction | OneVsOneFunction:
    """Build the decision function from the fitted attributes of a `HardMarginSVC`."""
    if len(support_counts) <= 2:
        return DecisionFunction(kernel, support_vectors, dual_coef[0], float(intercept[0]))
    return OneVsOneFunction(kernel, support_vectors, support_counts, dual_coef, intercept)


def count_votes(pair_values: np.ndarray, class_count: int) -> np.ndarray:
    """Return each class's votes (m, k) from f (m, pairs), plus a tie-breaker below 1/3."""
    votes, confidence = np.zeros((2, len(pair_values), class_count))
    for f, (first, second) in zip(pair_values.T, combinations(range(class_count), 2), strict=True):
        votes[:, first] += f >= 0
        votes[:, second] += f < 0
        confidence[:, first] += f
        confidence[:, second] -= f
    return votes + confidence / (3 * (np.abs(confidence) + 1))
