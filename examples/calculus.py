"""Symbolic calculus. The value has its text, its LaTeX and an approximation."""

import sys

import workings

QUESTION = "What is the integral of x**2 * exp(x) from 0 to 1?"

answer = workings.ask(QUESTION)
print(answer.text, "=", round(float(answer.value), 6))

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
