"""Private: one kind of sign a file. Each has `find(case)`, which yields the signs that it sees."""

from workings.checks.rules import (
    apis,
    comparisons,
    constants,
    ignored,
    money,
    remainders,
    repeats,
    results,
    shares,
    steps,
    target,
    typed_in,
    units,
    unused,
)

FINDERS = (
    apis.find,
    comparisons.find,
    constants.find,
    ignored.find,
    money.find,
    remainders.find,
    repeats.find,
    results.find,
    shares.find,
    steps.find,
    target.find,
    typed_in.find,
    units.find,
    unused.find,
)
