"""Check the links of all Markdown pages, and the documented config against the config's schema."""

import re
from dataclasses import fields
from functools import cache
from urllib.parse import unquote

import pytest
import yaml
from workflow_helpers import ROOT, STRIPES, create_case, create_config, extract_code_blocks

from isokernels import GammaExponential, Gaussian, Laplace, Matern, Power, Rough, Sphere, Stripe
from isokernels.data.models import TeacherField
from isokernels.figures import get_figure_spec
from isokernels.io.data_file import DataFile
from isokernels.look import Look
from isokernels.pipeline.config import ExperimentOptions, _TopLevelKeys, load_config
from isokernels.pipeline.presets import Preset
from isokernels.study.estimator_spec import create_estimator
from isokernels.study.parsing import get_case_keys

DOCS_PAGES = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS_PAGES]
CONFIGURATION_PAGE = ROOT / "docs/configuration.md"
KERNEL_CLASSES = [Laplace, Matern, GammaExponential, Gaussian, Power]
MODEL_CLASSES = [Stripe, Sphere, Rough, TeacherField]


@cache
def read_prose(page):
    """Return the text of `page` without its code blocks."""
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def list_relative_links(page):
    """Return the path and the anchor of each link or image in `page` that has no URL scheme."""
    text = re.sub(r"`[^`\n]*`", "", read_prose(page))
    targets = re.findall(r'(?:\]\(|(?:src|href)=")([^)"\s]+)', text)
    parts = [unquote(target).partition("#") for target in targets if ":" not in target]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def list_anchors(page):
    """Return the anchors that GitHub generates from the headings of `page`."""
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def read_section(page, heading):
    """Return the text under the second-level `heading`, or all of it if `heading` is None."""
    text = read_prose(page)
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0] if heading else text


def list_table_rows(text):
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def list_keys(*classes):
    """Return the fields of `classes`, except the one that selects the class."""
    return {field.name for cls in classes for field in fields(cls)} - {"name", "model"}


def list_config_examples():
    """Return the YAML examples that need no plugin. The integration tests run the others."""
    return [
        pytest.param(config, id=f"{name}-{index}")
        for name in ("concepts", "configuration", "tutorial")
        for index, text in enumerate(
            extract_code_blocks((ROOT / f"docs/{name}.md").read_text(encoding="utf-8"), "yaml")
        )
        if "plugins" not in (config := yaml.safe_load(text))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken_links = [
        f"{path}#{anchor}"
        for path, anchor in list_relative_links(page)
        if not path.exists()
        or (anchor and path.suffix == ".md" and anchor not in list_anchors(path))
    ]
    assert broken_links == []


def test_readme_links_to_every_page():
    linked_paths = {path for path, _ in list_relative_links(ROOT / "README.md")}
    assert {path.resolve() for path in [*DOCS_PAGES, ROOT / "docs/api"]} <= linked_paths


@pytest.mark.parametrize(
    ("page_name", "heading", "expected_keys"),
    [
        ("configuration.md", "Top-level keys", list_keys(_TopLevelKeys)),
        ("configuration.md", "Keys of a case", set(get_case_keys())),
        ("configuration.md", "Keys of an experiment", list_keys(ExperimentOptions)),
        ("configuration.md", "Data", list_keys(*MODEL_CLASSES)),
        ("configuration.md", "Presets", list_keys(Preset)),
        ("data-files.md", None, list_keys(DataFile)),
        ("figures.md", "Layout", list_keys(Look)),
    ],
)
def test_every_config_key_has_table_row(page_name, heading, expected_keys):
    rows = list_table_rows(read_section(ROOT / "docs" / page_name, heading))
    assert expected_keys <= {key for row in rows for key in re.findall(r"`(\w+)`", row[0])}


def test_every_kernel_and_data_model_is_documented():
    kernel_names = {cls.name for cls in KERNEL_CLASSES} | list_keys(*KERNEL_CLASSES)
    model_names = {cls.model for cls in [*MODEL_CLASSES, DataFile]}
    for heading, names in ("Kernels", kernel_names), ("Data", model_names):
        assert names <= set(re.findall(r"`(\w+)`", read_section(CONFIGURATION_PAGE, heading)))


@pytest.mark.parametrize("overrides", list_config_examples())
def test_config_example_is_valid(overrides, rng):
    config = load_config(ROOT / "config.yaml", {"experiments": {"stripes": STRIPES}} | overrides)
    for name in overrides.get("experiments", ["stripes"]):
        assert get_figure_spec(config.experiments[name], config.options[name].figure)
        for case in config.experiments[name].cases.values():
            if case.estimator:  # scikit-learn validates its parameters only in `fit`
                X, y = case.data.sample(case.sizes[0], rng)
                assert create_estimator(case.estimator).fit(X, y).score(X, y) > 0.6


@pytest.mark.parametrize("taper", [0, 1, 2])
def test_taper_table_matches_realization_counts(taper):
    rows = {row[0]: row[1:] for row in list_table_rows(read_prose(CONFIGURATION_PAGE))}
    sizes = list(map(int, rows["p"]))
    case = create_case(STRIPES | {"sizes": sizes, "realizations": 8, "taper": taper})
    ranges = case.get_realization_ranges()
    counts = [sum(r.stop - r.first for r in ranges if r.size >= size) for size in sizes]
    assert list(map(int, rows[f"`taper: {taper}`"])) == counts


def test_preset_table_matches_builtin_presets():
    presets = create_config({"stripes": STRIPES}).presets
    header, *rows = list_table_rows(read_section(CONFIGURATION_PAGE, "Presets"))
    for key, *cells, _ in rows:
        actual = [getattr(presets[name.strip("`")], key.strip("`")) for name in header[1:-1]]
        assert [int(cell) if cell.isdigit() else None for cell in cells] == actual
