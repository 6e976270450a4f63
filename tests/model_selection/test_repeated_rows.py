import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from isokernels.errors import ParameterError
from isokernels.model_selection.leakage import create_splitter


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def resolve_duplicates(X, y, **options):
    return create_splitter(X, y, classify=y.dtype.kind != "f", split="shuffle", **options)


def sample_binary(rng, row_count=1000, column_count=6):
    X = rng.integers(2, size=(row_count, column_count))
    return X, (X[:, :3].sum(axis=1) > 1) ^ (rng.random(row_count) < 0.1)


def encode_one_hot(X):
    return np.hstack([np.eye(X.max() + 1)[column] for column in X.T])


ENCODINGS = {
    "integers": lambda X: X,
    "one-hot": encode_one_hot,
    "scaled one-hot": lambda X: 3.7 * encode_one_hot(X) - 1.1,
    "sparse one-hot": lambda X: sparse.csr_matrix(encode_one_hot(X)),
    "each column twice": lambda X: np.hstack([X, 5 - X]),
    "NaN as a level": lambda X: np.where(X == 1, np.nan, X),
    "text columns": lambda X: pd.DataFrame(np.array(["no", "yes", "maybe"])[X]),
    "dicts": lambda X: [dict(zip("abcdefg", row, strict=True)) for row in X.tolist()],
    "sentences": lambda X: [" ".join(f"word{value}" for value in row) for row in X],
}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_discrete_repeats_are_kept(rng, encoding):
    X = rng.integers(3, size=(800, 7))
    splitter = resolve_duplicates(ENCODINGS[encoding](X), X[:, 0] > 0)
    assert (splitter.row_count, splitter.has_duplicates) == (800, True)


def test_majority_vote_on_discrete_data_reaches_the_noise_level(rng):
    X, y = sample_binary(rng, 3000)
    splitter, cells = create_splitter(X, y, classify=True), X @ 2 ** np.arange(6)
    errors = []
    for realization in range(4):
        train, test = splitter.split([2250], None, 0, realization)
        votes = np.bincount(cells[train], 2.0 * y[train] - 1)
        errors.append(np.mean((votes[cells[test]] > 0) != y[test]))
    assert np.mean(errors) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(
    ("dimension", "decimals", "correlation"), [(1, 1, 0), (1, 3, 0), (2, 1, 0), (3, 1, 0.99)]
)
def test_rounded_repeats_are_kept(rng, dimension, decimals, correlation):
    covariance = correlation + (1 - correlation) * np.eye(dimension)
    X = rng.multivariate_normal(np.zeros(dimension), covariance, 1500).round(decimals)
    assert resolve_duplicates(X, X[:, 0] > 0).row_count == 1500


@pytest.mark.parametrize("column_count", [6, 12])
@pytest.mark.parametrize("shuffle", [False, True])
def test_discrete_file_concatenated_with_itself_is_halved(rng, column_count, shuffle):
    X, y = sample_binary(rng, column_count=column_count)
    rows = rng.permutation(2000) % 1000 if shuffle else np.arange(2000) % 1000
    kept = rows[resolve_duplicates(X[rows], y[rows]).rows]
    assert sorted(np.c_[X, y][kept].tolist()) == sorted(np.c_[X, y].tolist())


def test_repeated_part_of_a_discrete_file_is_removed(rng):
    X, y = sample_binary(rng)
    rows = np.r_[:1000, 200:500]
    np.testing.assert_array_equal(resolve_duplicates(X[rows], y[rows]).rows, np.arange(1000))


CONTINUOUS_ENCODINGS = {
    "d = 1": lambda X: X[:, :1],
    "d = 20": lambda X: X,
    "mixed": lambda X: np.column_stack([X[:, 0], X[:, 1:4] > 0]),
    "NaN": lambda X: np.where(X > 1, np.nan, X),
    "sparse": lambda X: sparse.csr_array(X * (X > 0)),
    "40 binary columns": lambda X: np.hstack([X > 0, np.abs(X) > 0.7]),
    "sentences": lambda X: [" ".join(f"{value:.1f}" for value in row) for row in X],
}


@pytest.mark.parametrize("encoding", CONTINUOUS_ENCODINGS)
def test_accidental_duplicates_are_merged(rng, encoding):
    X, y = rng.standard_normal((300, 20)), rng.integers(2, size=300)
    rows = rng.permutation(np.r_[:300, rng.integers(300, size=150)])
    splitter = resolve_duplicates(CONTINUOUS_ENCODINGS[encoding](X[rows]), y[rows])
    assert sorted(rows[splitter.rows]) == list(range(300))
    assert not splitter.has_duplicates
    assert splitter.notes == ("Merged 150 duplicate rows, which leaves 300 rows",)


