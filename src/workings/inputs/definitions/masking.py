"""An approved program without anything in it that could have come from the data."""

import ast
import re
from collections.abc import Callable, Collection

from workings.checks import sql_tokens
from workings.core.syntax import parse_python

_MASK = "…"
_WITHHELD = "(withheld, as values are hidden)"
_HARMLESS = re.compile(r"[012]|100|(%[a-zA-Z]|\W)*|sum|mean|count|size|min|max|left|inner|outer")


def masked_program(code: str, language: str, names: Collection[str], told: str) -> str:
    """Drop the comments, and mask each literal that is neither in `names` nor in `told`."""
    known, told = {name.casefold() for name in names}, told.casefold()

    def is_public(text: str) -> bool:
        text = text.casefold()
        is_told = re.search(rf"(?<![\w.,]){re.escape(text)}(?![.,]?\w)", told)
        return bool(text in known or is_told or _HARMLESS.fullmatch(text))

    if language == "sql":
        return _masked_sql(code, is_public)
    tree = parse_python(code) if language == "python" else None
    if tree is None:
        return _WITHHELD
    for node in ast.walk(tree):
        if not isinstance(node, ast.Constant) or isinstance(node.value, bool | None):
            continue
        text = str(node.value)
        if re.match(r"(?i)\s*(select|with)\s", text):
            node.value = _masked_sql(text, is_public)
        elif not is_public(text):
            node.value = _MASK if isinstance(node.value, str) else ...
    try:
        return ast.unparse(tree)
    except RecursionError:
        return _WITHHELD


def _masked_sql(sql: str, is_public: Callable[[str], bool]) -> str:
    words = []
    for token in sql_tokens(sql):
        kind = token.token_type.name
        is_literal = kind in ("NUMBER", "IDENTIFIER") or kind.endswith("STRING")
        is_masked = is_literal and not is_public(token.text)
        written = sql[token.start : token.end + 1] if is_literal else token.text
        words.append(f"'{_MASK}'" if is_masked else written)
    return " ".join(words) or _WITHHELD
