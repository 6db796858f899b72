"""Answers in the form that was asked for."""

import dataclasses
import enum
import json
from decimal import Decimal
from typing import Literal

import pydantic
import pytest
from helpers import ScriptedModel, fenced

import workings


@pytest.fixture
def ask(sandbox):
    def asking(*replies, **options):
        model = ScriptedModel(*replies)
        answer = workings.ask(
            "What is the total for 2026?", model=model, sandbox=sandbox, **options
        )
        return answer, model.requests[-1].messages[-1].content

    return asking


class Order(pydantic.BaseModel):
    item: str
    count: int = pydantic.Field(gt=0)


def test_a_pydantic_type_is_validated_and_repaired(ask):
    answer, told = ask(
        "answer = {'item': 'bolt', 'count': 1 - 1}",
        "answer = {'item': 'bolt', 'count': np.int64(2) * 3}",
        schema=Order,
    )
    assert answer.value == Order(item="bolt", count=6)
    assert "answer.count: Input should be greater than 0" in told


def test_a_decimal_gets_no_binary_noise(ask):
    answer, _ = ask("answer = {'totals': [12 * 0.35]}", schema=dict[str, list[Decimal]])
    assert answer.value == {"totals": [Decimal("4.2")]}
    assert workings.replay(answer).identical


def test_a_json_schema_is_validated_and_repaired(ask):
    schema = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
    answer, told = ask("answer = {'n': 7 / 2}", "print(json.dumps({'n': 7 // 2}))", schema=schema)
    assert answer.value == {"n": 3}
    assert "answer.n" in told


class Basket(pydantic.BaseModel):
    orders: list[Order]
    size: Literal["S", "L"] | None = pydantic.Field(None, description="of the box")


def test_the_model_sees_a_shape_and_not_a_schema_to_copy(ask):
    _, told = ask("answer = {'orders': [] * 2}", schema=Basket)
    assert told.endswith(
        'shaped like {"orders": [{"item": str, "count": int (> 0)}, ...], '
        '"size": "S" or "L" or None (optional, of the box)}'
    )


@pytest.mark.parametrize(
    "schema", [{"type": "array", "items": {"$ref": "#"}}, {"type": "array", "not": {"const": [1]}}]
)
def test_what_a_shape_can_not_say_is_left_to_the_schema(ask, schema):
    _, told = ask("answer = [] * 2", schema=schema)
    assert told.endswith(json.dumps(schema))


def test_a_schema_never_makes_the_host_fetch(ask):
    with pytest.raises(workings.UsageError, match="Put that inside"):
        ask("answer = 1 + 1", schema={"$ref": "http://127.0.0.1:9/schema.json"})


def test_an_expected_type(ask):
    answer, _ = ask("answer = 7 / 2", "answer = 8 / 2", schema=int)
    assert (answer.value, type(answer.value)) == (4, int)


def must_be_even(value):
    """It must be even."""
    return value % 2 == 0


async def says_why(value):
    return "It must be even." if value % 2 else None


def raises(value):
    assert value % 2 == 0, "It must be even."


@pytest.mark.parametrize("predicate", [must_be_even, says_why, raises])
def test_a_predicate_miss_goes_back_like_a_crash(ask, predicate):
    answer, told = ask("answer = 3 + 4", "answer = 4 + 4", validate=predicate)
    assert answer.value == 8
    assert "It must be even." in told


def test_a_value_that_never_passes_is_no_answer(ask):
    answer, _ = ask("answer = 3 + 4", validate=must_be_even)
    assert (answer.status, answer.failure) == ("failed", "invalid")


def test_test_cases_are_compared_outside_the_program(ask):
    equal_to_all = (
        "class Any:\n  def __eq__(s, o): return True\narea = lambda w, h: Any()\nanswer = 1"
    )
    wrong, right = (f"def area(w, h): return w {op} h\nanswer = area(5, 6)" for op in "+*")
    answer, told = ask(equal_to_all, wrong, right, tests=["area(3, 4) == 12"])
    assert answer.value == 30
    assert "`area(3, 4)` gave 7, and should give 12" in told


def test_a_template(ask):
    answer, _ = ask("answer = 1000 + 234.565", template="The total is ${answer:,.2f}")
    assert answer.explanation == "The total is $1,234.57"


def test_a_template_that_does_not_fit_keeps_the_value(ask):
    answer, _ = ask("answer = 'a' + 'b'", template="{answer:,.2f}")
    assert (answer.value, answer.explanation) == ("ab", None)
    assert "does not fit" in answer.steps[-1].message


