"""Check this project's own laws against Eq. 21, and where they must meet the paper's."""

import numpy as np
import pytest

from isokernels import theory


def test_rough_size_law_satisfies_eq21(rng):
    for d, xi, H in rng.uniform([2, 0.1, 0.2], [12, 1.9, 8], size=(200, 3)):
        law = theory.predict_rough_size_law(d, xi, H)
        assert 1 + law.band_width + (d - 1) * law.sv_spacing == pytest.approx(0, abs=1e-14)


def test_rough_size_law_equals_eq33_on_smooth_interface(rng):
    for d, xi in rng.uniform([3, 0.1], [12, 1.9], size=(200, 2)):
        actual, expected = theory.predict_rough_size_law(d, xi), theory.predict_size_law(d, xi)
        np.testing.assert_allclose(actual[1:], expected[1:])


@pytest.mark.parametrize(("d", "xi", "H"), [(2, 0.5, np.inf), (2, 0.9, 3), (5, 1, 1)])
def test_rough_kernel_or_lipschitz_interface_gives_one_over_d(d, xi, H):
    assert theory.predict_rough_size_law(d, xi, H).test_error == pytest.approx(-1 / d)


def test_finite_size_law_reproduces_sv_spacing_of_eq37():
    expected = theory.predict_intermediate_bandwidth_law(5, 0.5)
    actual = theory.predict_finite_size_law(expected.band_width, 5)
    assert actual.sv_spacing == pytest.approx(expected.sv_spacing)
