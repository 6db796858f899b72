"""Whether a value passes one of the program's tests, or looks as if it was meant to."""

import difflib
import itertools
import re
import unicodedata

from workings.records.replay.drift.comparisons import PATTERNS, How

_YES = {"yes", "y", "true", "t", "x", "1", "ja", "j", "wahr", "oui", "si", "sim", "tak"}
_NO = {"no", "n", "false", "f", "0", "nein", "falsch", "non", "nee", "nej", "nao", "nie"}


def matches(value: str, text: str, how: How) -> bool:
    """Whether `value` passes a test for `text`, as it is."""
    if how == "start":
        return value.startswith(text)
    if how == "end":
        return value.endswith(text)
    return text in value if how == "within" else value == text


def matches_loosely(value: str, text: str, how: How) -> bool:
    """The same, whatever the case, accents, spaces and punctuation."""
    value, text = loosely(value), loosely(text)
    if not text:
        return False
    if how == "within":
        return f" {text}" in f" {value}"
    if how in PATTERNS:
        return matches(value, text, how)
    return value.replace(" ", "") == text.replace(" ", "")


def resembles(value: str, text: str) -> bool:
    """Whether a category could be another, mistyped, shortened, added to or translated."""
    value, text = loosely(value), loosely(text)
    if any(value in words and text in words for words in (_YES, _NO)):
        return True
    if not (value and text) or re.findall(r"\d+", value) != re.findall(r"\d+", text):
        return False
    short, long = sorted((value, text), key=len)
    is_start = long.startswith(short) and (short == value or len(long) - len(short) <= 2)
    words = itertools.zip_longest(value.split(), text.split(), fillvalue="")
    is_mistyped = all(one == other or _is_near(one, other) for one, other in words)
    return is_start or is_mistyped or f" {text} " in f" {value} "


def _is_near(one: str, other: str) -> bool:
    if min(len(one), len(other)) < 4 or one[0] != other[0] or abs(len(one) - len(other)) > 1:
        return False
    return difflib.SequenceMatcher(None, one, other).ratio() >= 2 / 3


def loosely(text: str) -> str:
    """A text's words, without case and accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters)))
