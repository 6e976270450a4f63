"""The base class and input validation shared by the two scikit-learn estimators."""

from collections.abc import Iterable
from copy import copy
from math import isfinite
from numbers import Real
from threading import RLock
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from isokernels.kernels import Kernel
from isokernels.kernels.bandwidth import choose_bandwidth, compute_rms_distance
from isokernels.kernels.base import validate_bandwidth

# scikit-learn's input validation replaces the process's warning filters, which is not thread-safe.
SKLEARN_VALIDATION_LOCK = RLock()


class KernelEstimator(BaseEstimator):
    """An estimator whose `kernel` can be varied by a parameter search."""

    kernel: Kernel
    on_conflict: str

    def set_params(self, **params: Any) -> Self:
        """Set the parameters of this estimator.

        Parameters
        ----------
        **params
            Values by parameter name. `kernel__NAME` replaces the kernel with a modified copy.

        Returns
        -------
        self
            This estimator.

        Examples
        --------
        >>> from isokernels import HardMarginSVC
        >>> HardMarginSVC().set_params(kernel__bandwidth=10.0, C=1.0)
        HardMarginSVC(C=1.0, kernel=Laplace(bandwidth=10.0))
        """
        kernel_keys = [key for key in params if key.startswith("kernel__")]
        changes = {key.removeprefix("kernel__"): params.pop(key) for key in kernel_keys}
        super().set_params(**params)
        if changes:
            self.kernel = self.kernel.replace_params(**changes)
        return self

    def resolve_kernel(self, X: np.ndarray) -> Kernel:
        """Return a copy of the kernel, with its bandwidth chosen from X if it is None.

        Parameters
        ----------
        X : ndarray of shape (p, d)
            The training points.

        Returns
        -------
        Kernel
            A copy, so that modifying `kernel` in place does not affect a fitted model.

        Examples
        --------
        >>> import numpy as np
        >>> from isokernels import HardMarginSVC
        >>> HardMarginSVC().resolve_kernel(np.array([[0.0], [1.0], [2.0]]))
        Laplace(bandwidth=100.0)
        """
        self._validate_shared_params()
        kernel = self.kernel
        if kernel.bandwidth is not None:
            return copy(kernel)
        bandwidth = choose_bandwidth(kernel, compute_rms_distance(X), self._is_regularized())
        return kernel.replace_params(bandwidth=bandwidth)

    def _is_regularized(self) -> bool:
        raise NotImplementedError

    def _validate_shared_params(self) -> None:
        if not isinstance(self.kernel, Kernel):
            raise TypeError(
                f"kernel must be a kernel such as Laplace(bandwidth=100.0), not {self.kernel!r}"
            )
        validate_bandwidth(self.kernel.bandwidth)
        if self.on_conflict not in ("raise", "aggregate"):
            raise ValueError(
                f"on_conflict must be 'raise' or 'aggregate', not {self.on_conflict!r}"
            )

    def _validate_arrays(self, *arrays: Any, **options: Any) -> Any:
        with SKLEARN_VALIDATION_LOCK:
            return validate_data(self, *arrays, dtype=np.float64, **options)

    def _copy_fitted_attributes(self, fitted: Self) -> Self:
        """Copy a completed fit from `fitted`, so that a failed fit never modifies `self`."""
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(
            {key: value for key, value in vars(fitted).items() if key.endswith("_")}
        )
        return self


def is_finite_number(value: object) -> bool:
    """Return whether `value` is a finite real number, and not a boolean."""
    return isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)


def validate_sizes(sizes: Iterable[int], row_count: int) -> list[int]:
    """Return `sizes` as a list of increasing integers from 2 to `row_count`, or raise."""
    raw_sizes = list(sizes)
    train_sizes = [int(size) for size in raw_sizes]
    if not train_sizes or train_sizes != raw_sizes or train_sizes != sorted(set(train_sizes)):
        raise ValueError(f"sizes must be increasing integers, not {raw_sizes}")
    if train_sizes[0] < 2 or train_sizes[-1] > row_count:
        raise ValueError(
            f"sizes must lie between 2 and the {row_count} rows of X, not {train_sizes}"
        )
    return train_sizes
