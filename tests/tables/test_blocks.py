"""Several tables on one sheet, and sheets of notes."""

# Each case stands on one line.
# ruff: noqa: E501

import pytest

from workings import UsageError, read_table, read_tables
from workings.tables import describe

COSTS = "item|cost\nmap|10\npen|25\nink|47\n"
PEOPLE = "who|place\nAnn|Oslo\nBo|Rome\nCy|Bern\n"
BOTH = [(["item", "cost"], 3), (["region", "rate"], 2)]

# A sheet, and the columns and the number of rows of each of its tables.
SHEETS = {
    "stacked": (f"{COSTS}\nregion|rate\nnorth|1\nsouth|2\n", BOTH),
    "stacked under a title": (f"{COSTS}Rates\nregion|rate\nnorth|1\nsouth|2\n", BOTH),
    "stacked under a total": (f"{COSTS}Total|82\nregion|rate\nnorth|1\nsouth|2\n", BOTH),
    "stacked, with notes between": (f"{COSTS}Source: shop\n\nRates\n\nregion|rate\nnorth|1\nsouth|2\n", BOTH),
    "stacked, by year": (f"{COSTS}\nland|2024|2025\nDE|1|2\n", [BOTH[0], (["land", "2024", "2025"], 1)]),
    "stacked, one year each": ("land|2024\nDE|1\nFR|2\n\nland|2025\nDE|3\nFR|5\n", [(["land", "2024"], 2), (["land", "2025"], 2)]),
    "words above numbers": (f"{PEOPLE}\n{COSTS}", [(["who", "place"], 3), BOTH[0]]),
    "words under numbers": (f"{COSTS}\n{PEOPLE}", [BOTH[0], (["who", "place"], 3)]),
    "words under words": (f"{PEOPLE}\nTeams\nteam|lead|room\nA|Ann|North\nB|Bo|South\n", [(["who", "place"], 3), (["team", "lead", "room"], 2)]),
    "words under wider words": (f"team|lead|room\nA|Ann|North\nB|Bo|South\n\nPeople\n{PEOPLE}", [(["team", "lead", "room"], 2), (["who", "place"], 3)]),
    "one column under a table": (f"{COSTS}\nweight\n1.5\n2\n7\n", [BOTH[0], (["weight"], 3)]),
    "one column above a table": (f"weight\n1.5\n2\n7\n\n{COSTS}", [(["weight"], 3), BOTH[0]]),
    "a list under a table": (f"{COSTS}\nShops\nOslo\nRome\nBern\n", [BOTH[0], (["Shops"], 3)]),
    "side by side": ("item|cost||region|rate\nmap|10||north|1\npen|25||south|2\nink|47\n", BOTH),
    "side by side, the right longer": ("region|rate||item|cost\nnorth|1||map|10\nsouth|2||pen|25\n|||ink|47\n", BOTH[::-1]),
    "side by side, equally long": ("item|cost||region|rate\nmap|10||north|1\npen|25||south|2\n", [(["item", "cost"], 2), BOTH[1]]),
    "side by side, the right lower": ("item|cost\nmap|10|||region|rate\npen|25|||north|1\nink|47|||south|2\n", BOTH),
    "side by side, under titles": ("Costs|||Rates\nitem|cost||region|rate\nmap|10||north|1\npen|25||south|2\nink|47\n", BOTH),
    "side by side, alike": ("item|cost||item|cost\nmap|10||cap|1\npen|25||hat|2\n", [(["item", "cost"], 2)] * 2),
    "side by side, with a blank row": ("item|cost||region|rate\nmap|10||north|1\n\npen|25||south|2\nink|47\n", BOTH),
    "three side by side": ("a|b||c|d||e|f\nx|1||y|2||z|3\nx|4||y|5||z|6\nx|8\n", [(["a", "b"], 3), (["c", "d"], 2), (["e", "f"], 2)]),
    "two beside one": ("a|b||c|d\nx|1||p|2\ny|4||q|5\n|||r|9\ne|f||s|1\nz|3||t|4\nw|7||u|8\n", [(["a", "b"], 2), (["e", "f"], 2), (["c", "d"], 6)]),
    "a spacer column": ("year|a||b|c\n2024|1||2|3\n2025|4||5|6\n2026|8\n", [(["year", "a", "b", "c"], 3)]),
    "a spacer before comments": ("item|cost||note|by\nmap|10\npen|25||lost|Jo\nink|47\n", [(["item", "cost", "note", "by"], 3)]),
    "a spacer above a total": ("day|n||what|left\n2026-01-05|1||tea|5\n2026-01-06|4||jam|9\nTotal|5\n", [(["day", "n", "what", "left"], 2)]),
    "a word after a gap": ("x|n\na|1\nb|open\nc|2\n\nd|open\ne|3\nf|4\n", [(["x", "n"], 6)]),
}  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), SHEETS.values(), ids=SHEETS)
def test_each_table_of_a_sheet_is_found(laid_out, text, expected):
    tables = read_tables(path := laid_out(text))
    assert [(list(each.frame), len(each.frame)) for each in tables.values()] == expected
    main = read_table(path)
    assert main.frame.equals(tables["data"].frame)
    assert any("another table" in each for each in main.warnings) == (len(expected) > 1)
    for number, table in enumerate(tables.values(), 1):
        assert read_table(path, block=number).frame.equals(table.frame)
        assert read_table(path, like=table.options).frame.equals(table.frame)


