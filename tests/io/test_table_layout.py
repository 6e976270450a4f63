"""Separators, headers, quotes and encodings: the same numbers, or an error with the line."""

import pytest
import yaml
from table_samples import (
    CLEAN,
    EXPECTED_X,
    EXPECTED_Y,
    HEADERLESS,
    WITH_NOTES,
    get_lists,
    read_text,
)

SEMICOLONS = CLEAN.replace(",", ";")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "   "),
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\n,,\n  \n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", " , ").replace("\n", " \n "),
        CLEAN.replace(",", " \t ").replace("\n", " \n"),
        CLEAN.replace("\n", ",\n"),
        "a,b,kind\n" + HEADERLESS.replace("\n", ",\n"),
        CLEAN.replace("cat", ' "cat"').replace("a,b", '"a; x; y; z",b'),
        CLEAN.replace("a,b", '"a\n(cm)",b'),
        CLEAN.replace("a,b", "mass (g; dry),b"),
        SEMICOLONS.replace("a;b", "a, cm;b, cm"),
        CLEAN.replace("a,b", "400,410"),
        ",a,b,kind\n0,0.5,1,cat\n1,1.5,-2,dog\n2,2.5,3e-1,cat\n",
        '"","a","b","kind"\n"x",0.5,1,"cat"\n"y",1.5,-2,"dog"\n"z",2.5,3e-1,"cat"\n',
        '"a" "b" "kind"\n"1" 0.5 1 "cat"\n"2" 1.5 -2 "dog"\n"3" 2.5 3e-1 "cat"\n',
        CLEAN.upper().replace("-2", "\N{MINUS SIGN}2"),
        "My pets\n" + CLEAN,
        "My pets of 2021, by kind\n\n" + CLEAN.replace(",", ", "),
        "My pets;;\nExported;2021;\n;;\n".replace("2021", "today") + SEMICOLONS,
        "# kind, by size\n# 2021\n" + CLEAN,
        "sep=;\n" + SEMICOLONS,
        "sep=:\n" + CLEAN.replace(",", ":"),
        SEMICOLONS.replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        WITH_NOTES.format("", "NA", ""),
        "a,,b,kind\n0.5,,1,cat\n1.5,,-2,dog\n2.5,,3e-1,cat\n",
        ",a,b,kind\n,0.5,1,cat\n,1.5,-2,dog\n,2.5,3e-1,cat\n",
    ],
)
def test_common_layouts_need_no_option(tmp_path, text):
    assert get_lists(read_text(tmp_path, text)) == (EXPECTED_X, EXPECTED_Y)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (HEADERLESS, {"header": False, "label": 3}),
        (HEADERLESS.replace("\n", ",x\n"), {"header": False, "label": -2, "ignore": 4}),
        ("My pets\n\n" + CLEAN, {"header": 3}),
        ('5" pets\n1,2,3\n' + CLEAN, {"header": 3}),
        (CLEAN.replace("dog", "écureuil").encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (CLEAN.replace(",", ":"), {"separator": ":"}),
        (CLEAN.replace(",", "\t"), {"separator": "tab"}),
        (WITH_NOTES.format('"two\nlines, really"', '5" disk', ""), {"ignore": "note"}),
        (WITH_NOTES.format('"two\nlines, and, many, commas"', "", '"x\n"'), {"ignore": "note"}),
        (WITH_NOTES.format("x", "", "").replace("dog,", "dog"), {"ignore": "note"}),
        (WITH_NOTES.replace("note", "No").format(1, 2, 3), {"ignore": yaml.safe_load("[No]")}),
    ],
)
def test_layouts_that_need_an_option(tmp_path, text, options):
    assert get_lists(read_text(tmp_path, text, **options)) == (EXPECTED_X, EXPECTED_Y)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "4,5,dog,6\n", {}, "line 5 has more fields"),
        (CLEAN + "4,dog\n", {}, "line 5 has 2 of the 3 fields"),
        ('kind,a,b\nx,1,2\n"y,z",3\n', {}, "line 3 has 2 of the 3 fields"),
        (CLEAN, {"label": "knd"}, "unknown column 'knd'.*a, b, kind"),
        ("My pets\n" + CLEAN, {"label": "knd"}, "unknown column 'knd'.*a, b, kind"),
        (CLEAN, {"label": None}, r"data\.label is missing"),
        (CLEAN.replace("a,b", "a,a"), {}, "more than one column is named 'a'"),
        (CLEAN.replace("a,b", ",b"), {}, "column 1 has values and no name"),
        (CLEAN.replace("a,b", "b"), {}, "more fields than the header"),
        (WITH_NOTES.format('"x', "y", '"z'), {"ignore": "note"}, "line 2 opens a quotation mark"),
        (WITH_NOTES.format("x", "y", '"z'), {"ignore": "note"}, "line 4 opens a quotation mark"),
        (WITH_NOTES.format('"', '"', "z"), {"ignore": "note"}, "line 2 opens a quotation mark"),
        (WITH_NOTES.format('"x', "y", '5"'), {"ignore": "note"}, "line 2 opens a quotation mark"),
        ('kind,a,b\nx,1,u\ny,5" disk,"v\nx,1,u\n', {"ignore": "a"}, "quotation mark"),
        ('a,b,kind,c\n1,2,x,"\n3,,y,"\n', {"ignore": "c"}, "line 2 opens a quotation mark"),
        ('a,"b,kind\n' + HEADERLESS * 10_000, {}, "line 1 opens a quotation mark"),
        (HEADERLESS, {}, "data.header: false"),
        (HEADERLESS, {"label": "cat"}, "data.header: false"),
        (HEADERLESS, {"header": False, "label": 0}, "a position from 1 to 3"),
        (HEADERLESS + CLEAN, {}, "line 1 may be part of the table.*data.header: 4"),
        ("a,kind\nann,red,kind\nbob,red,no\n", {}, "line 1 may be part of the table"),
        (",a,kind\n0,1,2\n1,3,4\nTotal,4,6\n", {"classify": False}, "line 4 is a row of totals"),
        (CLEAN + CLEAN, {}, "line 5 repeats the header"),
        (CLEAN.replace("dog", "é").encode("cp1252"), {}, "line 3 is not utf-8.*data.encoding"),
        (CLEAN.encode("utf-16-le"), {}, "line 1 has a NUL byte.*data.encoding"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (CLEAN, {"separator": "ab"}, "one ASCII character"),
        ("kind\ncat\ndog\n", {}, "no feature column"),
        ("a,kind\n", {}, "no rows"),
        ("", {}, "empty"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_invalid_layout_names_line_or_key(tmp_path, text, options, message):
    with pytest.raises(ValueError, match=message):
        read_text(tmp_path, text, **options)


def test_line_numbers_count_titles_blank_lines_and_quoted_line_breaks(tmp_path):
    text = "My pets\n\n" + WITH_NOTES.format('"one\n\ntwo"', "\n", "")
    dataset = read_text(tmp_path, text, ignore="note")
    assert [dataset.format_location(row) for row in range(3)] == ["line 4", "line 7", "line 9"]
    assert "The header is on line 3" in dataset.notes
