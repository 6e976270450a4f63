from dataclasses import replace

import numpy as np

from isokernels import Laplace, Stripe
from isokernels.classification.certificate import Solution
from isokernels.classification.refine import refine_solution


def test_certificate_rejects_suboptimal_solutions(rng):
    X, y = Stripe(2).sample(2000, rng)
    kernel, initial_support = Laplace(100.0), np.array([y.argmin(), y.argmax()])
    optimal = refine_solution(kernel, X, y, initial_support, 1e-6)
    on_prefix = refine_solution(kernel, X[:1000], y[:1000], initial_support, 1e-6)
    f = optimal.function
    assert optimal.is_certified(y, 1e-6)
    for function, support in [
        (on_prefix.function, on_prefix.support),
        (replace(f, dual_coef=1.01 * f.dual_coef, bias=1.01 * f.bias), optimal.support),
        (replace(f, bias=f.bias + 0.01), optimal.support),
    ]:
        assert not Solution(function, support, y * function(X)).is_certified(y, 1e-3)