def test_other_tables_are_named_by_their_titles(laid_out):
    path = laid_out(f"{COSTS}\nTax rates\nregion|rate\nnorth|1\n\nday|n|m\n2026-01-05|1|2\n")
    assert list(read_tables(path)) == ["data", "data_Tax_rates", "data_3"]
    with pytest.raises(UsageError, match=r"3 tables.*--block"):
        read_table(path, block=4)


def test_a_table_is_found_again_by_its_columns(laid_out):
    rates = "region|rate\nnorth|1\nsouth|2\n"
    earlier = read_tables(laid_out(f"{COSTS}\n{rates}"))["data_2"]
    later = read_table(laid_out(f"{rates}east|5\n\n{COSTS}"), like=earlier.options)
    assert later.frame["rate"].sum() == 8


def test_sections_are_joined_with_their_titles(laid_out, values):
    table = read_table(laid_out(f"Report\n\nNorth\n{COSTS}Total|82\n\nSouth\nitem|cost\ncap|3\n"))
    assert values(table)["section"] == ["North"] * 3 + ["South"]
    assert table.lines.tolist() == [5, 6, 7, 12]


def test_a_table_that_cannot_be_read_spares_the_others(laid_out):
    tables = read_tables(laid_out(f"{COSTS}\ndue|n\n01/02/2026|1\n"))
    assert list(tables) == ["data"]
    assert "can't be read" in tables["data"].warnings[0]


def test_a_sheet_of_one_column_is_a_table_and_renames_no_other(book):
    tables = read_tables(book(Sales=COSTS, Shops="shop\nOslo\nRome\n"))
    assert list(tables) == ["data", "data_Shops"]
    assert tables["data_Shops"].frame["shop"].tolist() == ["Oslo", "Rome"]


@pytest.mark.parametrize(
    "notes",
    [
        {"Sheet2": "Costs are in thousands of euros, and leave out all taxes.\n"},
        {"Notes": "column|meaning\nitem|what was bought\ncost|in thousands of euros\n"},
    ],
)
def test_a_sheet_of_notes_is_shown_to_the_model(book, notes):
    path = book(**notes, Sales=COSTS)
    table = read_table(path)
    assert list(table.frame) == ["item", "cost"] and not table.warnings
    assert "thousands of euros" in describe(table, max_chars=400)
    assert "thousands" not in describe(table, values=False)
    assert sum("thousands" in " ".join(t.model_notes) for t in read_tables(path).values()) == 1


@pytest.mark.parametrize("blank", ["\n", ",,\n"])
def test_a_second_table_in_the_middle_of_a_long_file(saved, blank):
    first = "".join(f"shop {n % 9},{n},{n % 7}\n" for n in range(9000))
    second = "".join(f"2026-01-{n % 28 + 1:02},kind {n % 5},{n}.5\n" for n in range(9000))
    tables = read_tables(saved(f"shop,n,m\n{first}{blank}day,kind,amount\n{second}"))
    assert [(list(t.frame), len(t.frame)) for t in tables.values()] == [
        (["shop", "n", "m"], 9000),
        (["day", "kind", "amount"], 9000),
    ]


def test_a_short_table_beside_a_long_one(saved):
    rows = [f"shop {n % 9},{n},,," for n in range(20_000)]
    rows[9000:9003] = ["A,1,,region,rate", "B,2,,north,5", "C,4,,south,6"]
    tables = read_tables(saved("shop,n,,,\n" + "\n".join(rows) + "\n"))
    assert [t.frame.shape for t in tables.values()] == [(20_000, 2), (2, 2)]
