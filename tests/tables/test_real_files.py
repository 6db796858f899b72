"""Files as public bodies published them."""

import pytest

from workings import read_table, read_tables


@pytest.fixture
def real(shared_data):
    return lambda name: read_table(shared_data / "tables" / name)


def test_german_district_areas(real):
    table = real("de_district_areas.csv")
    assert table.frame.shape == (526, 4)
    assert table.frame.iloc[4, 1:].tolist() == [
        "01003",
        "Lübeck, Hansestadt, Kreisfreie Stadt",
        214.21,
    ]
    assert "Subtotals" in table.warnings[0]


def test_montreal_bicycle_counts(real):
    table = real("montreal_bikes_2012.csv")
    assert table.frame.shape == (310, 10)
    assert table.frame["Date"].is_monotonic_increasing
    assert table.frame["Côte-Sainte-Catherine"].iloc[-1] == 1170
    assert not table.warnings


def test_veterans_education(real):
    frame = real("us_va_education_2010.csv").frame
    assert frame.shape == (53, 9)
    assert frame["TOTAL"].tolist() == frame.iloc[:, 2:8].sum(axis=1).tolist()


def test_temperature_anomalies(real):
    frame = real("nasa_temperature_anomalies.csv").frame
    assert frame["Year"].tolist() == list(range(1880, 2013))
    assert frame["Dec"].isna().sum() == 1 and frame["Jan"].iloc[0] == -43


def test_mexican_budget(real):
    table = real("mx_budget_2011.csv")
    assert table.frame.shape == (114, 8)
    assert table.frame["Gasto total 2011"].iloc[0] == 229932.5
    assert "Subtotals" in table.warnings[0]


def test_new_zealand_survey(real):
    table = real("nz_sense_of_purpose.xlsx")
    assert table.frame.shape == (40, 5)
    assert table.frame.iloc[-2, :4].tolist()[:3] == ["Female", "65+", "Bachelor's degree"]
    sheets = list(read_tables(table.source).values())
    assert len(sheets) == 13  # the last sheet has tables side by side
    assert table.frame[["0 - 6", "7 - 10"]].sum().sum() == sheets[1].frame["Value"].sum()


def test_australian_prices_have_details_under_their_names(real):
    table = real("au_consumer_prices.xls")
    assert table.frame.shape == (284, 28)
    sydney = "Index Numbers ; All groups CPI ; Sydney ;"
    assert (table.frame[sydney].iloc[-1], table.units[sydney]) == (115.9, "Index Numbers")
    assert table.frame.iloc[:, 0].dtype.kind == "M"


def test_overseas_travel_ends_before_its_summaries(real):
    table = real("uk_overseas_travel.xls")
    assert table.frame["All Visits NSA"].iloc[-1] == 3230
    monthly = [each for name, each in read_tables(table.source).items() if "Table" in name]
    assert [len(each.frame) for each in monthly] == [42] * 5


def test_staff_numbers_leave_out_their_breakdown(real):
    table = real("uk_staff_numbers.csv")
    assert (table.frame["Total"].sum(), table.warnings) == (2327, ())
    assert read_table(table.source, block=2).frame["Total"].tolist() == [2308, 19]


def test_workforce_has_three_header_rows(real):
    frame = real("uk_workforce.csv").frame
    assert (len(frame), frame.columns[0]) == (10, "Organisation name")
    assert frame["Payroll staff AO/AA Headcount"].iloc[1] == 4250


def test_currencies_in_formats_are_not_added_up_in_silence(real):
    assert "cost_mixed" in real("currency_formats.xlsx").warnings[0]
