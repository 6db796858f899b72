"""What a question's words say about a query, beyond `vocabulary.py`."""

import re

from workings.confidence.audit.vocabulary import Wording, entity_of, singular, words_of


def says(wording: Wording, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", wording.text))


def mentions(wording: Wording, name: str) -> bool:
    """Whether the question speaks of what a table or column holds."""
    return entity_of(name) in {singular(word) for word in words_of(wording.text)}


def counted_noun(wording: Wording) -> str:
    """What it counts, in the singular: `order` for "How many large orders contain...?"."""
    plural = re.search(r"\b(?:how many|number of)(?: \w+){0,2}? (\w{3,}s)\b", wording.text)
    return next(iter(wording.counted), singular(plural[1]) if plural else "")


def asks_for_existence(wording: Wording) -> bool:
    """Whether "none" is a natural answer, as it is to "Are there any...?"."""
    is_yes_or_no = re.match(r"(is|are|was|were|do|does|did|has|have)\b", wording.text)
    return bool(is_yes_or_no) or says(wording, "if any|whether|are there any|check|duplicates?")


def have(number: int) -> str:
    return "has" if number == 1 else "have"
