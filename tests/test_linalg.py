import numpy as np
import pytest
from scipy.linalg import lapack
from threadpoolctl import threadpool_info, threadpool_limits

from isokernels import Laplace, linalg


@pytest.fixture
def small_panels(monkeypatch):
    monkeypatch.setattr(linalg, "_MAX_LAPACK_SIZE", 100)
    monkeypatch.setattr(linalg, "_PANEL_WIDTH", 64)


@pytest.mark.parametrize("n", [90, 128, 301])
def test_panel_cholesky_matches_lapack(n, rng, small_panels):
    K = Laplace()(rng.standard_normal((n, 3)))
    factor = linalg.factorize_cholesky(np.tril(K))
    np.testing.assert_allclose(np.triu(factor).T, np.linalg.cholesky(K), atol=1e-12)


def test_singular_matrix_error_names_row(small_panels):
    with pytest.raises(np.linalg.LinAlgError, match="at row 150"):
        linalg.factorize_cholesky(np.diag(np.where(np.arange(200) == 150, 0.0, 1)))


@pytest.mark.integration
def test_large_matrix_never_reaches_threaded_lapack(monkeypatch):
    # Threaded LAPACK crashes at this size, so it is replaced by a mock that fails at row 0.
    is_safe = []

    def record_call(matrix, **_):
        thread_counts = {pool["num_threads"] for pool in threadpool_info()}
        is_safe.append(len(matrix) < 16_000 or thread_counts == {1})
        return matrix

    monkeypatch.setattr(lapack, "dpstrf", lambda A, **_: (record_call(A), np.ones(1), 0, 0))
    monkeypatch.setattr(lapack, "dpotrf", lambda A, **_: (record_call(A), 1))
    with threadpool_limits(2):
        linalg.factorize_pivoted_cholesky(np.zeros((16_000, 16_000)), 1e-14)
        with pytest.raises(np.linalg.LinAlgError):
            linalg.factorize_cholesky(np.zeros((16_000, 16_000)))
    assert is_safe == [True, True]
