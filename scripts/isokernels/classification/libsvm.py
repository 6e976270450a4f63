"""libsvm on a precomputed matrix. All use of scikit-learn's private API is in this module."""

from collections.abc import Callable
from threading import Thread
from typing import Any

import numpy as np
import sklearn
from sklearn.svm import SVC

from isokernels.estimators import SKLEARN_VALIDATION_LOCK
from isokernels.kernels import Kernel
from isokernels.kernels.distances import compute_extent, compute_pairwise
from isokernels.limits import PrecisionError

HARD_MARGIN_C = 1e20

# Iterations times points that libsvm completes within about a second, at worst.
_MAX_UNINTERRUPTIBLE_WORK = 2e8
_POLL_INTERVAL_SECONDS = 0.1


def compute_normalized_matrix(kernel: Kernel, X: np.ndarray) -> tuple[np.ndarray, float]:
    """Return (K - K(0)) / unit among X (p, d), whose entries are of order 1, and `unit`.

    The solution is the same as with K (Eq. 16), but libsvm rounds the matrix to float32, in which
    K is constant for a large bandwidth.
    """
    extent = compute_extent(X)
    if not 1e-140 < extent / kernel.length_scale < 1e140:
        raise PrecisionError(
            f"X has an extent of {extent:g} and bandwidth={kernel.length_scale:g}, so the scaled "
            "squared distances are outside the range of float64. Rescale X."
        )
    unit = kernel.evaluate_variogram_at(extent)

    def evaluate_normalized(s: np.ndarray) -> np.ndarray:
        return np.multiply(kernel.evaluate_variogram(s), -1 / unit, out=s)

    return compute_pairwise(evaluate_normalized, X, None, kernel.length_scale), unit


def run_libsvm(
    matrix: np.ndarray, y: np.ndarray, C: float, tol: float, iterations_per_point: int
) -> tuple[np.ndarray, float]:
    """Return the dual coefficients (p,) and the bias for `matrix` (p, p) and y of +1 or -1.

    At the iteration limit the current iterate is returned, so the caller must check the result.
    """
    max_iter = iterations_per_point * max(len(y), 100)
    svc = _BinarySVC(kernel="precomputed", C=C, tol=tol, max_iter=max_iter)
    with (
        SKLEARN_VALIDATION_LOCK,
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        svc.fit(matrix, y > 0)
    dual_coef = np.zeros(len(y))
    dual_coef[svc.support_] = svc.dual_coef_[0]
    return dual_coef, float(svc.intercept_[0])


class _BinarySVC(SVC):
    def _warn_from_fit_status(self) -> None:
        """Do not warn at the iteration limit. A warning filter would affect other threads."""

    def _validate_targets(self, y: np.ndarray) -> np.ndarray:
        """Assume that `y` has both boolean values. Checking takes a fifth of a small fit."""
        self.classes_, self.class_weight_ = np.array([False, True]), np.ones(2)
        return y.astype(float)

    def _dense_fit(self, X: np.ndarray, *args: Any, **kwargs: Any) -> None:
        """Call libsvm, which ignores signals, from a worker thread if it may run for long."""
        fit = super()._dense_fit
        if self.max_iter * len(X) <= _MAX_UNINTERRUPTIBLE_WORK:
            fit(X, *args, **kwargs)
        else:
            _run_interruptibly(lambda: fit(X, *args, **kwargs))


def _run_interruptibly(function: Callable[[], None]) -> None:
    """Run `function` in a daemon thread and wait, so that this thread can handle Ctrl-C.

    After an interrupt, the daemon thread runs until `function` returns or the process exits.
    """
    errors: list[Exception] = []

    def run_function() -> None:
        try:
            function()
        except Exception as error:
            errors.append(error)

    worker = Thread(target=run_function, name="libsvm", daemon=True)
    worker.start()
    while worker.is_alive():
        worker.join(_POLL_INTERVAL_SECONDS)  # the signal may be delivered to another thread
    if errors:
        raise errors[0]
