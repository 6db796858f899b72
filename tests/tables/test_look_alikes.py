"""Layouts that could give a wrong number in silence, each beside ordinary tables that look alike."""

# Each case stands on one line.
# ruff: noqa: E501

import pytest

from workings import read_table, read_tables

SALES = "North|100|110\nSouth|200|190\nEast|330|310\n"
STATEMENT = "Date|Description|Amount\n2026-01-02|Card payment|-12.5\n2026-01-02|ref 12 London|\n2026-01-03|Salary|2000\n"

TOUCHING = {
    "years again": (f"Revenue|2024|2025\n{SALES}Costs|2024|2025\nRent|250|300\nWages|350|320\n", [3, 2]),
    "months again, twice": (f"Revenue|Jan|Feb\n{SALES}Costs|Jan|Feb\nRent|250|300\nWages|350|320\nTax|Jan|Feb\nVAT|5|6\nOther|9|8\n", [3, 2, 2]),
    "one year again": ("Region|2025\nNorth|100\nSouth|210\nEast|330\nProduct|2025\nPen|250\nInk|350\n", [3, 2]),
    "other names": ("Region|Sales\nNorth|100\nSouth|210\nEast|330\nProduct|Units\nPen|5\nInk|7\n", [3, 2]),
    "an amount that equals the year": ("Shop|2025\nNorth|100\nSouth|210\nEast|2025\nWest|250\nMid|350\n", [5]),
    "a word for no value": ("Side|Points\nLions|100\nOwls|210\nRed team|absent\nBears|5\nFoxes|7\n", [5]),
}  # fmt: skip

WARNED = {
    "names that come again": ("Date|Amount|Date|Amount\n2026-01-02|10|2026-02-02|15\n2026-01-03|20|2026-02-03|25\n", "side by side"),
    "a shorter table on the left": ("Region|Sales|Product|Units\nNorth|100|Pen|5\nSouth|210|Ink|7\n||Map|11\n||Cup|4\n", "side by side"),
    "run-on text under its date": (f"{STATEMENT}2026-01-04|Direct debit|-30\n2026-01-04|mandate 998|\n2026-01-05|Coffee|-3.2\n", "runs on"),
    "run-on text above its amount": ("Date|Details|Amount|Balance\n2026-01-02|Card payment||\n2026-01-02|ref 12|-12.5|87.5\n2026-01-04|Direct debit||\n2026-01-04|mandate 9|-30|57.5\n", "runs on"),
    "run-on text with the balance again": ("Date|Details|Amount|Balance\n2026-01-02|Card payment|-12.5|87.5\n2026-01-02|ref 12||87.5\n2026-01-04|Direct debit|-30|57.5\n2026-01-04|mandate 9||57.5\n", "runs on"),
    "a date for each day": ("Date|Item|Amount\n2026-01-02|Pen|5\n|Ink|6\n2026-02-03|Pad|7\n|Map|9\n2026-02-04|Cup|1\n", "the cell above"),
    "merged labels": ("Region|Item|Amount\nNorth|Pen|5\n|Ink|6\nSouth|Pen|7\n|Ink|9\nEast|Pen|1\n", "the cell above"),
}  # fmt: skip

ORDINARY = {
    "names again under headings": "Home||Away|\nTeam|Goals|Team|Goals\nLions|1|Owls|2\nBears|3|Foxes|7\n",
    "last columns that are often blank": "Item|Price|Paid by|Paid\nPen|5|Ann|5\nInk|7|Bo|7\nMap|11||\nCup|4||\n",
    "amounts that are missing": "Date|Description|Amount\n2026-01-02|Pen|5\n2026-01-02|Ink|\n2026-01-03|Pad|\n2026-01-04|Map|9\n",
    "readings that are missing": "Date|Site|Rain\n2026-01-02|A|5\n2026-01-02|B|\n2026-01-03|A|\n2026-01-03|B|9\n",
    "names that are missing": "Name|Sex|Age\nAnn|F|31\n|F|45\nBo|M|27\n|M|52\nCy|M|38\n",
    "regions that are missing": "Region|Item|Amount\nNorth|Pen|5\n|Ink|6\nNorth|Pen|7\n|Ink|9\nEast|Pen|1\n",
}  # fmt: skip


@pytest.mark.parametrize("case", TOUCHING)
def test_a_table_right_under_another_is_told_from_it(laid_out, case):
    text, heights = TOUCHING[case]
    assert [len(table.frame) for table in read_tables(laid_out(text)).values()] == heights


@pytest.mark.parametrize("case", WARNED)
def test_a_warning_names_the_cause(laid_out, case):
    text, cause = WARNED[case]
    table = read_table(laid_out(text))
    assert len(table.frame) == text.count("\n") - 1
    assert any(cause in each for each in table.warnings)


@pytest.mark.parametrize("case", ORDINARY)
def test_an_ordinary_table_has_no_warning(laid_out, case):
    assert read_table(laid_out(ORDINARY[case])).warnings == ()


def test_one_row_that_may_run_on_is_left_to_the_audit(laid_out):
    path = laid_out(f"{STATEMENT}2026-01-05|Coffee|-3.2\n")
    table = read_table(path)
    (doubt,) = [each for each in table.assumptions if not each.settled]
    assert (table.warnings, len(read_table(path, **doubt.options).frame)) == ((), 3)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Account", "4000.10 4000.20 4100.05", "4000.10"),
        ("Cost centre", "4000.10 4000 4100.30", "4000.10"),
        ("Account code", "4000.100 4000.200 4100.300", "4000.100"),
        ("Account", "4000.10 120.50 99.99", 4000.1),
        ("Savings account", "4000.10 4100.50 4200.99", 4000.1),
        ("NO", "12.10 13.50 11.25", 12.1),
        ("Customer id", "1001.0 1002.0 1003.0", 1001),
    ],
)
def test_a_code_with_a_point_keeps_its_spelling(read, name, cells, expected):
    rows = "".join(f"{cell},{n}\n" for cell, n in zip(cells.split(), (5, 7, 3), strict=True))
    assert read(f"{name},n\n{rows}").frame[name][0] == expected
