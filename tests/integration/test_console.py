"""What a real run of the `isokernels` command prints, and its report."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from html.parser import HTMLParser

import pytest
import yaml
from workflow_helpers import FIELD, build_command, read_result_table, run_isokernels, run_snakemake

MARKUP = "<b>bold</b> </script> {{ 1 + 1 }} *starred* `quoted`_"
EXPERIMENTS = {
    "field": FIELD
    | {"sweep": {"teacher.nu": [0.5, 1]}, "caption": MARKUP, "section": "{mine} </script>"}
}


class ParsedHtml(HTMLParser):
    """The visible text of some HTML, and its tags."""

    def __init__(self, html):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    """The working directory of a finished run, and its completed process."""
    directory = tmp_path_factory.mktemp("run")
    (directory / "mine.yaml").write_text(yaml.safe_dump({"experiments": EXPERIMENTS}))
    return directory, run_isokernels(directory, "mine.yaml", "--cores", "1")


@pytest.fixture
def directory(finished_run, tmp_path):
    return shutil.copytree(finished_run[0], tmp_path / "copy")


def format_expected_cells(directory):
    """Return the final error and beta of each case, as the summary should format them."""
    return [
        (
            f"{row.final_mean:#.3g} ± {row.final_sem:.2g}",
            f"{-row.slope:.3f} ± {(row.ci_high - row.ci_low) / 2:.3f}",
        )
        for row in read_result_table(directory, "field/exponents.csv").itertuples()
    ]


def test_run_prints_summary_and_little_else(finished_run):
    directory, process = finished_run
    assert process.returncode == 0, process.stderr
    rows = read_result_table(directory, "exponents.csv").itertuples()
    lines = [" ".join(line.split()) for line in process.stdout.splitlines()]
    for (error, beta), row in zip(format_expected_cells(directory), rows, strict=True):
        verdict = row.verdict.replace("_", " ")
        assert f"{row.case} 512 {error} {beta} {-row.predicted:.3f} {verdict}" in lines
    assert "figures/field.pdf" in process.stdout
    assert "results/exponents.csv" in process.stdout
    assert len(process.stderr.splitlines()) <= 12
    assert "\x1b" not in process.stdout + process.stderr
    (log_path,) = (directory / ".snakemake/log").iterdir()
    assert "rule train:" in log_path.read_text()


def test_noop_run_prints_summary_in_ascii_without_slow_imports(finished_run, directory):
    command = build_command(directory, EXPERIMENTS)
    command[1:1] = ["-X", "importtime"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    process = subprocess.run(command, capture_output=True, text=True, check=True, env=environment)
    expected = finished_run[1].stdout.replace("β", "beta").replace("±", "+-")
    assert process.stdout.replace(f"{directory}/", "") == expected
    assert "Up to date." in process.stderr
    imported = set(re.findall(r"\| +(\w+)$", process.stderr, re.MULTILINE))
    assert "snakemake" in imported
    assert not imported & {"pandas", "matplotlib", "sklearn", "scipy", "numba"}


def test_help_works_without_fcntl():
    program = (
        "import sys; sys.modules['fcntl'] = None; from isokernels.cli.main import main; main()"
    )
    for arguments in (["--help"], ["curve", "--help"]):
        output = subprocess.check_output([sys.executable, "-c", program, *arguments], text=True)
        assert "--label NAME" in output


def test_partial_run_prints_no_stale_summary(directory):
    experiments = {"field": EXPERIMENTS["field"] | {"seed": 5}}
    output = run_snakemake(directory, experiments, "--until", "generate")
    assert "Done in" in output
    assert "β" not in output


def test_terminal_shows_bar_that_is_erased_at_end(directory):
    primary_fd, secondary_fd = pty.openpty()
    command = build_command(directory, EXPERIMENTS, "figures/field.pdf", "--force")
    options = {
        "stdout": secondary_fd,
        "stderr": secondary_fd,
        "env": os.environ | {"TERM": "xterm"},
    }
    with subprocess.Popen(command, **options, start_new_session=True):
        os.close(secondary_fd)
        output = b""
        with suppress(OSError):
            while chunk := os.read(primary_fd, 4096):
                output += chunk
    os.close(primary_fd)
    during, after = re.split(r"\r +\r(?=Done in)", output.decode())
    assert re.search(r"\|.{20}\| +\d+% after \d+ s, about \d+ s left: plot field", during)
    assert format_expected_cells(directory)[0][1] in after


def test_plan_counts_only_pending_work_and_writes_nothing(directory):
    def get_remaining_minutes():
        plan = run_isokernels(directory, "plan", "mine.yaml").stdout
        return re.search(r"counted once +(\S+)", plan)[1]

    modification_times = {path: path.stat().st_mtime_ns for path in directory.rglob("*")}
    assert get_remaining_minutes() == "done"
    assert {path: path.stat().st_mtime_ns for path in directory.rglob("*")} == modification_times
    (directory / "figures/field.pdf").unlink()
    assert get_remaining_minutes() == "0.1"


def test_report_opens_on_results_and_escapes_users_text(directory):
    shutil.rmtree(directory / ".snakemake")
    process = run_isokernels(directory, "mine.yaml", "--report", "report.html")
    assert process.returncode == 0, process.stderr
    assert len(process.stderr.splitlines()) <= 3
    html = (directory / "report.html").read_text()

    def read_script_variable(name):
        return json.loads(re.search(rf'">\s+var {name} = (.*);\s+</script>', html)[1])

    front_page = ParsedHtml(read_script_variable("workflow_desc"))
    results = read_script_variable("results")
    for error, beta in format_expected_cells(directory):
        assert error in front_page.text
        assert beta in front_page.text
    assert "img" in front_page.tags
    for page in (front_page, ParsedHtml(results["figures/field.png"]["caption"])):
        assert MARKUP in page.text
        assert not page.tags & {"b", "script", "em"}
    assert not any("<" in section for section in read_script_variable("categories"))
    assert not any("<" in result["job_properties"]["params"] for result in results.values())
