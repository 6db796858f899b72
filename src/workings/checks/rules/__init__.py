"""The rules, one a file. Each has `find(case)`, which yields the signs that it sees."""

from workings.checks.rules import (
    apis,
    comparisons,
    constants,
    ignored,
    ignored_rate,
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
from workings.checks.scope import ANY, EVERYDAY, Kind

# Each rule, and the kinds of case that it is run on.
RULES = (
    (apis.find, ANY),
    (comparisons.find, Kind.STORY),
    (constants.find, Kind.STORY),
    (ignored.find, EVERYDAY),
    (ignored_rate.find, Kind.DATA),
    (money.find, Kind.STORY),
    (remainders.find, Kind.STORY),
    (repeats.find, Kind.STORY),
    (results.find, ANY),
    (shares.find, EVERYDAY | Kind.TECHNICAL),
    (steps.find, Kind.STORY),
    (target.find, Kind.STORY),
    (typed_in.find, ANY),
    (units.find, EVERYDAY),
    (unused.find, Kind.STORY),
)
