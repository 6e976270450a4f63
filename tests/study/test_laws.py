import numpy as np
import pytest
from case_helpers import measure_case
from scipy.stats import norm
from workflow_helpers import FIELD, STRIPES, create_case

from isokernels import LabelledCloud, Law
from isokernels.study.laws import explain_missing_prediction, predict_slope


class PlaneRuleOnly(LabelledCloud):
    def coordinate(self, X):
        return X[:, 0]


class SeparatedClusters(PlaneRuleOnly):
    """Two clusters 40 apart, returned one after the other."""

    def sample(self, count, rng):
        X = rng.standard_normal((count, self.dimension))
        X[:, 0] += np.where(np.arange(count) < count // 2, -20, 20)
        return X, self.labels(X)


class ClustersWithLaw(SeparatedClusters):
    def get_law(self, kernel):
        return Law("mine", test_error=-kernel.xi / self.dimension, band_width=-0.25)


def predict_error_slope(entry, observable="test_error"):
    return predict_slope(create_case(entry), observable, "p")


def test_model_with_own_density_trains_on_its_points_and_has_no_prediction():
    entry = STRIPES | {"data": {"model": "separated_clusters", "dimension": 2}, "sizes": [16, 64]}
    assert norm.cdf(-15) < 1e-50  # so Gaussian training points would have a band width below 15
    assert (measure_case(entry)["band_width"] > 15).all(axis=None)
    assert predict_error_slope(entry) is None
    assert "density of its own" in explain_missing_prediction(create_case(entry), "p")


def test_stated_law_applies_to_each_observable():
    entry = STRIPES | {"data": {"model": "clusters_with_law", "dimension": 4}}
    assert predict_error_slope(entry) == -0.25
    assert predict_error_slope(entry, "support_vectors") == 0.75
    assert predict_error_slope(entry, "mean_alpha") is None


def test_model_with_builtin_density_follows_paper():
    entry = STRIPES | {"data": {"model": "plane_rule_only", "dimension": 3}}
    assert predict_error_slope(entry) == pytest.approx(-3 / 7)


@pytest.mark.parametrize(
    "entry",
    [
        STRIPES | {"C": 1},
        STRIPES | {"task": "regression"},
        STRIPES | {"scoring": "roc_auc"},
        STRIPES | {"data": {"dimension": 2, "noise": 0.1}},
        STRIPES | {"kernel": None, "estimator": "sklearn.svm.SVC"},
        FIELD | {"ridge": 0.1},
    ],
)
def test_no_prediction_outside_setting_of_paper(entry):
    assert predict_error_slope(entry) is None
