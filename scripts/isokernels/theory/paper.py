"""The laws of the paper. `isokernels.theory` defines the symbols.

Eq. 33, 34   classification against p       predict_size_law, predict_classification_beta
Eq. 33       a wide kernel, against sigma   predict_large_bandwidth_law
Eq. 37, 38   a narrower kernel              predict_intermediate_bandwidth_law
Fig. 14      a vanishing bandwidth          predict_nearest_neighbor_law
Eq. 39 - 41  several interfaces             predict_width_law, compute_interface_exponent
Section 5    compression                    predict_compression_law
Section 2    regression                     predict_regression_beta, predict_worst_case_beta
"""

from isokernels.theory.law import Law, create_band_law

LARGE_DIMENSION_LIMIT = 1 / 3  # the limit of Eq. 34 for large d


def predict_size_law(d: float, xi: float) -> Law:
    """Return the slopes of Eq. 33 against p, which hold for d + xi >= 3.

    Delta      ~ p^(-(d - 1 + xi) / (3d - 3 + xi))
    mean alpha ~ p^(2 xi / (3d - 3 + xi))
    r_c        ~ p^(-2 / (3d - 3 + xi))
    """
    denominator = 3 * d - 3 + xi
    return create_band_law(
        "Eq. 33, 34",
        band_width=-(d - 1 + xi) / denominator,
        mean_alpha=2 * xi / denominator,
        sv_spacing=-2 / denominator,
        size=1,
        point_spacing=-1 / d,
    )


def predict_classification_beta(d: float, xi: float) -> float:
    """Return beta = (d - 1 + xi) / (3d - 3 + xi) of Eq. 34, where test error ~ p^-beta."""
    return -predict_size_law(d, xi).test_error


def predict_large_bandwidth_law(xi: float) -> Law:
    """Return the slopes of Eq. 33 against sigma, for sigma >> gamma: only alpha depends on it."""
    return create_band_law("Eq. 33", band_width=0.0, mean_alpha=xi, sv_spacing=0.0)


def predict_intermediate_bandwidth_law(d: float, xi: float) -> Law:
    """Return the slopes of Eq. 37 and 38 against sigma, for r_c << sigma << gamma."""
    denominator = 3 * d - 3 + xi
    return create_band_law(
        "Eq. 37, 38",
        band_width=-(d - 1) * (d - 3 + xi) / denominator,
        mean_alpha=2 * xi * d / denominator,
        sv_spacing=(d - 3 + xi) / denominator,
    )


def predict_nearest_neighbor_law(d: float) -> Law:
    """Return the slopes against p for a vanishing bandwidth: test error ~ p^(-1/d) (Fig. 14)."""
    return Law("Fig. 14", test_error=-1 / d, size=1, point_spacing=-1 / d)


def predict_width_law(n: int, d: float, xi: float) -> Law:
    """Return the slopes of Eq. 39 against the distance w between `n` interfaces.

    They hold for Delta << w << gamma.
    """
    s, denominator = compute_interface_exponent(n, d, xi), 3 * d - 3 + xi
    if s is None:
        return Law("too many interfaces for this dimension (Fig. 5)")
    return create_band_law(
        "Eq. 39",
        band_width=-(d - 1) * s / denominator,
        mean_alpha=-xi * s / denominator,
        sv_spacing=s / denominator,
    )


def compute_interface_exponent(n: int, d: float, xi: float) -> float | None:
    """Return s of Eq. 40 and 41 for `n` >= 2 interfaces, or None if n > d + xi - 1 (Fig. 5)."""
    if n > d + xi - 1:
        return None
    return min(n + n % 2, d + xi - 3)


def predict_compression_law(d: float, xi: float) -> Law:
    """Return the slopes of Section 5 against a mild compression lambda: Delta << gamma / lambda."""
    return create_band_law("Section 5", band_width=-2 * (d - 1) / (3 * d - 3 + xi))


def predict_regression_beta(d: int, alpha_teacher: float, alpha_student: float) -> float:
    """Return beta of the mean squared error (Section 2), which is independent of d_parallel.

    The Fourier transforms of the Teacher's and the Student's kernels decay as |w|^-`alpha_teacher`
    and |w|^-`alpha_student`.
    """
    return min(alpha_teacher - d, 2 * alpha_student) / d


def predict_worst_case_beta(d: int, alpha_teacher: float) -> float:
    """Return the optimal worst-case beta for targets as smooth as the Teacher (Section 1)."""
    return (alpha_teacher - d) / alpha_teacher
