import mpmath
import numpy as np
import pytest

from isokernels import Gaussian, Laplace, Matern, PrecisionError, teacher_averaged_error
from isokernels.regression.cholesky import CholeskySolver
from isokernels.regression.teacher import (
    compute_averaged_errors,
    compute_sampled_errors,
    sample_fields,
)

UNIT_VECTORS = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [-0.6, 0, 0.8]]


def sample_sphere(count, dimension, rng):
    X = rng.standard_normal((count, dimension + 1))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("train", "test", "nu", "sigma", "expected", "rtol"),
    [
        ([[0], [1]], [0.25], 0.5, 1, 0.35351790983185944, 1e-12),
        (UNIT_VECTORS, [0.48, 0.6, 0.64], 1.5, 2, 0.056155937356544463, 1e-12),
        ([[0], [1e-4]], [5e-5], 4, 1, 1.8229166513237858e-17, 1e-6),
    ],
)
def test_error_matches_60_digit_arithmetic(train, test, nu, sigma, expected, rtol):
    actual = teacher_averaged_error(Matern(nu, sigma), Laplace(sigma), train, [test], d_parallel=1)
    np.testing.assert_allclose(actual, [expected], rtol=rtol)


def test_every_prefix_matches_direct_formula(rng):
    X, Z = sample_sphere(900, 3, rng), sample_sphere(20, 3, rng)
    teacher, student, sizes = Matern(0.7, 2.0), Laplace(2.0), [50, 384, 500, 900]
    weights = CholeskySolver(student, X).compute_weights(Z, sizes)
    errors_by_size = compute_averaged_errors(teacher, X[:, :2], Z[:, :2], weights)
    for p, errors in zip(sizes, errors_by_size, strict=True):
        w = np.linalg.solve(student(X[:p]), student(X[:p], Z))
        k, K = teacher(X[:p, :2], Z[:, :2]), teacher(X[:p, :2])
        np.testing.assert_allclose(errors, 1 - 2 * (w * k).sum(0) + (w * (K @ w)).sum(0), rtol=1e-8)


@pytest.mark.parametrize("nu", [0.5, 4.0])
def test_sampled_errors_match_exact_mean(nu, rng):
    X, Z, teacher = sample_sphere(600, 2, rng), sample_sphere(40, 2, rng), Matern(nu, 2.0)
    weights = CholeskySolver(Laplace(2.0), X).compute_weights(Z, [100, 600])
    exact = compute_averaged_errors(teacher, X[:, :1], Z[:, :1], weights)
    sampled = compute_sampled_errors(teacher, X[:, :1], Z[:, :1], weights, 4000, rng)
    np.testing.assert_allclose(sampled, exact, rtol=5 * np.sqrt(2 / 4000))


def test_sampled_fields_have_teacher_covariance(rng):
    X, teacher = rng.standard_normal((30, 1)), Gaussian(3.0)  # singular in float64
    covariance = np.cov(sample_fields(teacher, X, 40_000, rng))
    np.testing.assert_allclose(covariance, teacher(X), atol=0.03)


def compute_exact_matrix(is_gaussian, sigma, rows, columns):
    r = [[abs(mpmath.mpf(a) - b) / sigma for b in columns] for a in rows]
    return mpmath.matrix(r).apply(lambda t: mpmath.exp(-(t**2) / 2 if is_gaussian else -t))


@pytest.mark.integration
@pytest.mark.parametrize("bandwidth", [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1.0, 100.0])
@pytest.mark.parametrize("is_teacher_gaussian", [False, True])
def test_gaussian_student_is_accurate_or_raises(bandwidth, is_teacher_gaussian):
    x, z = np.linspace(0, 1, 12), [0.03, 0.52]
    with mpmath.workdps(150):
        K_student, k_student = (compute_exact_matrix(True, bandwidth, x, t) for t in (x, z))
        K, k = (compute_exact_matrix(is_teacher_gaussian, 1, x, t) for t in (x, z))
        w = K_student**-1 * k_student
        exact = np.mean([float(1 - 2 * (w.T * k)[i, i] + (w.T * K * w)[i, i]) for i in (0, 1)])
    teacher = Gaussian(1.0) if is_teacher_gaussian else Laplace(1.0)
    try:
        actual = teacher_averaged_error(teacher, Gaussian(bandwidth), x[:, None], np.c_[z]).mean()
    except PrecisionError:
        assert bandwidth > 0.3
    else:
        assert actual == pytest.approx(exact, rel=0.02, abs=0)


def test_duplicates_are_merged_and_training_points_have_zero_error(rng):
    X, Z = rng.standard_normal((50, 2)), rng.standard_normal((5, 2))
    expected = teacher_averaged_error(Matern(1.5), Laplace(), X, Z)
    actual = teacher_averaged_error(
        Matern(1.5), Laplace(), np.vstack([X, X[:9]]), np.vstack([Z, X[:2]])
    )
    np.testing.assert_allclose(actual, [*expected, 0, 0], rtol=1e-12)


@pytest.mark.parametrize("d_parallel", [0, 4, -1, 1.5])
def test_invalid_d_parallel_raises(d_parallel):
    with pytest.raises(ValueError, match="d_parallel must be an integer from 1 to 3"):
        teacher_averaged_error(Laplace(), Laplace(), UNIT_VECTORS, [[0, 0, 0]], d_parallel)


@pytest.mark.integration
def test_size_larger_than_memory_raises(rng):
    with pytest.raises(MemoryError, match="GB"):
        teacher_averaged_error(Laplace(), Laplace(), rng.standard_normal((1_000_000, 1)), [[0.0]])
