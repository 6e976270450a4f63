import numpy as np
import pytest

from isokernels import Rough


@pytest.mark.parametrize("H", [0.5, 1.25])
def test_interface_has_its_amplitude_and_hoelder_exponent(H, rng):
    # Second differences over a step s scale as s^H, for any H below 2.
    template = Rough(3, scale=2, smoothness=H, amplitude=0.3)
    models = [template.create_realization(rng) for _ in range(40)]
    X = 20 * rng.standard_normal((200, 3))

    def compute_heights(step=0.0):
        return np.array([model.compute_height(X + step) for model in models])

    heights = compute_heights()
    assert heights.std() == pytest.approx(0.6, rel=0.05)
    assert abs(np.corrcoef(heights[:2])[0, 1]) < 0.3
    coarse, fine = (
        np.std(compute_heights(s) + compute_heights(-s) - 2 * heights) for s in (0.08, 0.01)
    )
    assert np.log(coarse / fine) / np.log(8) == pytest.approx(H, abs=0.04)
