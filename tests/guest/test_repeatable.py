"""The local time zone and the order of sets, which a replay must meet again."""

import time
from datetime import datetime, timedelta, timezone

import pytest
from helpers import ScriptedModel, fenced

import workings

JULY = "from datetime import datetime\nanswer = datetime(2026, 7, 15).astimezone().isoformat()"
OBJECTS = """
import dataclasses, enum
class Town:
    def __init__(self, n): self.n = n
class Slotted:
    __slots__ = ("n",)
    def __init__(self, n): self.n = n
@dataclasses.dataclass(eq=False)
class Road:
    n: int
litter = [Town(n) for n in range(1000)][::7]
answer = [[each.n for each in {kind(n) for n in range(30)}] for kind in (Town, Slotted, Road)]
answer.append(Town(1))
"""


@pytest.fixture
def set_zone():
    with pytest.MonkeyPatch.context() as patch:

        def setting(name):
            patch.setenv("TZ", name)
            time.tzset()

        yield setting
    time.tzset()


def ask(sandbox, code):
    return workings.Solver(model=ScriptedModel(fenced(code)), sandbox=sandbox, checks=False).ask(
        "?"
    )


@pytest.mark.parametrize(
    ("language", "code", "value"),
    [
        ("python", JULY, "2026-07-15T00:00:00+02:00"),
        ("javascript", "new Date(2026, 6, 15).getTimezoneOffset()", -120),
        ("bash", "date -d 2026-07-15 +%:z", "+02:00"),
        ("sql", "SELECT TIMESTAMPTZ '2026-07-15 00:00:00'::VARCHAR", "2026-07-15 00:00:00+02"),
    ],
)
def test_summer_time_is_known_in_winter(sandbox, set_zone, language, code, value):
    set_zone("Europe/Berlin")
    run = sandbox.run(code, language=language, now=datetime(2026, 1, 15).astimezone())
    assert (run.value, run.time_zone) == (value, "Europe/Berlin")


def test_monty_knows_summer_time(set_zone):
    pytest.importorskip("pydantic_monty")
    set_zone("Europe/Berlin")
    with workings.Sandbox(backend="monty") as monty:
        assert monty.run(JULY, now=datetime(2026, 1, 15).astimezone()).value.endswith("+02:00")


def test_a_record_keeps_its_zone_on_another_machine(sandbox, set_zone, tmp_path):
    set_zone("Australia/Sydney")
    ask(sandbox, f"{JULY}, datetime(2026, 1, 15).astimezone().isoformat()").save(
        tmp_path / "r.json"
    )
    set_zone("America/Lima")
    replay = workings.replay(tmp_path / "r.json", sandbox=sandbox)
    assert replay.identical
    assert [text[-6:] for text in replay.value] == ["+10:00", "+11:00"]


def test_a_written_offset_holds_all_year(sandbox, set_zone):
    set_zone("Europe/Berlin")
    run = sandbox.run(JULY, now=datetime(2026, 1, 15, tzinfo=timezone(timedelta(hours=1))))
    assert (run.value, run.time_zone) == ("2026-07-15T00:00:00+01:00", None)


def test_a_set_of_objects_has_one_order(sandbox):
    answer = ask(sandbox, OBJECTS)
    with workings.Sandbox() as another:
        assert workings.replay(answer, sandbox=another).identical
    assert [sorted(numbers) for numbers in answer.value[:3]] == [list(range(30))] * 3


def test_classes_keep_their_own_equality_and_lifetime(sandbox):
    code = """
import dataclasses, weakref
class Mixin: pass
class Word(Mixin, str): pass
@dataclasses.dataclass(frozen=True)
class Point(Mixin):
    x: int
thing = Mixin()
gone = weakref.ref(thing), hash(thing)
del thing
answer = [len({Point(1), Point(1)}), Word("a") in {"a"}, repr(Point(2)), gone[0]() is None]
"""
    assert sandbox.run(code).value == [1, True, "Point(x=2)", True]
