"""Times of day, and their zones."""

import re

import numpy as np
from numpy.typing import NDArray

# Minutes east of UTC. IST is left out, as India, Ireland and Israel all write it.
_ZONES = {
    name: hours * 60
    for hours, names in {
        -10: "hst", -9: "akst", -8: "akdt pst", -7: "pdt mst", -6: "mdt cst", -5: "cdt est",
        -4: "edt", 0: "z utc gmt wet", 1: "bst west cet mez", 2: "cest mesz eet", 3: "eest msk",
        8: "sgt hkt awst", 9: "jst kst", 10: "aest", 11: "aedt", 12: "nzst", 13: "nzdt",
    }.items()
    for name in names.split()
}  # fmt: skip
_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r" ?(?P<half>[ap]\.?m\.?)? ?"
    rf"(?P<zone>{'|'.join(_ZONES)}|(?:(?:utc|gmt) ?|(?=[-+]\d\d))[-+]\d\d?(?::?\d\d)?|)",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"([-+])(\d\d?)(?::?(\d\d))?$")
_MICROSECONDS_A_MINUTE = 60 * 10**6
_SHORTEST_SEASON = 60 * 86_400 * 10**6


def find_clock(text: str) -> re.Match[str] | None:
    """The time of day with which a date ends, if it has one."""
    colon = text.find(":")
    if colon < 8:
        return None
    start = colon - 1 - text[colon - 2].isdigit()
    return _CLOCK.fullmatch(text, start) if text[start - 1] in " T" else None


def split_clock(text: str) -> tuple[str, int, str]:
    """The day's text, microseconds since midnight, and the zone's text."""
    if not (clock := find_clock(text)):
        return text, 0, ""
    hour, minute, second = (int(part or 0) for part in clock.group("hour", "minute", "second"))
    if hour > (12 if clock["half"] else 23) or minute > 59 or second > 59:
        return text, 0, ""
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"][0] in "pP")
    micro = int((clock["fraction"] or "").ljust(6, "0")[:6])
    day = text[: clock.start() - 1].rstrip(", ")
    return day, (hour * 3600 + minute * 60 + second) * 10**6 + micro, clock["zone"]


def offset_of(zone: str) -> int:
    """A zone's minutes east of UTC; none for no zone."""
    if found := _OFFSET.search(zone):
        return int(found[1] + found[2]) * 60 + int(found[1] + (found[3] or "0"))
    return _ZONES.get(zone.casefold(), 0)


def in_utc(times: NDArray[np.int64], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Times in microseconds, each moved by its offset in minutes."""
    return times - offsets * _MICROSECONDS_A_MINUTE


def is_summer_time(
    times: NDArray[np.int64], offsets: NDArray[np.int64], *, by_calendar: bool
) -> bool:
    """Whether the offsets are one place's: an hour apart, and changing only with the seasons."""
    if np.diff(np.unique(offsets)).tolist() != [60]:
        return False
    instants = in_utc(times, offsets)
    order = np.argsort(instants)
    changes = np.flatnonzero(np.diff(offsets[order]))
    # The longest that each season between two changes can have lasted.
    seasons = instants[order][changes[1:] + 1] - instants[order][changes[:-1]]
    if not (seasons >= _SHORTEST_SEASON).all():
        return False
    before, after = instants[order][changes], instants[order][changes + 1]
    return not by_calendar or (_in_season(times, offsets) and _over_a_weekend(before, after))


def _in_season(times: NDArray[np.int64], offsets: NDArray[np.int64]) -> bool:
    """Whether summer and winter time fall in months in which some country keeps them."""
    moments = times.view("datetime64[us]")
    days = (moments - moments.astype("datetime64[Y]")) // np.timedelta64(1, "D")
    summer, winter = days[offsets == offsets.max()], days[offsets == offsets.min()]
    if _within(summer, 64, 312).all() and not _within(winter, 98, 265).any():
        return True
    may_be_south = not -120 < offsets.min() < 480
    return bool(
        may_be_south and not _within(summer, 100, 242).any() and _within(winter, 44, 312).all()
    )


def _within(days: NDArray[np.int64], first: int, last: int) -> NDArray[np.bool_]:
    return (days >= first) & (days <= last)


def _over_a_weekend(before: NDArray[np.int64], after: NDArray[np.int64]) -> bool:
    """Whether each span has a moment from Thursday evening to Sunday noon, when clocks change."""
    hour, week = 60 * _MICROSECONDS_A_MINUTE, 168
    start = (before // hour - 21) % week  # 1970 began on a Thursday
    return bool(((start <= 63) | (start + (after - before) // hour + 1 >= week)).all())
