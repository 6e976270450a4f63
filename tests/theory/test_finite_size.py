"""Compare the finite-size prefactor with closed forms, and with the paper's limits."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import gamma

from isokernels import Laplace, Matern, Power, Stripe, theory
from isokernels.theory.finite_size import compute_error_prefactor


def compute_local_slope(function, x):
    return np.log2(function(x * 2**0.5) / function(x / 2**0.5))


def compute_slope_against_width(n, d, density, width):
    def compute_error(w):
        data = Stripe(d, density, interfaces=tuple(w * np.arange(n)))
        return compute_error_prefactor(data, Power(1.0))

    return compute_local_slope(compute_error, width)


@pytest.mark.parametrize(("d", "xi"), [(3, 1), (5, 0.5), (2, 1.5)])
def test_single_interface_in_gaussian_data_matches_closed_form(d, xi):
    # -k''(0) is xi times the mean of r^(xi - 2), a moment of the chi distribution.
    curvature = xi * 2 ** (xi - 2) * gamma((d + xi - 3) / 2) / gamma((d - 1) / 2)
    q, rho = (d - 1 + xi) / (d - 1), (2 * np.pi) ** -0.5
    a = (q * rho**q * curvature / 2) ** (1 / (2 + q))
    assert compute_error_prefactor(Stripe(d), Power(xi, 7.0)) == pytest.approx(rho / a, rel=1e-5)


def test_single_interface_in_box_matches_closed_form():
    # The mean of 1 / r between two points of a unit square is known.
    curvature = 4 * np.arcsinh(1) - 4 / 3 * (2**0.5 - 1)
    expected = (1.5 * curvature / 2) ** (-1 / 3.5)
    assert compute_error_prefactor(Stripe(3, "uniform"), Power()) == pytest.approx(
        expected, rel=1e-3
    )


@pytest.mark.parametrize("density", ["uniform", "gaussian"])
@pytest.mark.parametrize(("d", "kernel"), [(3, Laplace()), (5, Laplace()), (3, Matern(0.75))])
def test_small_bandwidth_limit_matches_eq38(d, kernel, density):
    def compute_error(sigma):
        return compute_error_prefactor(Stripe(d, density), replace(kernel, bandwidth=sigma))

    expected = theory.predict_intermediate_bandwidth_law(d, kernel.xi).test_error
    assert compute_local_slope(compute_error, 1e-4) == pytest.approx(expected, abs=0.002)
    assert compute_local_slope(compute_error, 1e4) == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("density", ["uniform", "gaussian"])
@pytest.mark.parametrize(
    ("n", "d", "w"),
    [(2, 3, 1e-3), (3, 3, 1e-3), (2, 5, 3e-3), (3, 5, 3e-3), (2, 10, 0.01), (3, 10, 0.03)],
)
def test_small_width_limit_matches_eq40_and_eq41(n, d, w, density):
    w *= 1 if density == "uniform" else 3
    assert compute_slope_against_width(n, d, density, w) == pytest.approx(
        theory.predict_width_law(n, d, 1).test_error, rel=0.04
    )


def test_four_interfaces_in_high_dimension_deviate_from_eq41():
    # Eq. 41 has s = n = 4, and the finite-size formula has s = 2 n - 2 = 6.
    slope = compute_slope_against_width(4, 14, "gaussian", 0.2)
    s = 4 * slope / theory.predict_width_law(4, 14, 1).test_error
    assert s == pytest.approx(6, rel=0.04)
