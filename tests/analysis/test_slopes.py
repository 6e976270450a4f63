import numpy as np
import pytest
from intervals import Scenario, estimate_population_slopes, fit_slopes, measure_curves
from scipy import stats

from isokernels.analysis.slopes import (
    Slope,
    compute_fold_effects,
    describe_unlearned,
    determine_verdict,
    fit_slope,
)

SIZES = 2 ** np.arange(10, 15)
TRUE_SLOPE = -0.4
NOISE_DRIFT = 0.15**2 / 2 / np.log(2)  # the slope of the mean of `sample_correlated_noise`


def sample_correlated_noise(rng, realization_count):
    """Return skewed factors that are correlated across sizes, as with nested training sets."""
    return np.exp(0.15 * rng.standard_normal((realization_count, len(SIZES))).cumsum(axis=1))


def sample_curves(rng, realization_count):
    return SIZES**TRUE_SLOPE * sample_correlated_noise(rng, realization_count)


def sample_fold_losses(rng, realization_count, fold_count, persistent_noise, transient_noise):
    """Return (realizations, folds, sizes) mean losses of equal folds that are all tested on."""
    shape = (realization_count, fold_count, len(SIZES))
    noise = persistent_noise * rng.standard_normal(shape[1:])
    return SIZES**TRUE_SLOPE * (1 + noise + transient_noise * rng.standard_normal(shape))


def summarize_folds(losses):
    """Return the errors, and the errors with each fold omitted."""
    fold_errors = (losses.sum(axis=1, keepdims=True) - losses) / (losses.shape[1] - 1)
    return losses.mean(axis=1), fold_errors


def fit_fold_losses(losses):
    errors, fold_errors = summarize_folds(losses)
    return fit_slope(SIZES, errors, fold_errors=fold_errors)


def compute_coverage(slopes, expected):
    low, high = np.transpose([slope.interval for slope in slopes])
    return np.mean((low < expected) & (expected < high))


def compute_width(slope):
    return np.ptp(slope.interval)


@pytest.mark.parametrize("realization_count", [3, 8, 32])
def test_interval_covers_true_slope(realization_count, rng):
    slopes = [fit_slope(SIZES, sample_curves(rng, realization_count)) for _ in range(1500)]
    assert compute_coverage(slopes, TRUE_SLOPE + NOISE_DRIFT) == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("realization_count", [3, 8])
def test_interval_covers_true_slope_when_small_sizes_have_more_realizations(realization_count, rng):
    def sample_tapered_curves():
        curves = SIZES**TRUE_SLOPE * sample_correlated_noise(rng, 16 * realization_count)[:, ::-1]
        curves[realization_count:, 3:] = curves[4 * realization_count :, 1:] = np.nan
        return curves

    slopes = [fit_slope(SIZES, sample_tapered_curves()) for _ in range(1000)]
    assert compute_coverage(slopes, TRUE_SLOPE - NOISE_DRIFT) == pytest.approx(0.95, abs=0.025)


def test_paired_difference_cancels_shared_noise(rng):
    curves = sample_curves(rng, 8)
    difference = fit_slope(SIZES, curves * SIZES**0.01) - fit_slope(SIZES, curves)
    assert difference.interval == pytest.approx((0.01, 0.01))

    losses = sample_fold_losses(rng, 8, 32, persistent_noise=0.2, transient_noise=0.2)
    difference = fit_fold_losses(losses * SIZES**0.01) - fit_fold_losses(losses)
    assert difference.interval == pytest.approx((0.01, 0.01))


def test_dataset_variance_is_twice_that_of_a_mean_over_folds(rng):
    losses = sample_fold_losses(rng, 8, 400, persistent_noise=0.01, transient_noise=0)
    fold_slopes = np.polyfit(np.log(SIZES), np.log(losses[0].T), 1)[0]
    expected_width = 2 * stats.norm.ppf(0.975) * np.sqrt(2) * stats.sem(fold_slopes)
    assert compute_width(fit_fold_losses(losses)) == pytest.approx(expected_width, rel=0.02)


def test_noise_of_fresh_test_rows_is_not_counted_twice(rng):
    ratios = []
    for _ in range(100):
        losses = sample_fold_losses(rng, 32, 32, persistent_noise=0, transient_noise=0.3)
        width_without_folds = compute_width(fit_slope(SIZES, losses.mean(axis=1)))
        ratios.append(compute_width(fit_fold_losses(losses)) / width_without_folds)
    assert 1 <= np.median(ratios) < 1.2  # the sum of both jackknives would give 1.41


def test_folds_without_test_rows_do_not_change_the_interval(rng):
    errors, fold_errors = summarize_folds(sample_fold_losses(rng, 8, 6, 0.2, 0.1))
    empty_folds = np.repeat(errors[:, None] * (1 + 1e-13), 26, axis=1)
    padded = fit_slope(SIZES, errors, fold_errors=np.hstack([fold_errors, empty_folds]))
    assert padded.interval == pytest.approx(
        fit_slope(SIZES, errors, fold_errors=fold_errors).interval
    )


