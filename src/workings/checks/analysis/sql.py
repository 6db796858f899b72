"""Reading untrusted SQL on the host with sqlglot: bounded, quiet, and never run."""

import ast
import contextvars
import functools
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from workings.core.syntax import MAX_CHARACTERS, parse_python

if TYPE_CHECKING:
    from sqlglot import exp
    from sqlglot.tokenizer_core import Token

MAX_NODES = 20_000
_NODES_PER_TOKEN = 10  # the parser backtracks, and on deep nesting that would take exponential time
_DIALECTS = ("duckdb", "sqlite", "postgres")

# sqlglot logs what it can't parse. That is muted for our calls, and not for an application's own.
_is_ours = contextvars.ContextVar("parsing_sql", default=False)
logging.getLogger("sqlglot").addFilter(lambda _: not _is_ours.get())


def parse_sql(sql: str, dialect: str | None = None) -> "list[exp.Expr]":
    """The statements of `sql`, or none if it is too long, too deep or not SQL.

    Without a dialect, those of the engines that Workings runs are tried in turn.
    """
    import sqlglot

    if len(sql) > MAX_CHARACTERS:
        return []
    most = min(MAX_NODES, _NODES_PER_TOKEN * len(sql_tokens(sql)))
    muted = _is_ours.set(True)
    try:
        for each in [dialect] if dialect else _DIALECTS:
            try:
                found = sqlglot.parse(sql, read=each, max_nodes=most)
            except Exception:  # odd text raises more than sqlglot's own errors
                continue
            return [s for s in found if s and not isinstance(s, sqlglot.exp.Semicolon)]
        return []
    finally:
        _is_ours.reset(muted)


@functools.lru_cache(maxsize=16)
def sql_tokens(sql: str) -> "tuple[Token, ...]":
    """Its words, literals and marks, without comments. They can be had where a parse can't."""
    import sqlglot

    for dialect in _DIALECTS:
        try:
            tokens = sqlglot.tokenize(sql[:MAX_CHARACTERS], read=dialect)
        except sqlglot.TokenError:
            continue
        if dialect != "duckdb" or all(each.text != "`" for each in tokens):
            return tuple(tokens)
    return ()


def sql_in(code: str, language: str) -> Iterator[tuple[str, int]]:
    """The SQL that a program is, or holds in its literals, each with the line that it starts on."""
    if language == "sql":
        yield code, 1
    elif language == "python" and (tree := parse_python(code)):
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words = node.value.lower().split(maxsplit=1)
                if len(words) == 2 and words[0] in ("select", "with", "create", "--"):
                    yield node.value, node.lineno


def line_in_sql(node: "exp.Expr") -> int | None:
    """The first line on which a part of a statement has a name or a literal."""
    return min((each.meta["line"] for each in node.walk() if "line" in each.meta), default=None)
