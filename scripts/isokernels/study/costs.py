"""Estimates of time and memory. They determine batching and resource requests, never a result."""

from dataclasses import dataclass

from isokernels.kernels import Kernel, Matern

MB = 1e6


@dataclass(frozen=True)
class Cost:
    """The resources that some work needs."""

    seconds: float  # on one thread
    memory: float  # bytes, at the peak

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.memory + other.memory)

    def repeat_serially(self, count: int) -> "Cost":
        """Return the cost of doing the work `count` times, one after another."""
        return Cost(count * self.seconds, self.memory)


def estimate_memory_cost(float_count: float, seconds: float = 0.0) -> Cost:
    """Return the cost of work that holds `float_count` float64 values for `seconds`."""
    return Cost(seconds, 8 * float_count)


def estimate_entry_cost(kernel: Kernel, feature_count: int) -> float:
    """Estimate the time for one kernel entry, relative to a low-dimensional Laplace kernel."""
    formula = 3.5 if isinstance(kernel, Matern) else 1 if kernel.xi in (0.5, 1, 1.5, 2) else 2.5
    return formula + feature_count / 80


def estimate_cholesky_cost(kernel: Kernel, p: int, feature_count: int) -> Cost:
    """Estimate the cost of filling a p x p kernel matrix and factoring it."""
    seconds = 8e-12 * p**3 + 6e-9 * estimate_entry_cost(kernel, feature_count) * p**2
    return estimate_memory_cost(1.3 * p**2, seconds)
