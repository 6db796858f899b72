"""Each kind of layout that people use, in several forms, as CSV and as a workbook."""

# Each case stands on one line.
# ruff: noqa: E501

import re

import pytest

from workings import read_table

LEDGER = "2026-03-02|Grocer|-40.25\n2026-03-09|Wages|900\n2026-03-12|Rent|-600\n"
MONTHS = "Jan|210|800\nFeb|190|700\nMar|260|950\nApr|240|880\nMay|270|990\nJun|331|1201\n"
STAFF = "Unit|Staff\nNorth|12\nSouth|30\nWest|9\nTotal|51\n"

# The table, a column, and that column's right sum.
RIGHT = {
    "payee named Total, last": ("Date|Payee|Amount\n2026-01-02|Aldi|20\n2026-01-03|Lidl|30\n2026-01-04|Total Station|50\n", "Amount", 100),
    "payee named Total, on the same day": ("Date|Payee|Amount\n2026-01-02|Aldi|20\n2026-01-02|Lidl|30\n2026-01-02|Total Access|50\n2026-01-05|Bahn|7\n", "Amount", 107),
    "payee named just Total": ("Date|Payee|Amount\n2026-01-02|Aldi|20\n2026-01-03|Lidl|30\n2026-01-04|TOTAL|50\n2026-01-05|Bahn|7\n", "Amount", 107),
    "payee named Total, with cents": ("Date|Payee|Amount\n2026-01-02|Aldi|20.15\n2026-01-03|Lidl|30.10\n2026-01-04|Total Energies|50.25\n2026-01-05|Bahn|7\n", "Amount", 107.5),
    "product named Total, above a total": ("item|qty\nSoap|1\nComb|2\nColgate Total|3\nFloss|4\nTotal|10\n", "qty", 10),
    "film named Total, first": ("film|genre|n\nTotal Recall|Action|5\nUp|Family|2\nJaws|Horror|3\n", "n", 10),
    "dim sum": ("dish|note|price\nRice|plain|3\nTea|green|2\nDim sum||19\n", "price", 24),
    "negative total": ("Date|Text|Amount\n2026-01-02|A|-20.5\n2026-01-03|B|-30\n2026-01-04|C|-7\n|Total|-57.5\n", "Amount", -57.5),
    "total in an unknown language": ("Vara|Enhet|Pris\nA|st|120.5\nB|kg|33\nC|l|71\nSamtals||224.5\n", "Pris", 224.5),
    "subtotals without labels": ("Item|Cost\nA|10\nB|25\n|35\nC|7\nD|11\n|18\n", "Cost", 53),
    "subtotals in an unknown language": ("Item|Cost\nA|110\nB|25\nSamtals 1|135\n\nC|70\nD|111\nSamtals 2|181\n", "Cost", 316),
    "balances": (f"Date|Text|Amount\n2026-03-01|Balance brought forward|500\n{LEDGER}2026-03-31|Balance carried forward|759.75\n", "Amount", 259.75),
    "balances, newest first": (f"Datum|Text|Betrag\n2026-03-31|Endsaldo|759.75\n{LEDGER}2026-03-01|Anfangssaldo|500\n", "Betrag", 259.75),
    "balances in the date column": (f"Date|Text|Amount\nSolde initial||500\n{LEDGER}Solde final||759.75\n", "Amount", 259.75),
    "balances with debits and credits": ("Date|Text|Out|In\n2026-03-01|Opening balance||500\n2026-03-02|Shop|40|\n2026-03-03|Pay||90\n2026-03-04|Fuel|15|\n2026-03-31|Closing balance||535\n", "In", 90),
    "balance in the middle of a name": ("Date|Text|Amount\n2026-03-01|New Balance|80\n2026-03-02|Shop|40\n2026-03-03|Balance transfer|90\n", "Amount", 210),
    "of which, with no gap": (f"{STAFF}of which women|20\nof which part time|11\n", "Staff", 51),
    "of which, with the labels last": ("Staff|Unit\n12|North\n30|South\n42|Total\n|Of which:\n40|Full time\n2|Part time\n", "Staff", 42),
    "balances that settle the date order": ("Date|Text|Amount\n01/03/2026|Opening balance|5\n02/03/2026|Shop|-4\n09/03/2026|Pay|9\n31/03/2026|Closing balance|10\n", "Amount", 5),
    "davon": ("Werk|Zahl\nNord|12\nSüd|30\nInsgesamt|42\ndavon:\nVollzeit|40\nTeilzeit|2\n", "Zahl", 42),
    "summaries under months": (f"Month|Visits|Nights\n{MONTHS}\nYear to date|1501|5521\n% change on last year|4|6\n", "Visits", 1501),
    "summaries with no gap": (f"Month|Visits|Nights\n{MONTHS}Year to date|1501|5521\nAverage|250|920\n", "Visits", 1501),
    "summaries in another language": (f"Md|Besøg|Nætter\n{MONTHS}\nSeneste kvartal|841|3071\n", "Besøg", 1501),
    "summaries under years": ("Year|Sales\n2022|10\n2023|12\n2024|15\n2025|19\nChange since 2022|9\n", "Sales", 56),
    "an open-ended last class": ("Age|People\n1|10\n2|12\n3|15\n4|19\n5+|99\n", "People", 155),
    "groups apart": ("Item|Cost\nA|10\nB|25\nC|4\n\nD|7\nE|12\n", "Cost", 58),
    "a total under groups apart": ("Item|Cost\nA|10\nB|25\nC|4\n\nD|7\nE|12\nTotal|58\n", "Cost", 58),
    "a labelled footer": (f"Date|Text|Amount\n{LEDGER}Net movement||259.75\n", "Amount", 259.75),
    "a summary above": (f"Account|Opening|Closing\nGiro|5|264.75\nSavings|10|10\n\nDate|Text|Amount\n{LEDGER}", "Amount", 259.75),
    "a summary above, with no gap": (f"Account|Opening|Closing|Count\nGiro|5|264.75|3\nDate|Text|Amount\n{LEDGER}", "Amount", 259.75),
    "details above": (f"Name|Jo Li\nAccount|12345\nFrom|2026-03-01\nBalance|10.5\n\nDate|Text|Amount\n{LEDGER}", "Amount", 259.75),
    "a summary below": (f"Date|Text|Amount\n{LEDGER}\nOpening balance|5\nClosing balance|264.75\n", "Amount", 259.75),
    "sections with details": (f"Account:|1\nDate|Text|Amount\n{LEDGER}\nAccount:|2\nDate|Text|Amount\n{LEDGER}", "Amount", 519.5),
    "sections under one header": ("Item|Units|Value\nSavings\nA|1|10\nB|2|25\nTotal||35\nPension\nC|3|7\nD|4|12\nTotal||19\nGrand total||54\n", "Value", 54),
    "sections with nothing between": ("Item|Units|Value\nSavings\nA|1|10\nB|2|25\nPension\nC|3|7\nD|4|12\n", "Value", 54),
    "a product named Total, last": ("Product|Qty\nWidget|5\nGadget|7\nNut|1\nCrest Total|13\n", "Qty", 26),
    "a small total": ("Product|Qty\nWidget|5\nGadget|7\nNut|1\nTotal Qty|13\n", "Qty", 13),
    "balances after the rows": (f"Datum|Text|Betrag\n{LEDGER}\n2026-03-01|Anfangssaldo|100\n2026-03-31|Endsaldo|115\n", "Betrag", 259.75),
    "two summaries together": (f"Month|Visits|Nights\n{MONTHS}12 months to June|2900|9000\nPercentage change|4|5\n", "Visits", 1501),
    "periods that only look like summaries": ("Period|Return\nLast 3 months|2\nLast 6 months|5\nLast 12 months|9\nYear to date|4\n", "Return", 20),
    "a rating called Average": ("Shop|Rating|n\nA|Average|2\nB|Good|5\nC|Poor|9\nD|Average|4\n", "n", 20),
    "series details": ("Series|North|South\nUnit|Points|Points\nFrequency|Annual|Annual\nCode|A1|B2\n2024|10|1\n2025|12|2\n", "North", 22),
    "details of one series": ("Title|Output\nCDID|ABMI\nUnit|m\nRelease date|2026-02-13\nImportant notes\n2024 Q1|10\n2024 Q2|12\n2024 Q3|15\n", "Output", 37),
    "details in another language": ("|Nord|Sud\nMesure|Indice|Indice\nBase|2015|2015\nClé|K1|K2\n2025-01|10|1\n2025-02|12|2\n", "Nord", 22),
    "names on the top row": ("Agency|Staff||\n|Heads|FTE|Hours\nRoads|10|9.5|7\nPorts|20|18.5|8\n", "Staff Heads", 30),
    "a header over two lines apart": ("|Sales||Costs|\n\nShop|H1|H2|H1|H2\nRome|1|2|3|4\nOslo|5|6|7|9\n", "Costs H1", 10),
}  # fmt: skip

