"""Draw every built-in figure from the published tables."""

from functools import partial

import numpy as np
import pytest
import yaml
from figure_helpers import assert_inside_figure, render_figure
from workflow_helpers import ROOT

from isokernels.figures import get_figure_spec
from isokernels.figures.kinds import FIGURE_KINDS
from isokernels.figures.published import (
    load_published_experiment,
    load_published_exponents,
    load_published_results,
)
from isokernels.figures.summary import plot_summary
from isokernels.look import Look

ENTRIES = yaml.safe_load((ROOT / "config.yaml").read_bytes())["experiments"]
KIND_BY_EXPERIMENT = {name: entry.get("figure", "curves") for name, entry in ENTRIES.items()}


def assert_panels_have_data(figure):
    for ax in figure.axes:
        assert np.isfinite(ax.dataLim.get_points()).all(), f"the panel {ax.get_ylabel()} is empty"
        assert ax.get_xlabel()


@pytest.mark.integration
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("width", [None, 3.4])
@pytest.mark.parametrize(("name", "kind"), KIND_BY_EXPERIMENT.items())
def test_built_in_figure_has_data_and_unclipped_text(name, kind, width):
    results = load_published_results(name)
    plot = partial(get_figure_spec(results.experiment, kind).plot, results)
    figure = render_figure(plot, Look(width=width))
    assert_panels_have_data(figure)
    for ax in figure.axes:
        assert ax.get_ylabel()
        assert ax.bbox.width > 0.5 * figure.dpi
        for artist in filter(None, [ax.title, ax.xaxis.label, ax.get_legend(), *figure.legends]):
            assert_inside_figure(artist, figure)


def test_built_in_experiments_use_every_kind_except_own_data():
    for name, kind in KIND_BY_EXPERIMENT.items():
        get_figure_spec(load_published_experiment(name), kind)
    built_in_kinds = {
        name
        for name, spec in FIGURE_KINDS.items()
        if spec.plot.__module__.startswith("isokernels.figures.")
        and spec.plot.__module__ != "isokernels.figures.kinds"  # where a doctest defines one
    }
    assert set(KIND_BY_EXPERIMENT.values()) == built_in_kinds - {"own_data"}


def test_summary_counts_every_predicted_slope():
    exponents = load_published_exponents()
    figure = render_figure(partial(plot_summary, exponents))
    assert_panels_have_data(figure)
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    count = sum(int(label.partition("(")[2].rstrip(")")) for label in labels)
    assert count == len(exponents.dropna(subset=["slope", "predicted"]))
