"""A tool's types are told to the model as its program will meet them."""

import enum
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, NotRequired

import pytest
from helpers import ScriptedModel, fenced
from pydantic import BaseModel, Field, RootModel, computed_field
from typing_extensions import TypedDict

import workings
from workings.tools import as_tools


class State(enum.Enum):
    OPEN, PAID = "open", "paid"


@dataclass
class Line:
    item: str
    price: Annotated[Decimal, "in euros"]


class Invoice(BaseModel):
    due: date | None = Field(alias="dueDate", description="None if\nit is paid")
    state: State
    lines: list[Line]
    secret: str = Field("", exclude=True)

    @computed_field
    @property
    def count(self) -> int:
        return len(self.lines)


@dataclass
class Part:
    parts: "list[Part]"


class Filter(TypedDict):
    year: int
    region: NotRequired[str]


class Point(NamedTuple):
    x: float
    y: float


LINE = '{"item": str, "price": Decimal (in euros)}'


@pytest.mark.parametrize(
    ("kind", "told"),
    [
        (int, "int"),
        (None, "None"),
        (Literal["a", 1], "Literal['a', 1]"),
        (tuple[int, ...], "tuple[int, ...]"),
        (dict[str, Line | None], f"dict[str, {LINE} | None]"),
        (Part, '{"parts": list[{the same keys again}]}'),
        (Filter, '{"year": int, "region": str (optional)}'),
        (Point, "tuple[float (x), float (y)]"),
        (RootModel[list[int]], "list[int]"),
    ],
)
def test_a_result(kind, told):
    def tool() -> kind: ...

    assert as_tools([tool])[0].signature == f"() -> {told}"


def test_a_parameter_has_the_keys_that_are_accepted():
    def tool(invoice: Invoice, *, most: int = 5): ...

    told = as_tools([tool])[0].signature
    assert told.startswith('(invoice: {"dueDate": date | None (None if it is paid), "state"')
    assert told.endswith('"secret": str (optional)}, *, most: int = 5)')


@pytest.mark.parametrize("is_able", [True, False])
def test_what_the_model_is_told_is_what_arrives(sandbox, is_able):
    def invoice(number: int) -> Invoice:
        return Invoice(dueDate=date(2026, 1, 31), state="open", lines=[Line("ink", Decimal(3))])

    model = ScriptedModel(fenced("answer = invoice(1)"))
    model.calls_functions = is_able
    answer = workings.ask("Which?", model=model, sandbox=sandbox, tools=[invoice], strategy="pal")
    told = model.requests[0].messages[-1].content
    assert (
        'invoice(number: int) -> {"due": date | None (None if it is paid), '
        f""""state": Literal['open', 'paid'], "lines": list[{LINE}], "count": int}}"""
    ) in told
    assert ("ThreadPoolExecutor" in told) == is_able
    lines = [{"item": "ink", "price": Decimal(3)}]
    assert answer.value == {"due": date(2026, 1, 31), "state": "open", "lines": lines, "count": 1}
