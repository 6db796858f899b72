"""How an answer reads: noise, labels, cents, tables, groups of digits, and its explanation."""

import io
import json
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.cli.render import grids, terminal
from workings.core.answers import Input
from workings.core.steps import Program
from workings.core.stored import to_json
from workings.formats import FORMATS, answer_text, as_text, as_workbook, summary
from workings.server.http.serializers import shown

SALES = (
    Input(name="df", kind="table", details={"units": {"Amount": "€", "kg": "kg", "fee": "JPY"}}),
)


def answer_of(value, question="How much?"):
    return workings.Answer(question=question, status="answered", candidate=value)


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (1 - 0.5**45, "0.999999999999972"),
        (1 - 0.5**50, "0.999999999999999"),
        (1 + 1e-15, "1.000000000000001"),
        (10_000_000 + 1 / 30_000, "10000000.0000333"),
        (0.1 + 1e-14, "0.10000000000001"),
        (1e12 + 0.001, "1000000000000.001"),
        (100 * (1 - 0.5**45), "99.9999999999972"),
        (0.1 * 3, "0.3"),
        (0.7 + 0.1 + 0.1 + 0.1, "1"),
        ((1.07 - 1) * 100, "7"),
        (1050.1 - 1000.1, "50"),
        (12345678.91 * 3 - 12345678.91 * 2, "12345678.91"),
    ],
)
def test_only_noise_is_hidden(number, text):
    assert as_text(number) == text
    assert summary(answer_of([number]))["value"] == [number]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("answer = 100 - 0.5**40", "99.9999999999991"),
        ("answer = 99 + sum((1 / 2) ** k for k in range(1, 41))", "99.9999999999991"),
        ("answer = 8200.3 - 8100.3", "100"),
        ("answer = 82003 / 10 - 81003 / 10", "100"),
        ("answer = float('8200.3') - float('8100.3')", "100"),
    ],
)
def test_the_program_tells_real_digits_from_noise_in_the_same_float(code, text):
    assert answer_text(100 - 0.5**40, [Program(code=code)], ()) == text
    assert answer_text(100 - 0.5**40, [Program(code=code)], SALES) == "100"


@pytest.mark.parametrize("form", FORMATS)
def test_years_are_written_to_every_format(form):
    years = pd.DataFrame({2024: {"n": 1, "m": 2}, 2025: {"n": 3, "m": 4}}).T
    for frame in (years, years.assign(who="a"), years.tail(1)):
        assert "2025" in FORMATS[form](frame)


def test_excel_holds_numbers_as_numbers_and_the_rest_as_text():
    moment = pd.Timestamp("2026-01-01 00:00:00.123456789")
    cells = [1e-10, 6.022e23, 1 - 0.5**45, 0.1 / 7, Decimal("1E-20"), Decimal("1E+400"), moment]
    sheet = openpyxl.load_workbook(io.BytesIO(as_workbook(cells))).active
    assert [row[0] for row in sheet.values][1:] == [*cells[:4], 1e-20, "1E+400", str(moment)]


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("answer = float(round_money(3 * x))", 49342.8, "49342.80"),
        ("answer = float(round_money(3 * x, 1))", 49342.8, "49342.8"),
        ("t = df[df.kg > 1]['Amount'].sum()\nanswer = round(t * 1.2, 2)", 49342.0, "49342.00"),
        ("def solution():\n    return (df.Amount * df.kg).sum()", 49342.79999999993, "49342.80"),
        ("print(df.loc[df.kg > 1, 'Amount'].mean())", 10 / 3, "3.33333333333333"),
        ("answer = df.groupby('r').Amount.sum().to_dict()", {"a": 1.5}, "{'a': 1.50}"),
        (
            "t = df.Amount.sum()\nanswer = {'t': t, 's': 9 / t}",
            {"t": 4.5, "s": 2.0},
            "{'t': 4.50, 's': 2}",
        ),
        ("answer = df.Amount.max() / df.Amount.sum()", 0.5, "0.5"),
        ("answer = df[df.Amount > 5].kg.sum()", 2.5, "2.5"),
        ("answer = float(df.Amount.count())", 2.0, "2"),
        ("answer = df.fee.sum()", 250.0, "250"),
        ("answer = query('SELECT sum(amount) FROM df').iloc[0, 0]", 2.5, "2.50"),
        ("SELECT sum(amount * kg) FROM df", Decimal("2.5"), "2.50"),
        ("SELECT sum(kg) FROM df WHERE amount > 1", 2.5, "2.5"),
        (
            "SELECT sum(amount) AS t, max(kg) AS w FROM df",
            {"t": 2.5, "w": 2.5},
            "{'t': 2.50, 'w': 2.5}",
        ),
        (
            "answer = df.groupby('r').agg(t=('Amount', 'sum'), w=('kg', 'sum'))",
            pd.DataFrame({"t": [1.5, None], "w": [1.5, 2.0]}),
            "   t    w\n1.50  1.5\n      2.0",
        ),
    ],
)
def test_money_has_its_cents(code, value, text):
    program = Program(code=code, language="sql" if code.startswith("SELECT") else "python")
    assert answer_text(value, [program], SALES) == text


def test_numbers_by_name_and_pairs_are_tables():
    for value in ({"north": 12000.5, "south": 7.25}, [("north", 12000.5), ("south", 7.25)]):
        (table,) = shown(value)["tables"]
        assert table["rows"] == [["north", "12000.50"], ["south", "7.25"]]
        assert table["grouped"] == [False, True]
    assert not shown([1, 2])["tables"]


@pytest.mark.parametrize(
    ("value", "question", "words"),
    [
        (1234567.5, "How much?", ["1,234,567.5"]),
        (2024, "When?", ["2024"]),
        (100234, "Which order id is the last?", ["100234"]),
        ("100234", "Which?", ["100234"]),
        (
            pd.DataFrame({"zip": [90210, 10001], "n": [12000, 1500]}),
            "",
            ["90210", "12,000", "1,500"],
        ),
        ({2024: 12000, 2025: 1}, "", ["2024", "12,000"]),
    ],
)
def test_a_terminal_groups_quantities(monkeypatch, value, question, words):
    monkeypatch.setattr(type(terminal.out), "is_terminal", True)
    with terminal.out.capture() as screen:
        grids.print_value(answer_of(value, question))
    assert all(word in screen.get() for word in words)


class SlowModel(ScriptedModel):
    async def complete(self, request, on_text=None):
        reply = await super().complete(request)
        for letter in reply.text if on_text else "":
            on_text(letter)
        return reply


@pytest.mark.parametrize(
    ("sentence", "seen"),
    [
        ("It is {answer} in all.", "It is 4200 in all."),
        ("It is ${answer:,.2f}", "It is $4,200.00"),
        ("It is {answer[total]}, {ok}.", "It is 4200, {ok}."),
        ("It is {answer", "It is "),
    ],
)
def test_the_placeholder_is_never_seen(sandbox, sentence, seen):
    pieces, steps = [], []
    solver = workings.Solver(model=SlowModel(fenced("answer = 60 * 70"), sentence), sandbox=sandbox)
    solver.ask("60 times 70?", explain=True, on_text=pieces.append, on_step=steps.append)
    assert "".join(pieces).endswith(seen)
    assert "{answer" not in "".join(pieces) + json.dumps([to_json(step) for step in steps])
