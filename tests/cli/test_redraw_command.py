"""Redraw published figures with `isokernels redraw`."""

import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from isokernels.cli.redraw_command import main
from isokernels.figures.published import load_published_results

AMENDING_CONFIG = """
preset: quick
plugins: [missing.py]
look: {width: 4, stamp: false}
experiments:
  sphere:
    sizes: {max: 512}
    sweep: {data.dimension: [4]}
    figure: constants
    look: {panels: [a], names: {dimension=10: renamed}}
  own: {task: classification, data: {model: file, path: missing.csv}}
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def list_files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


@pytest.mark.integration
def test_redraw_uses_look_and_published_cases():
    Path("mine.yaml").write_text(AMENDING_CONFIG)
    main(["sphere", "-o", "paper/figure_0.1", "mine.yaml"])
    assert list_files() == ["mine.yaml", *(f"paper/figure_0.1.{x}" for x in ("pdf", "png", "svg"))]
    assert imread("paper/figure_0.1.png").shape[1] == 4 * 160
    svg = Path("paper/figure_0.1.svg").read_text()
    slope = load_published_results("sphere").get_exponent("dimension=10", "test_error").slope
    assert rf"renamed:  $\beta$ = {-slope:.3f}" in svg
    assert "preset" not in svg
    assert "band width" not in svg


@pytest.mark.integration
def test_redraw_replaces_its_own_files(capsys):
    Path("mine.yaml").write_text("look: {width: 5}")
    main(["summary"])
    assert "summary, preset laptop" in Path("summary-redrawn.svg").read_text()
    main(["summary", "mine.yaml", "--output", "summary-redrawn.pdf"])
    assert imread("summary-redrawn.png").shape[1] == 5 * 160
    assert capsys.readouterr().out.count("Wrote summary-redrawn.pdf") == 2


@pytest.mark.integration
def test_redraw_refits_models_without_snakemake():
    program = (
        "import sys; from isokernels.cli.redraw_command import main; main(['models']); "
        "assert 'snakemake' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert list_files() == [f"models-redrawn.{suffix}" for suffix in ("pdf", "png", "svg")]


def test_redraw_does_not_replace_user_file():
    Path("mine.svg").write_text("<svg/>")
    with pytest.raises(SystemExit, match=r"mine\.svg exists.*--output"):
        main(["sphere", "-o", "mine"])
    assert (list_files(), Path("mine.svg").read_text()) == (["mine.svg"], "<svg/>")


@pytest.mark.parametrize(
    ("arguments", "config", "message"),
    [
        ("", "", "required: NAME"),
        ("sphre", "", "did you mean 'sphere'"),
        ("sphere other.yaml", "", "cannot read the config other.yaml"),
        ("sphere mine.yaml", "look: {width: [", "not valid YAML.*line 1"),
        ("sphere mine.yaml", "- look", "must be a mapping"),
        ("sphere mine.yaml", "experiments: {sphere: 3}", "experiments.sphere must be a mapping"),
        ("sphere mine.yaml", "loook: {}", "did you mean 'look'"),
        ("sphere mine.yaml", "experiments: {sphere: {loook: {}}}", "did you mean 'look'"),
        ("sphere mine.yaml", "experiments: {sphre: {look: {}}}", "experiments.sphre"),
        ("sphere mine.yaml", "look: {width: 100}", "look.width"),
        ("sphere mine.yaml", "look: {panels: z}", "look.panels"),
        ("summary mine.yaml", "look: {style: absent}", "no style 'absent'"),
    ],
)
def test_invalid_input_exits_with_one_line(arguments, config, message):
    Path("mine.yaml").write_text(config)
    with pytest.raises(SystemExit, match=message) as error:
        main(arguments.split())
    assert "\n" not in error.value.code
    assert list_files() == ["mine.yaml"]
