import numpy as np
import pytest
from scipy.stats import sem
from simulated_curves import SIZES, simulate_curve

from isokernels.analysis.mean_curve import MeanCurve


def test_level_noise_is_relative_standard_error(rng):
    errors = simulate_curve(SIZES**-0.5, rng).errors
    curve = MeanCurve.from_realizations(SIZES, errors, is_paired=True)
    assert curve.level_noise == pytest.approx(sem(errors) / errors.mean(axis=0))


def test_shape_noise_excludes_shared_factor_only_if_paired():
    errors = np.outer([0.9, 1.0, 1.1], SIZES**-0.5)
    paired, unpaired = (MeanCurve.from_realizations(SIZES, errors, flag) for flag in (True, False))
    assert paired.shape_noise == pytest.approx(0)
    assert unpaired.shape_noise == pytest.approx(paired.level_noise)


def test_smoothing_reports_noise_that_remains(rng):
    sizes = np.arange(100, 3001, 20)
    samples = sizes**-0.5 * np.exp(0.05 * rng.standard_normal((200, 1, len(sizes))))
    curves = [MeanCurve.from_realizations(sizes, e, False).smooth_dense_sizes() for e in samples]
    actual_noise = np.std([np.log(curve.means) for curve in curves], axis=0)
    assert np.mean([c.level_noise for c in curves], axis=0) == pytest.approx(actual_noise, rel=0.2)


def test_doubling_sizes_are_not_smoothed(rng):
    errors = rng.uniform(1, 2, (2, 5))
    curve = MeanCurve.from_realizations(np.array([23, 47, 94, 188, 375]), errors, True)
    assert curve.smooth_dense_sizes().means == pytest.approx(errors.mean(axis=0))
