"""What a question's words say about a query, beyond `vocabulary.py`."""

import re

from workings.confidence.audit.vocabulary import Wording, entity_of, singular, words_of

HIGH = r"highest|largest|biggest|greatest|longest|heaviest|maximum|latest|(?<!at )most"
LOW = r"lowest|smallest|shortest|lightest|minimum|cheapest|earliest|fewest|(?<!at )least"
EXCLUDES = r"not|no|except|exclud\w+|other than|without|leav\w+"
ASKS_FOR_EACH = (
    r"each|every|per|by|across|different|respective\w*|breakdown|distribution|versus|vs|between"
    r"|compar\w+|split|over time|(hour|dai|week|month|quarter|year)ly"
)
# Columns and categories have these names, but a question that says them seldom means those.
GENERAL_WORDS = frozenset(
    words_of(
        "yes all other none new the and for not one from per list show name number count amount "
        "value total average mean sum date day week month quarter year time type detail data "
        "description result order rank share rate percent percentage first last most maximum "
        "minimum highest lowest max min top cost"
    )
)
_ASKED = re.compile(
    r"(?:what (?:is|are|was|were)|(?:please )?(?:list|show|find|give|return|get|tell)(?: me)?)"
    r"(?: all)? (?:the )?([a-z, ]+?)"
    r"(?: (?:of|for|in|from|by|with|that|who|which|where|whose|when|on|at|to|per|between|\w+ed"
    r"|\w+ing|across|among|is|are)\b|[.?]|$)"
)


def found_in(wording: Wording, pattern: str) -> str:
    """The question's first words that match, or nothing."""
    found = re.search(rf"\b(?:{pattern})\b", wording.text)
    return found[0] if found else ""


def says(wording: Wording, pattern: str) -> bool:
    return bool(found_in(wording, pattern))


def terms_of(text: str) -> list[str]:
    """The words of a name or a sentence, in the singular."""
    return [singular(word) for word in words_of(text)]


def asked_items(wording: Wording) -> list[str]:
    """What it opens by asking for: `id`, `name` and `age` in "List the id, name and age of..."."""
    found = _ASKED.match(wording.text)
    return [each for each in re.split(r" ?,(?: and)? | and ", found[1]) if each] if found else []


def mentions(wording: Wording, name: str) -> bool:
    """Whether the question speaks of what a table or column holds."""
    return entity_of(name) in terms_of(wording.text)


def counted_noun(wording: Wording) -> str:
    """What it counts, in the singular: `order` for "How many large orders contain...?"."""
    plural = re.search(r"\b(?:how many|number of)(?: \w+){0,2}? (\w{3,}s)\b", wording.text)
    has_clause = {"whose", "which", "where"}.intersection(wording.counted)
    nouns = () if has_clause else wording.counted
    return next(iter(nouns), singular(plural[1]) if plural else "")


def asks_for_existence(wording: Wording) -> bool:
    """Whether "none" is a natural answer, as it is to "Are there any...?"."""
    is_yes_or_no = re.match(r"(is|are|was|were|do|does|did|has|have)\b", wording.text)
    return bool(is_yes_or_no) or says(wording, "if any|whether|are there any|check|duplicates?")


def have(number: int) -> str:
    return "has" if number == 1 else "have"
