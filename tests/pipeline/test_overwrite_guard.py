import io
import json
import shutil
from functools import cache
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from workflow_helpers import ROOT

from isokernels.errors import ConfigError
from isokernels.pipeline.manifests import (
    compute_checksums,
    get_manifest_path,
    migrate_legacy_manifests,
    write_manifest,
)
from isokernels.pipeline.overwrite_guard import (
    check_inputs_are_not_outputs,
    check_outputs_are_replaceable,
    check_reference_is_replaceable,
)

KEY = "plot/stripes"
TABLE = Path("results/stripes/curves.csv")
FIGURES = [Path(f"figures/stripes.{suffix}") for suffix in ("pdf", "svg", "png")]
LEGACY_METADATA = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}, ".png": {}}


@pytest.fixture(autouse=True)
def results_of_first_release(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "tests/release_0_1/results", "results")
    Path("figures").mkdir()


@cache
def render_figure(suffix, is_legacy):
    """Return a figure as releases 0.1 and 0.2 saved it, or else as a user's script does."""
    figure, buffer = Figure(figsize=(1, 1)), io.BytesIO()
    figure.text(0, 0, "stripes, preset laptop" if is_legacy else "mine")
    metadata = dict(LEGACY_METADATA[suffix]) if is_legacy else None
    figure.savefig(buffer, format=suffix[1:], metadata=metadata)
    return buffer.getvalue()


def write_legacy_figures():
    for path in FIGURES:
        path.write_bytes(render_figure(path.suffix, is_legacy=True))


def record_outputs(*paths):
    write_manifest(Path(get_manifest_path(KEY)), "digest", compute_checksums(paths))


def is_replaceable(*paths):
    try:
        check_outputs_are_replaceable(KEY, paths)
    except ConfigError:
        return False
    return True


def test_outputs_without_manifest_are_recognized():
    write_legacy_figures()
    assert is_replaceable(*FIGURES, *Path("results").rglob("*.*"))


def test_figures_are_recognized_after_results_are_deleted():
    write_legacy_figures()
    shutil.rmtree("results")
    assert is_replaceable(*FIGURES)


@pytest.mark.parametrize("path", FIGURES, ids=str)
@pytest.mark.parametrize("has_manifest", [False, True])
def test_users_matplotlib_figure_is_protected(path, has_manifest):
    if has_manifest:
        write_legacy_figures()
        record_outputs(*FIGURES)
    path.write_bytes(render_figure(path.suffix, is_legacy=False))
    with pytest.raises(ConfigError, match=f"^{path} .* Move or delete it"):
        check_outputs_are_replaceable(KEY, FIGURES)


@pytest.mark.parametrize(
    "content", ["", "experiment,beta\nmine,0.5\n", "experiment,case,x\n", "{}"]
)
@pytest.mark.parametrize("path", [TABLE, TABLE.with_name("provenance.json")], ids=str)
def test_users_table_is_protected(path, content):
    path.write_text(content)
    assert not is_replaceable(path)


def test_directory_and_dangling_link_are_protected():
    FIGURES[0].mkdir()
    FIGURES[1].symlink_to("elsewhere.svg")
    assert not is_replaceable(FIGURES[0])
    assert not is_replaceable(FIGURES[1])


def test_table_with_users_additions_is_protected():
    record_outputs(TABLE)
    TABLE.write_text(f"{TABLE.read_text()}my note\n")
    with pytest.raises(ConfigError, match="has changed since the workflow wrote it"):
        check_outputs_are_replaceable(KEY, [TABLE])


@pytest.mark.parametrize("path", [TABLE, TABLE.with_name("provenance.json"), *FIGURES], ids=str)
def test_truncated_output_is_replaceable(path):
    write_legacy_figures()
    record_outputs(path)
    content = path.read_bytes()
    for length in (0, 3, len(content) // 2):
        path.write_bytes(content[:length])
        assert is_replaceable(path)


def test_manifests_of_second_release_are_read_and_migrated():
    FIGURES[0].write_bytes(b"recognizable only by its checksum")
    legacy_path = Path(f"results/.receipts/{KEY}.json")
    legacy_path.parent.mkdir(parents=True)
    legacy_path.write_text(json.dumps({"digest": "old", "files": compute_checksums(FIGURES)}))
    assert is_replaceable(FIGURES[0])
    migrate_legacy_manifests()
    assert not legacy_path.exists()
    assert is_replaceable(FIGURES[0])


def test_input_at_an_output_path_is_protected_under_any_name():
    Path("link.csv").symlink_to(TABLE)
    with pytest.raises(ConfigError, match="is an input of this config"):
        check_inputs_are_not_outputs([Path("link.csv")], [TABLE])


def test_reference_replaces_only_published_files(monkeypatch):
    Path("figures/reference").mkdir()
    Path("figures/reference/sphere.png").write_bytes(render_figure(".png", is_legacy=False))
    with pytest.raises(ConfigError, match="was not published"):
        check_reference_is_replaceable([Path("figures/reference/sphere.png")])
    monkeypatch.chdir(ROOT)
    published = [*Path("figures/reference").glob("*.png"), *Path("results/reference").rglob("*.*")]
    assert published
    check_reference_is_replaceable(published)