def test_realization_is_omitted_with_its_only_fold(rng):
    errors, test_folds = sample_curves(rng, 12), np.arange(12) % 5
    fold_errors = np.repeat(errors[:, None], 5, axis=1)
    fold_errors[np.arange(12), test_folds] = np.nan
    gradient = rng.standard_normal(len(SIZES))
    expected = [
        (errors[test_folds != fold].mean(0) - errors.mean(0)) @ gradient for fold in range(5)
    ]
    effects = compute_fold_effects(gradient, errors, fold_errors)
    np.testing.assert_allclose(effects.sum(axis=0), expected)


def test_difference_and_distance_keep_the_dataset_variance(rng):
    slope = fit_fold_losses(sample_fold_losses(rng, 8, 32, 0.3, 0.05))
    exact = fit_slope(SIZES, np.tile(SIZES**TRUE_SLOPE, (8, 1)))
    for derived in (
        slope - exact,
        exact - slope,
        slope.compute_distance(0),
        slope.compute_distance(-1),
    ):
        assert compute_width(derived) == pytest.approx(compute_width(slope))


def test_difference_pairs_curves_with_unequal_realization_counts(rng):
    losses = sample_fold_losses(rng, 16, 32, persistent_noise=0.3, transient_noise=0.05)
    slope = fit_fold_losses(losses)
    assert 0 < compute_width(slope - fit_fold_losses(losses[:8])) < compute_width(slope) / 2


@pytest.mark.integration
@pytest.mark.parametrize("group_size", [1, 6])
def test_interval_covers_population_slope_over_fresh_datasets(group_size, rng):
    scenario = Scenario("", ("neighbor", "linear"), 144, 5, noise=0.05, group_size=group_size)
    expected_slopes = estimate_population_slopes(scenario, 300, rng)
    sizes, curves = scenario.get_sizes(), [measure_curves(scenario, 32, rng) for _ in range(80)]

    def measure_mean_coverage(has_folds):
        slopes = [
            fit_slopes(sizes, errors, folds if has_folds else None) for errors, folds in curves
        ]
        return np.mean(list(map(compute_coverage, zip(*slopes, strict=True), expected_slopes)))

    assert 0.9 < measure_mean_coverage(has_folds=True) < 1
    assert measure_mean_coverage(has_folds=False) < 0.85


@pytest.mark.parametrize(
    ("predicted", "usual_verdict", "excluded_verdict"),
    [(-0.4, "agrees", "differs"), (-0.357, "near", "agrees"), (-1 / 3, "differs", "agrees")],
)
def test_verdicts_on_curves_of_known_slope(predicted, usual_verdict, excluded_verdict, rng):
    runs = SIZES**TRUE_SLOPE * (1 + 0.03 * rng.standard_normal((200, 64, len(SIZES))))
    verdicts = [determine_verdict(fit_slope(SIZES, curves), predicted)[0] for curves in runs]
    assert verdicts.count(usual_verdict) > 180
    assert excluded_verdict not in verdicts


@pytest.mark.parametrize(
    ("x", "values", "expected_reason"),
    [
        ([1, 2, 4], [[3, 1, 0], [2, 1, 0]], "zero at 4"),
        ([1, 2, 4], [[3, 1, np.inf], [2, 1, 1]], "infinite at 4"),
        ([1, 2, 4], [[3, 1, 1], [2, 1, 0]], "only one realization"),
        ([1, 2], [[3, 1], [2, 1]], "needs 3 points"),
        ([1, 2, 4], [[3, 2, 1]], "one realization"),
    ],
)
def test_failed_fit_is_undecided_with_its_reason(x, values, expected_reason):
    verdict, reason = determine_verdict(fit_slope(np.array(x), np.array(values, float)), -0.5)
    assert verdict == "undecided"
    assert expected_reason in reason


@pytest.mark.parametrize(
    ("value", "predicted", "unmet_condition", "expected"),
    [
        (-0.505, -0.5, None, "agrees"),
        (-0.56, -0.5, None, "near"),
        (0.092, 0.071, None, "differs"),
        (-0.57, -0.5, None, "undecided"),
        (-0.59, -0.5, None, "differs"),
        (0.025, 0.0, None, "near"),
        (-0.055, 0.0, None, "differs"),
        (-0.5, -0.5, "Delta << w fails", "out_of_range"),
        (-0.5, None, None, "no_prediction"),
    ],
)
def test_verdict_follows_interval_and_tolerance(value, predicted, unmet_condition, expected):
    half_width = 0.01
    slope = Slope(value, value + np.array([-1, 1]) * half_width / stats.t(1).ppf(0.975))
    assert determine_verdict(slope, predicted, unmet_condition)[0] == expected


def test_error_near_the_baseline_is_described_as_unlearned():
    assert describe_unlearned(0.46, 0.5).startswith("nothing is learned")
    assert describe_unlearned(0.44, 0.5) is None
    assert describe_unlearned(0.46, np.nan) is None
