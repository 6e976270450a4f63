"""Read the array formats: numpy's `.npz`, IDX and LIBSVM."""

import re
import zipfile
from io import BytesIO
from math import prod
from pathlib import Path

import numpy as np

from isokernels.errors import ParameterError, Setting
from isokernels.io.compression import open_binary, read_bytes
from isokernels.io.data_file import DataFile, get_idx_labels_path
from isokernels.io.name_matching import find_name
from isokernels.io.partition import Partition, RowLocator
from isokernels.limits import require_memory
from isokernels.parameters import format_unknown_name

MAX_FEATURES = 2_000_000
_IDX_DTYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_LIBSVM_LINE = re.compile(rb"[-+]?[\d.]++(?:[eE][-+]?\d+)?(?:\s+(?:\d+|qid):[-+\w.]++)*+")
_SNIFFED_BYTES = 16384


def read_npz(path: Path, data_file: DataFile, is_test: bool = False) -> list[Partition]:
    """Read X and y, or x_train and y_train, followed by any x_test and y_test.

    With `data.test`, each of the two archives gives one partition.
    """
    if not zipfile.is_zipfile(path):
        raise ValueError("the file is not an archive written by numpy.savez: save X and y with it")
    with zipfile.ZipFile(path) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        names = {name.lower(): name for name in members} | {name: name for name in members}
        label = "y" if data_file.label is None else str(data_file.label)

        def load_array(name: str) -> np.ndarray:
            if not (stored_name := names.get(name) or names.get(name.lower())):
                raise ValueError(format_unknown_name("array", name, members))
            return _read_npy(archive, members[stored_name])

        alternatives = ("", "_test", "_train") if is_test else ("", "_train")
        suffixes = [next((suffix for suffix in alternatives if f"x{suffix}" in names), "")]
        if "x_test" in names and not data_file.test:
            suffixes.append("_test")
        partitions: list[Partition] = []
        for suffix in suffixes:
            label_name = label.removesuffix("_train") + suffix if suffix else label
            X, y = load_array(f"X{suffix}"), load_array(label_name)
            source = names["x_test"] if partitions else ""
            partitions.append(_create_partition(X, y, label_name, data_file, source))
    return partitions


def read_idx(images_path: Path, data_file: DataFile) -> Partition:
    """Read IDX images, and the labels in the file beside them."""
    images, labels = map(_read_idx_array, (images_path, get_idx_labels_path(images_path)))
    return _create_partition(images, labels, "labels", data_file)


def is_libsvm(path: Path) -> bool:
    """Return whether `path` starts with lines of the form `label index:value ...`."""
    with open_binary(path) as file:
        head = file.read(_SNIFFED_BYTES)
    if len(head) == _SNIFFED_BYTES:
        head = head.rpartition(b" ")[0]  # drops the truncated last item
    lines = [text for line in head.splitlines() if (text := line.partition(b"#")[0].strip())]
    first_with_feature = next((i for i, line in enumerate(lines) if b":" in line), None)
    return first_with_feature is not None and all(
        map(_LIBSVM_LINE.fullmatch, lines[: first_with_feature + 1])
    )


def read_libsvm(paths: list[Path], data_file: DataFile) -> list[Partition]:
    """Read the files together, since each may omit trailing features that the other has."""
    from sklearn.datasets import load_svmlight_files

    try:
        loaded = load_svmlight_files([BytesIO(read_bytes(path)) for path in paths], zero_based=True)
    except OverflowError:
        raise ValueError(
            f"a feature index exceeds the limit of {MAX_FEATURES:,}: renumber the features from 1"
        ) from None
    except ValueError as error:
        raise ValueError(f"the file starts in LIBSVM format, but is invalid: {error}") from None
    matrices, labels = loaded[::2], loaded[1::2]
    if (last_index := matrices[0].shape[1] - 1) > MAX_FEATURES:
        raise ValueError(
            f"feature index {last_index:,} exceeds the limit of {MAX_FEATURES:,}: "
            "renumber the features from 1, or use fewer"
        )
    require_memory(sum(prod(X.shape) for X in matrices), "the dense feature matrix")
    first_index = 0 if any((X.indices == 0).any() for X in matrices) else 1
    return [
        _create_partition(X[:, first_index:].toarray(), y, "label", data_file, "", first_index)
        for X, y in zip(matrices, labels, strict=True)
    ]


