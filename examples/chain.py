"""Two stages: the first program's list is the second one's input."""

import sys

import workings

QUESTION = "Four songs last 3:45, 4:10, 2:58 and 5:07. What is their mean length in seconds?"

answer = workings.ask(QUESTION, stages=["List the lengths in seconds.", "Take the mean."])
print(answer.text)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
