"""A document's text, cut into passages that can each be shown alone."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from workings.core.errors import UsageError

# A line of text, after the number of its page, paragraph or line. Headings and tables are Markdown.
Line: TypeAlias = tuple[int, str]

MAX_CHARACTERS = 10_000_000
_SHORTEST, _LONGEST = 500, 1000  # characters
_LONGEST_LEAD = 300
_HEADING = re.compile(r"#{1,6} ")


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    """Some lines, from the `first` to the `last` page, paragraph or line.

    Attributes:
        lead: The heading that they are under, and the header of a table that they continue.
    """

    first: int
    last: int
    text: str
    lead: str = ""


def split(lines: Iterable[Line], *, by_page: bool) -> tuple[Passage, ...]:
    """Cut at pages and headings, and otherwise between paragraphs where that is possible."""
    passages: list[Passage] = []
    held: list[Line] = []
    heading = header = lead = ""
    size = 0

    def finish() -> None:
        if filled := [number for number, text in held if text.strip()]:
            text = "\n".join(text for _, text in held).strip("\n")
            passages.append(Passage(first=filled[0], last=filled[-1], text=text, lead=lead))
        held.clear()

    for number, text in _wrapped(lines):
        is_heading, is_row = bool(_HEADING.match(text)), text.startswith("|")
        is_new_page = by_page and bool(held) and number != held[-1][0]
        is_break = not text.strip() or (is_row and not header)
        is_full = size + len(text) > (_SHORTEST if is_break else _LONGEST)
        if is_new_page or is_full or (is_heading and size > len(heading)):
            finish()
            above = ("" if is_heading else heading, header if is_row else "")
            size, lead = 0, "\n".join(part[:_LONGEST_LEAD] for part in above if part)
        heading = text if is_heading else heading
        header = (header or text) if is_row else ""
        held.append((number, text))
        size += len(text)
    finish()
    return tuple(passages)


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UsageError(f"it has over {MAX_CHARACTERS:,} characters. Save the part that matters.")


def table_row(cells: Iterable[str]) -> str:
    """A row of a table as a line of Markdown."""
    return "| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |"


def _wrapped(lines: Iterable[Line]) -> Iterator[Line]:
    for number, text in lines:
        is_long = len(text) > _LONGEST
        for part in textwrap.wrap(text, _LONGEST, break_on_hyphens=False) if is_long else [text]:
            yield number, part.rstrip()
