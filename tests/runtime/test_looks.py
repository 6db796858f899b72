import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.steps import Execution, Note
from workings.runtime.look_signs import is_look

SALES = pd.DataFrame({"region": ["Nord", "Sud", "Nord"], "amount": [100, 20, 3]})
TOTAL = "What is the total amount in the north?"
NORTH = "answer = sales[sales['region'] == 'Nord']['amount'].sum()"


def ask(sandbox, *replies, question=TOTAL, **options):
    language = options.get("language", "python")
    model = ScriptedModel(*(r if r.endswith(".") else fenced(r, language) for r in replies))
    answer = workings.ask(
        question, model=model, sandbox=sandbox, tables={"sales": SALES}, **options
    )
    return answer, [request.messages[-1].content for request in model.requests]


@pytest.mark.parametrize(
    ("code", "question", "expected"),
    [
        ("# look\nprint(len(sales))", TOTAL, True),
        ("# Look: is the key unique?\nanswer = sales.id.is_unique", TOTAL, True),
        ("# Look up the price\nprint(sales.amount.sum())", TOTAL, False),
        ("print(sales.head())", TOTAL, True),
        ("sales.head(10)", "Which region sold most?", True),
        ("print(sales.dtypes)\nprint('Rows:', sales.shape)", TOTAL, True),
        ("sales.info()", TOTAL, True),
        ("print(sales.columns.tolist())", TOTAL, True),
        ("print(f\"Regions: {sales['region'].unique()}\")", TOTAL, True),
        ("seen = sorted(sales.region.dropna().unique())\nprint(seen)", TOTAL, True),
        ("for c in sales.columns:\n    print(c, sales[c].unique()[:5])", TOTAL, True),
        ("print(sales['region'].value_counts())", TOTAL, True),
        ("print(sales.isna().sum())", TOTAL, True),
        ("print(sales['id'].duplicated().any())", TOTAL, True),
        ("print(sales.head())\nprint(sales.region.nunique())", TOTAL, True),
        ("with open('a.log') as f:\n    print(f.read()[:500])", "How many faults?", True),
        ("print(query('SELECT * FROM sales LIMIT 5'))", TOTAL, True),
        ("print(sales)", TOTAL, True),
        ("sales", "What did we sell?", False),
        ("print(sales.head())", "Show the first five rows.", False),
        ("print(sales.dtypes)", "What are the columns' types?", False),
        ("print(sales.region.unique())", "Which regions are there?", False),
        ("print(sales.region.value_counts())", "How many sales in each region?", False),
        ("print(sales.amount.isna().sum())", "How many amounts are missing?", False),
        ("print(sales.region.nunique())", "How many regions are there?", False),
        ("print(sales.shape[0])", "How many sales were there?", False),
        ("print(len(sales.region.unique()))", "How many regions are there?", False),
        ("print(sales.region.value_counts().idxmax())", "Which region is commonest?", False),
        ("print(sales.region.value_counts().head(1))", "Which region is commonest?", False),
        ("print(sales.sort_values('amount').head(3))", "The three smallest?", False),
        ("sales = sales.nlargest(3, 'amount')\nprint(sales)", "The three largest?", False),
        ("sales['tax'] = sales.amount * 0.2\nprint(sales)", "Add the tax.", False),
        ("print(sales.head())\nprint(sales.amount.sum())", TOTAL, False),
        ("print(sales.head())\nanswer = 3", TOTAL, False),
        ("print(sales[sales.amount > 5].region.unique())", "Where did we sell over 5?", False),
        ("print(sales" + ".T" * 400 + ")", TOTAL, False),
        ("print(sales.head(", TOTAL, False),
    ],
    ids=lambda each: str(each)[:40],
)
def test_a_python_look_is_told_from_an_answer(code, question, expected):
    assert is_look(code, "python", question, ["sales"]) is expected


