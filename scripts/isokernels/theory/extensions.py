"""This project's predictions for the cases that the paper's argument does not cover.

They keep Eq. 21, p Delta r_c^(d-1) ~ 1, and replace the relation between Delta and r_c. In the
paper, Eq. 24 and 36 give that relation as Delta ~ r_c^((d - 1 + xi) / 2).
"""

from math import inf, nan

from isokernels.theory.law import Law, create_band_law


def compute_resolved_smoothness(d: float, xi: float) -> float:
    """Return the exponent H in Delta ~ r_c^H on a smooth interface.

    For d + xi < 3 the nearest support vectors dominate the sum of Eq. 23. The spacing of the
    points is then the only length, so H = 1.
    """
    return max((d - 1 + xi) / 2, 1)


def predict_rough_size_law(d: float, xi: float, smoothness: float = inf) -> Law:
    """Return the slopes against p for an interface of Hoelder exponent `smoothness`, at any xi.

    An interface of exponent H deviates by r_c^H between neighbouring support vectors, which bounds
    Delta from below. So beta = H / (d - 1 + H), with H capped by `compute_resolved_smoothness`.
    """
    H = min(smoothness, compute_resolved_smoothness(d, xi))
    sv_spacing = -1 / (d - 1 + H)
    is_kernel_limited = smoothness > H
    return create_band_law(
        "ours: a rough kernel" if is_kernel_limited else "ours: a rough interface",
        band_width=H * sv_spacing,
        sv_spacing=sv_spacing,
        mean_alpha=-xi * sv_spacing if is_kernel_limited else nan,  # Eq. 36
        size=1,
        point_spacing=-1 / d,
    )


def predict_unresolved_roughness_law(d: float, smoothness: float) -> Law:
    """Return the slopes against p for H = `smoothness` < 1, once Delta exceeds r_c.

    The interface then deviates by delta^H between training points delta apart, so beta = H / d.
    """
    return create_band_law("ours: H / d", band_width=-smoothness / d, size=1)


def predict_finite_size_law(band_width: float, d: float) -> Law:
    """Return the slopes at fixed p, given the slope `band_width` from `compute_error_prefactor`.

    The slope of r_c follows from Eq. 21.
    """
    name = "ours: Eq. 23 on the actual data"
    return create_band_law(name, band_width=band_width, sv_spacing=-band_width / (d - 1))
