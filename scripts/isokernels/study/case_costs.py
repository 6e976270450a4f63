"""The time and memory of one realization of a case, in the train and the evaluate rule."""

from math import sqrt

from isokernels import theory
from isokernels.data.clouds import LabelledCloud
from isokernels.data.models import Sphere, Stripe, TeacherField
from isokernels.data.rough import Rough
from isokernels.kernels import Kernel
from isokernels.regression.solver_limits import estimate_iterative_float_count, is_iterated
from isokernels.study import classifier_costs
from isokernels.study.case import Case
from isokernels.study.costs import (
    MB,
    Cost,
    estimate_cholesky_cost,
    estimate_entry_cost,
    estimate_memory_cost,
)

# Nothing is known about another estimator, so these are those of a small network or forest.
_ESTIMATOR_SECONDS_PER_POINT, _ESTIMATOR_BYTES = 3e-4, 400 * MB
_NEIGHBOR_BATCH_COPIES = 2 * 4096  # rows


def estimate_training_cost(case: Case) -> Cost:
    """Estimate the cost of fitting all sizes of one realization."""
    p, d, cost = case.sizes[-1], case.feature_count, _estimate_data_cost(case, test_count=0)
    if case.kernel is None:
        return cost + Cost(_ESTIMATOR_SECONDS_PER_POINT * p, _ESTIMATOR_BYTES)
    if case.is_classification:
        return cost + _estimate_classifier_cost(case, case.kernel)
    if case.is_linear_student:
        m = case.test_points
        weights = estimate_memory_cost(5 * p * m, seconds=8e-11 * m * p**2)
        return cost + estimate_cholesky_cost(case.kernel, p, d) + weights
    if not is_iterated(p, d):
        return cost + estimate_cholesky_cost(case.kernel, p, d)
    seconds = (1e-9 * estimate_entry_cost(case.kernel, d) + 1e-8) * p**2
    return cost + estimate_memory_cost(estimate_iterative_float_count(p) + p * d, seconds)


def estimate_evaluation_cost(case: Case) -> Cost:
    """Estimate the cost of the basic observables at all sizes of one realization."""
    p, m, d = case.sizes[-1], case.test_points, case.feature_count
    cost = _estimate_data_cost(case, m)
    if case.is_linear_student:
        assert case.teacher
        seconds = (3e-9 * estimate_entry_cost(case.teacher, d) + 4e-11 * m) * p**2
        cost += estimate_memory_cost(10 * p * m + 1200 * p, seconds)
        return cost + _estimate_field_cost(p + m, case.drawn_fields) if case.drawn_fields else cost
    if case.kernel is None:
        cost += Cost(0.1 * _ESTIMATOR_SECONDS_PER_POINT * m * len(case.sizes), _ESTIMATOR_BYTES)
    elif case.is_classification and not case.dataset:
        n = _estimate_support_vector_count(case, case.kernel, p)
        return cost + classifier_costs.estimate_measurement_cost(case.kernel, p, n, d, m)
    entry_cost = estimate_entry_cost(case.kernel, d) if case.kernel else 1 + d / 80
    float_count = (3 * m + _NEIGHBOR_BATCH_COPIES + 2 * p) * d + min(m * p, 2**24)
    return cost + estimate_memory_cost(float_count, seconds=8e-9 * entry_cost * m * p)


def _estimate_data_cost(case: Case, test_count: int) -> Cost:
    p, d, metadata = case.sizes[-1], case.feature_count, case.dataset
    if metadata:
        is_preprocessed = metadata.is_standardized or metadata.has_missing or case.data.components
        copy_count = 3 if is_preprocessed or metadata.categorical_columns else 1
        row_count = metadata.row_count + metadata.test_row_count + copy_count * p
        value_count = row_count * max(d, metadata.column_count)
        return estimate_memory_cost(value_count, seconds=1e-8 * value_count)
    cost = estimate_memory_cost(4 * (p + 4 * test_count) * d)
    if isinstance(case.data, TeacherField) and not case.is_linear_student:
        cost += _estimate_field_cost(p + case.test_points, field_count=1)
    return cost


def _estimate_field_cost(point_count: int, field_count: int) -> Cost:
    float_count = point_count**2 + 4 * point_count * field_count
    return estimate_memory_cost(float_count, seconds=1.5e-11 * point_count**3)


def _estimate_classifier_cost(case: Case, kernel: Kernel) -> Cost:
    class_count, d = case.dataset.class_count if case.dataset else 2, case.feature_count
    pair_size = max(2 * case.sizes[-1] // class_count, 2)
    if case.is_hard_margin and case.solver == "working_set":
        n = _estimate_support_vector_count(case, kernel, pair_size)
        cost = classifier_costs.estimate_working_set_cost(kernel, pair_size, n, d)
    else:
        cost = classifier_costs.estimate_full_matrix_cost(kernel, pair_size, d)
    if not case.dataset:
        return cost
    copies = estimate_memory_cost(2 * case.sizes[-1] * d)  # the estimator's and the solver's
    return copies + cost.repeat_serially(class_count * (class_count - 1) // 2)


def _estimate_support_vector_count(case: Case, kernel: Kernel, p: int) -> float:
    """Use Eq. 33, 37 and 39 with measured prefactors for a data model, and MNIST's for the rest."""
    if not isinstance(data := case.data, LabelledCloud):
        return min(0.5, 1.6 * p**-0.2) * p
    sigma = case.get_kernel_at(p).length_scale
    d, xi, is_box = data.dimension, min(kernel.xi, 1.9), data.density == "uniform"
    diameter = data.scale * (1.0 if is_box else 4.4)
    count = 1.08 * sqrt(d) * (1.6 - 0.6 * xi) * (0.85 if is_box else 1)
    smooth_slope = theory.predict_rough_size_law(d, xi).band_width
    count *= p ** max(1 + smooth_slope, 0.5)
    if isinstance(data, Rough):
        rough_slope = theory.predict_rough_size_law(d, xi, data.smoothness).band_width
        count *= 1 + min(data.amplitude, 1) * (p ** (rough_slope - smooth_slope) - 1)
    if isinstance(data, Sphere):
        count *= 1.6
    if isinstance(data, Stripe):
        count *= max(data.compression ** theory.predict_compression_law(d, xi).band_width, 0.05)
        if (n := len(data.interfaces)) > 1:
            s = max(theory.compute_interface_exponent(n, d, xi) or d + xi - 3, 0)
            relative_width = min(data.width / (0.65 * diameter), 1)
            count *= n * relative_width ** (-(d - 1) * s / (3 * d - 3 + xi))
    if kernel.positive_definite and sigma < data.scale:
        slope = min(theory.predict_intermediate_bandwidth_law(d, xi).band_width, 0)
        bulk_count = 0.12 * min(diameter / sigma, 1e6) ** min(d + 1.3, 20)
        count = count * (sigma / data.scale) ** slope + bulk_count
    # A flipped label makes support vectors of itself and of its neighbours.
    return min(count + (d + 3) * data.noise * p, p)
