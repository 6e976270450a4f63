import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from isokernels import Stripe, learning_curve

NEAREST = KNeighborsClassifier(1)
X, SIGNS = Stripe(3).sample(160, np.random.default_rng(0))
Y = np.where(SIGNS > 0, "up", "down")
FRAME = pd.DataFrame(X, columns=list("abc"), index=np.arange(160)[::-1])
OPTIONS = {"sizes": [40, 80], "realizations": 2}


@pytest.mark.parametrize(
    ("convert", "steps"),
    [
        (sparse.coo_array, []),
        (np.ndarray.tolist, []),
        (lambda X: pd.DataFrame(X, columns=list("abc")), []),
        (lambda X: pl.DataFrame(X, schema=list("abc")), []),
        (lambda X: [dict(zip("abc", row, strict=True)) for row in X], [DictVectorizer()]),
    ],
    ids=["sparse", "list", "pandas", "polars", "dicts"],
)
def test_every_container_gives_errors_of_array(convert, steps):
    estimator = make_pipeline(*steps, NEAREST)
    actual = learning_curve(estimator, convert(X), Y, **OPTIONS)
    assert np.array_equal(actual.errors, learning_curve(NEAREST, X, Y, **OPTIONS).errors)
    actual = learning_curve(
        estimator, convert(X[:100]), Y[:100], test=(convert(X[100:]), Y[100:]), **OPTIONS
    )
    expected = learning_curve(NEAREST, X[:100], Y[:100], test=(X[100:], Y[100:]), **OPTIONS)
    assert np.array_equal(actual.errors, expected.errors)


@pytest.mark.parametrize(
    ("rows", "encoder"),
    [
        (
            [[label] * (2 + i % 3) + [f"w{i}"] for i, label in enumerate(Y)],
            CountVectorizer(analyzer=list),
        ),
        ([f"{label} {label} w{i}" for i, label in enumerate(Y)], CountVectorizer()),
        (FRAME.assign(text=Y), make_column_transformer((OneHotEncoder(), ["text"]))),
    ],
    ids=["tokens", "strings", "frame"],
)
def test_text_reaches_pipeline(rows, encoder):
    assert learning_curve(make_pipeline(encoder, NEAREST), rows, Y, **OPTIONS).errors.max() == 0


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, lambda frame: pl.DataFrame(frame.to_dict("list"))]
)
def test_identifier_is_rejected_only_if_it_reaches_estimator(convert):
    frame = convert(FRAME.assign(id=range(160)))
    for estimator in NEAREST, make_pipeline(StandardScaler(), NEAREST):
        with pytest.raises(ValueError, match=r"'id' numbers the rows.*keep=\['id'\]"):
            learning_curve(estimator, frame, Y, **OPTIONS)
    dropping = make_pipeline(make_column_transformer(("passthrough", list("abc"))), NEAREST)
    expected = learning_curve(NEAREST, X, Y, **OPTIONS).errors
    for estimator in dropping, GridSearchCV(dropping, {}, cv=2):
        assert np.array_equal(learning_curve(estimator, frame, Y, **OPTIONS).errors, expected)
    assert learning_curve(NEAREST, frame, Y, keep=["id"], **OPTIONS).errors.mean() > expected.mean()


def test_test_frame_is_aligned_by_column_name():
    first, second = (
        learning_curve(NEAREST, FRAME[:100], Y[:100], test=(test_frame, Y[100:]), **OPTIONS)
        for test_frame in (FRAME[100:], FRAME[100:][list("cab")])
    )
    assert np.array_equal(first.errors, second.errors)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test": np.eye(3)}, "test must be a pair"),
        ({"test": (FRAME.drop(columns="b") + 1, Y)}, "column 'b' is in X but not in X_test"),
        ({"test": (FRAME + 1, np.char.add(Y, "."))}, r"y_test has an unknown class '\w+\.'"),
        ({"y": [None, 1] * 80}, "y is missing in row 0"),
        ({"y": [1] * 160}, "y is the same in all"),
    ],
)
def test_invalid_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        learning_curve(**{"estimator": NEAREST, "X": FRAME, "y": Y} | changes)
