"""A date question. The value arrives as a `datetime.date`."""

import sys
from datetime import date

import workings

QUESTION = "What date is 100 days after 2028-01-15?"

answer = workings.ask(QUESTION, schema=date)
print(f"{answer.value:%A %d %B %Y}")

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
