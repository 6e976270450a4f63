"""The `.npz`, IDX and LIBSVM formats."""

import gzip
import struct
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from table_samples import EXPECTED_X, EXPECTED_Y, get_lists, read_text

from isokernels.io.data_file import DataFile
from isokernels.io.reading import read_dataset


def read_arrays(directory, arrays, classify=True, **options):
    np.savez_compressed(path := directory / "data.npz", **arrays)
    return read_dataset(DataFile(str(path), **options), classify)


def encode_idx(array, type_code=8):
    return (
        struct.pack(f">HBB{array.ndim}I", 0, type_code, array.ndim, *array.shape) + array.tobytes()
    )


def test_every_format_gives_same_training_and_test_sets(tmp_path, rng):
    images, y = rng.integers(256, size=(12, 3, 2), dtype=np.uint8), np.arange(12, dtype="u1") % 3
    images[8:, -1, -1] = 0  # so the LIBSVM test file never names the last feature
    X = images.reshape(12, 6).astype(float)
    np.savez(tmp_path / "k.npz", x_train=images[:8], y_train=y[:8], x_test=images[8:], y_test=y[8:])
    np.savez(tmp_path / "s.npz", X=X[:8], y=y[:8], X_test=X[8:], y_test=y[8:])
    for name, rows in ("train", slice(8)), ("t10k", slice(8, None)):
        dump_svmlight_file(X[rows], y[rows] + 0.0, str(tmp_path / name), zero_based=False)
        np.savez(tmp_path / f"{name}.npz", X=X[rows], y=y[rows])
        frame = pd.DataFrame(X[rows]).assign(y=y[rows])
        frame.iloc[:, :: 1 if name == "train" else -1].to_csv(tmp_path / f"{name}.csv")
        for suffix, content in {
            "images-idx3-ubyte": encode_idx(images[rows]),
            "images-idx3-float": encode_idx(images[rows].astype(">f4"), 0x0D),
            "labels-idx1-ubyte": encode_idx(y[rows]),
        }.items():
            (tmp_path / f"{name}-{suffix}.gz").write_bytes(gzip.compress(content))

    data_files = [DataFile(str(tmp_path / name)) for name in ("k.npz", "s.npz")]
    for suffix in "", ".csv", ".npz", "-images-idx3-ubyte.gz", "-images-idx3-float.gz":
        paths = {"path": f"{tmp_path}/train{suffix}", "test": f"{tmp_path}/t10k{suffix}"}
        data_files.append(DataFile(**paths, label="y" if suffix == ".csv" else None))
    for data_file in data_files:
        dataset = read_dataset(data_file, True)
        assert (*get_lists(dataset), dataset.test_row_count) == (X.tolist(), y.tolist(), 4)


def test_npz_with_text_labels_missing_values_and_groups(tmp_path):
    dataset = read_arrays(tmp_path, {"X": EXPECTED_X, "y": ["cat", "dog", "cat"]}, decimal=".")
    assert get_lists(dataset) == (EXPECTED_X, EXPECTED_Y)
    arrays = {"X": [[7, np.nan, 1], [9, 2, 1], [7, 3, 2]], "y": [0.5, 1, 2]}
    dataset = read_arrays(tmp_path, arrays, classify=False, groups=0, ignore=2)
    np.testing.assert_array_equal(dataset.X, [[np.nan], [2], [3]])
    assert (dataset.groups.tolist(), dataset.group_candidates["2"].tolist()) == (
        [0, 1, 0],
        [0, 0, 1],
    )


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        ({}, {"decimal": ","}, r"data\.decimal has no meaning"),
        ({}, {"label": "z"}, "unknown array 'z'"),
        ({}, {"ignore": [0, 1]}, "leaves no feature"),
        ({"X": [[0, 1], [np.inf, 1]]}, {}, "row 1, column 0 is infinite"),
        ({"X": 1j * np.eye(2)}, {}, "real numbers"),
        ({"y": np.array([{}, {}])}, {}, "allow_pickle"),
        ({"y": [0, np.nan]}, {}, "row 1, column 'y' is missing"),
        ({"y": [0, np.nan]}, {"classify": False}, "row 1, column 'y' is missing"),
        ({"y": [0, 1, 2]}, {}, "one value per row"),
        ({"X_test": np.eye(2)}, {}, "unknown array 'y_test'"),
        ({"X_test": [[1]], "y_test": [0]}, {}, "column '1' is missing from the test set"),
    ],
)
def test_invalid_npz_is_named(tmp_path, arrays, options, message):
    with pytest.raises(ValueError, match=message):
        read_arrays(tmp_path, {"X": np.eye(2), "y": [0, 1]} | arrays, **options)


@pytest.mark.parametrize("shape", [(10**30, 2), (10**9, 2), (10**30, 0)])
def test_npz_shape_is_checked_before_allocation(tmp_path, shape):
    path = tmp_path / "data.npz"
    with zipfile.ZipFile(path, "w") as archive, archive.open("X.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match=r"damaged: X\.npy has shape"):
        read_dataset(DataFile(str(path)), True)


@pytest.mark.parametrize(
    ("text", "ignore", "names", "first_row"),
    [
        ("1 1:10 2:20 3:30\n-1 2:5\n", 1, ["2", "3"], [20, 30]),
        ("# comment\n1 0:10 1:20 2:30\n-1 2:5 # comment\n", 1, ["0", "2"], [10, 30]),
    ],
)
def test_libsvm_columns_have_indices_of_file(tmp_path, text, ignore, names, first_row):
    dataset = read_text(tmp_path, text, name="a.txt", label=None, ignore=ignore)
    assert (dataset.column_names, dataset.X[0].tolist()) == (names, first_row)


@pytest.mark.parametrize("index", [3 * 10**7, 4 * 10**9, 10**30])
def test_huge_libsvm_index_is_rejected(tmp_path, index):
    with pytest.raises(ValueError, match="exceeds the limit of 2,000,000"):
        read_text(tmp_path, f"1 1:1\n-1 {index}:1\n", name="a.svm", label=None)