def _read_npy(archive: zipfile.ZipFile, member: str) -> np.ndarray:
    """Read an array, after checking the shape that it declares against its size."""
    npy, size = np.lib.format, archive.getinfo(member).file_size
    with archive.open(member) as file:
        is_version_1 = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
        if not dtype.hasobject and prod(filter(None, shape)) * dtype.itemsize > size:
            raise ValueError(f"the file is damaged: {member} has shape {shape} in {size:,} bytes")
        require_memory(size / 8, "reading the file")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def _read_idx_array(path: Path) -> np.ndarray:
    content = read_bytes(path, is_text=False)
    if len(content) < 8 or content[:2] != b"\0\0" or content[2] not in _IDX_DTYPES:
        raise ValueError(f"{path.name} is not an IDX file")
    dtype, offset = np.dtype(_IDX_DTYPES[content[2]]), 4 + 4 * content[3]
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4).tolist()
    if (count := (len(content) - offset) // dtype.itemsize) != prod(shape):
        raise ValueError(
            f"{path.name} has {count:,} of its {prod(shape):,} values: "
            "replace it with an intact copy"
        )
    values = np.frombuffer(content, dtype, count, offset)
    return values.astype(dtype.newbyteorder("="), copy=False).reshape(shape)


def _create_partition(
    X: np.ndarray,
    y: np.ndarray,
    label_name: str,
    data_file: DataFile,
    source: str = "",
    first_index: int = 0,
) -> Partition:
    """Validate and flatten `X`, name its columns from `first_index`, and drop non-features."""
    if X.ndim < 2 or not X.size:
        raise ValueError(f"X must have shape (rows, features), or hold images, not {X.shape}")
    if y.shape not in ((len(X),), (len(X), 1)):
        raise ValueError(f"{label_name} must have one value per row of X {X.shape}, not {y.shape}")
    if X.dtype.kind not in "biuf" or y.dtype.kind not in "biufUS":
        raise ValueError(f"X and {label_name} must hold real numbers, not {X.dtype} and {y.dtype}")
    X, locator = X.reshape(len(X), -1), RowLocator(source=source)
    if X.shape[1] > MAX_FEATURES:
        raise ValueError(
            f"X has {X.shape[1]:,} features, and the limit is {MAX_FEATURES:,}: remove some"
        )
    require_memory(X.size, "the float64 feature matrix")
    names = [str(first_index + i) for i in range(X.shape[1])]
    ignored = {find_name(name, names, "column", "ignore") for name in data_file.ignore}
    group = (
        None if data_file.groups is None else find_name(data_file.groups, names, "column", "groups")
    )
    ignored_columns = {names[i]: X[:, i].copy() for i in sorted(ignored) if i != group}
    groups = None if group is None else X[:, group].copy()
    features = [i for i in range(len(names)) if i not in ignored and i != group]
    if not features:
        raise ParameterError(Setting("data.ignore"), " leaves no feature: list fewer columns")
    if len(features) < len(names):
        X, names = X[:, features], [names[i] for i in features]
    if X.dtype.kind == "f" and np.isinf(X).any():
        row, column = np.argwhere(np.isinf(X))[0]
        raise ValueError(
            f"{locator.format_location(row)}, column {names[column]} is infinite: "
            "replace the value, or remove the row"
        )
    labels = y.ravel().astype(str) if y.dtype.kind == "S" else y.ravel()
    X = np.ascontiguousarray(X, float)
    kept = frozenset(names[find_name(name, names, "feature", "keep")] for name in data_file.keep)
    return Partition(X, names, labels, label_name, locator, {}, ignored_columns, groups, kept)
