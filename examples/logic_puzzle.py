"""A logic puzzle, solved by trying every arrangement."""

import sys

import workings

QUESTION = (
    "Ada, Ben, Cy and Di sit in a row of four seats. Ben sits right after Di. Ada is not first."
    " Cy sits after Ada. Who sits first?"
)

answer = workings.ask(QUESTION)
print(answer.text)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
