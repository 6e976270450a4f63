import os

# Two test processes share the machine, and the jobs that a test starts declare their own threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def pytest_collection_modifyitems(items):
    for item in items:
        if "integration" in item.path.relative_to(item.config.rootpath).parts:
            item.add_marker(pytest.mark.integration)
