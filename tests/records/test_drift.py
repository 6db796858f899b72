"""Replay's stops in both directions. The first month is November 2026."""

import random
import sqlite3
from decimal import Decimal

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings

LOOP = "total = 0\nfor r in t.to_dict('records'):\n    {}\n    total += r['amount']\nanswer = total"


def month(number=11, year=2026, rows=24):
    """Each month has new invoice numbers and descriptions, and some new customers."""
    chance = random.Random(number)
    table = {
        "invoice": [
            f"{'CN' if n % 6 == 5 else 'INV'}-{year}{number:02}{n:02}" for n in range(rows)
        ],
        "day": pd.to_datetime([f"{year}-{number:02}-{n % 28 + 1:02}" for n in range(rows)]),
        "customer": ["Ott", "Test"]
        + [f"Firm {chance.choice('ABCDEFGH')}" for _ in range(rows - 2)],
        "region": [("North", "South", "West")[n % 3] for n in range(rows)],
        "status": [("paid", "paid", "open", "cancelled")[n % 4] for n in range(rows)],
        "amount": [chance.randrange(10, 900) for _ in range(rows)],
        "memo": [f"{('order', 'refund')[n % 5 == 0]} {chance.random():.5f}" for n in range(rows)],
    }
    return pd.DataFrame(table)


def changed(frame, column, old, new, rows=None):
    frame = frame.copy()
    frame.loc[frame.index[frame[column] == old][:rows], column] = new
    return frame


@pytest.fixture
def replayed(record, sandbox, tmp_path):
    def given(frame, name, engine):
        if not engine:
            return {"tables": {"t": frame}}
        path = tmp_path / f"{name}.db"
        if engine == "duckdb":
            import duckdb

            with duckdb.connect(path) as connection:
                connection.execute("CREATE TABLE t AS SELECT * FROM frame")
        else:
            connection = sqlite3.connect(path)
            frame.assign(day=frame.day.astype(str)).to_sql("t", connection, index=False)
            connection.close()
        return {"db": path}

    def run(code, new, old=None, engine=None, **options):
        language = "sql" if code.startswith(("SELECT", "WITH")) else "python"
        record(code, language=language, **given(month() if old is None else old, "old", engine))
        assert record.answer.status == "answered", record.answer.error
        return workings.replay(
            record.answer, sandbox=sandbox, **given(new, "new", engine), **options
        )

    return run