@pytest.mark.parametrize(
    ("code", "question", "expected"),
    [
        ("-- look\nSELECT count(*) FROM sales", TOTAL, True),
        ("SELECT * FROM sales LIMIT 5;", TOTAL, True),
        ("SELECT DISTINCT region FROM sales", TOTAL, True),
        ("DESCRIBE sales", TOTAL, True),
        ("PRAGMA table_info(sales)", TOTAL, True),
        ("-- answer\nSELECT * FROM sales LIMIT 5", "Zeig mir fünf Zeilen.", False),
        ("SELECT * FROM sales LIMIT 5", "Show five rows.", False),
        ("SELECT * FROM sales ORDER BY amount DESC LIMIT 1", "The largest sale?", False),
        ("SELECT DISTINCT region FROM sales", "Where do we sell?", False),
        ("SELECT count(DISTINCT region) FROM sales", "How many regions?", False),
    ],
)
def test_a_sql_look_is_told_from_an_answer(code, question, expected):
    assert is_look(code, "sql", question, ["sales"]) is expected


@pytest.mark.parametrize("strategy", ["pal", "interleave", "auto"])
def test_a_look_is_shown_to_the_model_and_is_not_the_answer(sandbox, strategy):
    look = "print(sales['region'].unique().tolist())"
    answer, told = ask(sandbox, look, NORTH, "Done.", strategy=strategy, repairs=0)
    assert (answer.value, answer.program) == (103, NORTH)
    assert "['Nord', 'Sud']" in told[1]
    steps = [step for step in answer.steps if isinstance(step, Note | Execution)]
    assert (steps[0].kind, steps[1].program.code) == ("look", look)


@pytest.mark.parametrize("strategy", ["pal", "interleave"])
def test_a_look_joins_the_derivation_if_the_answer_uses_it(sandbox, strategy, tmp_path):
    look = "# look\nsales['region'] = sales['region'].str.upper()\nprint(sales.head())"
    used = NORTH.replace("Nord", "NORD")
    answer, _ = ask(sandbox, "sales.dtypes", look, used, "Done.", strategy=strategy)
    assert answer.value == 103
    assert [each.program.code for each in answer.derivation] == [look, used]
    answer.save(tmp_path / "r.json")
    assert workings.replay(tmp_path / "r.json", files={"sales": SALES}).identical


def test_a_change_that_the_answer_repeats_is_made_once(sandbox):
    change = "sales['amount'] = sales['amount'] * 2\n"
    answer, _ = ask(sandbox, f"{change}print(sales.head())", change + NORTH)
    assert (answer.value, len(answer.derivation)) == (206, 1)


def test_a_chat_keeps_nothing_of_a_look(sandbox):
    replies = ("# look\nx = 1\nprint(x)", NORTH, "answer = ['x' in globals(), len(sales)]")
    model = ScriptedModel(*map(fenced, replies))
    with workings.Solver(model, sandbox=sandbox).chat(tables={"sales": SALES}) as chat:
        chat.ask(TOTAL)
        assert chat.ask("And?").value == [False, 3]


def test_looks_are_bounded_in_number_and_size(sandbox):
    answer, told = ask(sandbox, "# look\nprint('x' * 100_000, len(sales))")
    assert (answer.status, answer.failure) == ("failed", "no_value")
    assert sum(isinstance(step, Execution) for step in answer.steps) == 3
    assert max(map(len, told[1:])) < 2500


def test_closing_words_never_turn_a_look_into_the_answer(sandbox):
    answer, _ = ask(sandbox, "print(sales.head())", "That is the table.", strategy="interleave")
    assert answer.status == "failed"


def test_an_answer_that_was_seen_in_a_look_is_still_computed(sandbox):
    answer, _ = ask(
        sandbox,
        "sales.shape",
        "The answer is 3.",
        question="How many sales?",
        strategy="interleave",
    )
    assert (answer.value, answer.computed) == (3, True)


@pytest.mark.parametrize(
    "look", ["print(sales.head())", "sales.region.unique()", "# look\nint(sales.region[1])"]
)
def test_a_look_shows_nothing_that_is_hidden(sandbox, look):
    answer, told = ask(sandbox, look, "answer = sales.amount.sum()", hide_values=True)
    assert answer.value == 123
    assert "Sud" not in "".join(told)


def test_a_look_in_sql(sandbox):
    query = "SELECT sum(amount) FROM sales WHERE region = 'Nord'"
    answer, told = ask(sandbox, "SELECT DISTINCT region FROM sales", query, language="sql")
    assert (answer.value, answer.program) == (103, query)
    assert "Sud" in told[1]
