"""The Student's error on a Teacher, a Gaussian field of the first `d_parallel` coordinates."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from isokernels.duplicates import find_unique_rows
from isokernels.kernels import Kernel
from isokernels.kernels.distances import compute_pairwise, split_range, validate_points
from isokernels.limits import EPS, PrecisionError, require_memory
from isokernels.linalg import factorize_pivoted_cholesky
from isokernels.regression.cholesky import CholeskySolver, Weights, require_positive_definite

_MAX_RELATIVE_ROUNDING_ERROR = 0.01  # of a mean error
_FIELD_VARIANCE_TOLERANCE = 1e-14  # the variance that a sampled field omits


def teacher_averaged_error(
    teacher: Kernel,
    student: Kernel,
    X_train: ArrayLike,
    X_test: ArrayLike,
    d_parallel: int | None = None,
) -> np.ndarray:
    """Compute the squared error of ridgeless regression, averaged exactly over Teacher fields.

    Parameters
    ----------
    teacher : Kernel
        The covariance of the Gaussian random field that is the target function.
    student : Kernel
        The kernel of the regression.
    X_train : array-like of shape (p, d)
        The training points. Duplicates are merged.
    X_test : array-like of shape (m, d)
        The test points.
    d_parallel : int or None, default=None
        The number of leading coordinates that the Teacher depends on. None means all.

    Returns
    -------
    ndarray of shape (m,)
        The mean squared error at each test point, for a field of unit variance.

    Raises
    ------
    PrecisionError
        If rounding could change the mean of the result by more than 1%.

    Examples
    --------
    >>> from isokernels import Laplace, teacher_averaged_error
    >>> kernel = Laplace(bandwidth=1.0)
    >>> teacher_averaged_error(kernel, kernel, [[0.0], [1.0]], [[0.25], [1.0]]).round(4)
    array([0.3535, 0.    ])
    """
    train, test = validate_points(X_train, "X_train"), validate_points(X_test, "X_test")
    d = train.shape[1]
    if test.shape[1] != d:
        raise ValueError(
            f"X_train has {d} coordinates and X_test has {test.shape[1]}. They must be equal."
        )
    if d_parallel is not None and not (isinstance(d_parallel, Integral) and 1 <= d_parallel <= d):
        raise ValueError(f"d_parallel must be an integer from 1 to {d}, not {d_parallel!r}")
    require_positive_definite(teacher)
    train = train[find_unique_rows(train)]
    p, m = len(train), len(test)
    require_memory(p**2 + 4 * p * m, f"regression with {p:,} training and {m:,} test points")

    # The error at a training point is exactly 0, which the formula gives only up to rounding.
    train_keys = {row.tobytes() for row in train + 0.0}
    is_new = np.array([row.tobytes() not in train_keys for row in test + 0.0])
    errors = np.zeros(m)
    if is_new.any():
        weights = CholeskySolver(student, train).compute_weights(test[is_new], [p])
        (errors[is_new],) = compute_averaged_errors(
            teacher, train[:, :d_parallel], test[is_new, :d_parallel], weights
        )
    return errors


def compute_averaged_errors(
    teacher: Kernel, X: np.ndarray, X_test: np.ndarray, weights_by_size: list[Weights]
) -> list[np.ndarray]:
    """Return, for each prefix of X, the mean over Teachers of the squared errors (m,) at X_test.

        error(x) = (1 - sum w)^2 + 2 w.g(x) - w.G w,    with G = 1 - K_T and g(x) = G(x, X).

    The usual form K(0) - 2 w.k + w.K w is equal, but cancellation limits it to about 1e-16.
    """
    m = len(X_test)
    stacks = [np.hstack([weights.values, weights.perturbed]) for weights in weights_by_size]
    g_test = teacher.variogram(X, X_test)
    errors_by_size = []
    for w, quadratic in zip(stacks, _compute_quadratic_forms(teacher, X, stacks), strict=True):
        perturbed_count = w.shape[1] - m
        g = np.hstack([g_test[: len(w)], g_test[: len(w), :perturbed_count]])
        errors = (1 - w.sum(axis=0)) ** 2 + 2 * np.einsum("ij,ij->j", w, g) - quadratic

        # sqrt(G) is a metric, so G_ij <= 2 (g_i + g_j) bounds the magnitude of the summed terms.
        abs_w = np.abs(w[:, :m])
        magnitudes = (2 + 4 * abs_w.sum(axis=0)) * np.einsum("ij,ij->j", abs_w, g[:, :m])
        changes = np.abs(errors[m:] - errors[:perturbed_count])
        if not (
            4 * EPS * magnitudes.sum() <= _MAX_RELATIVE_ROUNDING_ERROR * errors[:m].sum()
            and changes.sum() <= _MAX_RELATIVE_ROUNDING_ERROR * errors[:perturbed_count].sum()
        ):
            raise _create_precision_error(len(w), errors[:m].mean())
        errors_by_size.append(np.maximum(errors[:m], 0))
    return errors_by_size


def _compute_quadratic_forms(
    teacher: Kernel, X: np.ndarray, stacks: list[np.ndarray]
) -> list[np.ndarray]:
    """Return w.G w for each column w of each stack, in one pass over the lower triangle of G."""
    totals = [np.zeros(w.shape[1]) for w in stacks]
    for rows in split_range(len(X), 384):
        G = teacher.variogram(X[rows], X[: rows.stop])
        G[:, rows] /= 2
        for w, total in zip(stacks, totals, strict=True):
            stop = min(rows.stop, len(w))
            if stop > rows.start:
                product = G[: stop - rows.start, :stop] @ w[:stop]
                total += 2 * np.einsum("ij,ij->j", w[rows], product)
    return totals


def sample_fields(
    teacher: Kernel, X: np.ndarray, field_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the values (n, field_count) of independent Teacher fields at the points X (n, d).

    A smooth Teacher's covariance is singular in float64. Pivoted Cholesky stops at its numerical
    rank, whereas jitter would add noise that no Student can learn.
    """
    matrix = compute_pairwise(teacher.evaluate_kernel, X, None, teacher.length_scale, mirror=False)
    factor, order = factorize_pivoted_cholesky(matrix, _FIELD_VARIANCE_TOLERANCE)
    noise = rng.standard_normal((len(factor), field_count))
    fields = np.empty((len(X), field_count))
    for part in split_range(len(X), 512):
        fields[order[part]] = np.triu(factor[:, part], -part.start).T @ noise
    return fields


def compute_sampled_errors(
    teacher: Kernel,
    X: np.ndarray,
    X_test: np.ndarray,
    weights_by_size: list[Weights],
    field_count: int,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Estimate `compute_averaged_errors` from `field_count` sampled fields, as the paper does."""
    fields = sample_fields(teacher, np.vstack([X, X_test]), field_count, rng)
    errors_by_size = []
    for weights in weights_by_size:
        train_values = fields[: len(weights.values)]
        predictions = weights.values.T @ train_values
        errors = np.square(predictions - fields[len(X) :]).mean(axis=1)
        changes = weights.perturbed.T @ train_values - predictions[: weights.perturbed.shape[1]]
        rounding_error = _FIELD_VARIANCE_TOLERANCE + np.square(changes).mean()
        if not rounding_error <= _MAX_RELATIVE_ROUNDING_ERROR * errors.mean():
            raise _create_precision_error(len(train_values), errors.mean())
        errors_by_size.append(errors)
    return errors_by_size


def _create_precision_error(p: int, error: float) -> PrecisionError:
    return PrecisionError(
        f"at p={p:,} the error, about {abs(error):.0e}, is below the precision limit of float64. "
        "Use less smooth kernels, smaller bandwidths or fewer points."
    )
