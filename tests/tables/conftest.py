import re
from datetime import date

import openpyxl
import pytest

import workings


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    def read_content(content, file="data.csv", **options):
        return workings.read_table(saved(content, file), **options)

    return read_content


@pytest.fixture
def values():
    """A table as plain lists by column, with None where a cell is missing."""

    def of(table):
        frame = table.frame.astype(object)
        return frame.where(frame.notna(), None).to_dict("list")

    return of


def _cells(text):
    return [line.split("|") for line in text.splitlines()]


def _typed(cell):
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return date.fromisoformat(cell)
    return float(cell) if re.fullmatch(r"-?\d+(\.\d+)?", cell) else cell or None


@pytest.fixture
def book(tmp_path):
    """Saves a workbook, given each sheet as lines of cells between bars, with formats after ~."""

    def save(**sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, text in sheets.items():
            sheet = workbook.create_sheet(name)
            for row, cells in enumerate(_cells(text), 1):
                for column, cell in enumerate(cells, 1):
                    value, _, shown = cell.partition("~")
                    made = sheet.cell(row, column, _typed(value))
                    made.number_format = shown or made.number_format
        workbook.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


@pytest.fixture(params=["ragged", "padded", "xlsx"])
def laid_out(request, saved, book):
    """Saves lines of cells between bars as a program would, as Excel exports CSV, and as xlsx."""

    def save(text):
        if request.param == "xlsx":
            return book(Sheet1=text)
        rows = _cells(text)
        width = max(map(len, rows)) if request.param == "padded" or "||" in text else 0
        return saved("".join(",".join(row + [""] * (width - len(row))) + "\n" for row in rows))

    return save
