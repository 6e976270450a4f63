from collections import Counter

import numpy as np
import pytest

from isokernels import HardMarginSVC, RidgelessRegressor, Stripe, duplicates
from isokernels.duplicates import find_first_occurrences, find_unique_rows, select_majority_rows


def test_rows_equal_up_to_rounding_are_duplicates(rng):
    A, y = Stripe(3).sample(3000, rng)
    X = np.vstack([A, A * 2.54 / 2.54, A / 0.3 * 0.3, A[:10]])
    assert (X[3000:6000] != A).any(axis=1).sum() > 500
    assert np.array_equal(np.sort(find_unique_rows(X)), np.arange(3000))
    model = HardMarginSVC().fit(X, np.sign(X[:, 0]))
    assert np.array_equal(model.dual_coef_, HardMarginSVC().fit(A, y).dual_coef_)

    X = np.vstack([A[:300], X[3000:3300]])
    regressor = RidgelessRegressor().fit(X, np.sin(X[:, 0]))
    np.testing.assert_allclose(regressor.predict(X), np.sin(X[:, 0]), atol=1e-9)
    with pytest.raises(ValueError, match="rows 0 and 2"):
        HardMarginSVC().fit([[0.3], [1.0], [0.1 + 0.2]], [0, 0, 1])


@pytest.mark.parametrize(
    "X",
    [
        1e15 + np.arange(50.0)[:, None] / 4,
        np.column_stack([np.repeat([1e12, 2e12], 25), 1e-12 * np.arange(50)]),
        np.append(1 + 1e-13 * np.arange(49), 1e9)[:, None],
    ],
)
def test_close_but_distinct_rows_are_kept(X):
    assert len(find_unique_rows(X)) == 50


@pytest.mark.parametrize("has_collisions", [False, True])
def test_first_occurrences_match_dictionary(has_collisions, rng, monkeypatch):
    if has_collisions:
        monkeypatch.setattr(duplicates, "_hash_rows", lambda X: (X[:, 0] > 0).astype(np.uint64))
    X, first_rows = rng.integers(0, 3, (200, 4)) * rng.choice([-1.0, 1.0], (200, 4)), {}
    expected = [first_rows.setdefault(tuple(row), index) for index, row in enumerate(X)]
    assert find_first_occurrences(X).tolist() == expected


def test_majority_rows_match_counter(rng):
    group_ids, class_ids, expected = rng.integers(0, 60, 200), rng.integers(0, 3, 200), []
    for group_id in np.unique(group_ids):
        rows = np.flatnonzero(group_ids == group_id)
        (majority, count), *others = Counter(class_ids[rows]).most_common()
        if not others or others[0][1] < count:
            expected.append(rows[class_ids[rows] == majority][0])
    assert len(expected) < len(np.unique(group_ids))
    assert select_majority_rows(group_ids, class_ids).tolist() == sorted(expected)
