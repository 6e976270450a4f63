import numpy as np
import pytest
from case_helpers import create_exact_fitter
from workflow_helpers import FIELD, ROOT, STRIPES

from isokernels.analysis.exponents import ExponentFitter
from isokernels.pipeline.config import load_config
from isokernels.pipeline.result_tables import read_table

NINE_SIZES = STRIPES | {"sizes": {"min": 16, "max": 4096}}


def test_window_is_five_largest_sizes():
    fitter = create_exact_fitter(NINE_SIZES, lambda _, p: max(p, 256) ** -0.5)
    (row,) = fitter.fit_exponents().itertuples()
    assert (row.fit_min, row.fit_max, row.verdict) == (256, 4096, "agrees")
    assert row.final_mean == pytest.approx(1.015 / 64)
    assert fitter.fit_local_slopes().slope.tolist() == pytest.approx([0] * 4 + [-0.5] * 4)


def test_window_of_other_estimator_skips_sizes_at_baseline():
    fitter = create_exact_fitter(NINE_SIZES | {"C": 1}, lambda _, p: 0.5 if p < 512 else p**-0.3)
    (row,) = fitter.fit_exponents().itertuples()
    assert (row.fit_min, row.slope, row.floor) == (512, pytest.approx(-0.3), 0)


def test_drift_is_change_of_distance_from_law():
    # The slope goes from -0.3 to -0.55, on either side of the law's -0.5.
    fitter = create_exact_fitter(
        NINE_SIZES, lambda _, p: 0.1 * (p / 256) ** (-0.3 if p < 256 else -0.55)
    )
    (row,) = fitter.fit_exponents().itertuples()
    assert (row.drift, row.drift_low, row.drift_high) == pytest.approx([-0.15] * 3)


@pytest.mark.parametrize("entry", [STRIPES, FIELD], ids=["classifier", "student"])
def test_error_at_baseline_never_agrees(entry):
    # Even with the exact slope of the law, which is nearly flat in a high dimension.
    data, kernel = entry["data"] | {"dimension": 60}, {"name": "laplace", "bandwidth": 0.17}
    fitter = create_exact_fitter(
        entry | {"data": data, "kernel": kernel}, lambda _, p: 0.55 * p ** (-1 / 60)
    )
    (row,) = fitter.fit_exponents().itertuples()
    assert row.slope == pytest.approx(row.predicted)
    assert row.verdict == "out_of_range"
    assert row.reason.startswith("nothing is learned")


def test_slope_against_compression_omits_strong_compression():
    entry = STRIPES | {"sweep": {"data.compression": [1, 4, 16, 4096]}, "against": "compression"}
    fitter = create_exact_fitter(
        entry, lambda case, p: (p * min(case.data.compression, 16)) ** -0.5
    )
    table = fitter.fit_exponents()
    (row,) = table.query("variable == 'compression'").itertuples()
    assert (row.fit_max, row.p, row.predicted, row.verdict) == (16, 1024, -0.5, "agrees")
    assert row.slope == pytest.approx(-0.5)
    assert table.query("case == 'compression=4096'").verdict.item() == "out_of_range"


def test_overlapping_bands_are_out_of_range():
    sweep = {"data.interfaces": [[-w, w] for w in (0.01, 0.02, 0.04)]}
    fitter = create_exact_fitter(STRIPES | {"sweep": sweep, "against": "width"}, lambda *_: 0.02)
    table = fitter.fit_exponents()
    assert set(table.verdict) == {"out_of_range"}
    assert table.reason.str.startswith("Delta << w").all()


@pytest.mark.parametrize("changes", [{"kernel": {"name": "gaussian"}}, {"data": {"dimension": 1}}])
def test_no_prediction_outside_laws(changes):
    (row,) = create_exact_fitter(STRIPES | changes, lambda _, p: 1 / p).fit_exponents().itertuples()
    assert row.verdict == "no_prediction"
    assert row.reason.startswith("the laws need")


def test_differences_between_cases():
    entry = STRIPES | {"sweep": {"data.dimension": [2, 5]}, "compare": True}
    fitter = create_exact_fitter(entry, lambda case, p: p ** (-1 / case.data.dimension))
    (row,) = fitter.fit_differences().itertuples()
    assert (row.case, row.baseline, row.resolved) == ("dimension=5", "dimension=2", True)
    assert (row.difference, row.predicted) == pytest.approx((0.3, 1 / 2 - 5 / 13))


def test_errors_of_different_metrics_have_no_difference():
    entry = STRIPES | {"sweep": {"task": ["classification", "regression"]}, "compare": True}
    assert create_exact_fitter(entry, lambda _, p: 1 / p).fit_differences().empty


def test_published_slopes_follow_from_published_measurements():
    directory = ROOT / "results/reference/single_interface"
    experiment = load_config(ROOT / "config.yaml", {}).experiments["single_interface"]
    actual = ExponentFitter(
        experiment, read_table(directory / "measurements.csv.gz")
    ).fit_exponents()
    expected = read_table(directory / "exponents.csv")
    for column in ("slope", "ci_low", "drift"):
        np.testing.assert_allclose(actual[column], expected[column], atol=1e-5)
    assert actual.verdict.tolist() == expected.verdict.tolist()
