"""The overrides of scikit-learn's private methods."""

import _thread
import threading
import warnings

import numpy as np
import pytest
from sklearn.svm import SVC

from isokernels import HardMarginSVC, Laplace, Stripe
from isokernels.classification import libsvm


@pytest.fixture
def matrix_and_labels(rng):
    X, y = Stripe(3).sample(200, rng)
    return libsvm.compute_normalized_matrix(Laplace(5.0), X)[0], y


@pytest.mark.parametrize("name", ["_warn_from_fit_status", "_validate_targets", "_dense_fit"])
def test_overridden_method_exists_in_scikit_learn(name):
    assert callable(getattr(SVC, name))


@pytest.mark.parametrize("max_work", [0, np.inf], ids=["worker thread", "calling thread"])
def test_result_equals_public_svc(max_work, matrix_and_labels, monkeypatch):
    monkeypatch.setattr(libsvm, "_MAX_UNINTERRUPTIBLE_WORK", max_work)
    dual_coef, bias = libsvm.run_libsvm(*matrix_and_labels, 100.0, 1e-3, 1000)
    expected = SVC(kernel="precomputed", C=100.0, tol=1e-3).fit(*matrix_and_labels)
    assert np.array_equal(dual_coef[expected.support_], expected.dual_coef_[0])
    assert np.count_nonzero(dual_coef) == len(expected.support_)
    assert bias == expected.intercept_[0]


def test_iteration_limit_does_not_warn(matrix_and_labels):
    with warnings.catch_warnings(action="error"):
        truncated, _ = libsvm.run_libsvm(*matrix_and_labels, 1e20, 1e-9, 1)
    converged, _ = libsvm.run_libsvm(*matrix_and_labels, 1e20, 1e-9, 1000)
    assert not np.array_equal(truncated, converged)


def test_error_in_worker_thread_reaches_caller(rng, monkeypatch):
    def raise_memory_error(*_, **__):
        raise MemoryError("in libsvm")

    monkeypatch.setattr(SVC, "_dense_fit", raise_memory_error)
    with pytest.raises(MemoryError, match="in libsvm"):
        HardMarginSVC(C=1).fit(*Stripe(2).sample(300, rng))


def test_interrupt_returns_while_libsvm_is_running(rng, monkeypatch):
    X, y = Stripe(2).sample(300, rng)
    release, has_returned = threading.Event(), threading.Event()

    def block_uninterruptibly(*_, **__):
        _thread.interrupt_main()  # pending until the main thread executes Python code
        try:
            release.wait(60)
        finally:
            has_returned.set()

    with monkeypatch.context() as patch:
        patch.setattr(SVC, "_dense_fit", block_uninterruptibly)
        with pytest.raises(KeyboardInterrupt):
            HardMarginSVC(C=1).fit(X, y)
    assert any(thread.name == "libsvm" for thread in threading.enumerate())
    assert HardMarginSVC(C=1).fit(X, y).score(X, y) > 0.9  # no lock is left held
    assert not has_returned.is_set()
    release.set()
