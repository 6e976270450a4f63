"""The predicted power laws.

`paper.py` has the laws of the paper, by equation number. `extensions.py` and `finite_size.py` have
this project's own predictions. The symbols are the paper's:

=====  ==========================================================================================
p      number of training points
d      dimension of the data
beta   exponent of the test error, which falls as p^-beta
xi     cusp exponent of the kernel: K(0) - K(r) ~ r^xi for small r
sigma  bandwidth of the kernel
gamma  length scale of the data
Delta  width of the band around the interface that holds the support vectors
r_c    distance between neighbouring support vectors
alpha  dual variable of a support vector
=====  ==========================================================================================
"""

from isokernels.theory.extensions import (
    compute_resolved_smoothness,
    predict_finite_size_law,
    predict_rough_size_law,
    predict_unresolved_roughness_law,
)
from isokernels.theory.finite_size import compute_error_prefactor
from isokernels.theory.law import Law, create_band_law
from isokernels.theory.paper import (
    LARGE_DIMENSION_LIMIT,
    compute_interface_exponent,
    predict_classification_beta,
    predict_compression_law,
    predict_intermediate_bandwidth_law,
    predict_large_bandwidth_law,
    predict_nearest_neighbor_law,
    predict_regression_beta,
    predict_size_law,
    predict_width_law,
    predict_worst_case_beta,
)
