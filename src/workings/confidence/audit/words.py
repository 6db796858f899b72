"""What a question's words say about the choices in a program or a query."""

import re
from collections.abc import Sequence

from workings.confidence.audit.vocabulary import entity_of, singular, words_of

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
_ROWS = "(rows|records|entries|lines|times)"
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


class Wording:
    """The choices that a question's own words settle."""

    def __init__(self, question: str) -> None:
        self.text = " ".join(question[:4000].casefold().split())

    @property
    def counted(self) -> list[str]:
        """The words that could name what it counts, in the singular, nearest first."""
        found = re.search(
            r"\b(?:how many|number of|count of|count the)((?: [\w-]+){1,4}?)"
            r"(?= (?:are|is|were|was|have|has|had|do|does|did|in|of|with|who|that|by|for|from|per"
            r"|at|on|\w+ed)\b|\W*$|[^\w -])",
            self.text,
        )
        words = found[1].split() if found else []
        # The verb that ends the noun may be any word, as in "customers bought".
        plural = [word == "people" or singular(word) != word for word in words]
        end = next((n for n in range(1, len(words)) if plural[n - 1] and not plural[n]), None)
        return [singular(word) for word in reversed(words[:end])]

    @property
    def years(self) -> list[int]:
        return [int(year) for year in re.findall(r"(?<![\d.,])(?:19|20)\d\d(?!\d)", self.text)]

    @property
    def wants_distinct(self) -> bool:
        return says(self, "distinct|different|unique")

    @property
    def keeps_repeats(self) -> bool:
        return says(self, r"(including|with|keep\w*) duplicates")

    @property
    def counts_every_row(self) -> bool:
        """Whether a count or a list may be of rows. "How many orders are in the lines?" is not."""
        place = rf"\b(in|from|among|across)( the| our| these)? {_ROWS}\b"
        text = re.sub(place, "", self.text) if self.counted else self.text
        return self.keeps_repeats or bool(re.search(rf"\b{_ROWS}\b", text))

    def settles_repeats(self, *, is_added_up: bool) -> bool:
        """Whether repeated rows are meant to count. To speak of rows doesn't settle that for a sum.

        A program may count by adding up ones, so a question that only counts rows does settle it.
        """
        if self.keeps_repeats or says(self, r"duplicat\w+|repeat\w*"):
            return True
        counting = r"how many|(number|count|share|percent\w*|proportion|fraction) of|count|most"
        counts_rows = says(
            self, rf"({counting}|fewest)( (?!(in|on|from|across)\b)[\w-]+){{0,3}} {_ROWS}"
        )
        also_adds = says(
            self,
            r"(^|and |with |(?<=[,.?] ))((what|is|are|was|give|show|the|their) )*"
            r"(total|sum|average|mean|how much)"
            rf"(?! (number|count|{_ROWS}|of \W?\d|above|over|below|under)\b)",
        )
        return self.counts_every_row and (not is_added_up or (counts_rows and not also_adds))

    @property
    def settles_blanks(self) -> bool:
        return says(self, r"missing|blanks?|nulls?|nans?|empty|known|non-null|n/a")

    @property
    def settles_spelling(self) -> bool:
        return says(self, r"exactly|case[- ]sensitive|as (written|spelt|spelled|typed)")

    @property
    def spans_years(self) -> bool:
        """Whether it wants the same month of several years together."""
        return says(
            self,
            r"(all|every|any|each|both)( the)? years?|across|over the years|seasonal\w*|typical\w*"
            r"|calendar month|month of the year|regardless of|born|birthdays?|usually|tends?",
        )

    @property
    def wants_mean_of_means(self) -> bool:
        return says(
            self,
            r"(average|mean) of( \S+){0,4} (averages?|means?)|unweighted|macro|(average|mean) "
            r"(daily|weekly|monthly|yearly|annual)|(daily|weekly|monthly|yearly) (average|mean)s?",
        )

    @property
    def wants_the_whole(self) -> bool:
        return says(self, "overall|in total|aggregate|combined|blended|as a whole")

    @property
    def counts_them_all(self) -> bool:
        """Whether it asks how many there are, with no condition."""
        return says(self, r"how many \w+ (are there|do we have|in (all|total))( in \w+)?(?=\W*$)")

    @property
    def wants_whole_number(self) -> bool:
        return says(self, r"whole|full|complete|integer|round\w* down|floor|decades?|remainder")

    @property
    def wants_ratio(self) -> bool:
        return says(self, r"percent\w*|share|ratio|rate|proportion|fraction|average|mean|per")

    @property
    def wants_by_time(self) -> bool:
        """Whether it asks for the first or the last in time."""
        changes = r"change[ds]?|gr[eo]w\w*|rise|rose|f[ae]ll|(in|de)crease[ds]?|start|end"
        return self.wants_latest or says(self, f"first|earliest|oldest|opening|{changes}")

    @property
    def wants_latest(self) -> bool:
        return says(self, "last|latest|recent(ly)?|newest|current(ly)?|final|closing")

    def includes_day(self, day: int) -> bool:
        """Whether it names this day of a month as the end of a range."""
        to = r"to|through|thru|until|and"
        names_it = says(self, rf"({to})( the| \w+| [\d-]+-)? ?0?{day}(st|nd|rd|th)?")
        return names_it and not says(self, "exclusive|excluding|not including")

    @property
    def settles_order(self) -> bool:
        """Whether it accepts the file's own order, or any of several."""
        return says(
            self,
            r"(first|last|top)( \w+)? (rows?|lines?|records?|entr(y|ies))|in the (file|list)"
            r"|ties?|tied|any one|an example|sample|listed|appears?",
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


def goes_beyond_period(rows_in_period: int, rows: int) -> bool:
    """Whether the data is plainly more than that period. A month's export may have a few strays."""
    return rows_in_period < 0.9 * rows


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


def chosen_noun(wording: Wording) -> str:
    """What it asks to have picked, in the singular: `region` for "Which two regions sold...?"."""
    found = re.search(
        r"(?:^what|\bwhich)(?: (?:\d+|two|three|four|five|ten))? (?!(?:is|are|was|were|of)\b)(\w+)",
        wording.text,
    )
    return singular(found[1]) if found else ""


def averaged_noun(wording: Wording) -> str:
    """What an average is taken over: `order` for "the average order value" or "...per order"."""
    found = re.search(
        r"\b(?:average|mean|median) (?:(\w+) (?:value|total|size)\b|(?:\w+ ){1,3}per (\w+))",
        wording.text,
    )
    return singular(found[1] or found[2]) if found else ""


def ranks_by_total(wording: Wording, measure: str) -> bool:
    """Whether its "most" or "highest" is of something that adds up, unlike "most expensive"."""
    own = "|".join(map(re.escape, terms_of(measure)))
    amounts = "total|revenue|sales|turnover|money|profit|spend\\w*|volume|units"
    return says(
        wording, rf"({HIGH}|{LOW}) ({amounts})|(?<!at )(most|fewest|least)( ({own})s?|\W*$)"
    )


def names_column(wording: Wording, name: str) -> bool:
    """Whether it has all the words of a column's name, together."""
    return f" {' '.join(terms_of(name))} " in f" {' '.join(terms_of(wording.text))} "


def asks_for_existence(wording: Wording) -> bool:
    """Whether "none" is a natural answer, as it is to "Are there any...?"."""
    is_yes_or_no = re.match(r"(is|are|was|were|do|does|did|has|have)\b", wording.text)
    return bool(is_yes_or_no) or says(wording, "if any|whether|are there any|check|duplicates?")
