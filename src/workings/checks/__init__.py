"""Signs of a wrong program that need no further run and no model call.

Read `weighing.py` first. It has the question parsed (`question/`) and the program's data flow
traced (`analysis/`), decides which rules apply (`scope.py`), and weighs the signs that they find
(`rules/`). `data/` compares a program with the user's tables.
"""

from workings.checks.analysis.flow import Flow, follow
from workings.checks.analysis.sql import line_in_sql, parse_sql, sql_tokens
from workings.checks.case import Case, as_number
from workings.checks.data.columns_used import Uses, uses_of
from workings.checks.data.misuse import ColumnValues, GivenData, find_misuse
from workings.checks.question.parser import read_question
from workings.checks.rules.apis import invented_api
from workings.checks.weighing import (
    Report,
    check,
    find_signs,
    is_typed_in,
    read_case,
    run_checks,
    weight_of,
)
from workings.checks.weights import THRESHOLD as DOUBT_THRESHOLD

__all__ = [
    "DOUBT_THRESHOLD",
    "Case",
    "ColumnValues",
    "Flow",
    "GivenData",
    "Report",
    "Uses",
    "as_number",
    "check",
    "find_misuse",
    "find_signs",
    "follow",
    "invented_api",
    "is_typed_in",
    "line_in_sql",
    "parse_sql",
    "read_case",
    "read_question",
    "run_checks",
    "sql_tokens",
    "uses_of",
    "weight_of",
]
