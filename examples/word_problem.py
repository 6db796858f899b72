"""A word problem that takes a search."""

import sys

import workings

QUESTION = "Cookies come in packs of 3 or 5. How many of each make exactly 19?"

answer = workings.ask(QUESTION)
print(answer.text)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
