import json
import tomllib
from pathlib import Path

import pytest

from workings.confidence.audit.comparison import is_same

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "cases.toml").read_text())["case"]
TRAPS = HERE.parent / "traps"
PAIRS = [json.loads(line) for line in (TRAPS / "pairs.jsonl").read_text().splitlines()]


def kinds(answer):
    return [finding.kind for finding in answer.findings]


def untried(answer):
    return [each for each in answer.evidence if each.startswith("Could not be tried")]


def pytest_generate_tests(metafunc):
    """Each case runs in SQLite and, by turns, in one other engine. `--exhaustive` takes all."""
    if "case" not in metafunc.fixturenames:
        return
    others, is_exhaustive = ["files", "duckdb", "postgres"], metafunc.config.getoption("exhaustive")
    runs = [
        pytest.param(
            case, engine, id=f"{engine}-{case['kind']}", marks=[pytest.mark.slow] * (n > 0)
        )
        for place, case in enumerate(CASES)
        for n, engine in enumerate(
            case.get("only") or ["sqlite", *(others if is_exhaustive else [others[place % 3]])]
        )
    ]
    metafunc.parametrize(("case", "engine"), runs)


def test_a_wrong_query_is_flagged_and_its_right_twin_is_not(case, engine, shop, ask):
    wrong = ask(case["question"], case["wrong"], **shop)
    right = ask(case["question"], case["right"], **shop)
    assert (kinds(wrong), untried(wrong)) == ([case["kind"]], [])
    assert (right.status, right.findings, untried(right)) == ("answered", (), [])
    (finding,) = wrong.findings
    assert case.get("says", "") in finding.message and finding.advice and finding.line
    if other := case.get("other", True):
        expected = right if other is True else ask(case["question"], other, **shop)
        assert is_same(finding.alternative.value, expected.value)


# Those that are written in Python there, in SQL: the wrong query, and the right one.
TRANSLATED = {
    "join_fanout": (
        "SELECT SUM(shipping) FROM orders JOIN items USING (order_id) WHERE sku IN ('A1', 'B2')",
        "SELECT SUM(shipping) FROM orders WHERE order_id IN "
        "(SELECT order_id FROM items WHERE sku IN ('A1', 'B2'))",
    ),
    "inner_join_drops_rows": (
        "SELECT SUM(amount) FROM orders JOIN customers USING (customer_id) "
        "WHERE segment IS DISTINCT FROM 'Public'",
        "SELECT SUM(amount) FROM orders LEFT JOIN customers USING (customer_id) "
        "WHERE segment IS DISTINCT FROM 'Public'",
    ),
    "groupby_drops_nan": (
        "SELECT round(100 * SUM(amount) FILTER (region = 'North') / SUM(amount), 2) FROM orders "
        "WHERE region IS NOT NULL",
        "SELECT round(100 * SUM(amount) FILTER (region = 'North') / SUM(amount), 2) FROM orders",
    ),
    "filter_absent_spelling": (
        "SELECT COUNT(*) FROM orders WHERE status = 'canceled'",
        "SELECT COUNT(*) FROM orders WHERE status = 'cancelled'",
    ),
    "filter_misses_case_variants": (
        "SELECT SUM(amount_eur) FROM claims WHERE category = 'Travel'",
        "SELECT SUM(amount_eur) FROM claims WHERE category ILIKE 'travel'",
    ),
    "mean_of_means": (
        "SELECT round(AVG(a), 2) FROM (SELECT AVG(amount) a FROM orders GROUP BY customer_id)",
        "SELECT round(AVG(amount), 2) FROM orders",
    ),
    "numbers_sorted_as_text": (
        "SELECT vendor FROM quotes WHERE quote != 'on request' ORDER BY quote DESC LIMIT 1",
        "SELECT vendor FROM quotes ORDER BY TRY_CAST(quote AS DOUBLE) DESC LIMIT 1",
    ),
    "date_range_last_day": (
        "SELECT SUM(amount) FROM orders "
        "WHERE ordered_at >= DATE '2026-03-01' AND ordered_at <= DATE '2026-03-31'",
        "SELECT SUM(amount) FROM orders "
        "WHERE ordered_at::DATE BETWEEN '2026-03-01' AND '2026-03-31'",
    ),
    "mixed_currencies": (
        "SELECT SUM(amount) FROM expenses",
        "SELECT round(SUM(amount * eur_per_unit), 2) FROM expenses NATURAL JOIN fx",
    ),
    "mixed_units": (
        "SELECT SUM(weight) FROM shipments",
        "SELECT SUM(if(unit = 'kg', weight, weight / 1000)) FROM shipments",
    ),
    "total_rows_counted": (
        "SELECT SUM(spend) FROM budget",
        "SELECT SUM(spend) FROM budget WHERE department NOT LIKE 'All%'",
    ),
    "duplicate_rows": (
        "SELECT SUM(amount) FROM payments",
        "SELECT SUM(amount) FROM (SELECT DISTINCT ON (payment_id) amount FROM payments)",
    ),
    "nan_in_arithmetic": (
        "SELECT round(SUM(amount * (1 - discount)), 2) FROM orders",
        "SELECT round(SUM(amount * (1 - ifnull(discount, 0))), 2) FROM orders",
    ),
    "month_without_year": (
        "SELECT SUM(amount) FROM sales WHERE month(sold_on) = 3",
        "SELECT SUM(amount) FROM sales WHERE month(sold_on) = 3 AND year(sold_on) = 2026",
    ),
}


