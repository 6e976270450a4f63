"""Check which law of `isokernels.theory` a case gets, and which of its conditions fail."""

import pytest
from workflow_helpers import FIELD, STRIPES, create_case

from isokernels.study.laws import find_unmet_condition, predict_slope


def create_stripe_entry(dimension=3, bandwidth=100, name="laplace", **data):
    kernel = {"name": name, "bandwidth": bandwidth}
    return STRIPES | {"data": {"dimension": dimension, **data}, "kernel": kernel}


def create_rough_entry(smoothness):
    return create_stripe_entry(model="rough", smoothness=smoothness)


ROUGH_KERNEL = STRIPES | {"kernel": {"name": "power", "exponent": 0.5}}


def create_field_entry(nu, student="laplace"):
    teacher = {"name": "matern", "nu": nu} if nu else {"name": "gaussian"}
    return FIELD | {"teacher": teacher, "kernel": {"name": student}}


@pytest.mark.parametrize(
    ("entry", "observable", "variable", "slope"),
    [
        (create_stripe_entry(), "test_error", "p", -3 / 7),
        (create_stripe_entry(model="sphere"), "weighted_band_width", "p", -3 / 7),
        (create_stripe_entry(), "mean_alpha", "p", 2 / 7),
        (create_stripe_entry(), "weighted_sv_spacing", "p", -2 / 7),
        (create_stripe_entry(), "support_vectors", "p", 4 / 7),
        (create_stripe_entry(), "product_eq32", "p", 0),
        (create_stripe_entry(), "nearest_neighbor_error", "p", -1 / 3),
        (create_stripe_entry(), "test_error_no_bias", "p", None),
        (create_stripe_entry(), "power_kernel_gap", "p", None),
        (create_stripe_entry(dimension=1), "test_error", "p", None),
        (create_stripe_entry(name="gaussian"), "test_error", "p", None),
        (create_rough_entry(0.5), "test_error", "p", -1 / 5),
        (create_rough_entry(1), "test_error", "p", -1 / 3),
        (create_rough_entry(1.25), "support_vectors", "p", 8 / 13),
        (create_rough_entry(1.25), "mean_alpha", "p", None),
        (create_rough_entry(1.25), "test_error", "bandwidth", None),
        (create_rough_entry(4), "test_error", "p", -3 / 7),
        (ROUGH_KERNEL, "test_error", "p", -1 / 2),
        (ROUGH_KERNEL, "mean_alpha", "p", 1 / 4),
        (ROUGH_KERNEL, "sv_spacing", "p", -1 / 2),
        (ROUGH_KERNEL, "product_eq24", "p", -1 / 4),
        (ROUGH_KERNEL, "test_error", "compression", None),
        (create_stripe_entry(dimension=2), "product_eq24", "p", 0),
        (
            create_stripe_entry(bandwidth=0.2) | {"bandwidth_unit": "spacing"},
            "test_error",
            "p",
            -1 / 3,
        ),
        (create_stripe_entry(bandwidth=0.5), "test_error", "p", -3 / 7),
        (create_stripe_entry(bandwidth=1e-4), "test_error_no_bias", "p", -1 / 3),
        (create_stripe_entry(bandwidth=1e-4), "band_width", "p", None),
        (create_stripe_entry(bandwidth=1e-4), "product_eq21", "p", None),
        (create_stripe_entry(bandwidth=1e-4), "test_error", "bandwidth", None),
        (create_stripe_entry(bandwidth=1e-4, name="power"), "mean_alpha", "bandwidth", 1),
        (create_stripe_entry(bandwidth=0.5), "test_error", "bandwidth", -2 / 7),
        (create_stripe_entry(), "test_error", "bandwidth", 0),
        (create_stripe_entry(), "product_eq21", "bandwidth", None),
        (create_stripe_entry(), "test_error", "compression", -4 / 7),
        (create_stripe_entry(), "mean_alpha", "compression", None),
        (create_stripe_entry(interfaces=[0, 1]), "test_error", "width", -2 / 7),
        (create_stripe_entry(interfaces=[0, 1]), "sv_spacing", "width", 1 / 7),
        (create_stripe_entry(interfaces=[0, 1, 2, 3]), "test_error", "width", None),
        (create_field_entry(1.5), "test_error", "p", -1.5),
        (create_field_entry(None), "test_error", "p", -3),
        (create_field_entry(None, "gaussian"), "test_error", "p", None),
        (create_field_entry(1.5), "test_error", "bandwidth", None),
    ],
)
def test_predicted_slope_comes_from_applicable_law(entry, observable, variable, slope):
    assert predict_slope(create_case(entry), observable, variable) == pytest.approx(slope)


@pytest.mark.parametrize(("observable", "variable"), [("test_error", "scale"), ("error", "p")])
def test_unknown_observable_or_variable_raises(observable, variable):
    with pytest.raises(ValueError, match="unknown"):
        predict_slope(create_case(create_stripe_entry(interfaces=[0, 1])), observable, variable)


@pytest.mark.parametrize(
    ("entry", "variable", "observable", "delta", "expected"),
    [
        (create_stripe_entry(), "p", "mean_alpha", 0.01, None),
        (create_stripe_entry(), "p", "test_error", 0.3, "Delta << gamma"),
        (create_stripe_entry(), "p", "test_error", 0.03, None),
        (create_stripe_entry(), "p", "mean_alpha", 0.03, "Delta << r_c"),
        (create_stripe_entry(dimension=2), "p", "mean_alpha", 0.03, None),
        (create_stripe_entry(interfaces=[0, 0.04]), "p", "test_error", 0.01, "Delta << w"),
        (create_stripe_entry(interfaces=[0, 0.3]), "p", "test_error", 0.01, None),
        (create_stripe_entry(interfaces=[0, 0.3]), "width", "test_error", 0.01, "w << gamma"),
        (create_stripe_entry(compression=30), "p", "test_error", 0.01, "Delta << gamma / lambda"),
        (
            create_stripe_entry(model="sphere", radius=0.04),
            "p",
            "test_error",
            0.01,
            "Delta << radius",
        ),
        (create_stripe_entry(bandwidth=0.3), "p", "test_error", 0.01, "r_c << sigma"),
        (create_stripe_entry(bandwidth=0.6), "p", "test_error", 0.01, None),
        (create_stripe_entry(bandwidth=0.6), "bandwidth", "test_error", 0.01, "sigma << gamma"),
        (create_stripe_entry(bandwidth=2), "bandwidth", "test_error", 0.01, "gamma << sigma"),
        (create_stripe_entry(bandwidth=0.05), "p", "test_error", 0.3, "sigma << point spacing"),
        (create_stripe_entry(bandwidth=0.018), "p", "test_error", 0.3, None),
        (create_stripe_entry(bandwidth=0.01), "p", "test_error", 0.3, "a negligible bias"),
        (create_stripe_entry(bandwidth=0.01), "p", "test_error_no_bias", 0.3, None),
    ],
)
def test_first_violated_condition_is_reported(entry, variable, observable, delta, expected):
    # Evaluate the conditions at p = 1,000 and r_c = 0.1.
    measured = {"weighted_band_width": delta, "weighted_sv_spacing": 0.1}
    message = find_unmet_condition(create_case(entry), variable, observable, 1000, measured)
    assert (message and message.split(",")[0].removesuffix(" fails")) == expected
