import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from solver_oracles import assert_optimal, solve_quadratic_program

from isokernels import GammaExponential, Gaussian, HardMarginSVC, Laplace, Matern, Sphere, Stripe
from isokernels.classification.pairs import create_decision_function


@pytest.mark.parametrize(
    "kernel", [Laplace(5.0), Matern(0.3, 2.0), GammaExponential(1.5, 3.0), Gaussian(1.0)], ids=repr
)
@pytest.mark.parametrize(
    ("data", "p"),
    [(Stripe(2), 80), pytest.param(Sphere(3), 1000, marks=pytest.mark.integration)],
    ids=repr,
)
def test_alpha_matches_interior_point_solver(kernel, data, p, rng):
    X, y = data.sample(p, rng)
    model = HardMarginSVC(kernel, tol=1e-6).fit(X, y)
    alpha = np.zeros(p)
    alpha[model.support_] = abs(model.dual_coef_[0])
    expected = solve_quadratic_program(kernel(X), y)
    np.testing.assert_allclose(alpha, expected, atol=1e-4 * expected.max())


def test_attributes_match_scikit_learn(rng):
    (X, y), (Z, _), kernel = Stripe(3).sample(1500, rng), Stripe(3).sample(50, rng), Laplace(2.0)
    actual = HardMarginSVC(kernel, tol=1e-6).fit(X, y)
    expected = SVC(kernel="precomputed", C=1e20, tol=1e-7).fit(kernel(X), y)
    assert np.array_equal(actual.support_, expected.support_)
    assert np.array_equal(actual.n_support_, expected.n_support_)
    np.testing.assert_allclose(actual.dual_coef_, expected.dual_coef_, atol=1e-2)
    np.testing.assert_allclose(actual.intercept_, expected.intercept_, atol=1e-3)
    np.testing.assert_allclose(
        actual.decision_function(Z), expected.decision_function(kernel(Z, X)), atol=1e-3
    )


def test_nested_fits_equal_separate_fits(rng):
    X, y = Stripe(3).sample(9000, rng)
    X[700], y[700] = X[3], y[3]
    template, sizes = HardMarginSVC(tol=1e-6), [100, 800, 801, 9000]
    models = list(template.fit_nested(X, y, sizes))
    assert not hasattr(template, "classes_")
    for p, model in zip(sizes, models, strict=True):
        assert_optimal(model, X[:p], y[:p], 1e-6)
        assert np.array_equal(model.support_, clone(template).fit(X[:p], y[:p]).support_)


def test_fit_is_invariant_under_reordering_duplication_and_translation(rng):
    (X, y), (Z, _) = Stripe(3).sample(3000, rng), Stripe(3).sample(100, rng)
    expected = HardMarginSVC().fit(X, y).decision_function(Z)
    rows = np.concatenate([np.arange(3000), rng.integers(0, 3000, 2000)])
    rows = rows[np.argsort(y[rows])]
    assert np.array_equal(HardMarginSVC().fit(X[rows], y[rows]).decision_function(Z), expected)
    translated = HardMarginSVC(tol=1e-6).fit(X + 1e7, y).decision_function(Z + 1e7)
    np.testing.assert_allclose(translated, expected, atol=2e-3)


def test_class_with_one_row_is_fitted(rng):
    X, y = rng.standard_normal((5000, 3)), np.where(np.arange(5000) == 4321, 1, -1)
    assert_optimal(HardMarginSVC().fit(X, y), X, y)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0.0], [1], [-0.0]], [0, 1, 1], "rows 0 and 2"),
        ([[0.0], [np.nan]], [0, 1], "NaN"),
        ([[0.0], [np.inf]], [0, 1], "infinity"),
        (np.empty((0, 2)), [], "0 sample"),
        ([[0.0], [1]], ["a", "a"], "one class"),
        ([[0.0], [1], [2]], [0.5, 1.5, 2.5], "continuous"),
    ],
)
def test_invalid_data_raises(X, y, message):
    with pytest.raises(ValueError, match=message):
        HardMarginSVC().fit(X, y)


@pytest.mark.parametrize(
    ("sizes", "message"),
    [([4, 3], "increasing"), ([3, 9], "4 rows"), ([2, 4], "one class"), ([], "increasing")],
)
def test_invalid_sizes_raise_before_iteration(sizes, message):
    with pytest.raises(ValueError, match=message):
        HardMarginSVC().fit_nested(np.eye(4), [0, 0, 1, 1], sizes)


@pytest.mark.integration
def test_works_in_pipeline_search_and_learning_curve(rng):
    X, signs = Sphere(2).sample(400, rng)
    y = np.where(signs > 0, "out", "in")
    pipeline = make_pipeline(StandardScaler(), HardMarginSVC())
    search = GridSearchCV(pipeline, {"hardmarginsvc__kernel__bandwidth": [1e-4, 10.0]}).fit(X, y)
    assert search.best_estimator_[-1].kernel == Laplace(10.0)
    assert search.predict([[0, 0], [3, 0]]).tolist() == ["in", "out"]
    _, train_scores, test_scores = learning_curve(HardMarginSVC(), X, y, train_sizes=[30, 300])
    assert (train_scores == 1).all()
    assert test_scores[1].mean() > test_scores[0].mean()


