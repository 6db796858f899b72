"""Programs that answer another question than the one asked, as a small model writes them."""

import pandas as pd
import pytest
from confidence.audit.field_tables import Replies

import workings

SALES = pd.DataFrame(
    {
        "order_id": [1, 1, 2, 3, 3, 4, 5, 6],
        "region": ["East", "East", "West", "East", "East", "West", "East", "North"],
        "customer_id": [7, 7, 8, 7, 7, 9, 9, 6],
        "revenue": [40, 41, 90, 42, 43, 5, 44, 20],
        "shipping cost": [1, 2, 3, 4, 5, 6, 7, 8],
        "units": [2, 1, 9, 3, 1, 1, 4, 6],
        "item": ["awl", "bit", "saw", "tap", "die", "pin", "axe", "peg"],
    }
)
BEST_ROW = 'answer = sales.loc[sales["revenue"].idxmax()]["region"]'
WRONG = [
    ("Which region had the highest revenue?", BEST_ROW, "row_for_group", "East"),
    (
        "Which region sold the fewest units?",
        'answer = sales.sort_values(by="units").head(1)["region"].iloc[0]',
        "row_for_group",
        "North",
    ),
    (
        "How many customers spent more than 45 in all?",
        "answer = sales[sales.revenue > 45].customer_id.nunique()",
        "row_for_group",
        3,
    ),
    ("What is the median order value?", "answer = sales.revenue.median()", "row_for_group", 62.5),
    ("What is the total shipping cost?", 'answer = sales["revenue"].sum()', "wrong_column", 36),
    ("What is the highest shipping cost?", "answer = sales.units.max()", "wrong_column", 8),
    ("Which item has the top revenue?", "answer = sales.revenue.idxmax()", "row_number", "saw"),
    (
        "How many units went to the West?",
        'west = sales[sales.region == "West"]\nanswer = west.shape[0]',
        "wrong_aggregate",
        10,
    ),
    (
        "What was the largest fall in revenue?",
        "answer = sales.revenue.diff().max()",
        "wrong_direction",
        48,
    ),
    (
        "What is the mean revenue?",
        "answer = round(sales.revenue.mean())",
        "unasked_rounding",
        40.625,
    ),
    (
        "What is the mean of units?",
        "answer = sales.units.mean().round(1)",
        "unasked_rounding",
        3.375,
    ),
]
RIGHT = [
    ("What is the mean revenue, to the nearest euro?", "answer = round(sales.revenue.mean())"),
    ("What is the mean revenue?", "answer = round(sales.revenue.mean(), 2)"),
    ("Wie hoch ist der Umsatz im Mittel, gerundet?", "answer = round(sales.revenue.mean())"),
    ("Which region had the most expensive sale?", BEST_ROW),
    ("Which region had the highest revenue in a single sale?", BEST_ROW),
    ("Which item had the highest revenue?", BEST_ROW.replace("region", "item")),
    (
        "Which region had the most revenue?",
        'answer = sales.groupby("region").revenue.sum().idxmax()',
    ),
    ("What is the average revenue?", "answer = sales.revenue.mean()"),
    ("Which row has the top revenue?", "answer = sales.revenue.idxmax()"),
    (
        "What is the revenue net of shipping cost?",
        'answer = (sales.revenue - sales["shipping cost"]).sum()',
    ),
    ("How many sales had over 2 units?", "answer = len(sales[sales.units > 2])"),
    ("What was the largest fall in revenue?", "answer = (-sales.revenue.diff()).max()"),
    ("What was the largest rise in revenue?", "answer = sales.revenue.diff().max()"),
]


def ask(question, model, sandbox, **options):
    return workings.ask(question, model=model, sandbox=sandbox, tables={"sales": SALES}, **options)


@pytest.mark.parametrize(("question", "program", "kind", "meant"), WRONG)
def test_the_finding_has_the_value_that_was_meant(question, program, kind, meant, sandbox):
    finding = ask(question, Replies([program]), sandbox, repairs=0).findings[0]
    assert (finding.kind, finding.alternative.value, finding.strong) == (kind, meant, True)


@pytest.mark.parametrize(("question", "program"), RIGHT)
def test_a_program_that_fits_its_question_gets_no_finding(question, program, sandbox):
    assert not ask(question, Replies([program]), sandbox, repairs=0).findings


def test_rows_that_are_picked_out_and_forgotten(sandbox):
    def kinds(last_line):
        model = Replies([f"bulk = sales[sales.units > 3]\n{last_line}"])
        answer = ask("What did bulk sales bring?", model, sandbox, repairs=0)
        return [(finding.kind, finding.line) for finding in answer.findings]

    assert kinds("answer = sales.revenue.sum()") == [("unused_filter", 1)]
    assert kinds("answer = bulk.revenue.sum()") == []
    assert kinds("answer = sales.loc[sales.units > 3, 'revenue'].sum()") == []


RAISE = "Prices in the West go up 10%. What do all sales then come to, and how many are there?"


@pytest.mark.parametrize(
    "total",
    [
        "(sales.revenue * 1.1).sum()",
        "(sales.revenue * (1 + 0.1)).sum()",
        '(sales["revenue"] + 0.1 * sales["revenue"]).sum()',
    ],
)
def test_a_rate_for_some_rows_keeps_the_others(total, sandbox):
    (finding,) = ask(RAISE, Replies([f"answer = {total}"]), sandbox, repairs=0).findings
    assert (finding.kind, finding.alternative.value) == ("ignored_category", pytest.approx(334.5))


WEST = 'west = sales[sales.region == "West"]\n'
RAISED = f"{WEST}answer = float(sales.revenue.sum() + west.revenue.sum() * 0.1)\n"


@pytest.mark.parametrize(
    ("program", "kinds"),
    [
        ("answer = sales.revenue.sum() * 1.1", ["ignored_category"]),
        (f"{WEST}answer = (west.revenue * 1.1).sum()", ["rows_left_out"]),
        (f"{RAISED}answer = len(sales[sales.region != ''])", ["lost_result"]),
        (f"{RAISED}answer = [answer, len(sales)]", []),
    ],
)
def test_a_part_of_the_question_that_is_dropped(program, kinds, sandbox):
    findings = ask(RAISE, Replies([program]), sandbox, repairs=0).findings
    assert [finding.kind for finding in findings] == kinds


@pytest.mark.parametrize("hide_values", [False, True])
def test_a_repair_is_shown_the_changed_program_unless_values_are_hidden(hide_values, sandbox):
    asked = []

    class Listening(Replies):
        async def complete(self, request, on_text=None):
            asked.append(request.messages[-1].content)
            return await super().complete(request, on_text)

    mended = 'answer = sales.groupby("region").revenue.sum().idxmax()'
    answer = ask(WRONG[0][0], Listening([BEST_ROW, mended]), sandbox, hide_values=hide_values)
    assert (answer.value, answer.findings) == ("East", ())
    assert ("transform('sum')" in asked[1]) is not hide_values


@pytest.mark.parametrize(
    ("students", "kinds"),
    [(["Yes", "No", "No", "Yes"], []), (["Ann", "Bo", "Bo", "Ann"], ["count_without_distinct"])],
)
def test_a_column_of_yes_and_no_does_not_say_who_is_counted(students, kinds, sandbox):
    tables = {"cards": pd.DataFrame({"student": students, "debt": [5, 20, 300, 4000]})}
    model = Replies(["answer = len(cards[cards.debt > 10])"])
    answer = workings.ask(
        "How many people owe over 10?", model=model, sandbox=sandbox, tables=tables, repairs=0
    )
    assert [finding.kind for finding in answer.findings] == kinds
