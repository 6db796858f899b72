"""Names for tables that work unquoted in both Python and SQL."""

import builtins
import keyword
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

_SQL_WORDS = """
add all alter analyse analyze and anti any array as asc asof asymmetric at authorization
autoincrement between binary both by case cast check collate collation column columns commit
concurrently constraint create cross default deferrable delete desc describe distinct do drop
else end escape except exists false fetch for foreign freeze from full generated glob grant group
having ilike in index initially inner insert intersect into is isnull join lambda lateral leading
left like limit natural not nothing notnull null offset on only or order outer overlaps pivot
pivot_longer pivot_wider placing positional primary qualify references returning right select semi
set show similar some struct summarize symmetric table tablesample then to trailing transaction
true try_cast union unique unpack unpivot update user using values variadic verbose when where
window with
"""
# Names that programs need for something else.
_PROGRAM_WORDS = """
answer ans solution pd np pandas numpy math json re datetime date time decimal fractions statistics
duckdb sympy plt
"""
_RESERVED = frozenset(
    word.casefold()
    for word in (*_SQL_WORDS.split(), *_PROGRAM_WORDS.split(), *keyword.kwlist, *dir(builtins))
) - {"credits", "license", "copyright", "help", "exit", "quit"}
_MAX_LENGTH = 60


def table_name(text: str) -> str:
    """An identifier near to this text. One that is already usable is left as it is."""
    letters = unicodedata.normalize("NFKC", text)  # as Python does to the names in a program
    name = "".join(letter if f"_{letter}".isidentifier() else " " for letter in letters)
    name = "_".join(name.split()).strip("_")[:_MAX_LENGTH] or "data"
    if not name.isidentifier():
        name = f"table_{name}"
    return f"{name}_data" if name.casefold() in _RESERVED else name


def distinct_names(texts: Iterable[str], *, taken: Iterable[str] = ()) -> list[str]:
    """A name for each text, differing from the others and from `taken` even without case."""
    used = {name.casefold() for name in taken}
    names = []
    for text in texts:
        name = stem = table_name(text)
        number = 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}_{number}"
        used.add(name.casefold())
        names.append(name)
    return names


def sql_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def sql_path(path: str | Path) -> str:
    """A path for DuckDB, which would take brackets and stars in it for a pattern."""
    return sql_text(re.sub(r"[\[*?]", r"[\g<0>]", str(path)))
