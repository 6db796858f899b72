"""What a question's words say about a program or a query, beyond `vocabulary.py`."""

import re
from collections.abc import Sequence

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
HOLDS_A_STATISTIC = re.compile(r"av(era)?g|mean|median|max|min|est\b|high|low|rank|top")
OTHER_BOUND = {">": ">=", ">=": ">", "<": "<=", "<=": "<"}
_BOUNDS = {
    ">=": r"(at least|not? (less|fewer) than) N|N( \w+)? or (more|over|above|higher|later)",
    "<=": r"(at most|up to|not? more than) N|N( \w+)? or (less|fewer|under|below|earlier)",
    ">": r"(?<!no )(?<!not )((more|greater|higher|larger|older) than|over|above) N",
    "<": r"(?<!no )(?<!not )((less|fewer|lower|smaller|younger) than|under|below) N",
}
_MONTHS = words_of(
    "january february march april may june july august september october november december"
)
_PERIOD = re.compile(
    rf"\b(?:in|for|during)(?: ({'|'.join(_MONTHS)})\b)?( (?:19|20)\d\d\b(?![-/]))?"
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


def names_category(wording: Wording, value: str, names: set[str]) -> bool:
    """Whether it names a cell's text, which is not also among the data's own `names`."""
    text = " ".join(value.casefold().split())
    return (
        len(text) > 2
        and not text[0].isdigit()
        and text in wording.text
        and singular(text) not in names | GENERAL_WORDS
        and says(wording, f"{re.escape(text)}(s|a?n)?")
    )


def period_said(wording: Wording, written: str) -> tuple[str, dict[str, int]]:
    """Its words for one year or month that is not in the `written` text, and their numbers."""
    found = [each for each in _PERIOD.finditer(wording.text) if any(each.groups())]
    if len(found) != 1 or len(set(wording.years)) > 1 or says(wording, EXCLUDES):
        return "", {}
    month, year = found[0].groups()
    if any(part.strip() in written.casefold() for part in (month, year) if part):
        return "", {}
    parts = {"year": year and int(year), "month": month and _MONTHS.index(month) + 1}
    return found[0][0], {part: number for part, number in parts.items() if number}


def bound_said(wording: Wording, number: str, sign: str) -> str:
    """Its words for that bound, such as "at least 3", if it gives the number no other bound."""
    text = re.sub(r"(?<=\d),(?=\d{3})|[$€£]", "", wording.text)
    figure = re.escape(number.replace("_", "")) + r"(?![.,]?\d)"
    said = {
        each: found[0]
        for each, form in _BOUNDS.items()
        if (found := re.search(rf"\b(?:{form.replace('N', figure)})", text))
    }
    return said[sign] if list(said) == [sign] else ""


def end_said(wording: Wording, measures: Sequence[str], *, is_count: bool) -> tuple[str, bool]:
    """Its word for one end of an order by these columns, if any, and whether it is the top."""
    words = {word for measure in measures for word in words_of(measure)}
    if "age" in words:
        ends = f"oldest|eldest|{HIGH}", f"youngest|{LOW}"
    elif words & {"birth", "born", "birthday", "birthdate", "dob"}:
        ends = "youngest|latest", "oldest|eldest|earliest"
    elif is_count or any(mentions(wording, measure) for measure in measures):
        ends = HIGH, LOW
    else:  # "the most efficient" may be the least of something, but these leave no doubt
        amounts = r" (total )?(revenue|sales|turnover|spend\w*|costs?|income|amount|value|price)"
        ends = f"(highest|largest|biggest|most){amounts}", f"(lowest|smallest|least){amounts}"
    high, low = (found_in(wording, end) for end in ends)
    is_clear = bool(high) != bool(low) and not words & {"rank", "position", "place", "priority"}
    return (high or low, bool(high)) if is_clear else ("", False)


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
