import sys
from pathlib import Path

import pytest
from workflow_helpers import ROOT

from isokernels.cli.main import main
from isokernels.cli.workflow_command import _resolve_packaged_profile, parse_arguments

pytestmark = pytest.mark.integration  # Snakemake builds its parser slowly, and for each call


@pytest.fixture(autouse=True)
def directory_with_two_configs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.yaml", "b.yaml"):
        Path(name).write_text("seed: 1")


@pytest.mark.parametrize(
    ("line", "targets", "config_paths", "assignments"),
    [
        ("single_interface", ["figures/single_interface.pdf"], [], []),
        ("sphere.png -c1 figures/models", ["figures/sphere.png", "figures/models.pdf"], [], []),
        ("a.yaml", [], ["a.yaml"], []),
        ("--configfile a.yaml figures/x.pdf b.yaml", ["figures/x.pdf"], ["a.yaml", "b.yaml"], []),
        ("--configfile a.yaml results/x/a.json", ["results/x/a.json"], ["a.yaml"], []),
        ("--config preset=quick verify", ["verify"], [], ["preset=quick"]),
        ("reference_optional seed=3", ["reference_optional"], [], ["seed=3"]),
    ],
)
def test_positional_arguments_are_classified(line, targets, config_paths, assignments):
    _, options = parse_arguments(line.split())
    assert options.targets == targets
    assert options.configfile == list(map(Path, config_paths))
    assert options.config == assignments
    assert options.cores >= 1


def test_cluster_run_is_not_limited_to_local_cores():
    assert parse_arguments(["--jobs", "50"])[1].cores is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--configfile mine.yaml", "no config file mine.yaml: type one of a.yaml, b.yaml"),
        ("elsewhere/mine.yaml", "no config file elsewhere/mine.yaml"),
        ("--corse 2", "unrecognized arguments: --corse"),
        ("--profile nowhere", "profile directory given (nowhere)"),
        ("broken.yaml", '"broken.yaml", line 2'),
        ("plan spere", "did you mean 'sphere'"),
    ],
)
def test_invalid_arguments_give_one_line(monkeypatch, capsys, line, message):
    if "broken" in line:
        Path("broken.yaml").write_text("a: [\n")
    monkeypatch.setattr(sys, "argv", ["isokernels", *line.split()])
    with pytest.raises(SystemExit) as caught:
        main()
    assert message in caught.value.code
    assert "\n" not in caught.value.code
    assert capsys.readouterr() == ("", "")


def test_packaged_profile_is_found_by_name():
    expected = ["--profile", str(ROOT / "workflow/profiles/slurm")]
    assert _resolve_packaged_profile(["--profile=slurm"]) == expected
    Path("slurm").mkdir()
    assert _resolve_packaged_profile(["--profile", "slurm"]) == ["--profile", "slurm"]
