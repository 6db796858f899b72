"""A question about a file as its owner saved it: Windows-1252, decimal commas, a totals row."""

import sys
from pathlib import Path

import workings

QUESTION = "Add 7% tax to taxable rows. Grand total, and the three largest invoices?"

table = workings.read_table(Path(__file__).parent / "data" / "invoices-european.csv")
print(table.summary)

answer = workings.ask(QUESTION, tables={"invoices": table})
print(answer)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
