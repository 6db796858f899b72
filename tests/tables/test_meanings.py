"""What cells are taken to mean, on what evidence, and the other reading of each."""

import io
from datetime import datetime, timedelta

import openpyxl
import pytest
import xlwt

from workings import UsageError, read_table


def column(name, *cells, separator="\t"):
    return f"who{separator}{name}\n" + "".join(f"Ann{separator}{cell}\n" for cell in cells)


def sheet(name, *cells):
    book = openpyxl.Workbook()
    book.active.append(["who", name])
    for value, shown in cells:
        book.active.append(["Ann", value])
        book.active.cell(book.active.max_row, 2).number_format = shown
    book.save(file := io.BytesIO())
    return file.getvalue()


def other_reading(table, kind):
    assumption = next(each for each in table.assumptions if each.kind == kind)
    return read_table(table.source, **assumption.options)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,x\nrice,Rp 15.000\nstove,Rp 250.000\n", [15_000, 250_000]),
        ("a,x\npho,45.000 ₫\ntea,7.500 ₫\n", [45_000, 7_500]),
        ("a,x (CLP)\nbread,1.290\nwine,12.990\n", [1_290, 12_990]),
        ("a;x\nsushi;¥1,250\ntea;¥3,400\n", [1_250, 3_400]),
        ("Pos;Betrag EUR\n1.1;12.500\n1.2;8.250\n2.1;950\n", [12_500, 8_250, 950]),
        ("k;Preis\n1.1;12.500\n1.2;8.200\n", [12_500, 8_200]),
        ("a;x\nrent;1.200 €\ncar;15.900 €\n", [1_200, 15_900]),
        ("a,x\ndiesel,$3.459\npetrol,$3.199\n", [3.459, 3.199]),
        ("a,x\nbolt,1.250\nbeam,12.375\n", [1.25, 12.375]),
        ('a,x\nRome,"1,250"\nOslo,950\n', [1_250, 950]),
    ],
)
def test_the_decimal_mark_follows_the_weight_of_evidence(read, text, expected):
    table = read(text)
    assert table.frame.iloc[:, -1].tolist() == expected
    assert not table.warnings
    assert other_reading(table, "decimal").frame.iloc[:, -1].tolist() != expected


@pytest.mark.parametrize(
    "text",
    [
        "a,x\nbread,$1.200\nwine,$15.000\n",
        "town,people\nAyr,12.500\nEly,950\nRye,1.200\n",
        "lat;Betrag\n52.52;12.500\n48.14;8.250\n50.94;950\n",
    ],
)
def test_a_decimal_mark_with_much_against_it_is_a_warning(read, text):
    assert "decimal mark" in read(text).warnings[0]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        (column("day", "26/03/14", "26/03/15", "26/04/02", "26/04/28"), "2026-03-14"),
        (column("day", "25.12.30", "25.12.11", "25.11.24", "25.11.28", "25.12.01"), "2025-12-30"),
        (column("day", "24-01-05", "24-01-19", "24-02-02"), "2024-01-05"),
        (column("day", "14/03/26", "15/03/26", "02/04/26"), "2026-03-14"),
        (column("day", "31/12/20", "31/12/21", "31/12/22"), "2020-12-31"),
        (column("day", "15/03/19", "15/06/19", "15/03/24", "15/09/25"), "2019-03-15"),
        (column("day (mm/dd/yyyy)", "01/02/2026", "03/04/2026"), "2026-01-02"),
        (column("Datum TT.MM.JJ", "01/02/26", "03/04/26"), "2026-02-01"),
        (column("date (yy/mm/dd)", "21/02/26", "23/04/11"), "2021-02-26"),
        (column("day", "14/03/26"), "2026-03-14"),
    ],
)
def test_the_date_order_follows_the_evidence(read, text, first):
    assert str(read(text).frame.iloc[0, 1])[:10] == first


def test_a_title_settles_the_date_order(read):
    rows = "\n\nwho,day\nAnn,12/10/2025\nBo,11/05/2025\n"
    table = read(f"Holdings as of 12/21/2025{rows}")
    assert (table.frame["day"][0], table.warnings) == (datetime(2025, 12, 10), ())
    assert other_reading(table, "date_order").frame["day"][0] == datetime(2025, 10, 12)
    assert read(f"From 01.05.2025 to 31.10.2025{rows}").frame["day"][0] == datetime(2025, 10, 12)


def test_the_period_in_a_title_settles_the_date_order(read):
    rows = "\n\nwho,day\nAnn,03/04/2026\nBo,03/09/2026\n"
    assert read(f"Statement for March 2026{rows}").frame["day"][1] == datetime(2026, 3, 9)
    assert read(f"1 Apr 2026 to 30 Sep 2026{rows}").frame["day"][1] == datetime(2026, 9, 3)


def test_dates_that_only_their_sequence_settles_are_a_warning(read):
    days = ("09/01", "11/01", "12/01", "02/02", "05/02", "01/03")
    table = read(column("day", *(f"{day}/2026" for day in days)))
    assert table.frame["day"].is_monotonic_increasing and "in order" in table.warnings[0]
    assert "--date-order ymd" in read(column("day", "26/03/14", "26/03/15")).warnings[0]


