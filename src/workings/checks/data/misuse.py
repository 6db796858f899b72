"""Signs that a program which ran cleanly ignored the data, or looked in it for what isn't there."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from workings.checks.analysis.filters import Filter, filters_in, rewritten_in
from workings.checks.analysis.flow import follow
from workings.checks.analysis.sql import parse_sql, sql_tokens
from workings.core.runs import Run
from workings.core.steps import Finding, Program
from workings.core.text import is_named

_MOST_FINDINGS = 3
_MOST_FILTERS = 50
_MOST_COMPARED = 5000
_SPELLINGS = ({"yes", "y", "true", "t", "1", "ja"}, {"no", "n", "false", "f", "0", "nein"})
_FINDS_BY_ITSELF = re.compile(r"\b(globals|locals|eval|glob|listdir|iterdir|scandir|walk)\(")


@dataclass(frozen=True, slots=True)
class ColumnValues:
    """The different values of the columns of one name, and whether those are all."""

    values: list[Any]
    complete: bool = True
    has_gaps: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class GivenData:
    """What a program was given.

    Attributes:
        tables: The names under which SQL finds the data.
        variables: The names under which Python finds it.
        values_of: Looks up a column by its name.
    """

    tables: Sequence[str]
    variables: Sequence[str]
    files: Sequence[str]
    database_files: Sequence[str]
    values_of: Callable[[str], ColumnValues]


def find_misuse(data: GivenData, program: Program, run: Run, before: str) -> list[Finding]:
    """Return the reasons to doubt a program's use of the data."""
    if not _reads(data, program, run, f"{before}\n{program.code}"):
        name = _names(data, program.language)[0]
        message = f"The program never reads the data. Compute the result from `{name}`, "
        return [
            Finding(kind="unread_data", message=f"{message}and don't retype its rows.", strong=True)
        ]
    findings = list(_empty_filters(data, program, before))[:_MOST_FINDINGS]
    if not findings and program.language == "sql" and not run.has_value:
        return [
            Finding(kind="no_rows", message="A result is NULL when no row matches.", strong=True)
        ]
    return findings


def _names(data: GivenData, language: str) -> list[str]:
    """What a program in this language could call the data."""
    return [*(data.variables if language == "python" else data.tables), *data.files, "db"]


def _reads(data: GivenData, program: Program, run: Run, code: str) -> bool:
    if program.language == "sql":
        names = [name.rpartition(".")[2].strip('"') for name in _names(data, "sql")]
        names += ["information_schema", "sqlite_master", "pg_catalog", "previous", *data.files]
        own = _typed_in_tables(program.code)
        words = " ".join(token.text for token in sql_tokens(code))
        return _mentions(words, [name for name in names if name.lower() not in own])
    stems = [name.rpartition("/")[2].partition(".")[0] or name for name in data.files]
    if _mentions(code, [*stems, *data.database_files]) or _FINDS_BY_ITSELF.search(code):
        return True
    given = [*data.variables, *filter(None, [program.input_name])]
    is_traceable = program.language == "python" and not run.artifacts and "duckdb" not in code
    flow = follow(code, inputs=given) if is_traceable else None
    return _mentions(code, given) if flow is None else not flow.inputs.isdisjoint(given)


def _typed_in_tables(sql: str) -> set[str]:
    """The names, in lower case, that a query gives to rows which it spells out with VALUES."""
    from sqlglot import exp

    return {
        cte.alias.lower()
        for statement in parse_sql(sql)
        for cte in statement.find_all(exp.CTE)
        if cte.find(exp.Values) and not cte.find(exp.Table)
    }


def _mentions(code: str, names: Sequence[str]) -> bool:
    return any(is_named(name, code) for name in names)


def _empty_filters(data: GivenData, program: Program, before: str) -> Iterator[Finding]:
    rewritten = rewritten_in(program.code, program.language) | rewritten_in(
        before, program.language
    )
    by_column: dict[str, list[Filter]] = {}
    for each in filters_in(program.code, program.language)[:_MOST_FILTERS]:
        if rewritten.isdisjoint(("*", each.column.lower())):
            by_column.setdefault(each.column, []).append(each)
    for name, filters in by_column.items():
        column = data.values_of(name)
        if not column.values:
            continue
        absent = [each for each in filters if not _occurs(each, column)]
        present = [each.value for each in filters if each not in absent]
        for each in absent:
            # A careful program lists other spellings beside the one that is there.
            is_spare = any(_are_alike(each.value, other) for other in present)
            if not is_spare and (message := _complaint(each, column)):
                yield Finding(kind="absent_value", message=message, line=each.line, strong=True)
                break


def _occurs(test: Filter, column: ColumnValues) -> bool:
    values = column.values
    for fold in test.folds:
        values = [getattr(value, fold)() for value in values if isinstance(value, str)]
    return test.value in values


def _complaint(test: Filter, column: ColumnValues) -> str | None:
    holds_text, wants_text = isinstance(column.values[0], str), isinstance(test.value, str)
    is_guard = test.value in ("", 0, 1, -1) and not (holds_text and test.value in (0, 1))
    if is_guard or (test.value is True and column.has_gaps):
        return None
    if holds_text != wants_text:
        if test.in_sql or not column.complete:
            return None
        kind = "text" if holds_text else "numbers"
        return f"`{test.column}` holds {kind}, so that test can't work. {_offer(test, column)}"
    if column.complete or any(_are_alike(test.value, value) for value in column.values):
        said = f"No row of `{test.column}` has the value that the program tests for"
        return f"{said}, {test.value!r:.100}. {_offer(test, column)}".strip()
    return None


def _offer(test: Filter, column: ColumnValues) -> str:
    near = [value for value in column.values if _are_alike(test.value, value)]
    if not near and isinstance(test.value, str):
        texts = {str(value).casefold(): value for value in column.values[:_MOST_COMPARED]}
        near = [texts[t] for t in difflib.get_close_matches(test.value[:200].casefold(), texts, 1)]
    for fold in test.folds:
        near = [getattr(value, fold)() for value in near if isinstance(value, str)]
    if near:
        return f"Did you mean {near[0]!r:.100}?"
    if len(column.values) > 12:
        return ""
    return f"It has {', '.join(f'{value!r:.100}' for value in dict.fromkeys(column.values))}."


def _are_alike(one: Any, other: Any) -> bool:
    pair = {str(one).strip().casefold(), str(other).strip().casefold()}
    return len(pair) == 1 or any(pair <= spellings for spellings in _SPELLINGS)
