import pytest
from case_helpers import create_exact_fitter
from workflow_helpers import STRIPES

from isokernels.analysis.rivals import compare_rivals


def test_curves_on_law_reject_curse_and_constant():
    fitter = create_exact_fitter(
        STRIPES | {"sweep": {"data.dimension": [3, 5, 20]}},
        lambda case, p: p ** -(case.data.dimension / (3 * case.data.dimension - 2)),
    )
    assert set(fitter.fit_exponents().verdict) == {"agrees"}
    rivals = compare_rivals(fitter).set_index("hypothesis")
    assert rivals.predicted["the curse, 1/d"].tolist() == pytest.approx([-1 / 3, -1 / 5, -1 / 20])
    assert set(rivals.verdict["the curse, 1/d"]) == {"differs"}
    mean_slope = -(3 / 7 + 5 / 13 + 10 / 29) / 3
    assert rivals.predicted["a constant"].tolist() == pytest.approx([mean_slope] * 3)
    assert "agrees" not in set(rivals.verdict["a constant"])