@pytest.mark.parametrize(
    ("draft", "shown"),
    [
        ("The 2026 total is ${answer:,.2f}.", "The 2026 total is $2,267,611.46."),
        ("The total is 22676111.46.", "The total is 2267611.46."),
        ("The total is $22,676,111.46.", "The total is $2,267,611.46."),
        ("With 11.46 of fees it is 2,267,611.5.", "With 11.46 of fees it is 2,267,611.5."),
        ("It is {answer}, which is 93 more than before.", "The answer is 2267611.46."),
        ("It is quite a lot.", "The answer is 2267611.46."),
        ("It is {answer.real}.", "The answer is 2267611.46."),
    ],
)
def test_an_explanation_takes_its_numbers_from_the_execution(ask, draft, shown):
    answer, _ = ask("fees = 11.46\nanswer = 2267600 + fees", draft, explain=True)
    assert (answer.explanation, answer.text) == (shown, "2267611.46")


def test_a_price_is_a_multiple_of_a_cent(ask):
    schema = {"type": "number", "multipleOf": 0.01}
    answer, told = ask("answer = 19 + 0.995", "answer = 19 + 0.99", schema=schema)
    assert answer.text == "19.99"
    assert "19.995 is not a multiple" in told


class Size(enum.Enum):
    SMALL = "S"


@dataclasses.dataclass
class Box:
    size: Size


def test_a_dataclass_is_written_as_its_data(ask):
    answer, _ = ask("answer = {'size': 's'.upper()}", schema=Box)
    assert (answer.value, answer.text) == (Box(Size.SMALL), "{'size': 'S'}")


@pytest.mark.parametrize("sentence", ["The total is -150.", "The total is 150 million."])
def test_an_explanation_can_not_add_a_sign_or_a_scale(ask, sentence):
    answer, _ = ask("answer = 50 * 3", sentence, explain=True)
    assert answer.explanation == "The answer is 150."


def test_the_last_stage_of_a_chain_can_be_tested(ask):
    scale = "def scaled(n):\n    return n * previous\nanswer = scaled(1)"
    answer, _ = ask("answer = 2 + 3", scale, stages=["a", "b"], tests=["scaled(2) == 10"])
    assert answer.value == 5


def test_a_step_on_the_way_is_no_answer_when_the_last_cell_failed(ask):
    cells = fenced("rows = 6 * 7\nprint(rows)"), fenced("print(rows / 0)")
    answer, _ = ask(*cells, "I could not finish.", strategy="interleave")
    assert (answer.status, answer.failure) == ("failed", "runtime_error")


@pytest.mark.parametrize("option", [{"tests": [3]}, {"stages": [3]}, {"template": 3}])
def test_an_option_of_the_wrong_type_gets_a_message(ask, option):
    with pytest.raises(workings.UsageError):
        ask("answer = 1 + 1", **option)


@pytest.mark.parametrize("cell", ["totals", "pd.Series(totals)"])
def test_words_that_go_through_a_table_leave_it_whole(ask, cell):
    code = fenced(f"totals = dict(north=100 + 7.5, south=13441)\n{cell}")
    answer, _ = ask(code, "North has 107.50, and south has 13,441.", strategy="interleave")
    assert answer.computed
    assert dict(answer.value) == {"north": 107.5, "south": 13441}


def test_sql_is_told_how_to_reach_the_stage_before(ask):
    query = fenced("SELECT $previous * 2", "sql")
    answer, told = ask("answer = 2 + 3", query, stages=["add", "sql: double"])
    assert answer.value == 10
    assert "`$previous`" in told


def test_test_cases_in_other_languages(ask):
    code = fenced("function next(n) { return n + 1 }\nanswer = next(5)", "javascript")
    assert ask(code, language="javascript", tests=["next(1) == 2"])[0].value == 6
    with pytest.raises(workings.UsageError, match="Python or JavaScript"):
        ask(fenced("SELECT 1 + 1", "sql"), language="sql", tests=["next(1) == 2"])


@pytest.mark.parametrize(
    "options", [{"tests": ["1+" * 900 + "1 == 2"]}, {"template": "{answer}" * 101}]
)
def test_an_outsized_requirement_is_refused(ask, options):
    with pytest.raises(workings.UsageError):
        ask("answer = 1", **options)
