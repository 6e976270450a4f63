import numpy as np
import pytest
from solver_oracles import PlainCauchy, TwoScaleKernel

from isokernels import Laplace
from isokernels.kernels.polynomial import approximate_variogram


class ScaledCauchy(PlainCauchy):
    factor = 1.0

    def decay(self, s):
        return self.factor * super().decay(s)


def test_custom_kernel_is_approximated_only_if_accurate():
    assert approximate_variogram(PlainCauchy(20.0), 10.0, np.float64) is not None
    assert approximate_variogram(TwoScaleKernel(), 10.0, np.float64) is None


def test_equal_kernels_share_cached_approximation():
    first, second = (approximate_variogram(Laplace(9.0), 8.0, np.float64) for _ in range(2))
    assert first is second


@pytest.mark.parametrize("attribute", ["bandwidth", "factor"])
def test_approximation_follows_in_place_change(attribute):
    kernel = ScaledCauchy(20.0)
    before = approximate_variogram(kernel, 8.0, np.float64)
    setattr(kernel, attribute, 3 * getattr(kernel, attribute))
    after = approximate_variogram(kernel, 8.0, np.float64)
    assert after.max_value == pytest.approx(kernel.evaluate_variogram_at(8.0))
    assert after.max_value != pytest.approx(before.max_value)
