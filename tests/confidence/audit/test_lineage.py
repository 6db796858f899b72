import random

import pytest

import workings
from workings.formats import lineage_text


def told(answer):
    return [(s.description, s.line, s.rows_in, s.rows_out) for s in answer.lineage]


def test_the_steps_from_input_to_value(answer_by):
    program = (
        'march = orders[orders["ordered_at"].dt.month == 3]\n'
        "print(customers.head(2))\n"
        'joined = march.merge(customers, on="customer_id")\n'
        'answer = joined["amount"].sum()'
    )
    assert told(answer_by("What was ordered in March?", program)) == [
        ("orders", None, 160, 160),
        ("where ordered_at.month == 3", 1, 160, 41),
        ("joined to customers (3 had no match)", 3, 41, 38),
        ("sum of amount", 4, 38, 1),
    ]


@pytest.mark.parametrize(
    ("expression", "ending"),
    [
        ("by.max() / by.sum()", "highest amount, 1 → back to the 2 rows: sum of amount"),
        (
            "orders.head(9).amount.sum() / orders.amount.sum()",
            "the first, 9 → sum of amount → back to the 160 rows: sum of amount",
        ),
        ("by.head(1).sum()", "for each status, 2 → the first, 1 → sum of amount"),
    ],
)
def test_a_step_that_does_not_follow_from_the_last_says_so(expression, ending, answer_by):
    program = f"by = orders.groupby('status').amount.sum()\nanswer = {expression}"
    assert lineage_text(answer_by("What is the share?", program).lineage).endswith(ending)


def test_a_filter_is_told_in_words_with_its_texts_as_they_are(answer_by):
    test = '~orders.status.isin(["a & b"]) & (orders["amount"] > 5) & (orders.shipping > 0)'
    answer = answer_by("What is the amount?", f"answer = orders[{test}].amount.sum()")
    said = "where status not in ['a & b'] and amount > 5 and shipping > 0"
    assert answer.lineage[1].description == said


def test_the_rows_have_their_line_numbers_in_the_file(answer_by, tmp_path):
    path = tmp_path / "fees.csv"
    path.write_text("Fees of 2026\n\nname,fee\nAnn,5\nBo,50\n\nCy,70\nDi,1\n")
    answer = answer_by(
        "Large fees?", "answer = fees[fees.fee > 9].fee.sum()", tables={"fees": path}
    )
    assert answer.source_rows()["fees"]["name"].to_dict() == {5: "Bo", 7: "Cy"}


SUMS = [
    'orders[orders.status == "shipped"].amount.sum()',
    'orders.query("amount > @limit")["amount"].sum()',
    'orders.loc[orders.amount > orders.amount.mean(), "amount"].sum()',
    'orders.groupby("status").amount.sum()["cancelled"]',
    'orders.groupby("customer_id", as_index=False).amount.sum().nlargest(3, "amount").amount.sum()',
    'orders.groupby(["status", "customer_id"]).amount.sum().sort_values().iloc[-4:].sum()',
    'orders.sort_values("amount").reset_index().head(7).amount.sum()',
    'orders.set_index("order_id").loc[[1003, 1009], "amount"].sum()',
    'orders.dropna().drop_duplicates("customer_id").amount.to_numpy().sum()',
    'orders.loc[orders.amount.idxmax(), "amount"]',
    'orders.merge(customers, on="customer_id").query("segment == \'SMB\'").amount.sum()',
    'orders.join(customers.set_index("customer_id"), on="customer_id").dropna().amount.sum()',
    "pd.concat([orders.head(3), orders.tail(9)]).iloc[2:6].amount.sum()",
    "sum(row.amount for row in orders.itertuples() if row.shipping > 10)",
    'sum(r["amount"] for r in [r for r in orders.to_dict("records") if r["shipping"] < 9][:5])',
    "np.sum(orders.amount.values[::3])",
    "orders.amount.head(2).sum() + orders.amount.tail(2).sum()",
]


@pytest.mark.parametrize("expression", SUMS)
def test_the_rows_behind_a_sum_add_up_to_it(expression, answer_by):
    program = f"import numpy as np, pandas as pd\nlimit = 700\nanswer = round({expression}, 2)"
    answer = answer_by("What is the amount?", program)
    assert answer.source_rows()["orders"].amount.sum() == pytest.approx(answer.value)


def test_so_they_do_after_any_chain_of_steps(answer_by):
    steps = [
        "t = t[t.shipping > t.shipping.median() - 3]",
        "t = t.sort_values('shipping')",
        "t = t.reset_index(drop=True)",
        "t.drop_duplicates('ordered_at', inplace=True)",
        "t = t.iloc[3:]",
        "t['twice'] = t.amount * 2",
        "t = t[t.customer_id.isin(customers.customer_id)]",
        "t = t.groupby('status').head(40)",
        "t = t.assign(n=1).copy()",
    ]
    chance = random.Random(0)
    for _ in range(6):
        program = "\n".join(["t = orders.copy()", *chance.choices(steps, k=5), "t.amount.sum()"])
        answer = answer_by("What is the amount?", program)
        assert answer.source_rows()["orders"].amount.sum() == pytest.approx(answer.value), program


@pytest.mark.parametrize(
    "program",
    [
        'answer = orders.pivot_table("amount", "status", "customer_id", "sum").loc["shipped", 2]',
        "by = {}\nfor o in orders.itertuples():\n"
        "    by[o.status] = by.get(o.status, 0) + o.amount\n"
        "answer = by['shipped']",
    ],
)
def test_where_the_rows_can_not_be_known_it_says_so(program, answer_by):
    with pytest.raises(workings.NoValueError, match="not known"):
        answer_by("What is the amount?", program).source_rows()
