"""Numbers, dates, codes and missing values."""

from datetime import datetime
from decimal import Decimal

import pytest

from workings import UsageError


def column(*cells):
    return "item\tx\n" + "".join(f"thing\t{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected", "dtype"),
    [
        (["1", "-2", "+3"], [1, -2, 3], "int64"),
        (["9007199254740993", ""], [9007199254740993, None], "Int64"),
        (["1", "123456789012345678901"], [1, 123456789012345678901], "object"),
        (["9223372036854775807", "1"], [2**63 - 1, 1], "int64"),
        (["12.0", "3.0"], [12, 3], "int64"),
        (["12.00", "3.00"], [12.0, 3.0], "float64"),
        (["$1,250.50", "($310.25)", "$ -", "7"], [1250.5, -310.25, None, 7], "float64"),
        (["1.250,50 €", "310,25-", "−4 €", "12,-"], [1250.5, -310.25, -4, 12], "float64"),
        (["1\u202f250,5", "12\xa0000"], [1250.5, 12000], "float64"),
        (["CHF 1'250.50", "CHF 3"], [1250.5, 3], "float64"),
        (["12,34,567.5", ".5"], [1234567.5, 0.5], "float64"),
        (["1,234,567", "1,234"], [1234567, 1234], "int64"),
        (["0,125", "1,234"], [0.125, 1.234], "float64"),
        (["7%", "12.3 %", "100%"], [0.07, 0.123, 1], "float64"),
        (["1.5e3", "2E-2", "1e+22"], [1500, 0.02, 1e22], "float64"),
        (["１２", "3"], [12, 3], "int64"),
        (["12 kg", "3 kg"], [12, 3], "int64"),
        (["1", "NA", "n/a", "-", "..", "***", "null"], [1] + [None] * 6, "Int64"),
        (["0.30000000000000004", "89.98999999999999"], [0.1 + 0.2, 89.99], "float64"),
        (["12345678901234567.89", ""], [Decimal("12345678901234567.89"), None], "object"),
    ],
)
def test_numbers(read, values, cells, expected, dtype):
    table = read(column(*cells))
    assert values(table)["x"] == expected
    assert table.frame["x"].dtype == dtype


@pytest.mark.parametrize(
    "cells",
    [
        ["01067", "10115"],
        ["yes", "no"],
        ["true", "FALSE"],
        ["NA", "DE", "None"],
        ["+4930123456", "+442071234567"],
        ["12E345", "14E221"],
        ["1.2.10", "1.3.11"],
        ["10.0.0.1", "192.168.1.1"],
        ["12A", "14B"],
        ["10:30", "11:45"],
        ["2026-01", "2026-02"],
    ],
)
def test_codes_and_words_stay_text(read, values, cells):
    assert values(read(column(*cells)))["x"] == cells


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["1", "2", "about 3"], "line 4: 'about 3'"),
        (["$1", "€2"], "different units"),
        (["5%", "7"], "different units"),
        (["1,5", "2.5"], "different decimal marks"),
        (["13/01/2026", "01/13/2026"], "one date order"),
        (["2026-01-05", "2026-01-06", "2026-02-30"], "'2026-02-30'"),
    ],
)
def test_a_column_that_does_not_all_fit_stays_text_with_a_warning(read, values, cells, why):
    table = read(column(*cells))
    assert values(table)["x"] == cells
    assert why in table.warnings[0]
    assert "1 warning" in table.summary


@pytest.mark.parametrize(
    ("cells", "label"), [(["5 €", "7 $"], "currency"), (["5 kg", "7 g"], "unit")]
)
def test_the_advice_for_mixed_units_names_the_added_columns(read, cells, label):
    advice = f"Use the added columns 'x amount' and 'x {label}'."
    assert read(column(*cells)).warnings[0].endswith(advice)
    with pytest.raises(UsageError, match=f"Leave it out of .*{advice}"):
        read(column(*cells), types={"x": "decimal"})


def test_each_change_is_told(read):
    notes = " ".join(read("a,b,c,d\n7%,$5,(3),N/A\n8%,$6,4,1\n").notes)
    for told in ("7% is 0.07", "unit $", "negative in 'c'", "missing in 'd': 'N/A'"):
        assert told in notes


def test_a_late_fraction_is_not_rounded(read):
    table = read("n\n" + "1\n" * 50_000 + "1.6\n")
    assert len(table.frame) == 50_001
    assert table.frame["n"].iloc[-1] == 1.6


