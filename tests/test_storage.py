import os

import pytest

from isokernels.storage import compute_umask, read_json, write_atomically, write_json


def test_failed_write_keeps_old_file_and_leaves_no_temporary_file(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")

    def write_and_fail():
        with write_atomically(path) as file:
            file.write(b"new")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_and_fail()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_umask_applies_before_first_byte_is_written(tmp_path):
    with write_atomically(tmp_path / "private", umask=0o077):
        (temporary_path,) = tmp_path.iterdir()
        assert temporary_path.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("file_mode", "directory_mode", "expected"),
    [(0o644, 0o755, 0), (0o640, 0o755, 0o007), (0o600, 0o755, 0o077), (0o644, 0o700, 0o077)],
)
def test_umask_follows_source_and_its_directory(
    tmp_path, monkeypatch, file_mode, directory_mode, expected
):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "data" / "rows.csv"
    source.parent.mkdir()
    source.touch()
    source.chmod(file_mode)
    source.parent.chmod(directory_mode)
    assert compute_umask([source]) == expected


def test_umask_denies_group_that_differs_from_source_group(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "rows.csv"
    source.touch()
    source.chmod(0o640)
    monkeypatch.setattr(os, "getegid", lambda: source.stat().st_gid + 1)
    assert compute_umask([source]) == 0o077


def test_json_round_trip_and_invalid_files(tmp_path):
    write_json(tmp_path / "valid.json", {"a": 1})
    assert read_json(tmp_path / "valid.json") == {"format": 1, "a": 1}
    for text in ('{"a": ', "[1]"):
        (tmp_path / "invalid.json").write_text(text)
        assert read_json(tmp_path / "invalid.json") == {}
    assert read_json(tmp_path / "missing.json") == {}
