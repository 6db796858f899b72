"""Records made by version 0.1.0 from files that it misread, or read as plain files."""

from pathlib import Path

import pytest

import workings
from workings.records import opened

RECORDS = Path(__file__).with_name("released")


@pytest.mark.parametrize("name", ["total-row", "stacked", "side-by-side", "sheets-and-files"])
def test_the_same_rows_are_read_as_then(name, sandbox):
    replay = workings.replay(RECORDS / f"{name}.json", sandbox=sandbox)
    assert replay.identical and replay.text == opened(RECORDS / f"{name}.json")[0].answer.text


def test_a_row_that_today_would_be_kept_is_mentioned(sandbox):
    replay = workings.replay(RECORDS / "total-row.json", sandbox=sandbox)
    assert replay.text == "142.40" and "Read as the earlier version" in " ".join(replay.notes)


@pytest.mark.parametrize(
    ("name", "column"), [("code-as-date", "sort code"), ("debit-credit", "Amount")]
)
def test_another_value_comes_with_how_the_reading_was_corrected(name, column, sandbox):
    replay = workings.replay(RECORDS / f"{name}.json", sandbox=sandbox)
    said = " ".join(replay.differences)
    assert not replay.identical and "was corrected" in said and f"'{column}' held" in said
