"""Separators, titles, headers, footnotes and totals."""

import pytest

from workings import UsageError

CLEAN = {"item": ["bolt", "nut", "beam"], "qty": [3, 40, 5], "price": [1.5, 0.25, 12.0]}
HEAD, ROWS = "item,qty,price\n", "bolt,3,1.5\nnut,40,0.25\nbeam,5,12\n"


def test_a_european_file_says_what_was_detected(read):
    table = read("part;kg\nbolt;1,25\nbeam;10,50\n")
    assert table.frame["kg"].sum() == 11.75
    assert "semicolon" in table.summary and "decimal comma" in table.summary
    assert table.options["carried"]["decimal"] == ","


@pytest.mark.parametrize(
    "text",
    [
        (HEAD + ROWS).replace("\n", "\r"),
        *((HEAD + ROWS).replace(",", mark) for mark in ("\t", "|", ";", " , ", "   ")),
        "sep=;\n" + (HEAD + ROWS).replace(",", ";"),
        (HEAD + ROWS).replace("\n", ",\n") + ",,,\n",
        HEAD + ROWS.replace("\n", ",\n"),
        (HEAD + ROWS).replace("\n", "\n\n"),
        "|item|qty|price|\n|---|--:|--:|\n|bolt|3|1.5|\n|nut|40|0.25|\n|beam|5|12|\n",
        "Stock report\n\n" + HEAD + ROWS,
        "Stock, by item, March, 2026\n" + HEAD + ROWS,
        "Stock report,,\n2026,,\n,,\n" + HEAD + ROWS,
        "Account,12345\nPrinted,2026-01-05\nBalance,10.5\n" + HEAD + ROWS,
        "Account:,12345,\n\n" + HEAD + ROWS,
        "# a comment, with, commas\n" + HEAD + ROWS,
        ",Amounts,\n" + HEAD + ROWS,
        HEAD + ",pcs,EUR\n" + ROWS,
        HEAD + ",-,-\n" + ROWS,
        HEAD + "bolt,3,1.5\n" + HEAD + "nut,40,0.25\nbeam,5,12\n",
        HEAD + ROWS + "\nPrices are provisional\n",
        HEAD + ROWS + "Source: stores, accounts, and others, 2026\n",
        HEAD + ROWS + "* estimated,,\nsee the annex,,\n",
        HEAD + ROWS + "\nRows:,3\n",
        HEAD + ROWS + "Total,48,13.75\n",
        HEAD + ROWS + "Total,48,\n\nSource: stores\n",
        HEAD + ROWS + ",48,13.75\n",
        HEAD + ROWS + "\nGesamtsumme:,48,13.75\n",
        HEAD + ROWS + "Total,48,13.75\nAverage,16,4.58\n",
        HEAD + ROWS + "Subtotal,,13.75\nTax,,1.00\nTotal,,14.75\n",
        HEAD + "Total,48,13.75\n" + ROWS,
        HEAD + "bolt,3,1.5\nnut,40,0.25\nSmall total,43,1.75\nbeam,5,12\nLarge total,5,12\n"
        "Grand total,48,13.75\n",
        HEAD + ROWS + "\nSuppliers\nname,since,rating\nAcme,1999,4\n",
    ],
)
def test_an_ordinary_file_gives_the_clean_table(read, values, text):
    assert values(read(text)) == CLEAN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n\n1,25\n10,5\n", {"n": [1.25, 10.5]}),
        ("name\nAl\nSmith, Jo\nBo\n", {"name": ["Al", "Smith, Jo", "Bo"]}),
        ("name\nAl Li\nBo Wu\n", {"name": ["Al Li", "Bo Wu"]}),
        ("Weights\n\nkg\n1\n2\n", {"kg": [1, 2]}),
        ("a,b\nx,p;q\ny,r;s\n", {"a": ["x", "y"], "b": ["p;q", "r;s"]}),
        ("People\nname,city\nAl,Rome\nBo,\n", {"name": ["Al", "Bo"], "city": ["Rome", None]}),
        (
            "land,2024,2025\nNA,1,2\nDE,3,4\n",
            {"land": ["NA", "DE"], "2024": [1, 3], "2025": [2, 4]},
        ),
        ("item,cost\nbolt,2000\nnut,5\n", {"item": ["bolt", "nut"], "cost": [2000, 5]}),
        (
            "item,cost\nbolt,\nnut,5\ncap,\n",
            {"item": ["bolt", "nut", "cap"], "cost": [None, 5, None]},
        ),
        ("x,n\na,tbd\nb,5\nc,6\n", {"x": ["a", "b", "c"], "n": ["tbd", "5", "6"]}),
        (
            "x,m,n\na,tbd,tbd\nb,5,1\nc,6,2\n",
            {"x": [*"abc"], "m": ["tbd", *"56"], "n": ["tbd", *"12"]},
        ),
        ("x,n\na,1\nb,2\nc,3\n", {"x": ["a", "b", "c"], "n": [1, 2, 3]}),
        ("x,n\n#1,1\n# 2,2\n*3,4\n", {"x": ["#1", "# 2", "*3"], "n": [1, 2, 4]}),
        ("#,x\n1,a\n2,b\n", {"#": [1, 2], "x": ["a", "b"]}),
        (",n\n0,5\n1,6\n", {"column_1": [0, 1], "n": [5, 6]}),
        ("unit,n\nkg,\nl,5\n", {"unit": ["kg", "l"], "n": [None, 5]}),
        ("who,n\nAl,4\nBo,6\nMax,5\n", {"who": ["Al", "Bo", "Max"], "n": [4, 6, 5]}),
        (
            "id,firm,n\n1,A,9\n2,B,7\n3,Total,5\n",
            {"id": [1, 2, 3], "firm": ["A", "B", "Total"], "n": [9, 7, 5]},
        ),
        (
            "year,firm,n\n2026,A,9\n2026,Total Tools,7\n2026,B,5\n,Total,21\n",
            {"year": [2026] * 3, "firm": ["A", "Total Tools", "B"], "n": [9, 7, 5]},
        ),
        ("n,N,n\n1,2,3\n", {"n": [1], "N_2": [2], "n_3": [3]}),
        ("a,1\nb,2\n", {"column_1": ["a", "b"], "column_2": [1, 2]}),
        (
            "shop,2025,,2026,\n,H1,H2,H1,H2\nRome,1,2,3,4\n",
            {"shop": ["Rome"], "2025 H1": [1], "2025 H2": [2], "2026 H1": [3], "2026 H2": [4]},
        ),
        ('x,n\n5" pipe,1\n"two\nlines",2\n', {"x": ['5" pipe', "two\nlines"], "n": [1, 2]}),
        ('x,n\n"say \\"hi\\", ok",1\n', {"x": ['say "hi", ok'], "n": [1]}),
        ("firm,n\nShell,9\nBP,7\nTotal,5\n", {"firm": ["Shell", "BP", "Total"], "n": [9, 7, 5]}),
        (
            "firm,n\nA,2\nB,3\nTotal Tools,90\n",
            {"firm": ["A", "B", "Total Tools"], "n": [2, 3, 90]},
        ),
    ],
)
def test_data_is_not_mistaken_for_layout(read, values, text, expected):
    assert values(read(text)) == expected


