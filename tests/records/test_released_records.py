"""Records made by version 0.1.0 from files that it misread, or read as plain files."""

from pathlib import Path

import pytest

import workings
from workings.records import opened

RECORDS = Path(__file__).with_name("released")


@pytest.mark.parametrize(
    "name",
    ["total-row", "stacked", "side-by-side", "sheets-and-files", "code-as-date", "debit-credit"],
)
def test_the_same_cells_are_read_as_then(name, sandbox):
    replay = workings.replay(RECORDS / f"{name}.json", sandbox=sandbox)
    assert replay.identical and replay.text == opened(RECORDS / f"{name}.json")[0].answer.text


def test_a_row_that_today_would_be_kept_is_mentioned(sandbox):
    replay = workings.replay(RECORDS / "total-row.json", sandbox=sandbox)
    assert replay.text == "142.40" and "Read as the earlier version" in " ".join(replay.notes)


def test_another_value_comes_with_how_the_reading_was_corrected(sandbox):
    replay = workings.replay(RECORDS / "no-rows.json", sandbox=sandbox)
    said = "was corrected since the record was made. It had 1 row, and now has 0."
    assert replay.value == 0 and not replay.identical and said in " ".join(replay.differences)
