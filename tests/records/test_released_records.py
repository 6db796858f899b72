"""Records made by version 0.1.0 from files that it misread, or read as plain files."""

from pathlib import Path

import pytest

import workings
from workings.records import opened

RECORDS = Path(__file__).with_name("released")


@pytest.mark.parametrize(
    "name",
    [
        *("total-row", "stacked", "side-by-side", "sheets-and-files"),
        *("code-as-date", "debit-credit", "no-rows"),
    ],
)
def test_the_same_cells_are_read_as_then(name, sandbox):
    replay = workings.replay(RECORDS / f"{name}.json", sandbox=sandbox)
    assert replay.identical and replay.text == opened(RECORDS / f"{name}.json")[0].answer.text


def test_a_row_that_today_would_be_kept_is_mentioned(sandbox):
    replay = workings.replay(RECORDS / "total-row.json", sandbox=sandbox)
    assert replay.text == "142.40" and "Read as the earlier version" in " ".join(replay.notes)


def test_a_reading_that_can_not_be_repeated_is_told_as_corrected(sandbox):
    answer = opened(RECORDS / "total-row.json")[0].answer
    (table,) = answer.inputs
    rows = table.details["profile"]["rows"]
    table.details["profile"]["rows"] = rows + 5
    replay = workings.replay(answer, tables={table.name: RECORDS / table.source}, sandbox=sandbox)
    said = f"was corrected since the record was made. It had {rows + 5} rows, and now has {rows}."
    assert said in " ".join(replay.notes)
