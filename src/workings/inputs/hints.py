"""What to add to the errors that programs about tables most often make."""

import difflib
import re
from collections.abc import Sequence

from workings.core.runs import Run
from workings.inputs.databases.schema import Relation
from workings.inputs.tables import InputTable

_MOST_COLUMNS = 40
_MOST_TABLES = 5
_PANDAS_SLIPS = {
    "truth value of a Series": "A test of a column can't go in `if`, `and` or `or`. Use "
    "`np.where(test, one, other)`; or join tests with `&` or `|`, and put each test in brackets.",
    "object has no attribute 'update'": "Give each result its own variable, and end with one dict "
    "of them all.",
    "dtype 'str' does not support": "That column holds text. To get a rate, first make a new "
    'column that compares it with a value, as in `t["is_late"] = t["late"] == "Y"`.',
}
_SQL_SLIPS = {
    "misuse of aggregate": "Test a count or a sum in HAVING, after GROUP BY, and not in WHERE.",
    "ambiguous column name": "Join each table once, and put its name before each of its columns.",
}
# As SQLite, DuckDB and PostgreSQL say it.
_NO_COLUMN = re.compile(
    r"(?:no such column: |Referenced column |column (?=\S+ does not exist))"
    r'(?:"?(?P<table>\w+)"?\.)?"?(?P<column>\w+)'
)


def hint_for(run: Run, tables: Sequence[InputTable], engine: str | None) -> str:
    """A sentence for the model that says how to get at the data, or nothing."""
    message = (run.error or "").partition("\n")[0]
    loaded = [each for each in tables if each.frame is not None]
    if re.search("No module named '(matplotlib|plotly)", message):
        return """Charts need the 'charts' extra: pip install ".[charts]"."""
    if run.error_type in ("FileNotFoundError", "NameError") and (loaded or engine):
        ways = [f"The table `{each.input.name}` is already loaded." for each in loaded[:10]]
        return " ".join([*ways, *["Call `query` to run SQL."] * bool(engine)])
    if run.error_type == "KeyError" or re.search("'DataFrame' object has no attribute", message):
        return " ".join(filter(None, (_columns_of(each, message) for each in loaded[:5])))
    return _for_a_slip(_PANDAS_SLIPS, message)


def hint_for_sql(run: Run, relations: Sequence[Relation]) -> str:
    """Where a column that a query can't find really is, and how those tables are joined."""
    message = (run.error or "").partition("\n")[0]
    if not (missing := _NO_COLUMN.search(message)):
        return _for_a_slip(_SQL_SLIPS, message)
    column, table = missing["column"], (missing["table"] or "").casefold()
    owners = [
        each
        for each in relations
        if any(own.name.casefold() == column.casefold() for own in each.columns)
    ][:_MOST_TABLES]
    named = [each for each in relations if each.name.casefold() == table and each not in owners]
    hints = [
        f"`{each.name}` has only {', '.join(own.name for own in each.columns)}."
        for each in named
        if len(each.columns) <= _MOST_COLUMNS
    ]
    if owners:
        places = " and ".join(f"`{each.name}`" for each in owners)
        hints.append(f"{column} is in {places}. To use it, that table must be in the query.")
    concerned = {each.name.casefold() for each in (*named, *owners)}
    joins = [
        f"{each.name}.{own.name} = {own.refers_to}"
        for each in relations
        for own in each.columns
        if own.refers_to
        and concerned & {each.name.casefold(), own.refers_to.rpartition(".")[0].casefold()}
    ]
    if joins:
        hints.append(f"The tables join on {', '.join(joins[: 2 * _MOST_TABLES])}.")
    return " ".join(hints)


def _for_a_slip(hints: dict[str, str], message: str) -> str:
    return next((hint for words, hint in hints.items() if words in message), "")


def hint_without_pandas(run: Run, names: Sequence[str]) -> str:
    """The same, where the data is reached through `query` alone."""
    message = (run.error or "").partition("\n")[0]
    if re.search(r"operand.*(Decimal.*float|float.*Decimal)", message):
        return "Wrap the float in `as_decimal`."
    is_about_frames = run.error_type == "NameError" or re.search("pandas|numpy|list", message)
    if is_about_frames and "query" in names:
        return "There is no pandas here. `query(sql)` reads the data, and returns a list of dicts."
    return ""


def _columns_of(table: InputTable, message: str) -> str:
    """All of them or, of a wide table, those most like the name that the error quotes."""
    names, which = [column.name for column in table.profile.columns], "columns"
    if len(names) > _MOST_COLUMNS:
        wanted = "".join(re.findall("'([^']{1,200})'", message)[-1:]).casefold()
        by_case = {name.casefold(): name for name in names}
        names = [by_case[each] for each in difflib.get_close_matches(wanted, by_case, n=5)]
        which = "nearest columns"
    listed = ", ".join(f"`{name}`" for name in names)
    return listed and f"The {which} of `{table.input.name}` are {listed}."