def test_what_is_set_aside_is_told(read):
    table = read("Stock report\n" + HEAD + ROWS + "Total,48,13.75\nSource: stores\n")
    notes = " ".join(table.notes)
    for told in ("line 1, above the table: 'Stock report'", "line 6: 'Total", "Source: stores"):
        assert told in notes
    assert "1 totals row set aside" in table.summary


def test_options_override_the_layout(read, values):
    text = HEAD + ROWS + "Total,48,13.75\nSource: stores\n"
    assert values(read(text, keep_totals=True))["item"][-1] == "Total"
    assert values(read(text, last_row=3))["item"] == ["bolt", "nut"]
    assert values(read(text, last_row=6, keep_totals=True))["item"][-1] == "Source: stores"
    assert list(read(HEAD + ROWS, header=2).frame) == ["bolt", "3", "1.5"]
    assert len(read(HEAD + ROWS, header=0).frame) == 4
    assert list(read(",In,\n" + HEAD + ROWS, header=(1, 2)).frame) == ["item", "In qty", "In price"]


def test_totals_that_do_not_add_up_are_a_warning(read, values):
    table = read(HEAD + ROWS + "Total,50,\n")
    assert values(table) == CLEAN
    assert "not the sums" in table.warnings[0]


def test_a_row_that_may_be_a_total_is_kept_with_a_warning(read):
    table = read("land,n\nEurope,1371\nDE,832\nFR,421\nBE,118\n")
    assert len(table.frame) == 4
    assert "line 2" in table.warnings[0] and "twice" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3,4\n5,6\n7,8,9\n", "line 5 has 3 fields"),
        ("a,b\n1,2,3\n3,4\n5,6\n7,8\n", "line 2 has 3 fields"),
        ("part,kg\nbolt,1,25\nbeam,10,50\n", "line 2 has 3 fields"),
        ('a,b\n"x,1\ny,2\n', "quote at line 2"),
        ('a,b\n"x,1\ny,2\n"z",3\n', "quote at line 2"),
        ("", "empty"),
        ("\n ,\n", "no data"),
        (b"\x1f\x8b\x08\x00", "compressed"),
        (b"%PDF-1.7\n", "not a table"),
        ("<html><table>", "HTML"),
        (",".join("a" * 5001) + "\n" + "1," * 5000 + "1\n", "5,001 columns"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_gets_a_clear_message(read, text, message):
    with pytest.raises(UsageError, match=rf"data\.csv.*{message}"):
        read(text)


def test_a_short_row_is_kept_with_a_warning(read, values):
    table = read(HEAD + "bolt,3\nnut,40,0.25\n")
    assert values(table)["price"] == [None, 0.25]
    assert "line 2" in table.warnings[0]