def test_rows_multiplied_by_a_join_are_merged(rng):
    rows = np.repeat(range(200), rng.integers(2, 12, 200))
    X, y = rng.standard_normal((200, 4)), rng.integers(2, size=200)
    assert resolve_duplicates(X[rows], y[rows]).row_count == 200


def test_oversampled_minority_class_is_merged(rng):
    X, y = rng.standard_normal((330, 4)), np.arange(330) < 30
    rows = np.r_[:330, rng.integers(30, size=270)]
    assert resolve_duplicates(X[rows], y[rows]).row_count == 330


def test_duplicates_up_to_rounding_are_merged(rng):
    X, y = rng.standard_normal((100, 3)), rng.standard_normal(100)
    assert resolve_duplicates(np.vstack([X, X * 3 / 3]), np.r_[y, y * 3 / 3]).row_count == 100


def test_duplicates_with_discrete_features_and_a_continuous_target_are_merged(rng):
    X, y = sample_binary(rng)[0], rng.standard_normal(1000)
    rows = rng.permutation(np.r_[:1000, :300])
    splitter = resolve_duplicates(X[rows], y[rows])
    assert sorted(rows[splitter.rows]) == list(range(1000))
    assert splitter.max_train_size == 999


@pytest.mark.parametrize(
    "options", [{}, {"split": "blocks"}, {"groups": np.arange(400) // 4}, {"duplicates": "merge"}]
)
def test_equal_features_with_different_targets_stay_on_one_side(rng, options):
    points = np.r_[:300, rng.choice(300, 100, replace=False)]
    X, y = rng.standard_normal((300, 4))[points], rng.standard_normal(400)
    splitter = create_splitter(X, y, classify=False, **options)
    assert (splitter.row_count, splitter.has_duplicates) == (400, True)
    for realization in range(4):
        train, test = splitter.split([splitter.default_train_size], None, 0, realization)
        assert not set(points[train]) & set(points[test])


def create_undecided_data(rng, name):
    X, y = sample_binary(rng, column_count=12 if name == "partly duplicated" else 6)
    if name == "partly duplicated":
        rows = rng.permutation(np.r_[:1000, :500])
        return X[rows], y[rows]
    if name == "rotated":
        return X @ rng.standard_normal((6, 6)), y
    return rng.standard_normal((1000, 4)) * X[:, :1], y


@pytest.mark.parametrize("name", ["partly duplicated", "rotated", "zero-inflated"])
def test_undecided_repeats_require_the_duplicates_setting(rng, name):
    X, y = create_undecided_data(rng, name)
    with pytest.raises(ParameterError, match=r"duplicates: keep .* data.duplicates: merge"):
        resolve_duplicates(X, y)
    assert resolve_duplicates(X, y, duplicates="keep").row_count == len(y)
    assert resolve_duplicates(X, y, duplicates="merge").row_count == len(
        np.unique(np.c_[X, y], axis=0)
    )


def test_kept_duplicates_are_not_reported_as_dependence(rng):
    X, y = rng.standard_normal((200, 4)).repeat(2, axis=0), rng.integers(2, size=200).repeat(2)
    assert create_splitter(X, y, classify=True, duplicates="keep").row_count == 400


@pytest.mark.parametrize("is_discrete", [False, True])
def test_test_rows_that_duplicate_training_rows_are_left_out(rng, is_discrete):
    X, y = sample_binary(rng, 2060, 17)
    X = X if is_discrete else X + rng.random(X.shape)
    rows = np.r_[:2060, rng.choice(2000, 40, replace=False)]
    splitter = resolve_duplicates(X[rows], y[rows], test_row_count=100)
    assert splitter.test_rows.max() < 2060
    assert 55 <= splitter.test_row_count <= 60


def test_discrete_test_rows_are_kept(rng):
    assert resolve_duplicates(*sample_binary(rng), test_row_count=300).test_row_count == 300


@pytest.mark.parametrize("is_discrete", [False, True])
def test_test_set_equal_to_the_training_set_is_rejected(rng, is_discrete):
    X, y = sample_binary(rng, 200)
    X = X if is_discrete else X + rng.random(X.shape)
    with pytest.raises(ParameterError, match="every row of the test set is a training row"):
        resolve_duplicates(np.vstack([X, X]), np.r_[y, y], test_row_count=200)