@pytest.mark.parametrize(
    ("name", "cells", "years", "warns"),
    [
        ("date of birth", ("14/03/48", "21/07/62", "30/01/05"), [1948, 1962, 2005], False),
        ("Geburtsdatum", ("14.03.44", "21.07.99"), [1944, 1999], False),
        ("maturity", ("15-Mar-45", "15-Mar-55"), [2045, 2055], False),
        ("date", ("14/03/48", "21/07/52"), [1948, 1952], True),
        ("date", ("14/03/99", "21/07/24"), [1999, 2024], False),
    ],
)
def test_the_century_of_a_short_year(read, name, cells, years, warns):
    table = read(column(name, *cells))
    assert (table.frame[name].dt.year.tolist(), bool(table.warnings)) == (years, warns)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sort code", ("20-11-45", "30-12-80")),
        ("PartNo", ("12-03-24", "14-11-09")),
        ("version", ("3.1", "3.9", "3.10")),
        ("Section", ("2.9", "2.10", "2.11")),
        ("x", ("1.1", "1.2", "1.9", "1.10")),
        ("plate_id", ("1203", "7E10")),
        ("sample ref", ("2e3", "118")),
        ("seat", ("12L", "14L")),
        ("cost centre", ("0012", "0340")),
        ("python", ("3.10", "3.9", "3.11", "3.8")),
        ("x", ("11.2025", "10.2020")),
        ("nace", ("01.11", "10.20")),
        ("x", ("12C", "14D")),
        ("start", ("09:00:00", "25:10:00")),
    ],
)
def test_codes_that_look_like_numbers_or_dates(read, values, name, cells):
    table = read(column(name, *cells))
    assert (values(table)[name], table.warnings) == (list(cells), ())


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("x", ("0000012,50", "0001200,00"), [12.5, 1200]),
        ("x", ("+000012.50", "-001200.00"), [12.5, -1200]),
        ("x", ("1.250,- €", "3.000,- €"), [1250, 3000]),
        ("x", ("12.40-", "5.00+"), [-12.4, 5]),
        ("x", ("€12.40", "EUR 5.00"), [12.4, 5]),
        ("qty", ("0005", "0120"), [5, 120]),
        ("price", ("3.1", "3.10", "4"), [3.1, 3.1, 4]),
        ("Year to date", ("44100", "45020"), [44100, 45020]),
        ("sales_to_date", ("44100", "45020"), [44100, 45020]),
        ("Due date amount", ("44100", "45020"), [44100, 45020]),
        ("x", ("12.40 DR", "1,900.00 CR", "0.00"), [-12.4, 1900, 0]),
        ("x", ("12,40 S", "1.900,00 H"), [-12.4, 1900]),
        ("x", ("₹12.40 Dr.", "₹90.00(Cr)"), [-12.4, 90]),
        ("x", ("DR 12", "CR 90"), [-12, 90]),
        ("x", ("12.40", "90.00CR"), [12.4, -90]),
        ("x", ("12.40DR", "90.00"), [-12.4, 90]),
    ],
)
def test_amounts_that_look_like_something_else(read, values, name, cells, expected):
    table = read(column(name, *cells))
    assert (values(table)[name], table.warnings) == (expected, ())


@pytest.mark.parametrize(
    ("name", "cells", "says"),
    [
        ("x", ("1203", "7E10", "3102"), "an E"),
        ("x", ("3.10", "2.4", "3.1"), "last zero"),
        ("x", ("1.00 DR", "2.00 CR", "3.00"), "neither debit nor credit"),
        ("branch", ("20-11-15", "30-12-80", "16-04-22"), "may be codes"),
        ("order id", ("1.23457E+11", "2.34568E+11"), "rounded"),
        ("date", ("10226", "20226"), "leading zero"),
    ],
)
def test_real_doubt_about_a_type_is_a_warning(read, name, cells, says):
    assert says in read(column(name, *cells)).warnings[0]


def test_figures_typed_as_a_date(read, values):
    for cells in (("010226", "030226"), ("10226", "30226"), ("01022026", "03022026")):
        with pytest.raises(UsageError, match="--date-order"):
            read(column("x", *cells), types={"x": "date"})
        table = read(column("x", *cells), types={"x": "date"}, date_order="dmy")
        assert values(table)["x"] == [datetime(2026, 2, 1), datetime(2026, 2, 3)]
    table = read(column("x", "010226", "150226", ""), types={"x": "date"})
    assert values(table)["x"] == [datetime(2026, 2, 1), datetime(2026, 2, 15), None]


