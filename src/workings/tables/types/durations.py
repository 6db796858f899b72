"""Lengths of time, such as 31:30:00, told from times of day."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workings.tables import cells

_DURATION = re.compile(
    r"(?:(-?\d{1,5}) days?,? \+?|(-))?(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(?:[.,](\d{1,9}))?"
)
_LENGTH = re.compile(
    r"duration|dauer|dur[ée]e|duraci|elapsed|length|worked|overtime|spent|total time|runtime", re.I
)
_IN_HOURS = re.compile(r"h:mm|(?<![a-z])(?:hours|hrs|stunden|heures|horas|worked|overtime)", re.I)
_IN_MINUTES = re.compile(
    r"(?<!:)(?<!:m)m:ss|(?<![a-z])(?:min|mins|minutes|pace|lap)(?![a-z])", re.I
)
_OF_DAY = re.compile(r"start|end|begin|open|clos|from|until|arriv|depart", re.I)


class Durations(NamedTuple):
    """`values` is None where the cells are durations, but could be in hours or in minutes."""

    values: NDArray[Any] | None
    why: str


def looks_like_duration(cell: str) -> bool:
    return ":" in cell and bool(_DURATION.fullmatch(cell))


def read_durations(name: str, column: cells.Column) -> Durations | None:
    """The column as lengths of time, if it all fits and something says that it is no clock."""
    is_named = bool(_LENGTH.search(name) or _IN_HOURS.search(name) or _IN_MINUTES.search(name))
    is_named = is_named and not _OF_DAY.search(name)
    is_stored = not cells.is_packed(column) and cells.Elapsed in set(map(type, column))
    # Timetables write 25:10:00 for the small hours, so a long one alone settles nothing.
    has_days = any("day" in cell for cell in cells.spread(column))
    if not (is_named or is_stored or has_days):
        return None
    codes, texts = cells.distinct(column)
    parts = [_DURATION.fullmatch("0:00:00" if text == "0" else text) for text in texts]
    if not all(part or cells.is_missing(text) for part, text in zip(parts, texts, strict=True)):
        return None
    is_short = any(part and not part[5] for part in parts)
    in_minutes = bool(_IN_MINUTES.search(name)) or any(p and p[6] and not p[5] for p in parts)
    if is_short and not (in_minutes or is_stored or _IN_HOURS.search(name)):
        return Durations(None, "could be hours and minutes, or minutes and seconds")
    lengths = [_microseconds(part, in_minutes) if part else "NaT" for part in parts]
    why = "the cells are durations" if is_stored or has_days else "its name says so"
    return Durations(np.array(lengths, "timedelta64[us]")[codes], why)


def _microseconds(parts: re.Match[str], in_minutes: bool) -> int:
    days, minus, first, second, third, fraction = parts.groups()
    seconds = int(first) * 60 + int(second)
    if third or not in_minutes:
        seconds = seconds * 60 + int(third or 0)
    length = seconds * 10**6 + int((fraction or "").ljust(6, "0")[:6])
    return int(days or 0) * 86_400 * 10**6 + (-length if minus else length)
