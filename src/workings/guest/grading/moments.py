"""Dates and times of day in text."""

import contextlib
import re
from datetime import date, datetime, time

_CLOCK = re.compile(r"(\d\d?)(?::(\d\d)(?::(\d\d))?)? ?(?:([ap])\.? ?m\.?)?", re.ASCII)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def read_date(text: str) -> datetime | None:
    """Read a date, taking 03/04/2021 as 4 March. Without a time, it is at midnight."""
    if not 8 <= len(text) <= 40 or not re.search(r"\d{4}", text):
        return None
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(text)
    text = re.sub(r"^[a-z]+day,? |(?<=\d)(?:st|nd|rd|th)\b| of\b", "", text.lower())
    parts = re.fullmatch(r"(\w+)(/|-|\.|\.? )(\w+)(?:\2|\.?,? )(\d+)", text, re.ASCII)
    if not parts:
        return None
    first, second, last = parts[1], parts[3], parts[4]
    if first[:3] in _MONTHS:
        orders = [(last, str(_MONTHS.index(first[:3]) + 1), second)]
    elif second[:3] in _MONTHS:
        orders = [(last, str(_MONTHS.index(second[:3]) + 1), first)]
    elif " " in text:
        return None
    else:
        orders = [(first, second, last), (last, first, second), (last, second, first)]
    for year, month, day in orders:
        with contextlib.suppress(ValueError, OverflowError):
            if len(year) == 4:
                return datetime.combine(date(int(year), int(month), int(day)), time())
    return None


def read_time(text: str) -> time | None:
    """Read a time of day, such as "9:05 P.M." or "21:05"."""
    found = _CLOCK.fullmatch({"noon": "12 pm", "midnight": "12 am"}.get(text.lower(), text.lower()))
    if not found or not (found[2] or found[4]):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if found[4] and hour <= 12:
        hour = hour % 12 + (12 if found[4] == "p" else 0)
    return time(hour, minute, second) if hour < 24 and minute < 60 and second < 60 else None
