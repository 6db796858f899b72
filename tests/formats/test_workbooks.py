"""Workbooks and downloads, read back as a spreadsheet's user would meet them."""

import datetime
import io
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

import workings
from workings.core.errors import UsageError
from workings.formats import Grid, answer_file, as_sheets, as_workbook, table_file


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))


@pytest.mark.parametrize(
    ("name", "cells", "unit", "form"),
    [
        ("amount", [Decimal("1234.50"), Decimal("7.00")], "", "#,##0.00"),
        ("amount", [1234.5, 7.0], "EUR", "#,##0.00"),
        ("kg", [1.25, 7.5], "", "0.00"),
        ("visits", [1_234_567, 5], "", "#,##0"),
        ("year", [2025, 2026], "", "0"),
        ("order_id", [123_456_789_012, 5], "", "0"),
        ("mean", [10_000 / 3, 2.0], "", "#,##0.00####"),
        ("p", [1e-10, 3e-9], "", "General"),
        ("vat", [0.07, 0.195], "fraction", "0.0%"),
        ("vat", [7.0, 19.5], "fraction", "0.0"),  # the program has multiplied them
        ("share", [0.25, 0.75], "", "0%"),
        ("pct", [12.5, 87.5], "", '0.0"%"'),
        ("churn_pct", [0.5, 0.25], "", "0.00"),  # 0.5% or 50%?
        ("share_price", [40.5, 59.5], "", "0.0"),
        ("day", [datetime.datetime(2026, 3, 1)], "", "yyyy-mm-dd"),
        (
            "at",
            [datetime.datetime(2026, 3, 1), datetime.datetime(2026, 3, 1, 9, 30)],
            "",
            "yyyy-mm-dd hh:mm:ss",
        ),
        ("opens", [datetime.time(9, 30)], "", "hh:mm:ss"),
    ],
)
def test_a_column_has_one_format_and_keeps_its_values(name, cells, unit, form):
    sheet = opened(as_workbook(pd.DataFrame({name: cells}), {name: unit})).active
    assert [cell.value for cell in sheet["A"][1:]] == cells
    assert {cell.number_format for cell in sheet["A"][1:]} == {form}


def test_columns_are_wide_enough_and_the_header_stays():
    table = {"n": [Decimal("1234567890.50")], "名": ["東京都港区六本木"], "note": ["word " * 100]}
    sheet = opened(as_workbook(table)).active
    widths = [sheet.column_dimensions[letter].width for letter in "ABC"]
    assert len("1,234,567,890.50") < widths[0] < 25 and widths[1] > 16 and widths[2] < 80
    assert sheet["C2"].alignment.wrap_text and sheet.freeze_panes == "A2"


def test_sheet_names_are_legal_and_distinct():
    names = ["a/b", "A:B", "'q'", "History", "[]", "x" * 40, "x" * 41, "😀" * 20, "2026-01.csv"]
    book = opened(as_sheets([(name, [1]) for name in [*names, "z (12)", "z", "z"]]))
    assert book.sheetnames == [
        *("a b", "A B (2)", "q", "History (4)", "Table", "x" * 31, "x" * 27 + " (7)", "😀" * 15),
        *("2026-01.csv", "z (12)", "z", "z (13)"),
    ]


def test_text_stays_text():
    texts = ["=1+1", "{=1+1}", "007", "https://example.com", "<r>a & b</r>", "<r></r>"]
    sheet = opened(as_workbook(Grid(["=head"], [[text] for text in texts]))).active
    assert [cell.value for cell in sheet["A"]] == ["=head", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}


def test_one_table_of_an_answer_downloads_whole():
    value = {"total": 3, "top": pd.DataFrame({"who": ["Zoë", "=1+1"] * 200, "n": -5})}
    answer = workings.Answer(question="", status="answered", candidate=value)
    assert answer_file(answer, "csv", 0).decode().startswith("\ufeffwho,n\nZoë,-5\n'=1+1,-5\n")
    assert answer_file(answer, "tsv", 0).decode().startswith("who\tn\nZoë\t-5\n'=1+1\t-5\n")
    assert opened(answer_file(answer, "xlsx", 0))["top"].max_row == 401
    assert opened(answer_file(answer, "xlsx")).sheetnames == ["Answer", "top"]
    with pytest.raises(UsageError, match="no table 1"):
        answer_file(answer, "csv", 1)
    with pytest.raises(UsageError, match="Choose csv"):
        table_file(value, "pdf")
