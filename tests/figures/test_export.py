"""Save any matplotlib figure, and replace only the files that were saved this way."""

from xml.etree import ElementTree

import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from isokernels.errors import ParameterError, Setting
from isokernels.figures.export import (
    FIGURE_SUFFIXES,
    WORKFLOW_CREATOR,
    check_replaceable,
    is_saved_figure,
    save_figure,
)


def plot_with_pyplot():
    figure, ax = pyplot.subplots(figsize=(2, 1.5))
    figure.colorbar(ax.imshow([[0, 1]]))
    figure.supxlabel("shared label")
    ax.set(title="a\x1b[31m\x00b\uffff", xticks=[], yticks=[])
    return figure


@pytest.fixture(scope="module")
def saved_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("figures")
    paths = {suffix: directory / f"mine{suffix}" for suffix in FIGURE_SUFFIXES}
    open_figures = pyplot.get_fignums()
    save_figure(list(paths.values()), plot_with_pyplot, "my stamp", {})
    assert pyplot.get_fignums() == open_figures
    return paths


def test_pyplot_figure_keeps_its_labels_beside_the_stamp(saved_paths):
    svg = saved_paths[".svg"].read_text()
    assert "shared label" in svg
    assert "my stamp" in svg


def test_control_characters_give_valid_svg(saved_paths):
    ElementTree.parse(saved_paths[".svg"])
    assert r"a\x1b[31m\x00b\uffff" in saved_paths[".svg"].read_text()


def test_saved_and_missing_files_are_replaceable(saved_paths, tmp_path):
    assert all(path.is_file() for path in saved_paths.values())
    assert check_replaceable([*saved_paths.values(), tmp_path / "missing.pdf"]) is None


@pytest.mark.parametrize("suffix", FIGURE_SUFFIXES)
@pytest.mark.parametrize("origin", ["matplotlib", "embedding", "empty", "directory", "broken link"])
def test_other_files_are_not_replaceable(saved_paths, tmp_path, suffix, origin):
    path = tmp_path / f"other{suffix}"
    if origin in ("matplotlib", "embedding"):
        Figure(figsize=(0.1, 0.1)).savefig(path)
    if origin == "embedding":  # as a paper that includes one of our figures
        outer = path.read_bytes()
        middle = outer.index(b"</metadata>") + 900 if suffix == ".svg" else len(outer) - 16
        path.write_bytes(outer[:middle] + saved_paths[suffix].read_bytes() + outer[middle:])
    elif origin == "empty":
        path.touch()
    elif origin == "directory":
        path.mkdir()
    elif origin == "broken link":
        path.symlink_to(tmp_path / "missing")
    with pytest.raises(ParameterError, match=f"other{suffix} exists") as error:
        check_replaceable([path])
    assert Setting("output") in error.value.args


@pytest.mark.parametrize("suffix", FIGURE_SUFFIXES)
def test_figure_of_another_command_is_not_replaceable(saved_paths, tmp_path, suffix):
    path = tmp_path / f"workflow{suffix}"
    save_figure([path], lambda: Figure((0.1, 0.1)), "", {}, WORKFLOW_CREATOR)
    assert is_saved_figure(path)
    assert is_saved_figure(path, WORKFLOW_CREATOR)
    assert not is_saved_figure(saved_paths[suffix], WORKFLOW_CREATOR)
    with pytest.raises(ParameterError, match="not marked as a figure that this command wrote"):
        check_replaceable([path])


def test_plot_function_must_return_a_figure(tmp_path):
    with pytest.raises(TypeError, match="must return a matplotlib Figure, not None"):
        save_figure([tmp_path / "mine.png"], lambda: None, "", {})
