import pytest

from workings.core.steps import Program
from workings.workspace.dependencies import needed_turns


@pytest.mark.parametrize(
    ("earlier", "code", "needed"),
    [
        (["a = 1", "b = 2"], "answer = b", [1]),
        (["a = 1", "b = a", "c = 3"], "answer = b", [0, 1]),
        (["a = 1", "a = 2"], "answer = a", [1]),
        (["a = 1", "if sales.empty:\n    a = 2"], "answer = a", [0, 1]),
        (["a = 1"], "if sales.empty:\n    a = 2\nanswer = a", [0]),
        (["a = 1"], "a += 1", [0]),
        (["answer = sales.x.sum()\nprint(answer)"], "answer = len(sales)", []),
        (["sales = sales.dropna()"], "answer = len(sales)", [0]),
        (["other = sales", "other['x'] = 1"], "answer = sales.x", [0, 1]),
        (["sales.dropna(inplace=True)"], "answer = len(sales)", [0]),
        (["x = sales.pop('x')"], "answer = sales.sum()", [0]),
        (["getcontext().prec = 3"], "answer = Decimal(1) / 3", [0]),
        (["def f():\n    return rate", "rate = 2"], "answer = f()", [0, 1]),
        (["def f():\n    return 1"], "answer = 2", []),
        (["least = 5"], "answer = sales.query('x > @least')", [0]),
        (["big = sales"], "answer = duckdb.sql('SELECT * FROM big').df()", [0]),
        (["a = 1"], "answer = globals()['a']", [0]),
    ],
)
def test_a_program_keeps_the_earlier_cells_that_could_bear_on_it(earlier, code, needed):
    turns = {turn: [Program(code=each)] for turn, each in enumerate(earlier)}
    assert needed_turns([Program(code=code)], turns) == needed


def test_sql_needs_only_sql_that_left_something_behind():
    codes = ["SELECT 1", "CREATE VIEW v AS SELECT 1"]
    turns = {n: [Program(code=code, language="sql")] for n, code in enumerate(codes)}
    turns[2] = [Program(code="sales['x'] = 1")]
    assert needed_turns([Program(code="SELECT * FROM v", language="sql")], turns) == [1]
