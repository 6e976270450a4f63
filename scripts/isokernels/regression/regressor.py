"""Kernel regression as a scikit-learn estimator."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from isokernels.duplicates import compute_group_means, group_duplicates
from isokernels.estimators import KernelEstimator, is_finite_number, validate_sizes
from isokernels.kernels import Kernel, Laplace
from isokernels.kernels.products import multiply_kernel_matrix
from isokernels.regression.nested import solve_nested_targets

_MAX_DIRECT_FIT_SIZE = 20_000  # rows in `fit`, whose Cholesky factor then takes 3.2 GB


class RidgelessRegressor(RegressorMixin, KernelEstimator):
    """Fit kernel regression, by default as an interpolant with no ridge and no jitter.

    The prediction is f(x) = m + k(x) . (K + ridge)^-1 (y - m), where m is the mean of y.

    Parameters
    ----------
    kernel : Kernel, default=Laplace()
        A positive definite isotropic kernel. If its bandwidth is None, one is chosen from the data.
    ridge : float, default=0.0
        The regularization, as `alpha` in `sklearn.kernel_ridge.KernelRidge`.
    on_conflict : {"raise", "aggregate"}, default="raise"
        How `ridge=0` handles rows with equal features and different targets. "raise" raises
        `ValueError`. "aggregate" gives the limit of a vanishing ridge: f interpolates the mean
        target of each point, and m is the mean over all rows, duplicates included.

    Attributes
    ----------
    kernel_ : Kernel
        The kernel of the fit, with its bandwidth.
    X_fit_ : ndarray of shape (n, d)
        The training points. If `ridge` is 0, duplicates are merged.
    support_ : ndarray of shape (n,)
        The indices in X of the rows `X_fit_`.
    dual_coef_ : ndarray of shape (n,) or (n, k)
        (K + ridge)^-1 (y - m).
    intercept_ : float or ndarray of shape (k,)
        The mean target m.

    Examples
    --------
    >>> from isokernels import RidgelessRegressor
    >>> model = RidgelessRegressor().fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 4.0])
    >>> model.predict([[1.0], [1.5]]).round(2)
    array([1. , 2.5])
    """

    def __init__(
        self, kernel: Kernel = Laplace(), ridge: float = 0.0, on_conflict: str = "raise"
    ) -> None:
        self.kernel = kernel
        self.ridge = ridge
        self.on_conflict = on_conflict

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the regressor.

        Parameters
        ----------
        X : array-like of shape (p, d)
            The training points.
        y : array-like of shape (p,) or (p, k)
            One or k numeric targets.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If equal rows have different targets, unless `ridge` or `on_conflict` allows it.
        PrecisionError
            If the kernel matrix is singular in float64.

        Examples
        --------
        >>> from isokernels import RidgelessRegressor
        >>> model = RidgelessRegressor().fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
        >>> float(model.intercept_)
        2.0
        """
        template = copy(self)
        points, targets = template._validate_inputs(X, y)
        allow_iterative = len(points) > _MAX_DIRECT_FIT_SIZE
        (model,) = template._fit_sizes(points, targets, [len(points)], allow_iterative)
        return self._copy_fitted_attributes(model)

    def fit_nested(self, X: ArrayLike, y: ArrayLike, sizes: Iterable[int]) -> Iterator[Self]:
        """Fit a new model on X[:p], y[:p] for each p in `sizes`, leaving this one unchanged.

        All sizes together cost about as much as the largest.

        Parameters
        ----------
        X : array-like of shape (n, d)
            The training points, in random order.
        y : array-like of shape (n,) or (n, k)
            One or k numeric targets.
        sizes : iterable of int
            Increasing training set sizes, from 2 to n.

        Returns
        -------
        iterator of RidgelessRegressor
            One fitted model for each size. A bandwidth of None is chosen at the largest size.

        Examples
        --------
        >>> from isokernels import RidgelessRegressor
        >>> models = RidgelessRegressor().fit_nested([[0.0], [2.0], [1.0]], [0, 4, 1], [2, 3])
        >>> [round(float(model.predict([[1.0]])[0]), 2) for model in models]
        [2.0, 1.0]
        """
        template = clone(self)
        points, targets = template._validate_inputs(X, y)
        train_sizes = validate_sizes(sizes, len(points))
        points, targets = points[: train_sizes[-1]], targets[: train_sizes[-1]]
        return template._fit_sizes(points, targets, train_sizes, allow_iterative=True)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        X : array-like of shape (m, d)
            The points to predict at.

        Returns
        -------
        ndarray of shape (m,) or (m, k)
            The predictions, in the units of y.

        Examples
        --------
        >>> from isokernels import RidgelessRegressor
        >>> model = RidgelessRegressor().fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
        >>> model.predict([[0.5], [2.0]]).round(2)
        array([1., 4.])
        """
        check_is_fitted(self, "dual_coef_")
        points = self._validate_arrays(X, reset=False)
        return self.intercept_ + multiply_kernel_matrix(
            self.kernel_, points, self.X_fit_, self.dual_coef_
        )

    def _validate_inputs(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return X and y in float64, with a single target column flattened."""
        self._validate_shared_params()
        if not (is_finite_number(self.ridge) and self.ridge >= 0):
            raise ValueError(f"ridge must be a number, 0 or more, not {self.ridge!r}")
        points, raw_targets = self._validate_arrays(X, y, order="C", multi_output=True)
        try:
            targets = np.array(raw_targets, float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"y must contain only numbers: {error}") from None
        if not (is_finite := np.isfinite(targets)).all():
            row = np.argwhere(~is_finite)[0, 0]
            raise ValueError(f"y is missing or infinite in row {row}. Remove that row.")
        return points, targets[:, 0] if targets.shape[1:] == (1,) else targets

    def _fit_sizes(
        self, X: np.ndarray, y: np.ndarray, sizes: list[int], allow_iterative: bool
    ) -> Iterator[Self]:
        """Return lazy fits on X[:p], y[:p] for each p in `sizes`."""
        rows, group_ids = np.arange(len(X)), None
        if not self.ridge:
            groups = group_duplicates(X)
            rows = np.sort(groups.unique_rows)
            if self.on_conflict == "aggregate":
                group_ids = groups.first_occurrences
            else:
                groups.require_no_conflicts(y, "targets")
        prefixes = [y[:p] if group_ids is not None else y[rows[rows < p]] for p in sizes]
        means = [prefix.mean(axis=0) for prefix in prefixes]
        targets = [prefix - mean for prefix, mean in zip(prefixes, means, strict=True)]
        if group_ids is not None:
            targets = [compute_group_means(group_ids[: len(prefix)], prefix) for prefix in targets]

        points = X[rows]  # a copy, since the caller may modify X between the fits
        self.kernel_ = self.resolve_kernel(points)
        solutions = solve_nested_targets(self.kernel_, points, targets, self.ridge, allow_iterative)
        return (
            copy(self)._set_solution(points, rows, dual_coef, mean)
            for dual_coef, mean in zip(solutions, means, strict=True)
        )

    def _set_solution(
        self, X: np.ndarray, rows: np.ndarray, dual_coef: np.ndarray, mean: np.ndarray
    ) -> Self:
        self.X_fit_, self.support_ = X[: len(dual_coef)], rows[: len(dual_coef)]
        self.dual_coef_, self.intercept_ = dual_coef, mean
        return self

    def _is_regularized(self) -> bool:
        return bool(self.ridge)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