def test_words_among_dates(read, values):
    table = read(column("day", "Pending", "04/27/2026", "04/17/2026 as of 04/15/2026", "Pending"))
    assert values(table)["day"] == [None, datetime(2026, 4, 27), datetime(2026, 4, 17), None]
    assert len(table.warnings) == 1 and "'Pending'" in table.warnings[0]
    assert values(other_reading(table, "type"))["day"][0] == "Pending"


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (("2026-01-15T09:00+00:00", "2026-01-15T12:20+01:00"), 140),
        (("2026-07-15T09:00-05:00", "2026-07-16T09:00-04:00"), 23 * 60),
        (("2026-03-24T09:00+00:00", "2026-03-24T12:00+01:00"), 120),
        (("2026-03-28T09:00+01:00", "2026-03-29T09:00+02:00"), 24 * 60),  # as written
    ],
)
def test_another_zone_is_not_summer_time(read, cells, minutes):
    times = read(column("at", *cells)).frame["at"]
    assert times[1] - times[0] == timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("name", "cells", "seconds"),
    [
        ("hours worked", ("31:30", "7:15", "-"), 139_500),
        ("Duration", ("00:01:30", "26:00:00"), 93_690),
        ("lap", ("1:30.5", "1:29.5"), 180),
        ("x", ("1 day, 7:30:00", "0 days 00:30:00"), 115_200),
    ],
)
def test_durations_in_text(read, name, cells, seconds):
    assert read(column(name, *cells)).frame[name].sum().total_seconds() == seconds


def test_a_duration_that_could_be_hours_or_minutes_stays_text(read):
    table = read(column("duration", "3:45", "4:10"))
    assert table.frame["duration"][0] == "3:45" and "minutes" in table.model_notes[0]


def test_durations_in_a_sheet(read):
    table = read(sheet("x", (0.25, "[h]:mm"), (0.5, "[h]:mm:ss"), (0.125, "[mm]:ss")), "a.xlsx")
    assert table.frame["x"].sum() == timedelta(hours=21)


def test_currencies_in_cell_formats_get_a_column(read, values):
    content = sheet("x", (10, "[$€-407]#,##0.00"), (2000, '"¥"#,##0'), (5, r"0.00\ [$CHF]"))
    table = read(content, "a.xlsx")
    assert values(table)["x"] == [10, 2000, 5]
    assert values(table)["x currency"] == ["€", "¥", "CHF"]
    assert "currencies" in table.warnings[0] and not table.units
    assert values(other_reading(table, "currency"))["x"][2] == "5 CHF"


def test_currencies_in_the_formats_of_an_xls_file(read, values):
    book = xlwt.Workbook()
    page = book.add_sheet("Prices")
    for row, (who, value, shown) in enumerate(
        [("who", "x", "General"), ("Ann", 10, "[$€-407]0.00"), ("Bo", 5, '0.00 "CHF"')]
    ):
        page.write(row, 0, who)
        page.write(row, 1, value, xlwt.easyxf(num_format_str=shown))
    book.save(file := io.BytesIO())
    assert values(read(file.getvalue(), "a.xls"))["x currency"] == ["€", "CHF"]


def test_one_currency_or_side_in_cell_formats(read, values):
    accounts = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
    table = read(sheet("x", (10, accounts), (4, "General")), "a.xlsx")
    assert (table.units, list(table.frame), table.warnings) == ({"x": "$"}, ["who", "x"], ())
    table = read(sheet("x", (10.5, '0.00" Dr"'), (4, '0.00" Cr"')), "a.xlsx")
    assert values(table)["x"] == [-10.5, 4]


def test_currencies_in_text_get_two_columns(read, values):
    found = values(read(column("x", "$1.50", "€2.00", "")))
    assert (found["x amount"], found["x currency"]) == ([1.5, 2, None], ["$", "€", None])


def test_units(read):
    names = "a,b,c,Weight (kg),cost_eur,Sales (£m),temp min,share %,Price (net)"
    assert read(f"{names}\n$5,7%,3 km,1,2,3,4,5,6\n").units == {
        "a": "$",
        "b": "fraction",
        "c": "km",
        "Weight (kg)": "kg",
        "cost_eur": "EUR",
        "Sales (£m)": "£m",
        "share %": "%",
    }
    assert read("Budget (in EUR)\n\nteam,staff,cost\nA,3,1.5\nB,4,2.5\n").units == {"cost": "EUR"}


@pytest.mark.parametrize(
    ("name", "cells", "carried", "expected"),
    [
        ("x", ("12.40 DR", "9.00 CR"), {}, "12.40 DR"),
        ("version", ("3.10", "3.9"), {"decimal": "."}, 3.1),
        ("x", ("Rp 15.000", "Rp 7.500"), {"decimal": "."}, 15),
        ("born", ("14/03/48", "21/07/62"), {"date_order": "dmy"}, datetime(2048, 3, 14)),
        ("x", ("26/03/14", "26/04/02", "26/04/28"), {"date_order": "dmy"}, datetime(2014, 3, 26)),
        ("Year to date", ("44100", "45020"), {}, datetime(2020, 9, 26)),
    ],
)
def test_a_record_of_the_first_version_reads_its_file_as_then(read, name, cells, carried, expected):
    today = read(column(name, *cells))
    stored = {"version": 1, "sha256": today.sha256, "given": {}, "carried": carried, "detected": {}}
    assert (
        read(column(name, *cells), like=stored).frame[name][0] == expected != today.frame[name][0]
    )
