"""A question's options, and the letter that a text names."""

import re
import string
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from workings.core.errors import UsageError
from workings.grading.forms import Form, NotComparable, to_form

Choices: TypeAlias = Iterable[Any] | Mapping[str, Any]

_NAMES_LETTER = re.compile(
    r"(?:(?i:option|choice) )?(?:\(?([A-Za-z])[).]?|"
    r"\(?([A-Z]|[a-h](?=\) ))(?:\)|[.:] | - | (?=\()) ?(.+))"
)


def read_choices(choices: Choices) -> dict[str, Form]:
    """Return each option's value by its letter. Options may carry their letters: "A)21"."""
    if isinstance(choices, str) or not isinstance(choices, Iterable):
        raise UsageError("choices must be a list of options, or a mapping from letters to options.")
    try:
        if isinstance(choices, Mapping):
            return {str(key).strip("() ").upper(): to_form(each) for key, each in choices.items()}
        options = [to_form(each) for each in choices]
    except NotComparable as error:
        raise UsageError(f"One of the choices can't be compared: {error}.") from None
    if len(options) > len(string.ascii_uppercase):
        raise UsageError(f"There are {len(options)} choices, and letters for only 26.")
    lettered = dict(zip(string.ascii_uppercase, options, strict=False))
    bare = {letter: _without_letter(letter, option) for letter, option in lettered.items()}
    return lettered if None in bare.values() else {key: text or "" for key, text in bare.items()}


def named_letter(text: str, options: Mapping[str, Form]) -> tuple[str, str | None] | None:
    """If `text` starts with an option's letter, return that and whatever follows it."""
    found = _NAMES_LETTER.fullmatch(text)
    if not found or (letter := (found[1] or found[2]).upper()) not in options:
        return None
    if found[3] and re.search(r"\b[A-Za-h]\)|\b(?:or|and) \(?[A-Z]\b", found[3]):
        return None  # it names a second option
    return letter, found[3]


def _without_letter(letter: str, option: Form) -> str | None:
    label = re.match(rf"\s*(?:\(?{letter}(?:\)|[.:] )\s*)+", str(option), re.IGNORECASE)
    return str(option)[label.end() :] if label else None
