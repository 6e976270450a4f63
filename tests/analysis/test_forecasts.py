import numpy as np
import pytest
from simulated_curves import SIZES, is_covered, simulate_curve
from sklearn.linear_model import LinearRegression

from isokernels import learning_curve
from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.forecasts import format_error_forecast, format_size_forecast

MEAN_FUNCTIONS = {
    "power law": lambda p: p**-0.4,
    "steep": lambda p: p**-2.5,
    "floor": lambda p: 0.1 + 5 / p,
    "flat": lambda p: np.full(len(p), 0.3),
    "steepening": lambda p: 1 / (1 + p / 500),
    "peak": lambda p: p**-0.2 * (1 + 2 * np.exp(-(np.log(p / 500) ** 2))),
}
SIZE_GRIDS = {
    "doubling": SIZES,
    "decades": 10 ** np.arange(1, 5),
    "even": np.arange(100, 3001, 100),
    "narrow": np.array([1000, 1100, 1200]),
}


@pytest.mark.parametrize("grid", SIZE_GRIDS)
@pytest.mark.parametrize("shape", MEAN_FUNCTIONS)
def test_forecast_decreases_and_samples_for_inverts_it(shape, grid, rng):
    measured = SIZE_GRIDS[grid]
    curve = simulate_curve(MEAN_FUNCTIONS[shape](measured), rng, 0.01, measured)
    sizes = np.geomspace(1.01 * measured[0], 1e6 * measured[-1], 25)
    errors = [curve.error_at(size) for size in sizes]
    assert (np.diff(errors) < 0).all()
    for size, error in zip(sizes, errors, strict=True):
        assert 0 < error.interval[0] <= error <= error.interval[1] < np.inf
        needed = curve.samples_for(error)
        assert needed == pytest.approx(size, rel=1e-5)
        for side, bound in enumerate(needed.interval):
            if 1.001 * measured[0] < bound < np.inf:
                assert curve.error_at(bound).interval[side] == pytest.approx(error, rel=1e-6)
    assert np.isinf(curve.samples_for(1e-6 * errors[-1])) == (curve.floor > 0)


@pytest.mark.parametrize("grid", SIZE_GRIDS)
def test_exact_power_law_stays_straight_on_any_sizes(grid, rng):
    sizes = SIZE_GRIDS[grid]
    curve = simulate_curve(sizes**-0.4, rng, 0, sizes)
    for size in sizes[-1] * np.array([0.9, 1, 8, 1e6]):
        assert curve.error_at(size) == pytest.approx(size**-0.4)


@pytest.mark.parametrize("beta", [0.05, 0.3, 1.0])
def test_noisy_power_law_is_forecast_within_ten_percent(beta, rng):
    curves, expected = [simulate_curve(SIZES**-beta, rng) for _ in range(20)], 32768**-beta
    assert np.mean([abs(curve.error_at(32768) / expected - 1) < 0.1 for curve in curves]) >= 0.9
    assert np.mean([is_covered(32768, curve.samples_for(expected)) for curve in curves]) >= 0.9


def test_bending_curve_is_forecast_above_its_tangent(rng):
    sizes = SIZES[:5]
    means, expected = 0.1 + 2 * sizes**-0.5, 0.1 + 2 * 4096**-0.5
    forecast = simulate_curve(means, rng, sizes=sizes).error_at(4096)
    tangent = means[-1] * (means[-1] / means[-2]) ** 3
    assert abs(forecast - expected) < abs(tangent - expected)
    assert is_covered(expected, forecast)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
@pytest.mark.parametrize("shape", ["power law", "floor"])
def test_forecast_is_proportional_to_error_unit(shape, unit, rng):
    curve = simulate_curve(MEAN_FUNCTIONS[shape](SIZES), rng, 0.01)
    expected = curve.error_at(1e5)
    actual = ErrorCurve(SIZES, unit * curve.errors, np.nan).error_at(1e5)
    assert np.divide([actual, *actual.interval], unit) == pytest.approx(
        [expected, *expected.interval], rel=1e-5
    )


@pytest.mark.parametrize("shape", MEAN_FUNCTIONS)
def test_interval_covers_measured_means(shape, rng):
    curve = simulate_curve(MEAN_FUNCTIONS[shape](SIZES), rng)
    for size, mean in zip(SIZES, curve.table["mean"], strict=True):
        assert is_covered(mean, curve.error_at(size))


@pytest.mark.parametrize(
    ("means", "reason"),
    [
        (SIZES**0.2, "the error rises from p = 256 to 4,096"),
        (np.append(SIZES[:-1] ** -1.0, 0), "the mean error is 0 at p = 4,096"),
        ([0.3, 0.2], "it needs 3 sizes, and has 2"),
    ],
)
def test_missing_forecast_is_explained(means, reason, rng):
    curve = simulate_curve(means, rng, sizes=SIZES[: len(means)])
    with pytest.raises(ValueError, match=reason):
        curve.error_at(10_000)
    assert format_size_forecast(curve, 0.1).endswith(reason)
    assert format_error_forecast(curve, 10_000).endswith(reason)


@pytest.mark.parametrize(
    ("shape", "error", "expected"),
    [
        ("power law", 10_000**-0.4, "needs 10,000 rows (95%: "),
        ("power law", 1e-9, "needs more than 4,096,000,000 rows"),
        ("power law", 0.9, "An error of 0.9 is already reached at 32 rows, the smallest size"),
        ("floor", 0.05, "An error of 0.05 is not reached at any size: the floor is 0.1"),
    ],
)
def test_size_forecast_is_one_line_without_inf(shape, error, expected, rng):
    line = format_size_forecast(simulate_curve(MEAN_FUNCTIONS[shape](SIZES), rng, 0), error)
    assert expected in line
    assert "inf" not in line
    assert "\n" not in line


@pytest.mark.integration
@pytest.mark.parametrize("signal", [0.1, 0.3, 1.0])
def test_double_descent_gets_covering_interval_or_no_forecast(signal, rng):
    X = rng.standard_normal((500, 100))
    y = X @ (signal * rng.standard_normal(100)) + rng.standard_normal(500)
    curve = learning_curve(LinearRegression(), X, y)
    assert curve.caveat
    if signal < 1:  # the peak at p = 94 is above the baseline error
        with pytest.raises(ValueError, match="no forecast"):
            curve.error_at(6000)
    else:
        assert is_covered(1 + 101 / (6000 - 102), curve.error_at(6000))
