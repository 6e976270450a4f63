"""Compare the paper's laws with values computed by hand, and with its scaling relations."""

import numpy as np
import pytest

from isokernels import theory


def get_band_slopes(law):
    return law.band_width, law.mean_alpha, law.sv_spacing


@pytest.mark.parametrize(
    ("law", "slopes"),
    [
        (theory.predict_size_law(3, 1), (-3 / 7, 2 / 7, -2 / 7)),
        (theory.predict_size_law(5, 1.5), (-11 / 27, 2 / 9, -4 / 27)),
        (theory.predict_large_bandwidth_law(1.5), (0, 1.5, 0)),
        (theory.predict_intermediate_bandwidth_law(3, 1), (-2 / 7, 6 / 7, 1 / 7)),
        (theory.predict_intermediate_bandwidth_law(5, 0.5), (-0.8, 0.4, 0.2)),
        (theory.predict_width_law(2, 3, 1), (-2 / 7, -1 / 7, 1 / 7)),
        (theory.predict_width_law(2, 5, 0.5), (-0.64, -0.08, 0.16)),
        (theory.predict_width_law(3, 5, 1), (-12 / 13, -3 / 13, 3 / 13)),
        (theory.predict_compression_law(5, 1), (-8 / 13, np.nan, np.nan)),
    ],
)
def test_band_slopes_match_hand_computed_values(law, slopes):
    assert get_band_slopes(law) == pytest.approx(slopes, nan_ok=True)
    assert law.test_error == law.band_width


@pytest.mark.parametrize(("d", "xi"), [(2, 1), (3, 0.5), (5, 1), (10, 1.5)])
def test_eq33_solves_eq21_eq24_eq32_and_eq36(d, xi):
    delta, alpha, r_c = get_band_slopes(theory.predict_size_law(d, xi))
    product_slopes = [
        1 + delta + (d - 1) * r_c,
        1 + alpha + 3 * delta,
        1 + 2 * alpha + delta + (d - 1 + 2 * xi) * r_c,
        alpha + xi * r_c,
    ]
    assert product_slopes == pytest.approx([0] * 4, abs=1e-14)


@pytest.mark.parametrize(
    ("n", "d", "s"),
    [(2, 2, 0), (2, 3, 1), (3, 3, 1), (2, 5, 2), (3, 5, 3), (3, 10, 4), (4, 10, 4), (4, 3, None)],
)
def test_interface_exponent_follows_eq40_and_eq41(n, d, s):
    assert theory.compute_interface_exponent(n, d, xi=1) == s


def test_classification_beta_tends_to_one_third():
    assert theory.predict_classification_beta(1e9, 1) == pytest.approx(theory.LARGE_DIMENSION_LIMIT)


def test_regression_betas_match_hand_computed_values():
    assert theory.predict_regression_beta(2, alpha_teacher=5, alpha_student=3) == 1.5
    assert theory.predict_regression_beta(2, alpha_teacher=50, alpha_student=3) == 3
    assert theory.predict_worst_case_beta(2, alpha_teacher=5) == 0.6
