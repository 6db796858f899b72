"""The habits of banks, shops and survey tools."""

from datetime import datetime

import pytest

import workings


def times(*cells):
    return "order\tat\n" + "".join(f"A\t{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    "cells",
    [
        ("2026-10-31 22:15:00 -0400", "", "2026-11-30 21:02:00 -0500"),
        ("Oct 31, 2026 10:15:00 PM PDT", "", "Nov 30, 2026 9:02:00 PM PST"),
        ("2026/10/31 10:15:00 PM GMT+1", "", "2026/11/30 9:02:00 PM GMT+1"),
        ("31.10.2026 22:15 GMT+05:30", "", "30.11.2026 21:02 GMT+05:30"),
    ],
)
def test_an_evening_order_stays_in_its_month_when_the_clocks_change(read, values, cells):
    table = read(times(*cells))
    expected = [datetime(2026, 10, 31, 22, 15), None, datetime(2026, 11, 30, 21, 2)]
    assert (values(table)["at"], table.warnings) == (expected, ())


def test_neighbouring_zones_are_not_summer_time(read, values):
    table = read(times("2026-06-01 23:30 EDT", "2026-06-02 09:00 CDT", "2026-06-03 09:00 EDT", ""))
    assert values(table)["at"][::3] == [datetime(2026, 6, 2, 3, 30), None]
    assert "UTC" in table.warnings[0]  # as it moved an order to another day


def test_codes_that_are_guarded_from_a_spreadsheet(read, values):
    table = read('item,code,count\nlamp,="00123",="2"\ndesk,="00456",="3"\nrug,="",="1"\n')
    assert values(table)["code"] == ["00123", "00456", None]
    assert values(table)["count"] == [2, 3, 1]


def test_a_rule_of_stars_is_no_row(read, values):
    rule = "********,*****,******\n"
    table = read(f"Date,Text,Amount\n{rule}15/11/26,Pay,10.50\n20/11/26,Rent,-4.25\n{rule}")
    assert values(table)["Text"] == ["Pay", "Rent"]


def test_a_survey_is_named_by_its_questions(read):
    ids = '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"'
    table = read(f"Q1,Q2\nYour age?,Your score?\n{ids}\n34,4\n51,3\n28,5\n")
    assert list(table.frame) == ["Your age?", "Your score?"]
    assert any("JSON" in note for note in table.notes)


def test_a_doubtful_last_row_names_the_option_that_leaves_it_out(read):
    text = "Doc;Amount;Unit\nA;1200,00;EUR\nB;2500,00;EUR\nC;50,00;EUR\n*;3750,00;EUR\n"
    assert "--last-row 4" in read(text).warnings[0]
    assert read(text, last_row=4).frame["Amount"].sum() == 3750


@pytest.mark.parametrize(
    ("source", "says"), [("https://shop.invalid/a.csv", "Download"), ([{"a": 1}], "DataFrame.rows")]
)
def test_what_is_no_file_is_told_what_to_do(source, says):
    with pytest.raises(workings.UsageError, match=says):
        workings.read_table(source)
