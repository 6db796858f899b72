"""A shortest path through a network that is described in words."""

import sys

import workings

QUESTION = (
    "Two-way roads: A to B is 7 km, A to C is 9 km, A to F is 14 km, B to D is 15 km, C to D is"
    " 11 km, C to F is 2 km, D to E is 6 km, and F to E is 9 km. How long is the shortest route"
    " from A to E?"
)

answer = workings.ask(QUESTION)
print(answer.text)

if len(sys.argv) > 1:
    answer.save(sys.argv[1])
