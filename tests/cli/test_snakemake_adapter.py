"""The internals that the adapter relies on. The integration tests exercise it in real runs."""

import logging
import subprocess
from importlib import import_module
from types import SimpleNamespace

import pytest
from snakemake.settings.types import ResourceSettings

from isokernels.cli import snakemake_adapter
from isokernels.cli.snakemake_adapter import WorkflowAdapter, get_failed_process, has_origin

ORIGINS = sorted(
    snakemake_adapter.NOISE_ORIGINS
    | snakemake_adapter.NOTICE_ORIGINS
    | snakemake_adapter.FAILURE_NOTICE_ORIGINS
)


@pytest.mark.parametrize("origin", [origin for origin in ORIGINS if "slurm" not in origin[0]])
def test_log_origin_exists_and_is_matched(origin):
    path, function_name, level = origin
    module = import_module(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."))
    namespaces = [module, *(value for value in vars(module).values() if isinstance(value, type))]
    assert any(function_name in vars(namespace) for namespace in namespaces)
    fields = {"pathname": module.__file__, "funcName": function_name, "levelno": level}
    assert has_origin(logging.makeLogRecord(fields), {origin})
    assert not has_origin(logging.makeLogRecord(fields | {"levelno": logging.CRITICAL}), {origin})


def test_failed_process_is_found_behind_current_exception():
    assert get_failed_process() is None
    try:
        raise RuntimeError from subprocess.CalledProcessError(137, "command")
    except RuntimeError:
        assert get_failed_process().returncode == 137


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"cores": 4}, {"mem_mb": 1000}), ({"nodes": 200, "local_cores": 2}, {"local_jobs": 2})],
    ids=["local", "cluster"],
)
def test_default_resources(settings, expected):
    resources = {}
    workflow = SimpleNamespace(
        resource_settings=ResourceSettings(**settings),
        global_resources=resources,
        register_resource=resources.__setitem__,
    )
    WorkflowAdapter(workflow).set_default_resources(memory_mib=1000, needs_cores=True)
    assert resources == expected
