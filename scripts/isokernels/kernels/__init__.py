"""Isotropic kernels: functions of the Euclidean distance r between two points."""

from isokernels.kernels.base import Kernel
from isokernels.kernels.families import GammaExponential, Gaussian, Laplace, Matern, Power

__all__ = ["GammaExponential", "Gaussian", "Kernel", "Laplace", "Matern", "Power"]
