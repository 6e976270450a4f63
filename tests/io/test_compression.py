"""Compressed files, and the memory check while they are decompressed."""

import bz2
import gzip
import lzma
import tracemalloc

import pytest
from table_samples import CLEAN, EXPECTED_X, read_text

from isokernels import limits


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_table_is_read_unless_truncated(tmp_path, suffix, module):
    content, name = module.compress(CLEAN.encode()), f"a.csv.{suffix}"
    assert read_text(tmp_path, content, name=name).X.tolist() == EXPECTED_X
    with pytest.raises(ValueError, match="damaged"):
        read_text(tmp_path, content[:-20], name=name)


@pytest.mark.parametrize(
    ("name", "line", "label"), [("a.csv.gz", b"1,2,x\n", "kind"), ("a.svm.gz", b"1 1:1\n", None)]
)
def test_oversized_file_is_rejected_before_memory_is_taken(
    tmp_path, monkeypatch, name, line, label
):
    monkeypatch.setattr(limits, "get_memory_limit", lambda: 10**9)
    content = gzip.compress(line * 10**6) * 1000  # 6 GB when decompressed
    tracemalloc.start()
    try:
        with pytest.raises(MemoryError, match="reading the file needs"):
            read_text(tmp_path, content, name=name, label=label)
        assert tracemalloc.get_traced_memory()[1] < 2e8
    finally:
        tracemalloc.stop()
