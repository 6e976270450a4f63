"""Small tables and a reader for them, shared by the tests of `isokernels.io`."""

from isokernels.io.data_file import DataFile
from isokernels.io.reading import read_dataset

CLEAN = "a,b,kind\n0.5,1,cat\n1.5,-2,dog\n2.5,3e-1,cat\n"
EXPECTED_X, EXPECTED_Y = [[0.5, 1], [1.5, -2], [2.5, 0.3]], [-1, 1, -1]
HEADERLESS = CLEAN.split("\n", 1)[1]
WITH_NOTES = "a,b,kind,note\n0.5,1,cat,{}\n1.5,-2,dog,{}\n2.5,3e-1,cat,{}\n"


def read_text(directory, text, classify=True, name="my data.csv", test_text=None, **options):
    """Write `text`, and any `test_text`, to files in `directory`, and return their `Dataset`."""
    path = directory / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    if test_text is not None:
        options["test"] = str(directory / "test.csv")
        (directory / "test.csv").write_text(test_text)
    return read_dataset(DataFile(str(path), **{"label": "kind"} | options), classify)


def get_lists(dataset):
    return dataset.X.tolist(), dataset.y.tolist()


def create_table_with_labels(*labels):
    return "a,kind\n" + "".join(f"{i / 2},{label}\n" for i, label in enumerate(labels))


def create_table_with_column(name, cells, separator=","):
    """Return a table with a numeric column, a column `name` of `cells`, and two classes."""
    rows = [("a", name, "kind"), *((i, cell, "xy"[i % 2]) for i, cell in enumerate(cells))]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
