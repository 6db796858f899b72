"""A Monte Carlo estimate. It differs from run to run, and a replay repeats it exactly."""

import sys

import workings

QUESTION = "Estimate by simulation the probability of more than 520 heads in 1,000 coin flips."

answer = workings.ask(QUESTION)
print(answer.text)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
