"""`learning_curve`: the exponent of any scikit-learn estimator, on a data set or a data model."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, get_tags

from isokernels.classification.svc import HardMarginSVC
from isokernels.data.clouds import LabelledCloud
from isokernels.errors import ParameterError, format_argument_setting
from isokernels.estimators import KernelEstimator, validate_sizes
from isokernels.model_selection.curve_result import LearningCurve
from isokernels.model_selection.curve_runner import collect_curve, run_with_progress
from isokernels.model_selection.dataset_source import DatasetSource
from isokernels.model_selection.inputs import check_identifier_columns, concatenate_train_test
from isokernels.model_selection.leakage import create_splitter
from isokernels.model_selection.learners import EstimatorLearner, KernelLearner, Learner
from isokernels.model_selection.loop import CurveProblem, drop_infeasible_sizes
from isokernels.model_selection.metrics import create_metric
from isokernels.model_selection.model_source import ModelSource
from isokernels.model_selection.shared_learner import share_kernel_matrix
from isokernels.model_selection.splitters import TEST_POINTS, get_default_sizes
from isokernels.regression.regressor import RidgelessRegressor
from isokernels.study.case import Case
from isokernels.study.laws import predict_slope
from isokernels.study.measuring import ObservableMeasurer, get_observables, has_support_vectors
from isokernels.study.trials import Setup

_DEFAULT_MODEL_SIZES = (128, 256, 512, 1024, 2048, 4096)


def learning_curve(
    estimator: Any,
    X: Any,
    y: ArrayLike | None = None,
    sizes: Iterable[int] | None = None,
    realizations: int = 8,
    test: tuple[Any, ArrayLike] | None = None,
    random_state: int = 0,
    progress: bool = True,
    *,
    groups: ArrayLike | None = None,
    split: Literal["auto", "shuffle", "blocks"] = "auto",
    duplicates: Literal["auto", "keep", "merge"] = "auto",
    keep: Iterable[str | int] = (),
    scoring: str | None = None,
    observables: Iterable[str] = (),
    test_points: int | None = None,
    n_jobs: int | None = None,
) -> LearningCurve:
    """Measure the test error at several training-set sizes, and fit its exponent.

    Each realization trains on nested sets of rows, and tests on rows that it never trains on.

    Parameters
    ----------
    estimator : scikit-learn classifier, regressor or pipeline
        It is cloned, and a `random_state` that it leaves at None is seeded.
    X : array-like of shape (n_rows, n_features), or a data model
        Any input that `estimator` accepts. A data model, such as `Stripe(dimension=3)`, gives
        fresh points in each realization and an importance-sampled test error.
    y : array-like of shape (n_rows,) or (n_rows, n_targets), optional
        The targets. Omit it for a data model.
    sizes : iterable of int, optional
        Increasing numbers of training rows. The default is up to eight halvings of the rows that
        testing leaves, or 128 to 4,096 for a data model, from the first at which `estimator` fits.
    realizations : int, default=8
        The number of splits, or of samples of a data model.
    test : tuple (X_test, y_test), optional
        A separate test set. By default, rows are held out of `X`.
    random_state : int, default=0
        Equal values give equal splits, for every estimator and for a config's `seed`.
    progress : bool, default=True
        Whether a call of more than 3 seconds shows a bar on standard error.
    groups : array-like of shape (n_rows,), optional
        The subject of each row. A subject's rows stay on one side of every split.
    split : {"auto", "shuffle", "blocks"}, default="auto"
        "auto" shuffles the rows, unless it detects that they depend on each other and raises a
        `ValueError`. "shuffle" skips that check. "blocks" holds out contiguous blocks.
    duplicates : {"auto", "keep", "merge"}, default="auto"
        Whether equal rows are independent samples to keep, or accidental copies to merge.
    keep : iterable of str or int, optional
        Columns that are features although they number the rows.
    scoring : str, optional
        A scikit-learn scorer name. The error is 1 minus the score, or minus a ``neg_`` score. The
        default is the fraction of wrong labels, or the mean squared error.
    observables : iterable of str, optional
        Further observables to measure, such as "band_width".
    test_points : int, optional
        The maximum number of test points. The default is 4,096, or all of `test`.
    n_jobs : int, optional
        The number of single-threaded worker processes, or -1 for one per core. Results are the
        same for every value. By default, one process uses all the threads that BLAS is allowed.

    Returns
    -------
    LearningCurve
        The errors, with `beta`, its `interval`, a `floor` and forecasts.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from isokernels import learning_curve
    >>> curve = learning_curve(KNeighborsClassifier(1), *load_digits(return_X_y=True))
    >>> curve.table.p.tolist()[-3:]
    [337, 674, 1348]
    >>> bool(0.6 < curve.beta < 1.0)
    True
    """
    classify = _check_estimator(estimator)
    _check_integer("realizations", realizations, minimum=1)
    _check_integer("random_state", random_state, minimum=0)
    if test_points is not None:
        _check_integer("test_points", test_points, minimum=1)
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a nonzero integer or None, not {n_jobs!r}")
    observable_names = [observables] if isinstance(observables, str) else list(observables)
    source: DatasetSource | ModelSource
    try:
        metric = create_metric(scoring, classify)
        metric.select_response_method(estimator)
        if isinstance(X, LabelledCloud):
            _check_no_dataset_arguments(y=y, test=test, groups=groups)
            size_list = validate_sizes(
                _DEFAULT_MODEL_SIZES if sizes is None else sizes, sys.maxsize
            )
            test_counts = dict.fromkeys(size_list, test_points or TEST_POINTS)
            source, notes = ModelSource(X, random_state, test_counts), []
            train_points = source.create_sample(0, size_list).X
        else:
            options = {"groups": groups, "split": split, "duplicates": duplicates}
            source = _create_dataset_source(estimator, X, y, test, keep, options)
            test_count = test_points or source.splitter.test_row_count or TEST_POINTS
            source = replace(source, seed=random_state, test_count=test_count)
            size_list = _choose_dataset_sizes(source, sizes)
            train_points, notes = X, list(source.splitter.notes)

        learner = _create_learner(estimator, train_points, size_list, random_state)
        setup = _create_setup(estimator, learner, source, scoring)
        notes += [f"The kernel is {setup.kernel!r}"] if setup.kernel else []
        names = ["test_error", "chance_error", *observable_names]
        measure = ObservableMeasurer(setup, get_observables(setup, names))
        needs_labels_only = not observable_names and metric.response_methods == ("predict",)
        if (
            needs_labels_only
            and isinstance(learner, KernelLearner)
            and isinstance(source, DatasetSource)
        ):
            learner = share_kernel_matrix(learner, source, np.shape(X)[0], realizations)

        problem, finished = CurveProblem(source, learner, tuple(size_list)), list[Any]()
        if sizes is None and not learner.is_nested:
            problem, finished = drop_infeasible_sizes(problem, range(realizations), measure, n_jobs)
            if problem.sizes[0] > size_list[0]:
                notes.append(f"The estimator fails on fewer than {problem.sizes[0]:,} rows")
        measurements = run_with_progress(problem, realizations, measure, n_jobs, progress, finished)
    except ParameterError as error:
        raise ValueError(error.format_message(format_argument_setting)) from None
    return collect_curve(
        problem,
        measurements,
        name=type(estimator[-1] if isinstance(estimator, Pipeline) else estimator).__name__,
        scoring=metric.name,
        is_classification=classify,
        predicted_beta=_predict_beta(setup, problem.sizes),
        notes=tuple(notes),
    )


def _check_estimator(estimator: Any) -> bool:
    """Return whether `estimator` is a classifier, after checking that it is one or a regressor."""
    has_tags = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if has_tags and (is_classifier(estimator) or is_regressor(estimator)):
        return is_classifier(estimator)
    raise TypeError(f"estimator must be a scikit-learn classifier or regressor, not {estimator!r}")


def _check_integer(name: str, value: Any, minimum: int) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}, not {value!r}")


def _check_no_dataset_arguments(**arguments: Any) -> None:
    for name, value in arguments.items():
        if value is not None:
            hint = ". Pass the sizes by name, as sizes=[...]" if name == "y" else ""
            raise ValueError(f"{name} has no meaning for a data model, which samples its own{hint}")


def _create_dataset_source(
    estimator: Any, X: Any, y: Any, test: Any, keep: Iterable[str | int], options: dict[str, Any]
) -> DatasetSource:
    if y is None:
        raise ValueError("y is missing. Pass the targets, or a data model such as Stripe(3) as X")
    classify, is_pairwise = is_classifier(estimator), get_tags(estimator).input_tags.pairwise
    X, y, test_row_count = concatenate_train_test(X, y, test, classify)
    train_count = len(y) - test_row_count
    if is_pairwise:
        X = np.asarray(X)
    else:
        check_identifier_columns(estimator, X, y, train_count, keep)
    if options["groups"] is not None:
        options = options | {"groups": _encode_groups(options["groups"], train_count, len(y))}
    splitter = create_splitter(
        X, y, classify=classify, test_row_count=test_row_count, is_pairwise=is_pairwise, **options
    )
    return DatasetSource(X, y, splitter, seed=0, test_count=TEST_POINTS, is_pairwise=is_pairwise)


def _encode_groups(groups: ArrayLike, train_count: int, row_count: int) -> np.ndarray:
    """Return an integer for each row. Test rows without groups are each a group of their own."""
    values = np.asarray(groups)
    if values.shape not in ((train_count,), (row_count,)):
        raise ValueError(f"groups has shape {values.shape}, but X has {train_count:,} rows")
    codes = pd.factorize(values)[0]
    if codes.min() < 0:
        raise ValueError(f"groups is missing in row {codes.argmin()}")
    return np.concatenate([codes, codes.max() + 1 + np.arange(row_count - len(codes))])


def _choose_dataset_sizes(source: DatasetSource, sizes: Iterable[int] | None) -> list[int]:
    if sizes is None:
        return list(get_default_sizes(source.splitter.default_train_size))
    size_list = validate_sizes(sizes, sys.maxsize)
    source.splitter.validate_train_size(size_list[-1])
    return size_list


def _create_learner(estimator: Any, train_points: Any, sizes: list[int], seed: int) -> Learner:
    """Wrap a clone of `estimator`. A bandwidth is chosen once, for all sizes and realizations."""
    template = clone(estimator)
    if isinstance(template, KernelEstimator):
        template.kernel = template.resolve_kernel(check_array(train_points, dtype=float))
    if type(template) not in (HardMarginSVC, RidgelessRegressor):
        return EstimatorLearner(template, seed)
    params = template.get_params(deep=False)
    return KernelLearner(
        dict.fromkeys(sizes, params.pop("kernel")), is_classifier(template), params
    )


def _create_setup(
    estimator: Any, learner: Learner, source: DatasetSource | ModelSource, scoring: str | None
) -> Setup:
    classify, data = is_classifier(estimator), getattr(source, "data", None)
    is_binary = isinstance(source, ModelSource) or (classify and len(np.unique(source.y)) == 2)
    kernel = next(iter(learner.kernels.values())) if isinstance(learner, KernelLearner) else None
    return Setup(
        data=data,
        kernel=kernel,
        is_classification=classify,
        has_classes=classify or data is not None,
        has_support_vectors=is_binary and has_support_vectors(type(estimator)),
        is_hard_margin=kernel is not None and classify and estimator.C is None,
        scoring=scoring,
    )


def _predict_beta(setup: Setup, sizes: tuple[int, ...]) -> float | None:
    if setup.data is None or not setup.is_hard_margin:
        return None
    case = Case(
        task="classification",
        data=setup.data,
        kernel=setup.kernel,
        sizes=sizes,
        scoring=setup.scoring,
    )
    slope = predict_slope(case, "test_error", "p")
    return None if slope is None else -slope
