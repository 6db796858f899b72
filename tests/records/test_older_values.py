"""Records that the first release wrote in Berlin, in winter."""

from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest

import workings
from workings.records.replay.older_values import same_result

RECORDS = Path(__file__).parent / "version-1" / "values"


@pytest.mark.parametrize("name", ["numbers", "sql", "zone"])
def test_they_replay_as_they_were(sandbox, name):
    replay = workings.replay(RECORDS / f"{name}.json", sandbox=sandbox)
    assert (replay.identical, replay.differences) == (True, ())
    assert name != "zone" or replay.value == "2026-07-15T00:00:00+01:00"


@pytest.mark.parametrize(("name", "value"), [("short-pi", 3.1416), ("infinite-date", "infinity")])
def test_a_value_that_they_changed_is_now_exact_and_noted(sandbox, name, value):
    replay = workings.replay(RECORDS / f"{name}.json", sandbox=sandbox)
    assert replay.value == value
    assert replay.identical
    assert "An earlier Workings" in replay.notes[0]


@pytest.mark.parametrize(
    ("recorded", "value"),
    [
        (3.25, 3.2),
        (3.14159, 3.1416),
        (0.1 + 0.2, 0.3),
        (0.5, Decimal("0.5")),
        ([1], (1,)),
        (pd.DataFrame({"n": [1]}), pd.DataFrame({"n": [1]}, dtype="Int64")),
    ],
)
def test_other_differences_still_count(recorded, value):
    assert not same_result(recorded, value)
