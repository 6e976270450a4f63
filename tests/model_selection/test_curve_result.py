import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.neighbors import KNeighborsClassifier

from isokernels import (
    HardMarginSVC,
    RidgelessRegressor,
    Stripe,
    learning_curve,
    load_learning_curve,
)

X, Y = Stripe(3).sample(400, np.random.default_rng(0))


@pytest.fixture(scope="module")
def svc_curve():
    return learning_curve(HardMarginSVC(), X, Y, realizations=4)


@pytest.fixture(scope="module")
def neighbor_curve():
    return learning_curve(KNeighborsClassifier(1), X, Y, realizations=4)


def test_difference_is_paired(svc_curve, neighbor_curve):
    difference = svc_curve - neighbor_curve
    assert difference == pytest.approx(svc_curve.beta - neighbor_curve.beta)
    assert difference.interval[0] < difference < difference.interval[1]
    assert (svc_curve - svc_curve).interval == (0, 0)


def test_difference_uses_common_sizes(svc_curve):
    late_curve = learning_curve(HardMarginSVC(), X, Y, svc_curve.sizes[-3:], realizations=4)
    assert svc_curve - late_curve == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (HardMarginSVC(), {"random_state": 1}, "same splits"),
        (RidgelessRegressor(), {}, "different errors, accuracy and neg_mean_squared_error"),
        (HardMarginSVC(), {"scoring": "roc_auc"}, "different errors"),
    ],
)
def test_incomparable_curves_cannot_be_subtracted(svc_curve, estimator, options, message):
    with pytest.raises(ValueError, match=message):
        svc_curve - learning_curve(estimator, X, Y, realizations=4, **options)


def test_saved_curve_loads_with_equal_results(svc_curve, neighbor_curve, tmp_path):
    model_curve = learning_curve(
        HardMarginSVC(), Stripe(2), sizes=[16, 32, 64], observables=["mean_alpha"]
    )
    for curve in model_curve, svc_curve:
        curve.save(path := tmp_path / "curve.json")
        json.loads(path.read_text(), parse_constant=pytest.fail)
        loaded = load_learning_curve(path)
        assert (str(loaded), loaded.interval) == (str(curve), curve.interval)
        assert loaded.error_at(5000).interval == curve.error_at(5000).interval
        np.testing.assert_equal(loaded.observables, curve.observables)
    assert (loaded - neighbor_curve).interval == (svc_curve - neighbor_curve).interval


@pytest.mark.parametrize("content", ['{"mine": 1}', "[1]", "a,b"])
def test_other_file_is_neither_replaced_nor_loaded(svc_curve, content, tmp_path):
    (path := tmp_path / "mine.json").write_text(content)
    with pytest.raises(FileExistsError, match="not a learning curve"):
        svc_curve.save(path)
    with pytest.raises(ValueError, match="not a learning curve"):
        load_learning_curve(path)
    assert path.read_text() == content


def test_plot_shows_each_exponent_and_its_line(svc_curve, neighbor_curve):
    ax = neighbor_curve.plot(svc_curve.plot(Figure().add_subplot()), label="_$1")
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert f"{svc_curve.beta:.3f}" in labels[0]
    assert f"{neighbor_curve.beta:.3f}" in labels[1]
    log_sizes, log_errors = np.log(ax.lines[-1].get_data())
    assert np.exp(log_sizes[[0, -1]]) == pytest.approx(neighbor_curve.window)
    assert np.polyfit(log_sizes, log_errors, 1)[0] == pytest.approx(-neighbor_curve.beta)
