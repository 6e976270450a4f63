import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from isokernels import HardMarginSVC, Stripe, measure

DATA = Stripe(3)


@pytest.mark.parametrize("model", [HardMarginSVC(), SVC()], ids=repr)
def test_measure_matches_fitted_attributes_and_unweighted_test_set(model, rng):
    X, y = DATA.sample(300, rng)
    values = measure(model.fit(X, y > 0), DATA, X, test_points=8000)
    assert values["band_width"] == pytest.approx(abs(model.support_vectors_[:, 0]).mean())
    assert values["mean_alpha"] == pytest.approx(abs(model.dual_coef_).mean())
    X_test, y_test = DATA.sample(60_000, rng)
    unweighted_error = np.mean(model.predict(X_test) != (y_test > 0))
    assert values["test_error"] == pytest.approx(unweighted_error, rel=0.12)


def test_unavailable_or_unknown_observable_is_named(rng):
    X, y = DATA.sample(50, rng)
    model = LogisticRegression().fit(X, y)
    assert list(measure(model, DATA, X)) == ["test_error"]
    with pytest.raises(ValueError, match="cannot supply the observable 'band_width'"):
        measure(model, DATA, X, ["band_width"])
    with pytest.raises(ValueError, match="did you mean 'band_width'"):
        measure(HardMarginSVC().fit(X, y), DATA, X, ["bandwidth"])
