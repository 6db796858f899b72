"""Small things done to untrusted text before a person or a model sees it."""

import difflib
import re
from collections.abc import Iterable

# Control codes other than tab and new line, overrides of text direction, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out the characters that would act on a terminal instead of showing in it."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def excerpt(text: str, limit: int) -> str:
    """Keep the start and the end of a text that is over `limit` characters, and say so."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known names, or else lists them."""
    names = list(known)
    near = difflib.get_close_matches(name, names, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"Choose from: {', '.join(names)}."


def is_named(name: str, code: str) -> bool:
    """Whether a text has this name as a whole word, in any case."""
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", code))
