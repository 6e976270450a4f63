import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from simulated_curves import SIZES, is_covered, simulate_curve

from isokernels.analysis.error_curve import ErrorCurve
from isokernels.analysis.slopes import NOTHING_LEARNED


def test_exact_power_law_is_recovered(rng):
    curve = simulate_curve(SIZES**-0.5, rng, noise=0)
    assert list(curve.table) == ["p", "mean", "sem"]
    assert (curve.beta, *curve.interval) == pytest.approx([0.5] * 3)
    assert (curve.floor, curve.window, curve.caveat) == (0, (256, 4096), "")
    for size in 10, 50, 10_000, 1e9:
        assert curve.error_at(size) == pytest.approx(size**-0.5)
    assert curve.samples_for(0.01) == pytest.approx(10_000)
    assert pickle.loads(pickle.dumps(curve)).samples_for(0.01).interval[0] < 10_001


@pytest.mark.parametrize("beta", [0.05, 0.3, 1.0])
def test_beta_interval_covers_exponent(beta, rng):
    curves = [simulate_curve(SIZES**-beta, rng) for _ in range(40)]
    assert np.mean([is_covered(beta, curve.beta) for curve in curves]) >= 0.85


def test_sizes_at_baseline_error_are_not_fitted(rng):
    sizes = 13 * 2 ** np.arange(6)
    means = np.where(sizes < 50, 0.37, 0.08 * (sizes / 52) ** -0.4)
    curve = simulate_curve(means, rng, sizes=sizes, noise=0, baseline_error=0.37)
    assert (curve.window, curve.floor) == ((52, 416), 0)
    assert (curve.beta, curve.slope.value) == pytest.approx((0.4, -0.4))
    assert curve.error_at(8 * 416) == pytest.approx(0.08 * 64**-0.4)
    assert curve.error_at(26) == pytest.approx(0.37, rel=0.01)


@pytest.mark.parametrize(
    ("means", "caveat"),
    [([0.5, 0.5, 0.4, 0.2], "only two sizes"), ([0.5, 0.5, 0.5, 0.2], "only the largest size")],
)
def test_too_few_sizes_below_baseline_give_no_forecast(means, caveat, rng):
    curve = simulate_curve(means, rng, noise=0.001, sizes=SIZES[:4], baseline_error=0.5)
    assert curve.caveat.startswith(caveat)
    with pytest.raises(ValueError, match="needs 3 sizes below the baseline error"):
        curve.error_at(1000)


def test_unlearned_caveat_names_scoring_and_regression(rng):
    curve = simulate_curve(np.full(8, 0.5), rng, baseline_error=0.5)
    assert curve.caveat.startswith(NOTHING_LEARNED)
    for remedy in "`scoring`", "balanced_accuracy", "roc_auc", "regression":
        assert remedy in curve.caveat
    assert "Nothing is learned" in str(curve)
    assert (curve.floor, curve.window) == (0, (256, 4096))
    with pytest.raises(ValueError, match="no forecast, because nothing is learned"):
        curve.samples_for(0.1)


@pytest.mark.parametrize(
    ("means", "caveat"),
    [
        ([0.4, 0.3, 0.6, 0.2, 0.15], "the error rises from p = 64 to 128"),
        ([90, 66, 28, 2.2, 1.4], "the error at p = 128 is far from the fitted line"),
        (0.1 + 2 * SIZES[:5] ** -0.6, "the curve bends"),
        ([0.3, 0.2, 0.1, 0.05, 0], "the mean is zero at 512"),
    ],
)
def test_caveat_names_departure_from_power_law(means, caveat, rng):
    assert simulate_curve(means, rng, sizes=SIZES[:5]).caveat.startswith(caveat)


def test_fold_errors_widen_every_interval(rng):
    without_folds = simulate_curve(0.1 + 5 / SIZES, rng, noise=0.005)
    # The same rows are hard in every realization, so the folds' effects do not average out.
    effects = 0.01 * (rng.standard_normal((32, 1)) + 0.3 * rng.standard_normal((32, len(SIZES))))
    fold_errors = without_folds.errors[:, None, :] * (1 + effects)
    with_folds = ErrorCurve(SIZES, without_folds.errors, np.nan, fold_errors)
    assert with_folds.is_above_floor
    for get_estimate in (
        lambda curve: curve.slope,
        lambda curve: curve.beta,
        lambda curve: curve.floor,
        lambda curve: curve.error_at(1000),
    ):
        assert np.ptp(get_estimate(with_folds).interval) > 2 * np.ptp(
            get_estimate(without_folds).interval
        )


def test_realizations_may_stop_before_largest_size(rng):
    errors = simulate_curve(SIZES**-0.5, rng).errors
    errors[4:, -2:] = np.nan
    curve = ErrorCurve(SIZES, errors, np.nan)
    assert curve.beta == pytest.approx(0.5, abs=0.05)
    assert curve.error_at(32768) == pytest.approx(32768**-0.5, rel=0.15)


@pytest.mark.parametrize("value", [0, -1, np.nan])
def test_forecast_argument_must_be_positive(value, rng):
    curve = simulate_curve(SIZES**-0.5, rng)
    with pytest.raises(ValueError, match="size must be greater than 0"):
        curve.error_at(value)
    with pytest.raises(ValueError, match="error must be greater than 0"):
        curve.samples_for(value)


@pytest.mark.integration
def test_plot_draws_fitted_line_over_window(rng):
    curve = simulate_curve(SIZES**-0.5, rng)
    ax = curve.plot(Figure().add_subplot(), label="mine")
    log_sizes, log_errors = np.log(ax.lines[-1].get_data())
    assert np.exp(log_sizes[[0, -1]]) == pytest.approx(curve.window)
    assert np.polyfit(log_sizes, log_errors, 1)[0] == pytest.approx(-curve.beta)
    assert ax.get_legend_handles_labels()[1][0].startswith("mine")
