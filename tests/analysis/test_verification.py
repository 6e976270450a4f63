import numpy as np
import pandas as pd
import pytest

from isokernels.analysis.slopes import determine_verdict, fit_slope
from isokernels.analysis.verification import compare_curves, compare_fits, compare_slopes

SIZES = 2 ** np.arange(10, 15)
PREDICTED_SLOPE = -0.12


def simulate_run(seed, scale=1.0, realization_count=16):
    """Return the tables `curves` and `exponents` of 60 cases, with correlated sizes."""
    rng, curves, fits = np.random.default_rng(seed), [], []
    for case in range(60):
        noise = 0.045 * rng.standard_normal((realization_count, len(SIZES))).cumsum(axis=1)
        values = scale * SIZES**PREDICTED_SLOPE * np.exp(noise)
        sem = values.std(0, ddof=1) / realization_count**0.5
        curves.append(pd.DataFrame({"case": case, "p": SIZES, "mean": values.mean(0), "sem": sem}))
        slope = fit_slope(SIZES, values)
        verdict, _ = determine_verdict(slope, PREDICTED_SLOPE)
        fits.append((case, slope.value, *slope.interval, verdict))
    exponents = pd.DataFrame(fits, columns=["case", "slope", "ci_low", "ci_high", "verdict"])
    exponents = exponents.assign(
        predicted=PREDICTED_SLOPE, variable="p", fit_min=SIZES[0], fit_max=SIZES[-1], p=np.nan
    )
    keys = {"experiment": "x", "observable": "z", "realizations": realization_count, "seed": seed}
    return pd.concat(curves).assign(**keys), exponents.assign(**keys)


@pytest.fixture(scope="module")
def reference_run():
    return simulate_run(2)


def test_independent_sample_is_accepted(reference_run):
    reference_curves, _ = reference_run
    curves, exponents = simulate_run(1, realization_count=4)
    assert compare_curves(curves, reference_curves).relative_deviation.max() < 1
    assert compare_slopes(exponents, curves, reference_curves).relative_deviation.max() < 1


def test_shifted_means_are_rejected(reference_run):
    reference_curves, _ = reference_run
    independent_curves, _ = simulate_run(1, scale=1.2)
    assert compare_curves(independent_curves, reference_curves).relative_deviation.max() > 1
    same_sample_curves, _ = simulate_run(2, scale=1.06)
    assert compare_curves(same_sample_curves, reference_curves).relative_deviation.median() > 1


def test_doubled_slopes_are_rejected(reference_run):
    reference_curves, _ = reference_run
    curves, exponents = simulate_run(1, realization_count=4)
    doubled = exponents.assign(slope=2 * exponents.slope)
    assert compare_slopes(doubled, curves, reference_curves).relative_deviation.median() > 1


@pytest.mark.parametrize(
    "change", [{"slope": -0.24}, {"slope": np.nan}, {"predicted": 0.12}, {"verdict": "differs"}]
)
def test_changed_fit_of_the_same_sample_is_rejected(change, reference_run):
    _, exponents = reference_run
    assert compare_fits(exponents, exponents).relative_deviation.max() == 0
    deviations = compare_fits(exponents.assign(**change), exponents).relative_deviation
    assert (deviations > 1).sum() == len(exponents)


def test_verdict_may_change_when_the_interval_crosses_a_threshold(reference_run):
    reference = reference_run[1].assign(ci_low=-0.13, ci_high=-0.1199, verdict="agrees")
    crossed = reference.assign(ci_high=-0.1201, verdict="near")
    assert compare_fits(crossed, reference).relative_deviation.max() == 0
