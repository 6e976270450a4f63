import pickle
from dataclasses import asdict, dataclass

import numpy as np
import pytest

from isokernels import Kernel, LabelledCloud, Laplace, Stripe
from isokernels.parameters import parameters
from isokernels.study.components import parse_data, parse_kernel


class PlainRational(Kernel):
    power: float = 1.0
    theta = 1.0

    def decay(self, s):
        return self.power * np.log1p(np.sqrt(s))


@dataclass(frozen=True)
class DataclassRational(Kernel):
    power: float = 1.0
    name = "named_rational"
    theta = 1.0

    def decay(self, s):
        return self.power * np.log1p(np.sqrt(s))


class TiltedStripe(Stripe):
    tilt: float = 0.0


@parameters
class DecoratedTiltedStripe(Stripe):
    tilt: float = 0.0


class WithoutCoordinate(LabelledCloud):
    pass


class WithConstructor(PlainRational):
    def __init__(self, width):
        super().__init__(width)


@pytest.mark.parametrize("name", ["plain_rational", "named_rational"])
def test_kernel_subclass_is_found_by_name_and_validated(name):
    kernel = parse_kernel({"name": name, "power": 2, "bandwidth": "1e1"})
    assert kernel([[0.0]], [[10.0]]).item() == pytest.approx(1 / 4)
    assert parse_kernel(asdict(kernel)) == kernel == pickle.loads(pickle.dumps(kernel))
    with pytest.raises(ValueError, match="unknown key 'pwer'"):
        parse_kernel({"name": name, "pwer": 2})


@pytest.mark.parametrize("name", ["tilted_stripe", "decorated_tilted_stripe"])
def test_subclass_of_builtin_model_has_its_own_name_and_fields(name):
    data = parse_data({"model": name, "dimension": 2, "tilt": 0.5, "compression": 4})
    assert (data.model, data.tilt, data.compression) == (name, 0.5, 4)
    assert parse_data(asdict(data)) == data
    assert parse_data({"model": "stripe", "dimension": 2}) == Stripe(2)


def test_incomplete_class_is_named():
    with pytest.raises(ValueError, match="WithoutCoordinate must define coordinate"):
        parse_data({"model": "without_coordinate", "dimension": 2})
    with pytest.raises(ValueError, match="WithConstructor defines __init__"):
        parse_kernel({"name": "with_constructor"})


def test_two_classes_with_one_name_are_both_named():
    classes = [type(name, (Laplace,), {"name": "ambiguous"}) for name in ("First", "Second")]
    with pytest.raises(ValueError, match=rf"{classes[0].__name__} and .*{classes[1].__name__}"):
        parse_kernel({"name": "ambiguous"})
