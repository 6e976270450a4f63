"""The certificate that a decision function solves the hard-margin problem (Eq. 14 to 17)."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from isokernels.classification.decision import DecisionFunction

_MAX_EQUALITY_RESIDUAL = 1e-12


@dataclass(frozen=True)
class Certificate:
    """The residual of each optimality condition, over all training points."""

    smallest_alpha: float  # Eq. 14: must be positive
    support_residual: float  # Eq. 15: the largest |y f - 1| of a support vector
    equality_residual: float  # Eq. 16: |sum(alpha y)| / sum(alpha)
    margin_violation: float  # Eq. 17: 1 - min(y f)

    @classmethod
    def from_worst(cls, certificates: list[Self]) -> Self:
        """Return the worst value of each field among `certificates`."""
        alphas, *residuals = zip(*map(astuple, certificates), strict=True)
        return cls(min(alphas), *map(max, residuals))

    def is_satisfied(self, tol: float) -> bool:
        """Return whether all conditions hold, with the margins within `tol`."""
        return (
            self.smallest_alpha > 0
            and self.equality_residual <= _MAX_EQUALITY_RESIDUAL
            and self.support_residual <= tol
            and self.margin_violation <= tol
        )


@dataclass(frozen=True)
class Solution:
    """A decision function, with its support vectors and margins on the p training points."""

    function: DecisionFunction
    support: np.ndarray  # (n,) row indices of the support vectors
    margins: np.ndarray  # (p,) y f(x). Once certified, exact wherever it may be below 1

    def compute_certificate(self, y: np.ndarray) -> Certificate:
        """Return the residuals for the labels `y` of +1 or -1."""
        dual_coef = self.function.dual_coef
        return Certificate(
            smallest_alpha=float((dual_coef * y[self.support]).min()),
            support_residual=float(np.abs(self.margins[self.support] - 1).max()),
            equality_residual=float(abs(dual_coef.sum()) / np.abs(dual_coef).sum()),
            margin_violation=float(1 - self.margins.min()),
        )

    def is_certified(self, y: np.ndarray, tol: float) -> bool:
        """Return whether the certificate holds to `tol`, and rounding error is below `tol`."""
        return (
            self.compute_certificate(y).is_satisfied(tol)
            and self.function.estimate_rounding_error() < tol
        )
