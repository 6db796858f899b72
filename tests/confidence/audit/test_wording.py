"""A question that speaks of rows settles a count of them, and nothing else."""

import pandas as pd
import pytest
from helpers import ScriptedModel, fenced

import workings

LINES = pd.DataFrame(
    [(n, n % 4, "NS"[n % 2], 20.5 * n) for n in (*range(1, 12), 11)],
    columns=["line_id", "customer_id", "region", "amount"],
)
TOTALS = (
    "answer = lines.groupby('region').amount.sum()",
    "SELECT region, SUM(amount) FROM lines GROUP BY region",
)
BOTH = (
    "answer = [len(lines), lines.amount.sum()]",
    "SELECT COUNT(*), SUM(amount) FROM lines",
)
COUNT = ("answer = len(lines)", "SELECT COUNT(*) FROM lines")
ONES = (
    "answer = sum(1 for amount in lines.amount if amount > 100)",
    "SELECT SUM(CASE WHEN amount > 100 THEN 1 ELSE 0 END) FROM lines",
)
TESTS = ("answer = (lines.amount > 100).sum()", "SELECT COUNT(*) FROM lines WHERE amount > 100")
SHARE = ("answer = (lines.amount > 100).mean()", "SELECT AVG((amount > 100)::INT) FROM lines")


@pytest.mark.parametrize("language", ["python", "sql"])
@pytest.mark.parametrize(
    ("question", "programs", "kinds"),
    [
        ("Total the lines by region", TOTALS, {"repeated_rows"}),
        ("What amount do the records add up to in each region?", TOTALS, {"repeated_rows"}),
        ("How many lines are there, and what is the total amount?", BOTH, {"repeated_rows"}),
        ("How many customers are in lines?", COUNT, {"count_without_distinct", "repeated_rows"}),
        ("Total the lines by region, including duplicates", TOTALS, set()),
        ("How many lines are there?", COUNT, set()),
        ("How many rows are in lines?", COUNT, set()),
        ("What is the total number of rows with an amount over 100?", ONES, set()),
        ("Total rows with an amount over 100?", TESTS, set()),
        ("What share of the records have an amount over 100?", SHARE, set()),
    ],
)
def test_repeats_are_doubted_unless_rows_are_counted(question, programs, kinds, language, sandbox):
    model = ScriptedModel(fenced(programs[language == "sql"], language))
    options = {"sandbox": sandbox, "language": language, "repairs": 0}
    answer = workings.ask(question, model=model, tables={"lines": LINES}, **options)
    assert answer.status == "answered"
    assert {finding.kind for finding in answer.findings} == kinds