def test_a_mark_that_could_be_either_needs_the_option(read, values):
    text = "part;kg\nbolt;1.250\nbeam;12\n"
    with pytest.raises(UsageError, match=r"'kg', '1\.250' at line 2.*--decimal"):
        read(text)
    assert values(read(text, decimal=","))["kg"] == [1250, 12]
    assert values(read(text, decimal="point"))["kg"] == [1.25, 12]


def test_other_columns_settle_the_mark_and_the_order(read, values):
    table = read("n;price;from;to\n1.250;0,5;01/02/2026;13/02/2026\n")
    assert values(table)["n"] == [1250]
    assert values(table)["from"] == [datetime(2026, 2, 1)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2026-03-14", "2026/3/14", "14/03/2026", "3/14/2026", "3/14/26", "14.03.2026"),
        *("14 Mar 2026", "14-Mar-26", "March 14th, 2026", "Sat, 14 March 2026", "14. März 2026"),
        *("14 de marzo de 2026", "2026年3月14日", "2026-03-14T00:00:00Z", "3/14/2026 12:00 AM"),
    ],
)
def test_spellings_of_a_date(read, values, cell):
    table = read(column(cell, "n/a"))
    assert values(table)["x"] == [datetime(2026, 3, 14), None]
    assert table.frame["x"].dtype == "datetime64[us]"


def test_times_in_several_zones_become_utc(read, values):
    table = read(column("2026-03-14T10:00:00.5+01:00", "2026-03-14 10:00-0330"))
    assert values(table)["x"] == [
        datetime(2026, 3, 14, 9, 0, 0, 500_000),
        datetime(2026, 3, 14, 13, 30),
    ]
    assert "UTC" in " ".join(table.notes)


def test_an_unsettled_date_order_names_the_column_and_the_option(read, values):
    text = "due,n\n01/02/2026,1\n03/04/2026,2\n"
    with pytest.raises(UsageError, match=r"'due', '01/02/2026' at line 2.*--date-order"):
        read(text)
    assert values(read(text, date_order="dmy"))["due"][0] == datetime(2026, 2, 1)
    assert values(read(text, date_order="mdy"))["due"][0] == datetime(2026, 1, 2)


def test_day_numbers_are_dates_only_in_a_column_that_says_so(read, values):
    text = "order date,stamp,amount\n46027,20260105,46027\n"
    day = [datetime(2026, 1, 5)]
    assert values(read(text)) == {"order date": day, "stamp": [20260105], "amount": [46027]}
    assert values(read(text, types={"stamp": "date"}))["stamp"] == day
    assert values(read(text, types={"order date": "integer"}))["order date"] == [46027]


def test_types_and_missing_override_the_guess(read, values):
    text = "a,b,c,d\n007,12,-999,N/A\n008,13,5,x\n"
    types = {"a": "integer", "b": "text", "d": "text"}
    assert values(read(text, types=types, missing=["-999"])) == {
        "a": [7, 8],
        "b": ["12", "13"],
        "c": [None, 5],
        "d": ["N/A", "x"],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"types": {"amont": "text"}}, "Did you mean 'amount'"),
        ({"types": {"amount": "integer"}}, "has fractions"),
        ({"types": {"item": "decimal"}}, "line 2: 'bolt'"),
        ({"types": {"amount": "date"}}, "neither"),
        ({"types": {"amount": "money"}}, "--type"),
        ({"encoding": "zlib"}, "--encoding"),
        ({"separator": "::"}, "--separator"),
        ({"header": 9}, "--header"),
        ({"header": -1}, "--header"),
        ({"seperator": ";"}, "Did you mean 'separator'"),
        ({"like": {"version": 99}}, "newer"),
    ],
)
def test_a_wrong_option_is_explained(read, options, message):
    with pytest.raises(UsageError, match=message):
        read("item,amount\nbolt,1.5\n", **options)


def test_next_months_file_is_read_like_the_last(read, values):
    first = read("Sales\n\nday;zip;kg\n13/01/2026;01067;1,5\n", missing=["open"], header=3)
    second = read("day;zip;kg\n01/02/2026;10115;1,250\n02/02/2026;10117;open\n", like=first.options)
    assert values(second) == {
        "day": [datetime(2026, 2, 1), datetime(2026, 2, 2)],
        "zip": ["10115", "10117"],
        "kg": [1.25, None],
    }


def test_a_file_that_settles_itself_overrules_the_last(read, values):
    first = read("day;kg\n13/01/2026;1,5\n")
    second = read("day;kg\n01/13/2026;2.5\n01/02/2026;1.250\n", like=first.options)
    assert values(second) == {
        "day": [datetime(2026, 1, 13), datetime(2026, 1, 2)],
        "kg": [2.5, 1.25],
    }
