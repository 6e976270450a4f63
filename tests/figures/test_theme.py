"""Apply a `look` to a figure, and reject an invalid one."""

from functools import partial

import matplotlib as mpl
import pytest
from figure_helpers import STAMP, assert_inside_figure, list_texts, render_figure

from isokernels.figures import get_figure_spec
from isokernels.figures.published import load_published_results
from isokernels.figures.theme import use_theme
from isokernels.look import Look


def render_curves(look):
    results = load_published_results("single_interface")
    spec = get_figure_spec(results.experiment, "curves", look)
    return render_figure(partial(spec.plot, results), look)


@pytest.mark.integration
def test_look_sets_width_panels_names_and_stamp():
    look = Look(width=3.4, panels="a, g", names={"dimension=2": "a plane"}, stamp=False)
    figure = render_curves(look)
    assert [ax.get_ylabel()[:10] for ax in figure.axes] == ["test error", "local slop"]
    assert figure.get_figwidth() == 3.4
    assert_inside_figure(figure.legends[0], figure)
    assert {"a", "b", "a plane"} <= set(list_texts(figure))
    assert STAMP not in list_texts(figure)


@pytest.mark.integration
def test_user_style_overrides_theme(tmp_path):
    (tmp_path / "mine.mplstyle").write_text("font.size: 14\nfont.family: serif\n")
    figure = render_curves(Look(panels="a", style=str(tmp_path / "mine.mplstyle")))
    label = figure.axes[0].xaxis.label
    assert (label.get_size(), label.get_family()) == (14, ["serif"])
    assert STAMP in list_texts(figure)


def test_theme_restores_rc_params():
    expected = mpl.rcParams.copy()
    with use_theme(Look(width=3, style="ggplot")):
        assert mpl.rcParams["figure.figsize"][0] == 3
    for key in ("figure.figsize", "axes.facecolor", "savefig.dpi"):
        assert mpl.rcParams[key] == expected[key]


@pytest.mark.parametrize(
    ("look", "message"),
    [
        (Look(names={"d=2": "x"}), "look.names: unknown case 'd=2'.*dimension=2"),
        (Look(names={"dimension=2": r"$\absent$"}), "look.names: .* cannot parse the TeX"),
        (Look(style="absent"), "look.style: .*no style 'absent'"),
        (Look(panels="z"), "look.panels: .*last panel is j"),
    ],
)
def test_invalid_look_raises(look, message):
    with pytest.raises(ValueError, match=message):
        render_curves(look)
