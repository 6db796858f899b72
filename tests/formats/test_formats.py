import csv
import datetime
import io
import json
from decimal import Decimal
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
import yaml

from workings.formats import FORMATS, as_workbook
from workings.formats.templates import fill_template
from workings.formats.text import as_text

ROWS = [{"name": "=1+1", "due": Decimal("-2.50")}, {"name": "a|<b>\x00", "due": 0.1 + 0.2}]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (30.0, "30"),
        (7.000000000000001, "7"),
        (100.1 - 100, "0.1"),
        (1 / 3, "0.333333333333333"),
        (123456789012.34, "123456789012.34"),
        (1000000000000.01, "1000000000000.01"),
        (2.0**53, "9007199254740992"),
        (1.0000000000001, "1.0000000000001"),
        (1e-7, "0.0000001"),
        (6.022e23, "6.022e+23"),
        (-0.0, "0"),
        (np.float32(0.1), "0.1"),
        (Decimal("1E+3"), "1000"),
        (Decimal("1E+999999999"), "1E+999999999"),
        ([Fraction(1, 3), Decimal("0.10"), "a", (np.int8(1),)], "[1/3, 0.10, 'a', (1,)]"),
        (datetime.date(2026, 1, 2), "2026-01-02"),
        (pd.Series({"north": 5, "s": 10}, name="n"), "        n\nnorth   5\ns      10"),
    ],
)
def test_text(value, text):
    assert as_text(value) == text


def test_whole_number_labels_are_kept_and_row_numbers_are_not():
    frame = pd.DataFrame({"year": [2025, 2026], "n": [1, 2]})
    assert FORMATS["csv"](frame[frame.n > 1]) == "year,n\n2026,2"
    assert FORMATS["csv"](frame.groupby("year").n.sum()) == "year,n\n2025,1\n2026,2"
    assert FORMATS["csv"](pd.Series({2025: 1, 2026: 2})) == ",value\n2025,1\n2026,2"
    assert FORMATS["csv"](frame.n.sort_values(ascending=False)) == "n\n2\n1"


def test_a_column_shows_the_same_places_throughout():
    frame = pd.DataFrame({"total": [13441.0, 7.5, None, 0.25], "n": [1.0, 2.0, 3.0, 4.0]})
    assert as_text(frame).split() == ["total", "n", "13441.00", "1", "7.50", "2", "3", "0.25", "4"]
    assert "| 7.50 | 2 |" in FORMATS["markdown"](frame)


def test_each_table_of_an_answer_gets_a_sheet():
    table = pd.DataFrame({"n": [1, 2]})
    value = {"total": 3, "top/2": table, "answer": table}
    book = openpyxl.load_workbook(io.BytesIO(as_workbook(value)))
    assert {sheet.title: list(sheet.values) for sheet in book} == {
        "Answer": [("total",), (3,)],
        "top 2": [("n",), (1,), (2,)],
        "answer (3)": [("n",), (1,), (2,)],
    }


def test_each_table_of_an_answer_gets_a_block():
    value = {"total": 3, "=top": pd.DataFrame({"n": [1, 2]})}
    assert FORMATS["csv"](value) == "total\n3\n\n'=top\nn\n1\n2"
    assert FORMATS["markdown"](value).split("\n\n") == [
        "| total |\n| ---: |\n| 3 |",
        "**=top**",
        "| n |\n| ---: |\n| 1 |\n| 2 |",
    ]


def test_an_index_or_a_series_may_have_any_name():
    frame = pd.DataFrame({"n": [1]}, index=pd.Index(["a"], name="\ud800"))
    assert FORMATS["markdown"](frame).endswith("| a | 1 |")
    assert FORMATS["markdown"](frame.n.rename("\ud800")).endswith("| a | 1 |")


def test_structured_documents_read_back():
    data = [{"name": "=1+1", "due": -2.5}, {"name": "a|<b>\x00", "due": 0.3}]
    assert json.loads(FORMATS["json"](ROWS)) == data
    assert yaml.safe_load(FORMATS["yaml"](ROWS)) == data
    assert ElementTree.fromstring(FORMATS["xml"]({"1 x": ROWS}))[0][1][0].text == "a|<b>\\x00"


def test_json_keeps_digits_that_its_numbers_would_lose():
    assert json.loads(FORMATS["json"](Decimal("12345678901234567.89"))) == "12345678901234567.89"


def test_text_stays_text_in_a_table():
    assert list(csv.reader(io.StringIO(FORMATS["csv"](ROWS))))[1] == ["'=1+1", "-2.50"]
    assert "a\\|\\<b\\>" in FORMATS["markdown"](ROWS)
    rows = [*ROWS, {"name": "007", "due": 10**17 + 1}]
    sheet = openpyxl.load_workbook(io.BytesIO(as_workbook(rows))).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["B2"].value) == ("=1+1", "s", -2.5)
    assert (sheet["A4"].value, sheet["B4"].value) == ("007", "100000000000000001")


@pytest.mark.parametrize(
    ("template", "value", "filled"),
    [
        ("{answer:.2f}", 2.675, "2.68"),
        ("{answer:,}", 1234567.0, "1,234,567"),
        ("{answer:,d}", 1234.0, "1,234"),
        ("{answer:.1%}", Fraction(1, 8), "12.5%"),
        ("{answer:,.2f}", 10**20 + 1, "100,000,000,000,000,000,001.00"),
        ("{total:.0f} {answer[top][-1]} {{}}", {"total": 2.5, "top": ["a", "b"]}, "3 b {}"),
        ("{answer:%d %b}", datetime.date(2026, 3, 1), "01 Mar"),
    ],
)
def test_templates(template, value, filled):
    assert fill_template(template, value) == filled
