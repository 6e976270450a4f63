"""Look up rows of an experiment's tables."""

import pytest

from isokernels.figures.published import load_published_results
from isokernels.figures.results import Results


@pytest.fixture(scope="module")
def results():
    published = load_published_results("compression")
    return Results(published.experiment, curves=published.curves, exponents=published.exponents)


def test_curve_has_one_row_per_size(results):
    for label, case in results.cases.items():
        assert tuple(results.get_curve(label, "test_error").p) == case.sizes


def test_means_at_size_are_sorted_by_the_series_variable(results):
    labels = results.series["dimension=5"]
    rows = results.get_means_at_size(labels[::-1], "test_error", 256)
    assert list(rows.x) == [1, 4, 16, 64, 512, 4096, 32768]
    assert list(rows["mean"]) == [
        results.get_curve(x, "test_error")["mean"].iloc[0] for x in labels
    ]


def test_unknown_observable_raises(results):
    with pytest.raises(ValueError, match="no row for label='dimension=5' and observable='absent'"):
        results.get_exponent("dimension=5", "absent")


def test_missing_fit_raises(results):
    with pytest.raises(ValueError, match="needs_fit=True"):
        results.first_fit("dimension=5, compression=1")
