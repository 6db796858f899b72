# SQLite reads a "name" that no column has as text, so `sum("amont")` is 0 and raises no error.
# Here double quotes may hold text only where it is plainly a value, as in `city = "Oslo"`.
import difflib
import functools
import re
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|(?:'[^']*')+|(?:"[^"]*")+|`[^`]*`|\[[^]]*]|\w+|\|\||[<>=!]+|\S""", re.S
)
_NAME = re.compile(r"[^\W\d]\w*(?: \w+)*")
_NUMBER = re.compile(r"\s*([-+]?\.?\d[\d.eE+-]*)?\s*")
_COMPARISONS = {"=", "==", "!=", "<>", "<", "<=", ">", ">=", "is", "between"}
_COMPARISONS |= {"like", "glob", "regexp", "match", "escape"}
_ARITHMETIC = {"+", "-", "*", "/", "%"}
_SUMS = {"sum", "total", "avg"}
_DATE_FUNCTIONS = {"date", "time", "datetime", "julianday", "unixepoch", "strftime"}
_TEXT_FUNCTIONS = {"coalesce", "ifnull", "nullif", "iif", "replace", "instr", "group_concat"}
_TEXT_FUNCTIONS |= {"trim", "ltrim", "rtrim", "json_extract", "concat", "concat_ws"}
_SIMILARITY = 0.75  # "nmae" and "name" are just this alike


class _Candidate(NamedTuple):
    """A text in double quotes that stands where a value could."""

    start: int
    text: str
    column: str = ""  # what it is compared with, if that is a plain name
    needs_proof: bool = False  # whether it counts only if that column holds it


def check_quotes(connection: sqlite3.Connection, statement: str, parameters: Any) -> None:
    """Raise SQLite's "no such column" for double quotes around neither a column nor a value."""
    if '"' not in statement or not _unknown_name(connection, statement, parameters, set()):
        return
    schema = _Schema(connection, statement)
    values = {each.start for each in _candidates(statement) if schema.is_value(each)}
    if error := _unknown_name(connection, statement, parameters, values):
        raise sqlite3.OperationalError(f"{error}. Double quotes are for names, single for text")


def _unknown_name(
    connection: sqlite3.Connection, statement: str, parameters: Any, values: set[int]
) -> str | None:
    """Let SQLite tell: it never reads backticks as text. `values` are the offsets to leave."""

    def as_name(token: re.Match[str]) -> str:
        if token[0][0] != '"' or len(token[0]) < 2 or token.start() in values:
            return token[0]
        return "`" + _unquoted(token[0]).replace("`", "``") + "`"

    if (strict := _TOKEN.sub(as_name, statement)) == statement:
        return None
    try:
        connection.execute(f"EXPLAIN {strict}", parameters).close()
    except sqlite3.Error as error:  # the statement itself will show any other fault
        if str(error).startswith("no such column"):
            return str(error)
    return None


