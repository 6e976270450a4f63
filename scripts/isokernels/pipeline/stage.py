"""Run a stage script: parse its paths, load its parameters, and log its outcome."""

import argparse
import gc
import inspect
import logging
import os
import platform
import resource
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from isokernels.pipeline.job_params import CAUSE_PREFIX, read_job_params
from isokernels.pipeline.manifests import compute_checksums, write_manifest
from isokernels.plugins import load_plugins

log = logging.getLogger("isokernels")

_RECORDED_PACKAGES = ("numpy", "scipy", "sklearn", "numba", "pandas", "pydantic")


@dataclass(frozen=True)
class JobContext:
    """The parameters of a running job, available as `context[key]`."""

    stage: str
    params: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        return self.params[key]

    def get_provenance(self) -> dict[str, Any]:
        """Return the versions of the code, the packages and the plugins that this job loaded."""
        modules = [name for name in _RECORDED_PACKAGES if name in sys.modules]
        provenance = {
            "stage": self.stage,
            "commit": self["commit"],
            "code": self["code"],
            "python": platform.python_version(),
            "packages": {name: sys.modules[name].__version__ for name in modules},
        }
        return provenance | ({"plugins": self["plugin_checksums"]} if self["plugins"] else {})


def run_stage(stage_function: Callable[..., None]) -> None:
    """Call `stage_function(context, **paths)`, taking each path from the option of its name."""
    name, paths = Path(sys.argv[0]).stem, _parse_paths(stage_function)
    log_path, params_path, manifest_path = map(paths.pop, ("log", "job_params", "manifest"))
    all_paths = [
        path for value in paths.values() for path in (value if isinstance(value, list) else [value])
    ]
    start_time, title = time.perf_counter(), name
    logging.raiseExceptions = False  # a full disk is reported once, by `_exit_with_cause`
    try:
        context = JobContext(name, read_job_params(params_path))
        os.umask(os.umask(0o077) | context["umask"])
        logging.basicConfig(
            filename=log_path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s"
        )
        logging.captureWarnings(True)
        log.setLevel(logging.INFO)
        log.info(title := f"{context.stage} {context['title']}")
        code_directory = Path(sys.argv[0]).resolve().parent
        load_plugins(code_directory / plugin for plugin in context["plugins"])
        input_checksums = compute_checksums(all_paths)
        stage_function(context, **paths)
        if manifest_path:
            checksums = compute_checksums(all_paths) | input_checksums
            write_manifest(manifest_path, context["digest"], checksums)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        _exit_with_cause(error, title, log_path)
    log.info(
        "done in %.1f s on %d threads, with a peak of %d MiB",
        time.perf_counter() - start_time,
        max((pool["num_threads"] for pool in threadpool_info()), default=1),
        _get_peak_memory_mib(),
    )
    gc.freeze()  # collecting the imported packages at exit would take a tenth of a small job


def _parse_paths(stage_function: Callable[..., None]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--job-params", type=Path, required=True)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--manifest", type=Path)
    for name, parameter in list(inspect.signature(stage_function).parameters.items())[1:]:
        is_list = parameter.annotation == list[Path]
        parser.add_argument(f"--{name}", type=Path, nargs="*" if is_list else None, required=True)
    return vars(parser.parse_args())


def _exit_with_cause(error: Exception, title: str, log_path: Path) -> None:
    """Append `error` to the log, where the main process can read it even from a cluster node."""
    log.exception("failed")
    cause = f"{type(error).__name__}: {error}"
    try:
        with log_path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"\n{CAUSE_PREFIX}{cause}\n")
    except OSError:
        sys.exit(f"{title} failed: {cause}")
    sys.exit(1)


def _get_peak_memory_mib() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)  # bytes on macOS, KiB on Linux
