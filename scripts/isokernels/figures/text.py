"""Escaping users' text for matplotlib, and wrapping text to a given length."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.text import Text

# Control characters other than a line break, and the other code points that XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# A line never breaks inside TeX, an equation or a value with its interval.
_WORD = re.compile(r"(?:\\\$|\$[^$]*\$| [=±] |Eq\. |\S)+")
_GLYPH = re.compile(r"\\\$|\$[^$]*\$|.")


def escape_unprintable(text: str) -> str:
    """Return `text` with the characters that would make an SVG invalid as backslash escapes."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_text(text: str) -> str:
    """Return `text` escaped so that matplotlib shows it literally, and parses no TeX in it."""
    return escape_unprintable(text).replace("$", r"\$")


def wrap_text(text: "Text", max_pixels: float, break_words: bool = False) -> None:
    """Insert line breaks into `text`, so that no line is longer than `max_pixels`.

    A single word that exceeds `max_pixels` is broken only if `break_words` is true.
    """

    def is_short_enough(line: str) -> bool:
        text.set_text(line)
        box = text.get_window_extent()
        return bool((box.height if text.get_rotation() else box.width) <= max_pixels)

    def fill_lines(tokens: list[str], separator: str) -> list[str]:
        lines = tokens[:1]
        for token in tokens[1:]:
            if is_short_enough(extended := f"{lines[-1]}{separator}{token}"):
                lines[-1] = extended
            else:
                lines.append(token)
        return lines

    def split_word(word: str) -> list[str]:
        if break_words and not is_short_enough(word):
            return fill_lines(_GLYPH.findall(word), "")
        return [word]

    if is_short_enough(original := text.get_text()):
        return
    lines = []
    for paragraph in original.split("\n"):
        words = [part for word in _WORD.findall(paragraph) for part in split_word(word)]
        lines += fill_lines(words or [""], " ")
    text.set_text("\n".join(lines))
