"""The hard-margin classifier as a scikit-learn estimator."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from isokernels.classification.certificate import Certificate, Solution
from isokernels.classification.pairs import (
    BinarySolution,
    assemble_coefficients,
    create_decision_function,
)
from isokernels.classification.soft_margin import solve_soft_margin
from isokernels.classification.training import solve_full_matrix, solve_nested
from isokernels.duplicates import group_duplicates, select_majority_rows
from isokernels.estimators import (
    SKLEARN_VALIDATION_LOCK,
    KernelEstimator,
    is_finite_number,
    validate_sizes,
)
from isokernels.kernels import Kernel, Laplace


class HardMarginSVC(ClassifierMixin, KernelEstimator):
    """Fit a support-vector classifier whose optimality is checked on every training point.

    This is the classifier of Eq. 12 to 17.

    Parameters
    ----------
    kernel : Kernel, default=Laplace()
        The isotropic kernel. If its bandwidth is None, one is chosen from the data. A parameter
        search can vary it, as in `kernel__bandwidth`.
    tol : float, default=1e-3
        No margin is below 1 - tol, and the margin of every support vector is within tol of 1.
    solver : {"working_set", "full"}, default="working_set"
        "working_set" stores no large matrix, except for high-dimensional data. "full" is
        scikit-learn's SVC on the p x p kernel matrix, with the same certificate.
    C : float or None, default=None
        The soft-margin penalty of `sklearn.svm.SVC`, or None for a hard margin. A soft margin
        stores the p x p kernel matrix.
    on_conflict : {"raise", "aggregate"}, default="raise"
        How a hard margin handles rows with equal features and different labels. "raise" raises
        `ValueError`. "aggregate" gives each point its most frequent label, and omits a point
        whose most frequent labels tie. It also accepts training rows of a single class, and
        predicts that class. If every point is tied, it predicts the most frequent class.

    Attributes
    ----------
    kernel_ : Kernel
        The kernel of the fit, with its bandwidth.
    classes_ : ndarray of shape (k,)
        The classes that can be predicted. More than two are fitted one-vs-one.
    support_ : ndarray of shape (n,)
        The indices in X of the support vectors, grouped by class.
    support_vectors_ : ndarray of shape (n, d)
        The rows `X[support_]`.
    n_support_ : ndarray of shape (k,)
        The number of support vectors of each class.
    dual_coef_ : ndarray of shape (k - 1, n)
        The coefficients alpha y, as in `sklearn.svm.SVC`. The paper calls them charges. The shape
        is (1, 0) for a single class.
    intercept_ : ndarray of shape (k (k - 1) / 2,)
        The biases, as in `sklearn.svm.SVC`, or [-1] for a single class.
    certificate_ : Certificate
        The residual of each optimality condition, at its worst over the pairs of classes.

    Examples
    --------
    >>> from isokernels import HardMarginSVC, Laplace
    >>> X, y = [[0.0], [1.0], [2.0], [3.0]], ["a", "a", "b", "b"]
    >>> HardMarginSVC(Laplace(bandwidth=100.0)).fit(X, y).predict([[1.2], [1.8]]).tolist()
    ['a', 'b']
    """

    classes_: np.ndarray

    def __init__(
        self,
        kernel: Kernel = Laplace(),
        tol: float = 1e-3,
        solver: str = "working_set",
        C: float | None = None,
        on_conflict: str = "raise",
    ) -> None:
        self.kernel = kernel
        self.tol = tol
        self.solver = solver
        self.C = C
        self.on_conflict = on_conflict

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the classifier. The order of the rows does not matter.

        Parameters
        ----------
        X : array-like of shape (p, d)
            The training points.
        y : array-like of shape (p,)
            Class labels of any type.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        ValueError
            If equal rows have different labels, unless `C` or `on_conflict` allows it.
        PrecisionError
            If float64 cannot give a solution that is accurate to `tol`.

        Examples
        --------
        >>> from isokernels import HardMarginSVC
        >>> model = HardMarginSVC().fit([[0.0], [1.0], [2.0], [3.0]], ["a", "a", "b", "b"])
        >>> model.classes_.tolist()
        ['a', 'b']
        """
        template = copy(self)
        points, class_ids = template._validate_inputs(X, y)
        rows, group_ids = self._find_training_rows(points, class_ids)
        # The solver starts from a prefix, which must contain both classes however rare one is.
        if other := int(np.argmax(class_ids[rows] != class_ids[rows[0]])):
            rows[[1, other]] = rows[[other, 1]]
        (model,) = template._fit_sizes(points, class_ids, rows, group_ids, [len(points)])
        return self._copy_fitted_attributes(model)

    def fit_nested(self, X: ArrayLike, y: ArrayLike, sizes: Iterable[int]) -> Iterator[Self]:
        """Fit a new model on X[:p], y[:p] for each p in `sizes`, leaving this one unchanged.

        All sizes together cost about as much as the largest.

        Parameters
        ----------
        X : array-like of shape (n, d)
            The training points, in random order.
        y : array-like of shape (n,)
            Class labels of any type.
        sizes : iterable of int
            Increasing training set sizes, from 2 to n.

        Returns
        -------
        iterator of HardMarginSVC
            One fitted model for each size. A bandwidth of None is chosen at the largest size.

        Examples
        --------
        >>> from isokernels import HardMarginSVC
        >>> X, y = [[0.0], [4.0], [1.0], [2.0]], [0, 1, 0, 1]
        >>> [int(m.predict([[1.8]])[0]) for m in HardMarginSVC().fit_nested(X, y, [2, 4])]
        [0, 1]
        """
        template = clone(self)
        points, class_ids = template._validate_inputs(X, y)
        train_sizes = validate_sizes(sizes, len(points))
        if self.on_conflict == "raise" and np.all(class_ids[: train_sizes[0]] == class_ids[0]):
            raise ValueError(
                f"the first sizes[0]={train_sizes[0]} rows have one class. Shuffle the rows, or "
                "increase sizes[0]."
            )
        points, class_ids = points[: train_sizes[-1]], class_ids[: train_sizes[-1]]
        rows, group_ids = self._find_training_rows(points, class_ids)
        return template._fit_sizes(points, class_ids, np.sort(rows), group_ids, train_sizes)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Evaluate the decision function f of Eq. 12.

        Parameters
        ----------
        X : array-like of shape (m, d)
            The points to predict at.

        Returns
        -------
        ndarray of shape (m,) or (m, k)
            f, positive for `classes_[1]`. With k > 2 classes, the votes for each class.

        Examples
        --------
        >>> from isokernels import HardMarginSVC
        >>> model = HardMarginSVC().fit([[0.0], [1.0], [2.0], [3.0]], ["a", "a", "b", "b"])
        >>> model.decision_function([[1.0], [2.0]]).round(2)
        array([-1.,  1.])
        """
        check_is_fitted(self, "function_")
        return self.function_(self._validate_arrays(X, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict class labels.

        Parameters
        ----------
        X : array-like of shape (m, d)
            The points to predict at.

        Returns
        -------
        ndarray of shape (m,)
            Elements of `classes_`.

        Examples
        --------
        >>> from isokernels import HardMarginSVC
        >>> model = HardMarginSVC().fit([[0.0], [1.0], [2.0], [3.0]], ["a", "a", "b", "b"])
        >>> model.predict([[0.5], [2.5]]).tolist()
        ['a', 'b']
        """
        values = self.decision_function(X)
        return self.classes_[values.argmax(axis=1) if values.ndim > 1 else (values > 0).astype(int)]

    def _validate_inputs(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Set `classes_`, and return X in float64 and the labels as indices into `classes_`."""
        self._validate_shared_params()
        if not (is_finite_number(self.tol) and 0 < self.tol < 1):
            raise ValueError(f"tol must be between 0 and 1, not {self.tol!r}")
        if self.solver not in ("working_set", "full"):
            raise ValueError(f"solver must be 'working_set' or 'full', not {self.solver!r}")
        if not (self.C is None or (is_finite_number(self.C) and self.C > 0)):
            raise ValueError(f"C must be above 0, or None for a hard margin, not {self.C!r}")
        points, labels = self._validate_arrays(X, y, order="C")
        self.classes_ = np.unique(labels)
        if len(self.classes_) == 1 and self.on_conflict == "raise":
            raise ValueError(f"y has one class, {self.classes_[0]}. Add rows of a second class.")
        if len(self.classes_) == 2:
            return points, (labels == self.classes_[1]).view(np.int8)
        with SKLEARN_VALIDATION_LOCK:
            check_classification_targets(labels)
        return points, np.searchsorted(self.classes_, labels)

    def _is_regularized(self) -> bool:
        return self.C is not None

    def _find_training_rows(
        self, X: np.ndarray, class_ids: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the training rows, and each row's first occurrence if labels must be aggregated.

        Duplicates are dropped if `C` is None. With a soft margin they act as sample weights.
        """
        if self.C is not None:
            return np.arange(len(X)), None
        groups = group_duplicates(X)
        if self.on_conflict == "aggregate" and len(groups.find_conflicts(class_ids)):
            return groups.unique_rows, groups.first_occurrences
        groups.require_no_conflicts(class_ids, "labels")
        return groups.unique_rows, None

    def _fit_sizes(
        self,
        X: np.ndarray,
        class_ids: np.ndarray,
        rows: np.ndarray,
        group_ids: np.ndarray | None,
        sizes: list[int],
    ) -> Iterator[Self]:
        """Return lazy fits on those `rows` that are below each of `sizes`, in the given order."""
        points = X.take(rows, axis=0)  # a copy, since the caller may modify X between the fits
        self.kernel_ = self.resolve_kernel(points)
        if group_ids is None:
            prefix_sizes = [int(np.count_nonzero(rows < size)) for size in sizes]
            return self._fit_prefixes(points, class_ids[rows], rows, prefix_sizes)
        positions = np.empty(len(X), int)
        positions[rows] = np.arange(len(rows))
        return self._fit_majority_labels(points, class_ids, positions[group_ids], sizes)

    def _fit_majority_labels(
        self, points: np.ndarray, class_ids: np.ndarray, point_ids: np.ndarray, sizes: list[int]
    ) -> Iterator[Self]:
        """Yield a fit for each size, where the caller's row i is at `points[point_ids[i]]`.

        A point's majority label can change with the size, so the fits are independent.
        """
        for size in sizes:
            rows = select_majority_rows(point_ids[:size], class_ids[:size])
            if not len(rows):
                yield copy(self)._set_constant(int(np.bincount(class_ids[:size]).argmax()))
                continue
            rows = rows[np.argsort(point_ids[rows])]
            yield from self._fit_prefixes(
                points[point_ids[rows]], class_ids[rows], rows, [len(rows)]
            )

    def _fit_prefixes(
        self, X: np.ndarray, class_ids: np.ndarray, rows: np.ndarray, sizes: list[int]
    ) -> Iterator[Self]:
        """Yield a fit on X[:p] for each p in `sizes`, where X[i] is the caller's row `rows[i]`."""
        single_class_size = int(np.argmax(class_ids != class_ids[0])) or len(X)
        for size in sizes:
            if size <= single_class_size:
                yield copy(self)._set_constant(class_ids[0])
        if not (sizes := [size for size in sizes if size > single_class_size]):
            return
        if len(self.classes_) == 2:
            by_size: Iterable[list[BinarySolution]] = (
                [solution] for solution in self._solve_binary(X, 2.0 * class_ids - 1, sizes)
            )
        else:
            by_size = self._solve_one_vs_one(X, class_ids, sizes)
        for solutions in by_size:
            yield copy(self)._set_solutions(solutions, X, class_ids, rows)

    def _solve_one_vs_one(
        self, X: np.ndarray, class_ids: np.ndarray, sizes: list[int]
    ) -> list[list[BinarySolution]]:
        """Return, for each size, the solution of each pair of classes present in that prefix."""
        by_size: list[list[BinarySolution]] = [[] for _ in sizes]
        present, first_rows = np.unique(class_ids, return_index=True)
        # Pairs form the outer loop, so that only one pair's points are copied at a time.
        for (first, second), pair_first_rows in zip(
            combinations(present, 2), combinations(first_rows, 2), strict=True
        ):
            members = np.flatnonzero((class_ids == first) | (class_ids == second))
            start = int(np.searchsorted(sizes, max(pair_first_rows), side="right"))
            signs = np.where(class_ids[members] == second, 1.0, -1.0)
            pair_sizes = np.searchsorted(members, sizes[start:]).tolist()
            for solutions, solution in zip(
                by_size[start:], self._solve_binary(X[members], signs, pair_sizes), strict=True
            ):
                solutions.append(solution._replace(support=members[solution.support]))
        return by_size

    def _solve_binary(
        self, X: np.ndarray, y: np.ndarray, sizes: list[int]
    ) -> Iterator[BinarySolution]:
        """Yield the solution on X[:p] for each p in `sizes`, with labels y of +1 or -1."""
        kernel, C, tol = self.kernel_, self.C, self.tol
        solutions: Iterator[Solution]
        if C is not None:
            solutions = (solve_soft_margin(kernel, X[:p], y[:p], C, tol) for p in sizes)
        elif self.solver == "full":
            solutions = (solve_full_matrix(kernel, X[:p], y[:p], tol) for p in sizes)
        else:
            solutions = solve_nested(kernel, X, y, sizes, tol)
        for solution in solutions:
            function, certificate = solution.function, solution.compute_certificate(y)
            yield BinarySolution(solution.support, function.dual_coef, function.bias, certificate)

    def _set_solutions(
        self,
        solutions: list[BinarySolution],
        X: np.ndarray,
        class_ids: np.ndarray,
        rows: np.ndarray,
    ) -> Self:
        """Set the fitted attributes from the solution of each pair of classes."""
        support = np.unique(np.concatenate([solution.support for solution in solutions]))
        support = support[np.lexsort((rows[support], class_ids[support]))]
        present, counts = np.unique(class_ids[support], return_counts=True)
        self.classes_, self.n_support_ = self.classes_[present], counts.astype(np.int32)
        self.support_, self.support_vectors_ = rows[support].astype(np.int32), X[support]
        self.dual_coef_, self.intercept_ = assemble_coefficients(solutions, support, counts)
        self.certificate_ = Certificate.from_worst([solution.certificate for solution in solutions])
        points, dual_coef = self.support_vectors_, self.dual_coef_
        if len(solutions) == 1:  # sum in the solver's order, which is independent of the rows'
            points, dual_coef = X[solutions[0].support], solutions[0].dual_coef[None]
        self.function_ = create_decision_function(
            self.kernel_, points, counts, dual_coef, self.intercept_
        )
        return self

    def _set_constant(self, class_id: int) -> Self:
        """Set the fitted attributes of a model that always predicts `classes_[class_id]`."""
        self.classes_, self.n_support_ = self.classes_[[class_id]], np.zeros(1, np.int32)
        self.support_ = np.empty(0, np.int32)
        self.support_vectors_ = np.empty((0, self.n_features_in_))
        self.dual_coef_, self.intercept_ = np.empty((1, 0)), np.array([-1.0])
        self.certificate_ = Certificate(np.inf, 0.0, 0.0, 0.0)
        self.function_ = create_decision_function(
            self.kernel_, self.support_vectors_, self.n_support_, self.dual_coef_, self.intercept_
        )
        return self
