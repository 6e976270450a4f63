import io
import sys

import pytest

from isokernels.terminal import (
    configure_standard_streams,
    escape_control_characters,
    format_duration,
)


@pytest.mark.parametrize(
    ("seconds", "expected"), [(0.1, "1 s"), (150, "150 s"), (210.1, "4 min"), (7260, "2 h 1 min")]
)
def test_format_duration(seconds, expected):
    assert format_duration(seconds) == expected


def test_control_characters_are_escaped():
    assert escape_control_characters("a\x1b[2J\nβ\u202e") == r"a\x1b[2J β\u202e"


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("ascii", "beta = 1 +- 2 for \\xe9\n"),
        ("cp1252", "beta = 1 ± 2 for é\n"),
        ("utf-8", "β = 1 ± 2 for é\n"),
    ],
)
def test_print_works_in_any_encoding(monkeypatch, encoding, expected):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    monkeypatch.setattr(sys, "stdout", stream)
    configure_standard_streams()
    print("β = 1 ± 2 for é", flush=True)
    assert stream.buffer.getvalue().decode(encoding) == expected
