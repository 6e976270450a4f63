"""The files of the cache: `.npz` archives of arrays, each with its provenance."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from isokernels.storage import write_atomically


@contextmanager
def create_archive(path: Path, get_provenance: Callable[[], list]) -> Iterator[Callable[..., None]]:
    """Yield a function that adds arrays to `path`: `store(0, 256, alpha=a)` adds "0/256/alpha".

    `get_provenance` is called last, when the job has imported all the packages that it uses.
    """
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:

        def store_arrays(*keys: object, **arrays: Any) -> None:
            for name, array in arrays.items():
                entry = zipfile.ZipInfo("/".join(map(str, (*keys, f"{name}.npy"))))
                with archive.open(entry, "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)

        yield store_arrays
        store_arrays(provenance=json.dumps(get_provenance()))


class Archive(Mapping[str, np.ndarray]):
    """The arrays of an archive by name, read on access and verified against their checksums."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._remove_if_corrupt():
            self._arrays = np.load(path)
        self._names_by_group = defaultdict(list)
        for key in self._arrays:
            group, _, name = key.rpartition("/")
            self._names_by_group[group].append(name)

    def __getitem__(self, key: str) -> np.ndarray:
        with self._remove_if_corrupt():
            return self._arrays[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def read_group(self, *keys: object) -> dict[str, np.ndarray]:
        """Return the arrays that were stored under `keys`, by name."""
        group = "/".join(map(str, keys))
        return {name: self[f"{group}/{name}"] for name in self._names_by_group[group]}

    def read_provenance(self) -> list[dict[str, Any]]:
        """Return one record for each job that contributed to the archive."""
        return json.loads(str(self["provenance"]))

    @contextmanager
    def _remove_if_corrupt(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, EOFError, ValueError) as error:
            self.path.unlink(missing_ok=True)
            raise OSError(f"{self.path} was corrupt and has been removed: run again") from error


def remove_if_truncated(path: Path) -> None:
    """Delete the archive `path` if it lacks its central directory. Only its end is read."""
    if path.exists() and not zipfile.is_zipfile(path):
        path.unlink()
