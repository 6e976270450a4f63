"""Locating the user's data files, and inspecting them once, before any job starts."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from isokernels.errors import ParameterError, Setting
from isokernels.io.data_file import DataFile
from isokernels.model_selection.loop import drop_infeasible_sizes
from isokernels.pipeline.hashing import CodeSnapshot, hash_value
from isokernels.storage import compute_umask, read_json, write_json
from isokernels.study.case import Case, DatasetMetadata, Stage
from isokernels.study.estimator_spec import find_defining_modules
from isokernels.study.measuring import ObservableMeasurer, create_setup
from isokernels.study.observables import OBSERVABLES
from isokernels.study.problems import create_problem

_DATASET_MODULE = "isokernels.study.datasets"


@dataclass(frozen=True)
class DataFiles:
    """The data files of one config."""

    directories: Sequence[Path] = ()  # in which a relative path is looked up
    code: CodeSnapshot | None = None
    cache_directory: Path | None = None  # keeps what was learned, so a rerun reads no file
    _records: dict[str, dict[str, Any]] = field(default_factory=dict)
    _last_dataset: dict[str, Any] = field(default_factory=dict)

    def locate_file(self, file: DataFile) -> DataFile:
        """Return `file` with absolute paths."""
        test_path = file.test and self._locate_path(file.test, "data.test")
        return replace(file, path=self._locate_path(file.path, "data.path"), test=test_path)

    def inspect_dataset(self, case: Case) -> DatasetMetadata:
        """Return the metadata of the case's file. Whatever reading it rejects is raised here."""
        record = self._get_record(case, None, lambda: asdict(self.load_dataset(case)[0]))
        return DatasetMetadata(**record)

    def load_dataset(self, case: Case) -> tuple[DatasetMetadata, dict[str, np.ndarray]]:
        """Return the metadata and arrays of the case's file. Only the last file stays in memory."""
        from isokernels.study.datasets import load_dataset  # deferred: most runs read no file

        if (key := self._compute_key(case, None)) not in self._last_dataset:
            self._last_dataset.clear()
            try:
                self._last_dataset[key] = load_dataset(self.locate_file(case.data), case.task)
            except (ValueError, OSError, MemoryError) as error:
                raise ParameterError.from_error(error, f"{case.data.path}: ") from None
        return self._last_dataset[key]

    def release_dataset(self) -> None:
        """Free the arrays that `load_dataset` keeps."""
        self._last_dataset.clear()

    def find_feasible_sizes(self, case: Case) -> tuple[int, ...]:
        """Return the sizes of `case`, from the first at which its estimator fits and predicts."""

        def probe_estimator() -> dict[str, Any]:
            problem = create_problem(case, self.load_dataset(case)[1])
            measure = ObservableMeasurer(create_setup(case), [OBSERVABLES["test_error"]])
            try:
                problem, _ = drop_infeasible_sizes(problem, range(case.realizations), measure)
            except Exception as error:
                cause = f" fails on {case.data.path}: {type(error).__name__}: {error}"
                raise ParameterError(Setting("estimator"), cause) from None
            return {"sizes": problem.sizes}

        modules = sorted(find_defining_modules(case.estimator))
        probe = [case.to_dict(Stage.EVALUATION), case.realizations, self._hash_code(*modules)]
        return tuple(self._get_record(case, probe, probe_estimator)["sizes"])

    def _locate_path(self, path: str, key: str) -> str:
        directories = self.directories or [Path()]
        candidates = [(directory / Path(path).expanduser()).absolute() for directory in directories]
        # A symbolic link keeps its own name, whose suffix determines the format.
        matches = {
            candidate.resolve(): candidate for candidate in candidates if candidate.is_file()
        }
        if not matches:
            locations = " or ".join(dict.fromkeys(map(str, candidates)))
            raise ParameterError(Setting(key), f": there is no file {locations}")
        if len(matches) > 1:
            locations = " or ".join(map(str, matches))
            raise ParameterError(Setting(key), f" could mean {locations}. Give an absolute path")
        return str(*matches.values())

    def _hash_code(self, *modules: str) -> str | None:
        return self.code.compute_digest(_DATASET_MODULE, *modules) if self.code else None

    def _compute_key(self, case: Case, query: Any) -> str:
        file = self.locate_file(case.data)
        # Any write changes ctime, which no program can set back.
        stats = [path.stat() for path in file.get_paths() if path.exists()]
        versions = [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats]
        return hash_value([asdict(file), case.task, versions, self._hash_code(), query])

    def _get_record(
        self, case: Case, query: Any, compute_record: Callable[[], dict[str, Any]]
    ) -> dict[str, Any]:
        if (key := self._compute_key(case, query)) not in self._records:
            path = self.cache_directory and self.cache_directory / f"{key}.json"
            if not (record := path and read_json(path).get("record")):
                record = compute_record()
                if path:
                    umask = compute_umask(self.locate_file(case.data).get_paths())
                    write_json(path, {"record": record}, umask=umask)
            self._records[key] = record
        return self._records[key]