def sample_noisy_binary_features(row_count, class_count, rng):
    """Return 6 binary features, their true class, and that class with 10% of the labels changed."""
    X = rng.integers(0, 2, (row_count, 6)).astype(float)
    true_classes = X[:, :3].sum(axis=1).astype(int) * class_count // 4
    shifts = (rng.random(row_count) < 0.1) * rng.integers(1, class_count, row_count)
    return X, true_classes, (true_classes + shifts) % class_count


def predict_from_attributes(model, X_train, X):
    function = create_decision_function(
        model.kernel_, X_train[model.support_], model.n_support_, model.dual_coef_, model.intercept_
    )
    values = function(X)
    return model.classes_[values.argmax(axis=1) if values.ndim > 1 else (values > 0).astype(int)]


@pytest.mark.parametrize("class_count", [2, 4])
def test_aggregate_fits_majority_label_of_each_prefix(class_count, rng):
    X, true_classes, y = sample_noisy_binary_features(3000, class_count, rng)
    point_ids, sizes = (X @ 2 ** np.arange(6)).astype(int), [2, 10, 60, 200, 3000]
    template = HardMarginSVC(Laplace(100.0), tol=1e-6, on_conflict="aggregate")
    for p, model in zip(sizes, template.fit_nested(X, y, sizes), strict=True):
        counts = np.zeros((64, class_count))
        np.add.at(counts, (point_ids[:p], y[:p]), 1)
        has_majority = (np.diff(np.sort(counts)[:, -2:])[:, 0] > 0)[point_ids]
        expected = counts.argmax(axis=1)[point_ids]
        assert np.array_equal(model.predict(X)[has_majority], expected[has_majority])
        assert np.array_equal(y[model.support_], expected[model.support_])
        assert (model.support_ < p).all()
        Z = X[:50] + 0.1 * rng.standard_normal((50, 6))
        assert np.array_equal(predict_from_attributes(model, X, Z), model.predict(Z))
        order = rng.permutation(p)
        separate = clone(template).fit(X[order], y[order])
        np.testing.assert_allclose(
            model.decision_function(Z), separate.decision_function(Z), atol=1e-4
        )
    assert np.array_equal(model.predict(X), true_classes)


@pytest.mark.parametrize("class_count", [2, 4])
def test_aggregate_matches_large_c_on_points_with_majority(class_count, rng):
    X, _, y = sample_noisy_binary_features(400, class_count, rng)
    kernel, counts = Laplace(4.0), (X[:, None] == X).all(axis=2) @ np.eye(class_count)[y]
    points = X[np.diff(np.sort(counts)[:, -2:])[:, 0] > 0]
    actual = HardMarginSVC(kernel, on_conflict="aggregate").fit(X, y).predict(points)
    expected = SVC(kernel="precomputed", C=1e3).fit(kernel(X), y).predict(kernel(points, X))
    assert np.array_equal(actual, expected)


def test_aggregate_lets_neighbors_decide_tied_point():
    X, y = [[0.0], [1.0], [1.0], [2.0], [5.0], [6.0], [7.0]], list("babbaaa")
    assert HardMarginSVC(on_conflict="aggregate").fit(X, y).predict([[1.0]]) == "b"
    assert HardMarginSVC(Laplace(100.0), C=1e5).fit(X, y).predict([[1.0]]) == "b"


@pytest.mark.parametrize(
    ("features", "labels", "C", "expected"),
    [
        ([0, 0, 0, 1], "abbb", None, "b"),
        ([0, 0, 0, 0, 1], "abccc", None, "c"),
        ([0, 0, 1, 1], "bcca", None, "c"),  # every point is tied
        ([0, 1], "bb", None, "b"),
        ([0, 1], "bb", 1.0, "b"),
    ],
)
def test_aggregate_predicts_only_remaining_class(features, labels, C, expected):
    X, Z = np.array(features, float)[:, None], np.linspace(-1, 2, 4)[:, None]
    template = HardMarginSVC(C=C, on_conflict="aggregate")
    for model in (*template.fit_nested(X, list(labels), [len(X)]), template.fit(X, list(labels))):
        assert model.classes_.tolist() == [expected]
        assert model.predict(Z).tolist() == [expected] * 4
        assert predict_from_attributes(model, X, Z).tolist() == [expected] * 4


@pytest.mark.parametrize("y", [[1, 1, 0, 0], [1, 1, 0, 2]])
def test_aggregate_accepts_single_class_prefix(y):
    first, last = HardMarginSVC(on_conflict="aggregate").fit_nested(np.eye(4), y, [2, 4])
    assert first.predict(np.eye(4)).tolist() == [1] * 4
    assert last.predict(np.eye(4)).tolist() == y


def test_aggregate_equals_raise_without_conflicts(rng):
    X, y, _ = sample_noisy_binary_features(300, 2, rng)
    actual, expected = (
        HardMarginSVC(on_conflict=mode).fit(X, y) for mode in ("aggregate", "raise")
    )
    assert np.array_equal(actual.support_, expected.support_)
    assert np.array_equal(actual.dual_coef_, expected.dual_coef_)
