"""Records that the released version made, of files that it misread."""

from pathlib import Path

import pytest

from workings import read_table, replay
from workings.records.record import load

HERE = Path(__file__).parent
RECORDS = [
    ("payee-named-total.csv", "Betrag", 142.4, 192.4, "keeps line 4"),
    ("summary-rows.xlsx", "Visits", 5466, 1500, "leaves out rows 9-10, 12-13"),
]


def record_of(file):
    return (HERE / "version-1" / file).with_suffix(".json")


def options_of(file):
    return load(record_of(file)).answer.inputs[0].details["options"]


@pytest.mark.parametrize(("file", "column", "then", "now", "change"), RECORDS)
def test_a_file_is_read_as_then_and_the_correction_is_told(file, column, then, now, change):
    path = HERE / "files" / file
    table = read_table(path, like=options_of(file))
    assert table.frame[column].sum() == pytest.approx(then)
    assert any("corrected" in each and change in each for each in table.warnings)
    corrected = next(each for each in table.assumptions if "corrected" in each.message)
    assert read_table(path, **corrected.options).frame[column].sum() == pytest.approx(now)
    assert read_table(path, like=table.options).frame.equals(table.frame)


def test_another_file_is_read_in_the_way_of_today(saved):
    text = (HERE / "files" / "payee-named-total.csv").read_bytes() + b"18.03.2026;Post;1,00\n"
    table = read_table(saved(text), like=options_of("payee-named-total.csv"))
    assert (round(table.frame["Betrag"].sum(), 2), table.warnings) == (193.4, ())


@pytest.mark.parametrize(("file", "then"), [(each[0], each[2]) for each in RECORDS])
def test_a_record_replays_with_its_value(file, then):
    assert replay(record_of(file), tables={"t": HERE / "files" / file}).value == then


@pytest.mark.parametrize("cells", [["UGX 15.000", "UGX 50.000"], ["50.00+", "20.00-"], ["3504."]])
def test_numbers_that_were_left_as_text_stay_so(saved, cells):
    path = saved("fee,who\n" + "".join(f"{cell},Ann\n" for cell in cells))
    today = read_table(path)
    assert today.frame["fee"].dtype.kind in "if"
    assert read_table(path, like=today.options | {"version": 1}).frame["fee"].tolist() == cells
