import numpy as np
import pytest
from scipy.spatial.distance import cdist

from isokernels.model_selection.feature_table import create_feature_table
from isokernels.model_selection.near_duplicates import _find_neighbors, check_near_duplicates
from isokernels.model_selection.neighbor_probe import FeatureEmbedding


@pytest.mark.parametrize("row_count", [30, 5000])
def test_neighbor_search_matches_a_full_distance_matrix(row_count):
    table = create_feature_table(np.random.default_rng(0).standard_normal((row_count + 5, 6)))
    rows, queries = np.arange(row_count), np.r_[0, 17, row_count - 1 : row_count + 5]
    embedding = FeatureEmbedding(table, rows)
    distances, neighbors = _find_neighbors(embedding, queries, rows, 9)
    expected = cdist(embedding.transform(queries), embedding.transform(rows))
    expected[queries[:, None] == rows] = np.inf
    np.testing.assert_array_equal(neighbors, expected.argsort(axis=1)[:, :9])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :9], atol=1e-4)


def test_fraction_of_rows_with_near_duplicates_is_estimated():
    rng = np.random.default_rng(0)
    originals = rng.permutation(np.r_[:1500, :500])  # half of the rows are in pairs
    X = rng.standard_normal((1500, 50))[originals] + 0.2 * rng.standard_normal((2000, 50))
    y, rows = rng.integers(2, size=1500)[originals], np.arange(2000)
    fraction, comparison = check_near_duplicates(create_feature_table(X), y, rows, rows[:0])
    assert fraction == pytest.approx(0.5, abs=0.08)
    assert comparison.shuffled_error == pytest.approx(0.25, abs=0.08)
    assert comparison.held_out_error == pytest.approx(0.5, abs=0.08)
