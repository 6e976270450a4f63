"""Escape and wrap text."""

from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure

from isokernels.figures.text import escape_text, escape_unprintable, wrap_text


def test_every_code_point_is_valid_xml_after_escaping():
    text = escape_unprintable("".join(map(chr, range(0x10100))))
    assert ElementTree.fromstring(f"<a>{escape(text)}</a>".encode()).text == text


def test_printable_text_is_unchanged():
    assert escape_text("Matérn_1 β\n数据") == "Matérn_1 β\n数据"


def test_escaped_text_is_never_parsed_as_tex(rng):
    for _ in range(200):
        assert not is_math_text(escape_text("".join(rng.choice(list("$\\a^"), size=6))))


@pytest.mark.parametrize("content", ["word " * 9 + r"$\beta$ = 1 ± 2", "x" * 40])
def test_wrapped_text_fits_and_keeps_its_characters(content):
    text = Figure().text(0, 0, content)
    wrap_text(text, 120, break_words=True)
    assert text.get_window_extent().width <= 120
    assert "".join(text.get_text().split()) == "".join(content.split())
    assert not any(line.startswith(("=", "±")) for line in text.get_text().splitlines())
