"""Draw the general figure kinds for any estimator, data model and metric."""

from functools import cache

import numpy as np
import pytest
from figure_helpers import assert_inside_figure, compute_results, list_texts, render_kind

from isokernels.data.clouds import LabelledCloud

pytestmark = pytest.mark.integration

GENERAL_KINDS = ["curves", "local_slopes", "constants", "own_data"]
STRIPE = {"model": "stripe", "dimension": 2}
LAPLACE = {"name": "laplace", "bandwidth": 10}
NEIGHBORS = "sklearn.neighbors.KNeighborsClassifier"


class ShiftedExponential(LabelledCloud):
    def coordinate(self, X):
        return X[:, 0] + X[:, 1] - 11.5

    def sample(self, count, rng):
        X = 5 + rng.exponential(size=(count, self.dimension))
        return X, self.labels(X)


ENTRIES = {
    "estimators": {
        "task": "classification",
        "data": STRIPE | {"noise": 0.1},
        "sweep": [
            {"estimator.class": NEIGHBORS, "estimator.params.n_neighbors": [1, 5]},
            {"kernel": LAPLACE, "C": 10},
        ],
    },
    "metrics": {
        "task": "classification",
        "data": STRIPE,
        "kernel": LAPLACE,
        "observables": ["test_error"],
        "against": "bandwidth",
        "sweep": [
            {
                "scoring": ["accuracy", "roc_auc"],
                "kernel.bandwidth": [1, 3],
            },
            {"task": "regression", "kernel.bandwidth": [1, 3]},
        ],
    },
    "own_density": {
        "task": "classification",
        "data": {"model": "shifted_exponential", "dimension": 2},
        "kernel": LAPLACE,
        "observables": ["test_error"],
    },
}


@cache
def get_results(name):
    return compute_results(ENTRIES[name])


@pytest.mark.parametrize("kind", GENERAL_KINDS)
def test_estimator_sweep_is_named_by_class_and_parameters(kind):
    figure = render_kind(get_results("estimators"), kind)
    (legend,) = figure.legends
    names = [text.get_text().partition(":")[0] for text in legend.get_texts()[:3]]
    assert names[:2] == [f"KNeighborsClassifier, n_neighbors = {k}" for k in (1, 5)]
    assert "Laplace" in names[2]
    assert legend.get_title().get_text().endswith("label noise 0.1")
    assert_inside_figure(legend, figure)


@pytest.mark.parametrize("kind", GENERAL_KINDS)
def test_different_metrics_do_not_share_an_axis(kind):
    figure = render_kind(get_results("metrics"), kind)
    size_axes = [ax for ax in figure.axes if "$p$" in ax.get_xlabel()][:3]
    labels = [" ".join(f"{ax.get_title()} {ax.get_ylabel()}".split()) for ax in size_axes]
    for label, expected in zip(labels, [r"\epsilon", "ROC AUC", "mean square"], strict=True):
        assert expected in label
    for ax in size_axes:  # the two bandwidths of each metric
        assert len({line.get_marker() for line in ax.lines} - {"None"}) == 2


@pytest.mark.parametrize("kind", [*GENERAL_KINDS, "models"])
def test_own_density_is_not_called_gaussian(kind):
    texts = " ".join(list_texts(render_kind(get_results("own_density"), kind)))
    assert "shifted_exponential data" in texts
    assert "Gaussian" not in texts
    assert "predicted" not in texts


def test_models_figure_shows_the_points_of_own_density():
    overview_ax, zoom_ax = render_kind(get_results("own_density"), "models").axes
    assert 4 < overview_ax.get_xlim()[0] < 5.1
    center = np.mean([zoom_ax.get_xlim(), zoom_ax.get_ylim()], axis=1)
    assert center.sum() == pytest.approx(11.5, abs=0.1)
