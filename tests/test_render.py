"""Render docs/claims.md and the README's results from the published tables."""

import runpy

import pytest
from workflow_helpers import ROOT


@pytest.fixture(scope="module")
def render_module():
    return runpy.run_path(ROOT / "docs/source/render.py")


@pytest.mark.integration
def test_pages_match_published_tables(render_module):
    for path, expected in render_module["render_pages"]().items():
        assert path.read_text(encoding="utf-8") == expected, "run docs/source/render.py"


@pytest.mark.parametrize("condition", [False, [True, False], []])
def test_false_or_empty_claim_raises(render_module, condition):
    with pytest.raises(ValueError, match="no longer holds"):
        render_module["check_claim"](condition)