ORDINARY = {
    "answer = t[~t.invoice.str.startswith('CN')].amount.sum()": "~invoice.str.startswith('CN')",
    "answer = t[t.invoice.str[:3] == 'INV'].amount.sum()": "invoice.str.startswith('INV')",
    "answer = t[t.memo.str.contains('refund')].amount.sum()": "memo.str.contains('refund')",
    "answer = t[t.customer != 'Test'].amount.sum()": "customer != 'Test'",
    "answer = t[(t.region == 'North') & (t.status == 'paid')].amount.sum()": (
        "region == 'North' and status == 'paid'"
    ),
    "answer = t[t.day.between('2026-01-01', '2026-12-31')].amount.sum()": "amount > 0",
    LOOP.format("if r['status'] == 'cancelled': continue"): "status != 'cancelled'",
    "SELECT sum(amount) FROM t WHERE invoice LIKE 'INV%' AND year(day) = 2026": (
        "invoice.str.startswith('INV')"
    ),
    "SELECT sum(amount) FROM t WHERE status <> 'cancelled' AND day >= '2026-01-01'": (
        "status != 'cancelled'"
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("code", ORDINARY)
def test_a_dozen_ordinary_months(record, sandbox, tmp_path, code):
    def saved(frame, number):
        path = tmp_path / f"{number}.csv"
        text = frame.to_csv(index=False, sep=";" if number in (4, 5) else ",")
        title = "Invoices für Süd\n\n" * (number in (5, 6))
        path.write_text(title + text, encoding={6: "cp1252", 7: "utf-16"}.get(number, "utf-8"))
        return {"t": path}

    record(code, language="sql" if "SELECT" in code else "python", tables=saved(month(1), 0))
    for number in range(1, 13):
        frame = month(number, rows=20 + 5 * number)
        frame = {
            2: changed(frame, "region", "West", "Central", rows=2),
            3: frame[frame.status != "cancelled"],
            8: frame[frame.columns[::-1]],
            9: frame.assign(channel="web"),
            10: changed(frame, "memo", frame.memo[1], None),
        }.get(number, frame)
        again = workings.replay(record.answer, tables=saved(frame, number), sandbox=sandbox)
        assert again.status == "answered", (number, again.error)
        assert again.value == frame.query(ORDINARY[code]).amount.sum()


PAID = [
    "answer = t[t.status == 'paid'].amount.sum()",
    "wanted = 'paid'\nanswer = t.query('status == @wanted').amount.sum()",
    "answer = t.groupby('status').amount.sum().get('paid', 0)",
    "answer = sum(r.amount for r in t.itertuples() if r.status == 'paid')",
    "answer = t[t.iloc[:, 4] == 'paid'].iloc[:, 5].sum()",
    "SELECT sum(amount) FILTER (status IN ('paid')) FROM t",
]


@pytest.mark.parametrize("code", PAID)
def test_a_new_category_that_is_left_out_is_only_noted(replayed, code):
    new = changed(month(12), "status", "open", "disputed", rows=2)
    again = replayed(code, new)
    assert again.value == new[new.status == "paid"].amount.sum() and "'disputed'" in again.notes[0]


@pytest.mark.parametrize("code", PAID)
@pytest.mark.parametrize(
    ("text", "rows"), [("Paid", 1), ("paid late", 1), ("payed", 1), ("settled", None)]
)
def test_a_tested_value_in_other_words_stops(replayed, code, text, rows):
    again = replayed(code, changed(month(12), "status", "paid", text, rows))
    assert again.failure == "changed_input" and repr(text) in again.error and not again.derivation


def test_a_spelling_that_the_program_allows_for(replayed):
    new = changed(month(12), "status", "paid", "PAID ", rows=3)
    again = replayed("answer = (t.status.str.strip().str.lower() == 'paid').sum()", new)
    assert again.value == 12


@pytest.mark.parametrize(
    "code",
    [
        "answer = t[t.status != 'cancelled'].amount.sum()",
        "answer = (t.amount * t.status.map({'paid': 1, 'open': 0.5, 'cancelled': 0})).sum()",
        "w = {'paid': 1, 'open': 2, 'cancelled': 0}\nanswer = sum(w.get(s, 0) for s in t.status)",
        LOOP.format("if r['status'] == 'cancelled': continue"),
        "SELECT sum(CASE status WHEN 'paid' THEN 1 WHEN 'open' THEN 2 WHEN 'cancelled' THEN 0 END) "
        "FROM t",
        "SELECT sum(amount) FROM t WHERE status NOT LIKE 'cancel%'",
    ],
)
def test_a_new_category_that_can_change_the_value_stops(replayed, code):
    again = replayed(code, changed(month(12), "status", "open", "void", rows=2))
    assert again.failure == "changed_input" and "'void'" in again.error


@pytest.mark.parametrize(
    ("code", "stops"),
    [
        ("answer = t[t.region == 'West'].amount.sum()", True),
        ("answer = t[t.region == 'North'].amount.sum() - t[t.region == 'West'].amount.sum()", True),
        ("SELECT sum(amount) FROM t WHERE region = 'West'", True),
        ("answer = t[t.region.isin(['North', 'West'])].amount.sum()", False),
        ("answer = t[~(t.region == 'West')].amount.sum()", False),
        ("answer = t.region.map({'North': 1, 'South': 2, 'West': 3}).sum()", False),
    ],
)
def test_a_tested_value_that_is_gone(replayed, code, stops):
    again = replayed(code, month(12).query("region != 'West'"))
    assert (again.failure == "changed_input") == stops
    assert not stops or "no longer has 'West'" in again.error


NOVEMBER = [
    "answer = t[t.day.dt.month_name() == 'November'].amount.sum()",
    "t['m'] = t.day.dt.strftime('%b %Y')\nanswer = t[t.m == 'Nov 2026'].amount.sum()",
    "answer = t[t.day.dt.to_period('M') == pd.Period('2026-11')].amount.sum()",
    "y, m = 2026, 11\nanswer = t[(t.day.dt.year == y) & (t.day.dt.month == m)].amount.sum()",
    "answer = t[(t.day >= '2026-11-01') & (t.day < '2026-12-01')].amount.sum()",
    "answer = t.set_index('day').sort_index().loc['2026-11'].amount.sum()",
    "def f(m):\n    return sum(r.day.month == m for r in t.itertuples())\nanswer = f(11)",
    "from datetime import date\n"
    + LOOP.format("if not date(2026, 11, 1) <= r['day'].date() <= date(2026, 11, 30): continue"),
    "SELECT sum(amount) FROM t WHERE monthname(day) = 'November'",
    "answer = t.groupby(t.day.dt.month).amount.sum().get(11, 0)",
    "answer = t[t.iloc[:, 1].dt.month == 11].iloc[:, 5].sum()",
    "SELECT count(*) FROM t WHERE date_trunc('month', day) = make_date(2026, 11, 1)",
    "SELECT count(*) FROM t WHERE extract(month FROM day) = 11",
    "WITH m AS (SELECT *, strftime(day, '%m') AS n FROM t) SELECT count(*) FROM m WHERE n = '11'",
    "SELECT sum(amount) FROM t WHERE day BETWEEN DATE '2026-11-01' AND DATE '2026-11-30'",
]


@pytest.mark.parametrize("code", NOVEMBER)
def test_a_program_for_november(replayed, record, code):
    late = pd.concat([month(11).tail(1), month(12)], ignore_index=True)
    for new in (month(12), late):
        again = replayed(code, new)
        assert again.failure == "changed_input" and "'day' of t runs from" in again.error
    both = replayed(code, pd.concat([month(11), month(12)], ignore_index=True))
    assert both.value == record.answer.value and "latest rows are left out" in both.notes[0]


@pytest.mark.parametrize(
    "code",
    [
        "answer = t[t.day.dt.year == 2026].amount.sum()",
        "answer = t[t.day.dt.quarter == 4].amount.sum()",
        "answer = (pd.Timestamp('2026-11-30') - t.day).dt.days.mean()",
        "SELECT count(*) FROM t WHERE day < '2027-01-01'",
    ],
)
def test_a_year_a_quarter_and_a_day_that_have_passed(replayed, code):
    assert replayed(code, month(1, 2027)).failure == "changed_input"


def test_periods_in_columns_of_their_own(replayed):
    for column, old, new in (("period", "Nov-26", "Dec-26"), ("year", 2026, 2027)):
        code = f"answer = t[t.{column} == {old!r}].amount.sum()"
        again = replayed(code, month().assign(**{column: new}), month().assign(**{column: old}))
        assert f"no longer has {old!r}" in again.error


def test_a_plain_file_that_has_left_the_month(record):
    code = "answer = sum(line.startswith('2026-11') for line in open('log'))"
    record(code, files={"log": b"2026-11-03 a\n"})
    assert "'2026-11'" in workings.replay(record.answer, files={"log": b"2026-12-03 a\n"}).error


@pytest.mark.parametrize(
    ("code", "stops"),
    [
        ("answer = t[t.status == 'paid'].iloc[:, 5].sum()", True),
        ("answer = t[t.columns[5]].sum()", True),
        ("answer = sum(r[5] for r in t.itertuples(index=False) if r.status == 'paid')", True),
        ("answer = t.iloc[:, [0, 5]]", True),
        ("SELECT sum(#6) FROM t", True),
        ("answer = t.sort_values('amount').iloc[0]['amount']", False),
        ("answer = t.nlargest(3, 'amount')", False),
        ("answer = t.loc[t.amount.idxmax()]", False),
        ("answer = t.head(2).to_dict('records')", False),
        ("answer = len(t)", False),
        ("SELECT * FROM t ORDER BY amount LIMIT 2", False),
    ],
)
def test_columns_that_are_inserted_or_moved(replayed, code, stops):
    inserted = month(12)
    inserted.insert(5, "discount", 3)
    moved = month(12)[["invoice", "day", "customer", "region", "status", "memo", "amount"]]
    for new in (inserted, moved):
        again = replayed(code, new)
        assert again.failure == ("changed_input" if stops else None), again.error


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
@pytest.mark.parametrize(
    ("test", "status", "stops"),
    [
        ("status = 'paid'", "void", False),
        ("status = 'paid'", "Paid", True),
        ("status <> 'cancelled'", "void", True),
        ("invoice LIKE 'INV%'", "open", False),
        ("day >= '2026-11-01' AND day < '2026-12-01'", "open", True),
    ],
)
def test_databases(replayed, engine, test, status, stops):
    sql = f"SELECT sum(amount) FROM t WHERE {test}"
    code = sql if engine == "sqlite" else f"answer = query({sql!r}).iloc[0, 0]"
    again = replayed(code, changed(month(12), "status", "open", status, rows=2), engine=engine)
    assert again.failure == ("changed_input" if stops else None), again.error


def test_a_value_that_was_set_is_the_one_looked_for(replayed):
    code = "name = 'November'\nanswer = (t.day.dt.month_name() == name).sum()"
    assert replayed(code, month(12), set={"name": "December"}).value == Decimal(24)


def test_an_earlier_question_that_the_value_does_not_depend_on(sandbox):
    model = ScriptedModel(fenced(NOVEMBER[0]), fenced("answer = len(t)"))
    with workings.Solver(model, sandbox=sandbox).chat(tables={"t": month()}) as chat:
        chat.ask("November's total?")
        assert workings.replay(chat.ask("Rows?"), tables={"t": month(12)}).value == 24


def test_a_live_tool_is_not_called_before_a_stop(record):
    sent = []
    tools = {"send": lambda total: sent.append(total)}
    record(f"{NOVEMBER[0]}\nsend(int(answer))", tables={"t": month()}, tools=tools)
    again = workings.replay(record.answer, tables={"t": month(12)}, tools=tools)
    assert again.failure == "changed_input" and len(sent) == 1
