import numpy as np
import pytest
from scipy.stats import linregress, t
from simulated_curves import SIZES, is_covered

from isokernels.analysis.fitting import fit_learning_curve


def test_single_runs_give_least_squares_slope_and_student_interval():
    # The outlier is central, so the pooled variance exceeds the leverage-weighted one.
    sizes = SIZES[:5]
    errors = sizes**-0.5 * [1, 1, 1.1, 1, 1]
    expected, curve = linregress(np.log(sizes), np.log(errors)), fit_learning_curve(sizes, errors)
    margin = t.ppf(0.975, 3) * expected.stderr
    assert curve.beta == pytest.approx(-expected.slope)
    assert curve.interval == pytest.approx((curve.beta - margin, curve.beta + margin))
    assert curve.caveat == ""


@pytest.mark.parametrize(
    "sizes",
    [SIZES[:3], SIZES, np.arange(100, 2001, 100), np.repeat(SIZES[:5], [5, 3, 2, 1, 1])],
    ids=["three", "doubling", "even", "repeated"],
)
def test_interval_covers_slope(sizes, rng):
    samples = sizes**-0.4 * np.exp(0.05 * rng.standard_normal((300, len(sizes))))
    assert np.mean([is_covered(-0.4, fit_learning_curve(sizes, e).slope) for e in samples]) >= 0.92


def test_order_of_runs_is_irrelevant(rng):
    sizes = np.repeat(SIZES[:5], [5, 3, 2, 1, 1])
    errors, order = sizes**-0.4 * rng.uniform(0.9, 1.1, len(sizes)), rng.permutation(len(sizes))
    curve = fit_learning_curve(sizes, errors)
    shuffled = fit_learning_curve(sizes[order].tolist(), errors[order].tolist())
    assert str(shuffled) == str(curve)
    assert shuffled.error_at(1e4).interval == curve.error_at(1e4).interval
    assert curve.table.p.tolist() == SIZES[:5].tolist()
    assert curve.table["mean"].iloc[1] == pytest.approx(errors[5:8].mean())


@pytest.mark.parametrize(
    ("sizes", "window"),
    [
        (np.arange(10, 1601, 10), (100, 1600)),
        (np.array([11, 23, 46, 93, 187, 375]), (23, 375)),
        (10 ** np.arange(1, 7), (10**4, 10**6)),
    ],
)
def test_window_is_range_of_sizes(sizes, window):
    curve = fit_learning_curve(sizes, sizes**-0.3)
    assert curve.window == window
    assert curve.samples_for((8 * sizes[-1]) ** -0.3) == pytest.approx(8 * sizes[-1])


def test_single_runs_show_floor():
    curve = fit_learning_curve(SIZES, 0.1 + 2 * SIZES**-0.6)
    assert (curve.floor, curve.beta) == pytest.approx((0.1, 0.6), rel=1e-3)
    assert curve.floor.interval[0] < 0.1 < curve.floor.interval[1]


def test_baseline_error_excludes_constant_predictions():
    curve = fit_learning_curve(SIZES[:5], [0.5, 0.5, 0.2, 0.1, 0.05], baseline_error=0.5)
    assert (curve.beta, *curve.window) == pytest.approx((1, 128, 512))


def test_zero_error_is_usable_unless_all_runs_of_size_have_it():
    assert fit_learning_curve([10, 20, 40, 40], [0.4, 0.2, 0.2, 0]).beta == pytest.approx(1)
    curve = fit_learning_curve([10, 20, 40], [0.4, 0.2, 0])
    assert np.isnan(curve.beta)
    assert str(curve) == "The mean is zero at 40"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"errors": [0.3, 0.2]}, "sizes has 3 values and errors has 2"),
        ({"errors": np.ones((3, 2))}, r"errors must be 1-D.*\(3, 2\)"),
        ({"errors": [0.3, np.nan, 0.1]}, r"errors\[1\] is nan"),
        ({"errors": [-0.3, -0.2, -0.1]}, r"errors\[0\] is -0.3.*Convert a score"),
        ({"errors": ["a", "b", "c"]}, "errors must be a 1-D array of numbers"),
        ({"sizes": [0.1, 0.5, 1]}, r"sizes\[0\] is 0.1.*number of training rows"),
        ({"sizes": [10, 20, np.inf]}, r"sizes\[2\] is inf"),
        ({"sizes": [10, 20, 20]}, r"3 distinct sizes, and there are 2: \[10, 20\]"),
        ({"sizes": [], "errors": []}, "3 distinct sizes, and there are 0"),
        ({"baseline_error": 0}, "baseline_error must be a number greater than 0"),
        ({"sizes": np.arange(8000).clip(4000), "errors": np.ones(8000)}, "exceed the limit"),
    ],
)
def test_invalid_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit_learning_curve(**{"sizes": [10, 20, 40], "errors": [0.3, 0.2, 0.1]} | arguments)
