"""Run the examples of the README, the tutorial and the page on plugins as a user does."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from workflow_helpers import ROOT, extract_code_blocks, read_result_table

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")

# Prints what an interactive session would: each statement, and then its output.
REPLAY_SESSION = """
import sys
for line in sys.stdin.read().splitlines():
    if line.startswith(">>> "):
        print(line)
        exec(compile(line.removeprefix(">>> "), "<example>", "single"))
"""


def read_page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def run_command(directory, arguments, stdin=""):
    """Run a program of this environment in `directory`, and return its standard output."""
    program = Path(sys.executable).with_name(arguments[0])
    process = subprocess.run(
        [program, *arguments[1:]],
        cwd=directory,
        env=os.environ | {"MPLBACKEND": "agg", "PYTHONIOENCODING": "utf-8"},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def run_examples(page, directory):
    """Save the page's files and run its sessions in order. Return (actual, expected) outputs."""
    outputs = []
    for language, text in re.findall(r"```(\w+)\n(.*?)```", read_page(page), re.DOTALL):
        if language in ("python", "yaml"):
            file_name = text.splitlines()[0].removeprefix("# ")
            (directory / file_name).write_text(text, encoding="utf-8")
        elif language == "console":
            command, expected = text.removeprefix("$ ").split("\n", 1)
            outputs.append((run_command(directory, shlex.split(command)), expected))
        elif language == "pycon":
            outputs.append((run_command(directory, ["python", "-c", REPLAY_SESSION], text), text))
    return outputs


def assert_outputs_match(actual, expected):
    """Compare the words exactly, and the numbers within the variation between BLAS libraries."""
    assert NUMBER.sub("0", actual).split() == NUMBER.sub("0", expected).split()
    for actual_number, expected_number in zip(
        *map(NUMBER.findall, (actual, expected)), strict=True
    ):
        decimal_count = len(expected_number.partition(".")[2])
        last_digit = 10.0**-decimal_count if decimal_count else 0
        assert float(actual_number.replace(",", "")) == pytest.approx(
            float(expected_number.replace(",", "")), rel=0.02, abs=2 * last_digit
        ), actual


def list_readme_commands():
    lines = "".join(extract_code_blocks(read_page("README.md"), "sh")).splitlines()
    return [shlex.split(line.removeprefix("uv run "), comments=True) for line in lines]


def test_tutorial_gives_documented_output(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("data"))
    outputs = run_examples("docs/tutorial.md", tmp_path)
    assert len(outputs) == 6
    for actual, expected in outputs:
        assert_outputs_match(actual, expected)
    for name in "figures/single_interface", "figures/parabola", "digits-curve", "sphere":
        assert (tmp_path / f"{name}.png").is_file()


def test_plugin_examples_give_documented_output(tmp_path):
    outputs = run_examples("docs/extending.md", tmp_path)
    assert len(outputs) == 2
    for actual, expected in outputs:
        assert_outputs_match(actual, expected)
    wave = read_result_table(tmp_path, "wave/exponents.csv").set_index("observable")
    assert wave.predicted.to_dict() == pytest.approx({"test_error": -3 / 7, "median_alpha": 2 / 7})
    assert "conjectured" in read_result_table(tmp_path, "tails/exponents.csv").law[0]


@pytest.mark.parametrize("arguments", list_readme_commands(), ids=" ".join)
def test_readme_command_is_valid(arguments, tmp_path):
    if arguments[0] == "snakemake":  # the default run is too long for a test
        output = run_command(ROOT, [*arguments, "--dry-run", "--directory", tmp_path])
        assert re.search(r"^summarize +1$", output, re.MULTILINE)
    elif arguments[0] == "pytest":
        assert "test_docs.py" in run_command(ROOT, [*arguments, "--co", "-q", "tests/test_docs.py"])
    else:  # the tutorial's test runs it
        assert f"\n$ {shlex.join(arguments)}" in read_page("docs/tutorial.md")


def test_readme_python_example_runs():
    (code,) = extract_code_blocks(read_page("README.md"), "python")
    exec(code, names := {})
    curve = names["curve"]
    assert 0.5 < curve.interval[0] < curve.beta < curve.interval[1] < 1.1
    assert curve.samples_for(0.005) > 1797
