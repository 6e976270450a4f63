"""Fit the weights of the cost model in `isokernels/study/classifier_costs.py` to this machine."""

from typing import Any

import numpy as np
import pandas as pd
import psutil
from classifier import DEFAULT_KERNEL, load_compiled_loops, sample_data
from scipy.optimize import nnls
from timing import (
    Row,
    Rows,
    get_train_sizes,
    main,
    run_in_subprocess,
    time_call,
    use_empty_numba_cache,
)

from isokernels import HardMarginSVC, Laplace, Matern, Power, Stripe
from isokernels.kernels.distances import find_nearest
from isokernels.study.classifier_costs import (
    compute_measurement_terms,
    compute_memory_terms,
    compute_training_terms,
)

TEST_POINT_COUNT = 16_384
CASES: list[tuple[Any, Any, int]] = [
    (Stripe(2), DEFAULT_KERNEL, 2**13),
    (Stripe(2), DEFAULT_KERNEL, 2**18),
    (Stripe(2), DEFAULT_KERNEL, 2**22),
    (Stripe(3), DEFAULT_KERNEL, 2**20),
    (Stripe(5), DEFAULT_KERNEL, 2**15),
    (Stripe(5), DEFAULT_KERNEL, 2**19),
    (Stripe(10), DEFAULT_KERNEL, 2**17),
    (Stripe(20), DEFAULT_KERNEL, 2**16),
    (Stripe(80), DEFAULT_KERNEL, 2**14),
    (Stripe(320), DEFAULT_KERNEL, 2**12),
    (Stripe(320), DEFAULT_KERNEL, 2**14),
    (Stripe(3), Power(0.25), 2**17),
    (Stripe(3), Matern(0.3, 100.0), 2**17),
    (Stripe(3, interfaces=(-0.05, 0.05)), DEFAULT_KERNEL, 2**17),
    (Stripe(3, density="uniform"), Laplace(0.07), 2**15),
]


def measure_case(index: int) -> Row:
    """Time `CASES[index]` as the train and evaluate stages run it, in seconds."""
    data, kernel, p = CASES[index]
    initial_bytes = psutil.Process().memory_info().rss
    load_compiled_loops()
    (X, y), (X_test, _) = sample_data(data, p), sample_data(data, TEST_POINT_COUNT)
    functions: list[Any] = []

    def train_models() -> None:
        models = HardMarginSVC(kernel).fit_nested(X, y, get_train_sizes(p))
        functions.extend(model.function_ for model in models)

    training_time = time_call(train_models)
    evaluation_time = sum(
        time_call(f, X_test) + time_call(find_nearest, f.support_vectors, f.support_vectors)
        for f in functions
    )
    return {
        "n": len(functions[-1].dual_coef),
        "train": training_time,
        "evaluate": evaluation_time,
        "initial GB": initial_bytes / 1e9,
    }


def fit_weights() -> Rows:
    """Fit each constant, and give the range of the ratio of estimate to measurement."""
    rows = []
    for index in range(len(CASES)):
        with use_empty_numba_cache():  # a job that compiles needs the most memory
            rows.append(run_in_subprocess(measure_case, index))
    table = pd.DataFrame(rows)
    problems = [
        (kernel, p, n, data.dimension + 1)
        for (data, kernel, p), n in zip(CASES, table.n, strict=True)
    ]
    data_bytes = np.array([8 * 2 * p * d for _, p, _, d in problems])  # X, y and their copies
    solver_bytes = 1e9 * (table["peak GB"] - table["initial GB"]) - data_bytes
    measurement_terms = [
        compute_measurement_terms(kernel, n, d, TEST_POINT_COUNT) for kernel, _, n, d in problems
    ]
    for name, terms, values in [
        ("SECONDS_TO_TRAIN", [compute_training_terms(*args) for args in problems], table.train),
        ("BYTES_TO_TRAIN", [compute_memory_terms(*args) for args in problems], solver_bytes),
        ("SECONDS_TO_MEASURE", measurement_terms, table.evaluate),
    ]:
        relative_terms = np.array(terms) / values.to_numpy()[:, None]
        scales = relative_terms.max(axis=0)
        weights = nnls(relative_terms / scales, np.ones(len(relative_terms)))[0] / scales
        if name.startswith("BYTES"):  # an underestimate of memory gets a job killed
            weights /= (relative_terms @ weights).min()
        ratios = relative_terms @ weights
        constant = f"{name} = ({', '.join(f'{weight:.2g}' for weight in weights)})"
        yield {"constant": constant, "min ratio": ratios.min(), "max ratio": ratios.max()}


if __name__ == "__main__":
    main(fit_weights)