@pytest.mark.parametrize("trap", PAIRS, ids=lambda trap: trap["kind"])
def test_the_traps(trap, ask):
    files = {name: TRAPS / file for name, file in trap["files"].items()}
    data = files if "db" in files else {"tables": files}
    queries = TRANSLATED.get(trap["kind"], (trap["wrong"], trap["right"]))
    wrong, right = (ask(trap["question"], sql, **data) for sql in queries)
    assert right.findings == ()
    (finding,) = wrong.findings
    other = finding.alternative.value
    assert other == right.value or float(other) == pytest.approx(float(right.value), abs=0.01)


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("Which sales are over 1,000?", "SELECT sale_id FROM sales WHERE amount > 1000"),
        ("How many sales have a negative amount?", "SELECT COUNT(*) FROM sales WHERE amount < 0"),
        ("Are there any refunds?", "SELECT COUNT(*) FROM sales WHERE amount < -0.5"),
        ("Which sales have no state?", "SELECT sale_id FROM sales WHERE state IS NULL"),
        (
            "How many sales in the North were cancelled?",
            "SELECT COUNT(*) FROM sales WHERE zone = 'North' AND state = 'cancelled'",
        ),
        (
            "Which sales have no parts?",
            "SELECT sale_id FROM sales WHERE sale_id NOT IN (SELECT sale_id FROM parts)",
        ),
        (
            "Which sales are without parts?",
            "SELECT s.sale_id FROM sales s LEFT JOIN parts p USING (sale_id) WHERE qty IS NULL",
        ),
        (
            "Which clients have more than 10 sales?",
            "SELECT client_id FROM sales GROUP BY client_id HAVING COUNT(*) > 10",
        ),
        (
            "Which sale numbers occur twice?",
            "SELECT sale_id FROM sales GROUP BY sale_id HAVING COUNT(*) > 1",
        ),
        (
            "Which Bronze clients have cancelled a sale?",
            "SELECT name FROM clients JOIN sales USING (client_id) "
            "WHERE tier = 'Bronze' AND state = 'cancelled'",
        ),
        (
            "How many sales were there in January 2026?",
            "SELECT COUNT(*) FROM sales WHERE sold_at >= '2026-01-01' AND sold_at < '2026-02-01'",
        ),
    ],
)
def test_a_rightly_empty_result_is_explained_and_not_doubted(question, sql, ask, in_sqlite):
    answer = ask(question, sql, **in_sqlite)
    assert answer.findings == ()
    assert any("none" in each.lower() for each in answer.evidence)


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        (
            "How many sales were there?",
            "SELECT COUNT(*) FROM sales WHERE zone || state <> 'xy' OR zone IS NULL",
        ),
        (
            "How many sales did Gold clients make?",
            "SELECT COUNT(*) FROM clients JOIN sales USING (client_id) WHERE tier = 'Gold'",
        ),
        ("How many whole dozens of parts are there?", "SELECT SUM(qty) / 12 FROM parts"),
        (
            "What is the most sales that a zone has?",
            "SELECT COUNT(*) FROM sales GROUP BY zone ORDER BY 1 DESC LIMIT 1",
        ),
        ("Show the first 3 rows of the sales.", "SELECT * FROM sales LIMIT 3"),
        ("What is on hand at each date?", "SELECT counted_on, SUM(on_hand) FROM stock GROUP BY 1"),
        ("What are the costs by currency?", "SELECT currency, SUM(amount) FROM costs GROUP BY 1"),
        ("What are the dollar costs?", "SELECT SUM(amount) FROM costs WHERE currency = 'USD'"),
        (
            "What was sold in March of all years?",
            "SELECT SUM(amount) FROM sales WHERE strftime('%m', sold_at) = '03'",
        ),
        (
            "Who referred each referred client?",
            "SELECT c.name, r.name FROM clients c JOIN clients r ON c.referrer = r.client_id",
        ),
        (
            "What share of the amount is each state's?",
            "SELECT state, SUM(amount) / t FROM sales, (SELECT SUM(amount) AS t FROM sales) "
            "GROUP BY state",
        ),
        ("What is the state of each sale?", "SELECT state FROM sales"),
        ("How many trips did not carry sand?", "SELECT COUNT(*) FROM trips WHERE cargo = 'timber'"),
        ("What is the total mileage? Do not round it.", "SELECT SUM(mileage) FROM trips"),
        ("What is the total mileage across all towns and cargo?", "SELECT SUM(mileage) FROM trips"),
        (
            "Which cargo has the highest mileage?",
            "SELECT cargo FROM trips GROUP BY 1 ORDER BY SUM(mileage) DESC LIMIT 1",
        ),
        (
            "Which cargo has the highest mileage?",
            "SELECT cargo, SUM(mileage) FROM trips GROUP BY 1 ORDER BY 2 DESC",
        ),
        (
            "Which trips carried both sand and timber loads?",
            "SELECT trip_id FROM trips WHERE cargo IN ('sand', 'timber')",
        ),
        ("How many sales were over 0.1 thousand?", "SELECT COUNT(*) FROM sales WHERE amount > 100"),
        ("How many trips were there, cargo-wise?", "SELECT cargo, COUNT(*) FROM trips GROUP BY 1"),
        ("Sum the 'mileage' column.", "SELECT SUM(mileage) FROM trips"),
        (
            "Find the number of trips whose cargo is timber.",
            "SELECT COUNT(*) FROM trips WHERE cargo = 'timber'",
        ),
    ],
)
def test_a_choice_that_is_plainly_meant_is_not_doubted(question, sql, ask, in_sqlite):
    answer = ask(question, sql, **in_sqlite)
    assert (answer.status, answer.findings, untried(answer)) == ("answered", (), [])


def test_a_join_that_drops_most_rows_is_doubted_unless_it_was_asked_for(ask, tmp_path):
    (tmp_path / "orders.csv").write_text("buyer,paid\nZoe,4\nZoe,5\nBo,20\nZoe,1\nBo,7\n")
    (tmp_path / "members.csv").write_text("buyer,city\nZoë,Oslo\nBo,Bern\n", "utf-8")
    tables = {name: tmp_path / f"{name}.csv" for name in ("orders", "members")}
    sql = "SELECT SUM(paid) FROM orders JOIN members USING (buyer)"
    (finding,) = ask("What was paid in all?", sql, tables=tables).findings
    assert (finding.kind, finding.alternative.value) == ("join_loses_rows", 37)
    assert not ask("What did members pay?", sql, tables=tables).findings
