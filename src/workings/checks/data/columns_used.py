"""Which columns a program relies on, so that new data can be checked before it runs again."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from workings.checks.analysis.filters import filters_in, texts_in
from workings.checks.analysis.sql import sql_in, sql_tokens
from workings.core.syntax import parse_python

if TYPE_CHECKING:
    from workings.tables import Profile

_MATCHES_TEXT = r"(?i)\.(contains|startswith|endswith|match|fullmatch|includes)\("


@dataclass(frozen=True, slots=True)
class Uses:
    """The columns that a program names, and those of them whose values it tests."""

    used: frozenset[str]
    tested: frozenset[str]


def uses_of(code: str, language: str, profile: "Profile") -> Uses:
    """Read a program's text for one table's columns. In doubt, a column is counted."""
    tree = parse_python(code) if language == "python" else None
    tokens = [token for sql, _ in sql_in(code, language) for token in sql_tokens(sql)]
    literals = [token.text for token in tokens if token.token_type.name == "STRING"]
    if language == "sql":
        text = " ".join(token.text for token in tokens) or code
    else:
        texts = texts_in(tree) if tree else []
        quoted = (re.findall(r"""'([^'\n]*)'|"([^"\n]*)\"""", each) for each in (code, *texts))
        literals += [*texts, *(single or double for found in quoted for single, double in found)]
        text = "\n".join([re.sub(r"(?m)^[ \t]*#.*", "", code), *literals]) if tree else code
    used = {column.name for column in profile.columns if _names(text, column.name)}
    used = used or {column.name for column in profile.columns}  # it may go by position
    compared = {each.column.lower() for each in filters_in(code, language)}
    written = {literal.strip("%^$ ").casefold() for literal in literals} - {""}
    has_like = any(token.token_type.name in ("LIKE", "ILIKE", "GLOB") for token in tokens)
    in_part = has_like or bool(re.search(_MATCHES_TEXT, text))

    def is_tested(name: str, categories: tuple[str, ...]) -> bool:
        values = [category.casefold() for category in categories]
        has_part = in_part and any(part in value for part in written for value in values)
        return name.lower() in compared or has_part or not written.isdisjoint(values)

    tested = {c.name for c in profile.columns if is_tested(c.name, c.categories or ())}
    return Uses(frozenset(used), frozenset(tested & used))


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE))
