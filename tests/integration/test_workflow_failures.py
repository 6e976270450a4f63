"""Real Snakemake runs with invalid input, failing jobs and signals."""

import fcntl
import os
import re
import resource
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest
from workflow_helpers import (
    FIELD,
    STRIPES,
    build_command,
    kill_process_tree,
    run_snakemake,
    wait_until_file_exists,
)

from isokernels.pipeline.locking import LOCK_PATH

SINGULAR_FIELD = FIELD | {"kernel": {"name": "gaussian", "bandwidth": 100}}  # training fails
TEMPORARY_MODELS = "results/cache/*/*/.models*.partial"


@contextmanager
def hold_lock(directory):
    """Lock `directory` as a run in progress does."""
    (directory / LOCK_PATH).parent.mkdir()
    with (directory / LOCK_PATH).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@pytest.mark.parametrize(
    ("experiments", "arguments", "message"),
    [
        (None, ["figures/single_interfaces.pdf"], "did you mean 'single_interface'"),
        (None, ["sphere"], "type figures/sphere.pdf"),
        ({"x": STRIPES}, ["mine.yaml"], "type --configfile mine.yaml"),
        ({"x": STRIPES}, ["--no-hooks"], "remove --no-hooks"),
        (None, ["figures/sphere.jpg"], "isokernels: no rule makes figures/sphere.jpg"),
        (None, ["--config", "preset=fast"], "preset: unknown preset 'fast'"),
        (None, ["--config", "experiments={sphere: {sizes: {max: 1e1}}}"], "experiments.sphere"),
        ({"x": STRIPES | {"figure": "compression"}}, [], "needs against: compression"),
        ({"big": FIELD | {"sizes": [10**6]}}, [], "GB of memory"),
    ],
)
def test_invalid_input_stops_run_before_any_job(tmp_path, experiments, arguments, message):
    output = run_snakemake(tmp_path, experiments, *arguments, expect_success=False)
    assert message in output.splitlines()[-1]
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_plan_needs_no_cores_and_no_lock(tmp_path):
    with hold_lock(tmp_path):
        output = run_snakemake(tmp_path, None, "plan", cores=None)
    assert re.search(r"figures/single_interface.pdf .*\n  dimension=2 +[\d,]+ +\d+\n", output)
    assert not (tmp_path / "results").exists()
    assert not (tmp_path / ".snakemake/isokernels").exists()


@pytest.mark.parametrize("options", [[], ["--delete-all-output"]])
def test_second_run_in_directory_is_rejected(tmp_path, options):
    with hold_lock(tmp_path):
        output = run_snakemake(tmp_path, {"x": STRIPES}, *options, expect_success=False)
    assert "another run is in progress" in output
    assert not (tmp_path / "results/cache").exists()


def test_failure_names_its_case_and_other_work_finishes(tmp_path):
    experiments = {"good": FIELD, "bad": SINGULAR_FIELD}
    output = run_snakemake(tmp_path, experiments, "--keep-going", expect_success=False)
    lines = [line for line in output.splitlines() if "% after" not in line]
    assert lines[-1].startswith("isokernels: train bad (base), realizations 0 to 7 failed")
    assert "PrecisionError" in lines[-1]
    assert len(lines) < 8
    assert (tmp_path / "figures/good.pdf").exists()


@pytest.mark.parametrize(
    ("send_signal", "last_line"),
    [
        (
            lambda process: process.children(recursive=True)[-1].kill(),
            "isokernels: train x (base), realizations 0 to 7 failed: it was killed",
        ),
        (lambda process: os.killpg(process.pid, signal.SIGINT), "isokernels: stopped"),
        (lambda process: process.terminate(), "isokernels: stopped"),
    ],
    ids=["job killed", "ctrl-c", "sigterm"],
)
def test_signal_is_explained_in_last_line(tmp_path, send_signal, last_line):
    process = psutil.Popen(
        build_command(tmp_path, {"x": FIELD | {"sizes": [2048]}}, "results/x/curves.csv"),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until_file_exists(process, tmp_path, TEMPORARY_MODELS)
    send_signal(process)
    _, stderr = process.communicate()
    assert process.returncode == 1
    assert stderr.splitlines()[-1].startswith(last_line), stderr
    assert "Traceback" not in stderr


def test_tables_are_unchanged_by_kills_and_failed_write(tmp_path):
    experiments = {"x": STRIPES | {"sizes": {"min": 256, "max": 8192}}}
    target = "results/x/exponents.csv"
    uninterrupted, interrupted = tmp_path / "uninterrupted", tmp_path / "interrupted"
    run_snakemake(uninterrupted, experiments, target)

    command = build_command(interrupted, experiments, target)
    size_limited_run = subprocess.run(
        command,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
    )
    assert "failed: OSError" in size_limited_run.stderr
    for pattern in (
        TEMPORARY_MODELS,
        "results/logs/evaluate/*/*/*.log",
        "results/x/measurements.csv",
    ):
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until_file_exists(process, interrupted, pattern)
        kill_process_tree(process)
    run_snakemake(interrupted, experiments, target)
    for name in ("measurements", "curves", "exponents"):
        path = f"results/x/{name}.csv"
        assert (interrupted / path).read_bytes() == (uninterrupted / path).read_bytes()


def test_retries_double_memory_up_to_limit(tmp_path):
    options = ["--verbose", "--retries", "2", "--config", "presets={laptop: {memory_gb: 1.5}}"]
    output = run_snakemake(
        tmp_path, {"x": SINGULAR_FIELD}, "results/x/curves.csv", *options, expect_success=False
    )
    requests = re.findall(r"rule train:\n(?:    .*\n)*?    resources:.*mem_mb=(\d+)", output)
    first, second, third = map(int, requests)
    assert (second, third) == (2 * first, 1.5e9 // 2**20)
    assert output.count("Trying again: train x") == 2
    assert "PrecisionError" in output.splitlines()[-1]