# The table, and words of the warning that it must get.
DOUBTED = {
    "nested subtotals above their items": ("Outcome|Cases\nLost|75\nWithdrawn|70\nDismissed|5\nWon|153\nSettled|120\nJudged|33\nTotal decided|228\n", "twice"),
    "of which among the items": ("Kind|n\nCars|70\nof which electric|41\nVans|5\n", "twice"),
    "a breakdown without a word for it": (f"{STAFF}\nBy contract\nFull time|40\nPart time|11\nTotal|51\n", "twice"),
    "rows after the total": (f"{STAFF}\nVacancies|4\n", "total"),
    "a last total that doesn't add up": ("Outcome|Cases\nA|70\nB|41\nC|5\nD|75\nTotal cases|150\n", "total"),
    "an opening balance alone": (f"Date|Text|Amount\n2026-03-01|Saldo anterior|500\n{LEDGER}", "balance"),
    "balances without dates": ("Text|Amount\nOpening balance|500\nShop|-40\nPay|90\nClosing balance|550\n", "balance"),
    "text that runs on in the first column": ("Text|Date|Amount\nCARD|2026-04-18|6.5\nCafe Nord\nCARD|2026-04-19|8.5\nKiosk Sud\nFEE|2026-04-20|1\n", "row"),
    "a second row of words": ("Item|Unit|Line\nname|price|cost\nbolt|3|1.5\nnut|4|2\n", "header"),
    "all regions": ("Region|Sales\nAll regions|55\nNorth|12\nSouth|34\nWest|9\n", "twice"),
    "years among quarters": ("Y|Q|Sales\n2024|H1|10\n|H2|12\n|Year|22\n2025|H1|11\n|H2|15\n|Year|26\n", "twice"),
    "another table": ("a|b\nx|1\ny|2\n\nc|d|e\nz|3|4\n", "another table"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "column", "total"), RIGHT.values(), ids=RIGHT)
