import json

import pytest

from workings.inputs import as_arguments, attach, named_apart, open_sources

ORDERS = [{"item": "pen", "amount": 1}, {"item": "ink", "amount": 2}]
KEYED_BY_DATA = [
    {"Zqxa Ltd": 10, "Zqxb": 20},
    {"zqxa": 10, "zqxb": "none"},
    {"zqxa": [1, 2], "zqxb": [3, 4]},
    {"Zqxa": {"amount": 1, "city": "x"}, "Zqxb": {"amount": 2, "city": "y"}},
    {"customers": {"zqxa": {"amount": 1}, "zqxb": {"amount": 2}}},
    {"customers": {"zqxa": 1, "zqxb": 2}, "year": 2026},
    {"zqxa": ORDERS, "zqxb": ORDERS},
    {"Zqxa O'Neil": ORDERS, "Zqxb": [{"other": 1}]},
    {"Zqxa": ORDERS},
    {"Zqxa": ORDERS, "zqxb": []},
    {"zqxa": {"orders": ORDERS}, "zqxb": {"orders": ORDERS}},
    {"zqxa": {"tags": [1], "at": {"zip": 1}}, "zqxb": {"tags": [2], "at": {"zip": 2}}},
    {"amount": {"Zqxa": 1, "Zqxb": 2}, "paid": {"Zqxa": 0, "Zqxb": 2}},
    [{"zqxa": 1}, {"zqxb": 2}, {"zqxc": 3}],
    [{"id": 1, "owed": {"zqxa": 1}}, {"id": 2, "owed": {"zqxb": 2}}],
    [{"id": 1, "owed": {"Zqxa": 1, "Zqxb": 2}}, {"id": 2, "owed": {"Zqxa": 3, "Zqxb": 4}}],
    [{"month": "May", "Zqxa": 1}, {"month": "June", "Zqxb": 2}],
    [{"Zqxa": 1, "Zqxb": 2}],
]


def described(**data):
    sources = open_sources(**data)
    return sources, sources.describe("python", hide_values=True)


@pytest.mark.parametrize("content", KEYED_BY_DATA, ids=range(len(KEYED_BY_DATA)))
def test_keys_that_are_data_are_withheld(saved, content):
    path = saved("owed.json", json.dumps(content))
    for data in (as_arguments(named_apart([attach(path)])), {"tables": {"owed": path}}):
        sources, text = described(**data)
        for table in sources.tables:
            for name in (table.input.name, *table.frame):
                text += sources.scrubbed(
                    f"KeyError: '{name}'\nThe table `{name}` is already loaded."
                )
                text += sources.masked(f"Fill the blanks of `{name}`.")
        assert "zqx" not in text.lower() and "owed" in text


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (ORDERS, ["item", "amount"]),
        (
            {"orders": ORDERS, "staff": [{"name": "a", "age": 1}, {"name": "b", "age": 2}]},
            ["data_orders", "name"],
        ),
        ([{"Net Pay": 1, "Tax": 2}, {"Net Pay": 3, "Tax": 4}], ["Net Pay", "Tax"]),
        (
            [{"id": 1, "at": {"city": "a", "zip": 1}}, {"id": 2, "at": {"city": "b", "zip": 2}}],
            ["at.zip"],
        ),
        ([*ORDERS, {"item": "x", "amount": 3, "discount": 1}], ["discount"]),
        ({"item": ["a", "b"], "amount": [1, 2]}, ["item", "amount"]),
        ({"A": {"amount": 1, "paid": 0}, "B": {"amount": 2, "paid": 1}}, ["key", "amount", "paid"]),
    ],
)
def test_the_names_of_fields_are_still_shown(saved, content, names):
    _, text = described(
        **as_arguments(named_apart([attach(saved("data.json", json.dumps(content)))]))
    )
    assert all(f'"{name}"' in text or f"`{name}`" in text for name in names)
    assert "named by keys" not in text


def test_no_repair_gives_a_key_away(ask, saved):
    tables = {"owed": saved("owed.json", '{"Zqxa": 10, "Zqxb": 20}')}
    programs = [
        "answer = owed['total']",
        "answer = {}[owed.columns[0]]",
        "answer = owed.sum().sum()",
    ]
    answer, sent = ask(*programs, tables=tables, settings={"hide_values": True, "repairs": 2})
    assert answer.value == 30 and "zqx" not in sent.lower() and "2 more columns" in sent
    assert "Zqxa" in ask(programs[-1], tables=tables)[1]
