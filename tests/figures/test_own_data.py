"""Plot fitted learning curves, with `curve.plot()` and with the `own_data` figure kind."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from figure_helpers import assert_inside_figure, compute_results
from matplotlib import pyplot
from matplotlib.figure import Figure

from isokernels.figures.export import save_figure
from isokernels.figures.own_data import plot_own_data
from isokernels.model_selection.curve_result import LearningCurve

SIZES = 2 ** np.arange(5, 11)
LONG_LABELS = [
    "Pipeline of a standard scaler, 30 principal components and a support vector classifier",
    "HistGradientBoostingClassifier(learning_rate=0.05,max_leaf_nodes=63,l2_regularization=1.0)",
    "_private, costs $5 or $10 \x1b[31m and has a name that is much wider than the axes",
]


@pytest.fixture
def curve():
    """Return a curve whose mean error is exactly 2 p^-0.4."""
    errors = np.outer([0.98, 1, 1.02], 2 * SIZES**-0.4)
    yield LearningCurve(
        SIZES,
        errors,
        0.9,
        name="SVC",
        scoring="accuracy",
        is_classification=True,
        split_fingerprint="",
    )
    pyplot.close("all")


def compute_slope(line):
    return np.polyfit(*np.log(line.get_xydata().T), 1)[0]


def test_fitted_line_matches_power_law(curve):
    ax = curve.plot(Figure().add_subplot())
    x, y = ax.lines[-1].get_data()
    assert y == pytest.approx(2 * x**-0.4)
    assert [line.get_linestyle() for line in ax.lines].count("--") == 0


def test_predicted_beta_is_drawn_as_reference_line(curve):
    ax = replace(curve, predicted_beta=0.5).plot(Figure().add_subplot())
    (line,) = [line for line in ax.lines if line.get_linestyle() == "--"]
    assert compute_slope(line) == pytest.approx(-0.5)
    (text,) = ax.get_legend().get_texts()
    assert text.get_text().endswith("(predicted 0.500, dashed)")


def test_curves_of_different_metrics_cannot_share_axes(curve):
    ax = replace(curve, scoring="roc_auc").plot(Figure().add_subplot())
    assert ax.get_ylabel() == "1 - ROC AUC"
    with pytest.raises(ValueError, match="ax shows the 1 - ROC AUC"):
        curve.plot(ax)
    ax.clear()
    assert curve.plot(ax).get_ylabel().startswith("test error")


@pytest.mark.integration
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", ["own figure", None, "constrained"])
def test_legend_of_long_labels_is_not_clipped(curve, layout, tmp_path):
    ax = None if layout == "own figure" else Figure(layout=layout).add_subplot()
    for label in LONG_LABELS:
        ax = curve.plot(ax, label)
    ax.figure.savefig(tmp_path / "curve.svg")
    ElementTree.parse(tmp_path / "curve.svg")
    ax.figure.draw_without_rendering()
    assert len(ax.get_legend().get_texts()) == 3
    assert_inside_figure(ax.get_legend(), ax.figure)
    assert ax.bbox.height > 2.5 * ax.figure.dpi


@pytest.mark.integration
@pytest.mark.filterwarnings("error:Glyph")
def test_control_character_in_swept_file_name_gives_valid_svg(rng, tmp_path):
    names = ["red\x1b[31m.npz", "$5_or_$10.npz"]
    for name in names:
        X = rng.normal(size=(400, 3))
        np.savez(tmp_path / name, X=X, y=X[:, 0] > 0)
    entry = {"task": "classification", "data": {"model": "file"}, "sweep": {"data.path": names}}
    results = compute_results(entry, [tmp_path])
    save_figure([tmp_path / "files.svg"], lambda: plot_own_data(results), "", {})
    ElementTree.parse(tmp_path / "files.svg")
    assert r"red\x1b[31m.npz" in (tmp_path / "files.svg").read_text()
