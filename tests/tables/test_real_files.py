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