def _candidates(statement: str) -> Iterator[_Candidate]:
    tokens = [each for each in _TOKEN.finditer(statement) if each[0][:2] not in ("--", "/*")]
    words = [each[0].lower() for each in tokens] + [""] * 5  # padding, also for negative indexes
    calls = [("", "")]  # for each open bracket: the word before it, and the column before that
    for n, token in enumerate(tokens):
        previous = n - 2 if words[n - 2 : n] == ["is", "not"] else n - 1
        if words[previous] == "and" and words[n - 3] == "between":
            previous = n - 3
        before, after, (call, subject) = words[previous], words[n + 1], calls[-1]
        operand = _unquoted(words[previous - 1 - (words[previous - 1] == "not")])
        if words[n] == "(":
            calls.append((before, operand))
        elif words[n] == ")" and calls[1:]:
            calls.pop()
        if token[0][0] != '"' or "." in (before, after):
            continue
        value = _Candidate(token.start(), _unquoted(token[0]))
        is_wordy = bool(_NAME.fullmatch(value.text))
        is_argument = before in ("(", ",") and after in (",", ")")
        is_summed = any(name in _SUMS for name, _ in calls)
        if _ARITHMETIC & {before, after}:
            continue
        if before in _COMPARISONS:
            yield value._replace(column=operand)
        elif is_argument and call == "in":
            yield value._replace(column=subject)
        elif after in ("=", "==", "!=", "<>"):
            column = _unquoted(words[n + 4 if words[n + 3] == "." else n + 2])
            yield value._replace(column=column, needs_proof=True)
        elif is_argument and call in ("lower", "upper"):
            if words[n - 3] in _COMPARISONS:
                yield value
        elif is_argument and call in _DATE_FUNCTIONS:
            if not is_wordy or _is_date_word(value.text):
                yield value
        elif "||" in (before, after) or (is_argument and call in ("printf", "format")):
            if not is_wordy:
                yield value
        elif (before, after) == ("when", "then") and words[n - 2] != "case":
            yield value
        elif before in ("then", "else") or (before == "," and call in _TEXT_FUNCTIONS):
            if not (is_wordy and is_summed):
                yield value
        elif is_argument and call in ("values", ",") and "values" in words:
            yield value


def _is_date_word(text: str) -> bool:
    return bool(re.fullmatch(r"now|localtime|utc|unixepoch|(start of|weekday) \w+", text.lower()))


def _unquoted(token: str) -> str:
    if token.startswith('"'):
        return token[1:-1].replace('""', '"')
    return token[1:-1] if token.startswith(("`", "[")) else token


class _Schema:
    """The database's columns, and what those of the tables that a statement names hold."""

    def __init__(self, connection: sqlite3.Connection, statement: str) -> None:
        self._connection = connection
        words = [_unquoted(word).lower() for word in _TOKEN.findall(statement)]
        self._names = {word for n, word in enumerate(words) if words[n - 1] == "as"}
        self._tables: dict[str, list[str]] = {}  # by the name of a column
        for _, database, _ in connection.execute("PRAGMA database_list").fetchall():
            listing = f"SELECT name FROM {_quoted(database)}.sqlite_master WHERE tbl_name = name"
            for (table,) in connection.execute(listing).fetchall():
                for (column,) in self._ask("SELECT name FROM pragma_table_info(?)", table):
                    self._names.add(column.lower())
                    if table.lower() in words:
                        source = f"{_quoted(database)}.{_quoted(table)}"
                        self._tables.setdefault(column.lower(), []).append(source)
        self._types = functools.cache(self._first_types)

    def is_value(self, candidate: _Candidate) -> bool:
        """Whether it can't be a misspelt or invented column."""
        text, column = candidate.text, candidate.column
        is_near_a_name = not _NUMBER.fullmatch(text) and not re.search(r"^%|%$", text)
        is_near_a_name = is_near_a_name and bool(
            difflib.get_close_matches(text.lower(), self._names, 1, _SIMILARITY)
        )
        meets_numbers = self._types(column) and self._types(column) <= {"integer", "real"}
        if candidate.needs_proof or is_near_a_name or (meets_numbers and _NAME.fullmatch(text)):
            return any(self._first(column, "= ? COLLATE NOCASE", text))
        return True

    def _first_types(self, column: str) -> set[str]:
        return {kind for rows in self._first(column, "IS NOT NULL") for (kind,) in rows}

    def _first(self, column: str, condition: str, *parameters: str) -> Iterator[list[Any]]:
        """From each table with this column: the type of the first cell that meets `condition`."""
        name = _quoted(column)
        for table in self._tables.get(column, ()):
            query = f"SELECT typeof({name}) FROM {table} WHERE {name} {condition} LIMIT 1"
            yield self._ask(query, *parameters)

    def _ask(self, query: str, *parameters: str) -> list[Any]:
        try:
            return self._connection.execute(query, parameters).fetchall()
        except sqlite3.Error:  # a broken view, or a virtual table whose module is missing
            return []


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