def test_a_column_has_its_right_sum(laid_out, text, column, total):
    assert read_table(laid_out(text)).frame[column].sum() == pytest.approx(total)


@pytest.mark.parametrize(("text", "words"), DOUBTED.values(), ids=DOUBTED)
def test_a_close_call_is_a_warning_with_another_reading(laid_out, text, words):
    table = read_table(path := laid_out(text))
    assert any(re.search(words, warning) for warning in table.warnings)
    doubted = next(
        each for each in table.assumptions if re.search(words, each.message) and not each.settled
    )
    assert not read_table(path, **doubted.options).frame.equals(table.frame)


@pytest.mark.parametrize(
    "name",
    [
        "payee named Total, last",
        "payee named just Total",
        "product named Total, above a total",
        "negative total",
        "balances",
        "summaries under months",
        "a total under groups apart",
        "details above",
        "series details",
    ],
)
def test_plain_evidence_leaves_no_doubt(laid_out, name):
    table = read_table(laid_out(RIGHT[name][0]))
    assert not table.warnings
    assert all(each.settled for each in table.assumptions)


@pytest.mark.parametrize(
    "first",
    [
        "Ann|absent|excused",
        "Ann|Absent|Absent",
        "Anna|krank|beurlaubt",
        "Ann|tbd|",
        "Ann|Good|Poor",
    ],
)
def test_a_first_row_of_words_is_data(laid_out, first):
    table = read_table(laid_out(f"name|score|score\n{first}\nBob|5|6\nAl|7|8\n"))
    assert (len(table.frame), table.frame.columns[0]) == (3, "name")


@pytest.mark.parametrize(
    "rows",
    [
        "2026-04-18|CARD|6.5\n|Cafe Nord|\n2026-04-19|REFUND|8.5\n|Kiosk|\n|Sud|\n",
        "2026-04-18|CARD|\n|Cafe Nord|6.5\n2026-04-19|REFUND|\n|Kiosk Sud|8.5\n",
    ],
)
def test_text_that_runs_on_is_joined_to_its_row(laid_out, values, rows):
    found = values(read_table(laid_out(f"Date|Text|Amount\n{rows}")))
    assert (found["Text"], found["Amount"]) == (["CARD Cafe Nord", "REFUND Kiosk Sud"], [6.5, 8.5])


@pytest.mark.parametrize(
    "notes",
    ["Some\n|also like to write\n||at the|bottom\n", "||checked by|Jo\n", "\nas of May|by Jo\n"],
)
def test_notes_strewn_under_a_table(laid_out, notes):
    text = f"Name|Trade|Age|Pay\nAda|smith|41|3\nBen|baker|35|4\nCal|mason|58|9\n{notes}"
    assert read_table(laid_out(text)).frame["Age"].tolist() == [41, 35, 58]


@pytest.mark.parametrize(
    "text",
    ["height\tweight\nann\t160\t55\nbo\t170\t65\n", '"kind","weight"\n"1","a",55\n"2","b",65\n'],
)
def test_a_header_that_leaves_out_the_row_names(read, text):
    assert read(text).frame["weight"].tolist() == [55, 65]


@pytest.mark.parametrize("above", ["Activity in June\n", "Account:|1\nPeriod:|June\n\n"])
def test_a_header_with_no_rows(laid_out, above):
    frame = read_table(laid_out(f"{above}Date|Action|Amount\n")).frame
    assert (len(frame), list(frame)) == (0, ["Date", "Action", "Amount"])
