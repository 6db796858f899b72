"""Small files as banks, shops, statistics offices and spreadsheet users save them.

In samples.txt, a workbook's cells stand between bars, with any number format after a ~.
Each check is an expression in the names that `names_for` gives.
"""

import io
import re
import zipfile
from pathlib import Path

import pytest

from workings import read_table, read_tables

TEXT = (Path(__file__).parent / "samples.txt").read_text(encoding="utf-8")
SAMPLES = re.findall(r"(?ms)^## (\S+) :: (.*?)\n(.*?)(?=^## |\Z)", TEXT)


def names_for(table, tables):
    t = table.frame
    return {
        "t": t,
        "tables": len(tables),
        "cells": {str(cell) for each in tables for cell in each.frame.to_numpy(object).ravel()},
        "quiet": not table.warnings,
        "warned": lambda words: any(re.search(words, each) for each in table.warnings),
        "assumed": lambda words: any(words in each.message for each in table.assumptions),
        "total": lambda name: round(t[name].sum(), 3),
        "hours": lambda name: round(t[name].sum().total_seconds() / 3600, 3),
        "earliest": lambda name: t[name].min().date().isoformat(),
        "is_text": lambda name: isinstance(t[name][0], str),
        "has_column": lambda words: any(words in name for name in t),
        "kind": lambda at: (t.iloc[:, at] if isinstance(at, int) else t[at]).dtype.kind,
    }


@pytest.mark.parametrize(("name", "check", "text"), SAMPLES, ids=[each[0] for each in SAMPLES])
def test_a_sample_is_read_right(saved, book, name, check, text):
    path = book(Sheet1=text) if name.endswith("xlsx") else saved(text, name)
    table = read_table(path)
    assert eval(check, names_for(table, list(read_tables(path).values()))), table.notes
    for doubt in table.doubts:
        assert doubt.columns or not any(f"'{each}'" in doubt.message for each in table.frame)
    for each in table.assumptions:
        assert not read_table(path, **each.options).frame.equals(table.frame), each


def test_each_of_very_many_sections_keeps_its_title(read):
    rows = "".join(f"item {n},1,{n}.50\n" for n in range(12))
    table = read("".join(f"Account {n}\nItem,Units,Value\n{rows}\n" for n in range(700)))
    assert table.frame["section"].value_counts().to_dict() == {
        f"Account {n}": 12 for n in range(700)
    }
    assert len(table.warnings) == 1


def test_page_numbers_make_no_column(read):
    table = read("".join(f"Page {n}\nItem,Units\nbolt,1\nnut,{n}\n\n" for n in range(1, 14)))
    assert table.frame.shape == (26, 2)


def test_footnotes_that_are_kept_bring_back_no_summaries(read):
    months = "Jan,210,800\nFeb,190,700\nMar,260,950\nApr,240,880\nMay,270,990\n"
    text = (
        f"Month,Visits,Nights\n{months}\nLatest 12 months,2900,9000\n% change,4,5\n\nSource: us\n"
    )
    assert read(text, keep_rows=[11]).lines.tolist() == [2, 3, 4, 5, 6, 11]


def test_a_replay_keeps_the_centuries_of_its_year(read):
    text = "name,date of birth\nAda,14/03/25\nBen,21/07/62\n"
    options = read(text).options
    options["detected"]["year"] = 2024
    assert read(text, like=options).frame["date of birth"].dt.year.tolist() == [1925, 1962]
    assert read(f"{text}Cy,1/2/70\n", like=options).frame["date of birth"][0].year == 2025


def test_currencies_in_an_opendocument_sheet(read):
    def word(text):
        content = f"<text:p>{text}</text:p>"
        return f'<table:table-cell office:value-type="string">{content}</table:table-cell>'

    def row(*cells, times=1):
        content = "".join(cells)
        return f'<table:table-row table:number-rows-repeated="{times}">{content}</table:table-row>'

    money = '<table:table-cell office:value-type="currency" office:currency="{}" office:value="5"/>'
    rows = row(word("item"), word("cost"))
    rows += row(word("map"), money.format("EUR"), times=2) + row(word("pen"), money.format("USD"))
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table {spaces} table:name="A">{rows}</table:table>'
        )
    table = read(file.getvalue(), "a.ods")
    assert table.frame["cost currency"].tolist() == ["EUR", "EUR", "USD"]
    assert "different units or currencies" in table.warnings[0]
