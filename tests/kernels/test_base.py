from dataclasses import dataclass

import numpy as np
import pytest
from solver_oracles import PlainCauchy, TwoScaleKernel

from isokernels import Laplace, Matern


def test_default_bandwidth_differs_from_explicit_one():
    assert Laplace().bandwidth is None
    assert Laplace().length_scale == 1.0
    assert Laplace() != Laplace(1.0)
    assert repr(Laplace()) != repr(Laplace(1.0))
    assert Matern(1.5).replace_params(nu=0.5) == Matern(0.5)
    assert Laplace(2.0).replace_params(bandwidth=None) == Laplace()


def test_undecorated_subclass_accepts_bandwidth():
    assert PlainCauchy(bandwidth=2.0)([[0.0]], [[6.0]]) == pytest.approx(0.25)
    assert repr(PlainCauchy(bandwidth=2.0)) == "PlainCauchy(bandwidth=2.0)"
    assert repr(PlainCauchy()) == "PlainCauchy(bandwidth=None)"
    assert (TwoScaleKernel().bandwidth, TwoScaleKernel(3.0).bandwidth) == (20.0, 3.0)


def test_repr_shows_attributes_of_undecorated_subclass():
    class ScaledCauchy(PlainCauchy):
        def __init__(self, factor):
            self.factor, self._cache = factor, {}

    assert repr(ScaledCauchy(3)) == "ScaledCauchy(factor=3, bandwidth=None)"


def test_replace_params_keeps_bandwidth_that_is_not_a_field():
    @dataclass(frozen=True)
    class ScaledCauchy(PlainCauchy):
        factor: float = 1.0

    kernel = ScaledCauchy().replace_params(bandwidth=5.0).replace_params(factor=2.0)
    assert (kernel.bandwidth, kernel.factor) == (5.0, 2.0)
    with pytest.raises(ValueError, match="no parameter 'nu'"):
        kernel.replace_params(nu=1)


@pytest.mark.parametrize("bandwidth", [0, -1.0, np.nan, np.inf, "1", True])
def test_undecorated_subclass_rejects_invalid_bandwidth(bandwidth):
    with pytest.raises(ValueError, match="bandwidth must be"):
        PlainCauchy(bandwidth)
    with pytest.raises(ValueError, match="bandwidth must be"):
        PlainCauchy().replace_params(bandwidth=bandwidth)
