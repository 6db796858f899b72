"""Schemas and types that are wrong, or that their libraries would misjudge."""

import datetime
import functools
from typing import Annotated

import pydantic
import pytest

from workings import UsageError
from workings.runtime.requirements import RejectedError, requirements_from

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}


async def accept(schema, value):
    return await requirements_from(schema, None, ()).accept(value)


@pytest.mark.parametrize(
    ("schema", "value", "says"),
    [
        ({"$ref": "other.json"}, "text", "refers to other.json"),
        ({"$ref": "#"}, 1, "refers to itself"),
        ({"$ref": "#/title", "title": "x"}, 1, "can't be applied"),
        (DRAFT_4 | {"patternProperties": {"(": {}}}, {"a": 1}, "can't be applied"),
        ({"$schema": 7}, 1, "not a JSON Schema"),
        (functools.reduce(lambda inner, _: {"items": inner}, range(300), {}), 1, "nested"),
        ({"name": "string", "age": "integer"}, 1, "would accept anything"),
        (Annotated[str, pydantic.Field(pattern="(?=a)")], "a", "look-around"),
    ],
)
async def test_a_bad_schema_is_the_callers_mistake(schema, value, says):
    with pytest.raises(UsageError, match=says):
        await accept(schema, value)


async def test_a_complaint_keeps_its_dollar_signs():
    with pytest.raises(RejectedError) as error:
        await accept({"items": {"pattern": "^[0-9]+$"}}, ["$5"])
    assert str(error.value) == "answer[0]: '$5' does not match '^[0-9]+$'"


async def test_cents_are_multiples_of_a_cent_at_any_depth():
    parts = {"price": {"multipleOf": 0.01}, "part": {"$ref": "#"}}
    value = {"part": {"price": 19.99}}
    assert await accept(DRAFT_4 | {"properties": parts}, value) == value


async def test_a_moment_must_be_one():
    schema = {"type": "string", "format": "date-time"}
    for moment in (datetime.datetime(2026, 1, 2, 3), "2026-01-02T03:00:00Z"):
        assert await accept(schema, moment) == moment
    with pytest.raises(RejectedError, match="date-time"):
        await accept(schema, "noon")


async def test_a_strict_model_takes_the_plain_data_that_was_asked_for():
    class Stay(pydantic.BaseModel, strict=True):
        day: datetime.date
        rooms: tuple[int, int]

    stay = await accept(Stay, {"day": "2026-01-02", "rooms": [1, 2]})
    assert stay == Stay(day=datetime.date(2026, 1, 2), rooms=(1, 2))
    with pytest.raises(RejectedError):
        await accept(Stay, {"day": "2026-01-02", "rooms": ["1", 2]})
