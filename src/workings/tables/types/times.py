"""Times of day, and their zones."""

import re
from functools import lru_cache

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
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([ap]\.?m\.?)? ?"
    rf"(?:({'|'.join(_ZONES)})|(?:(?:utc|gmt) ?|(?=[-+]\d\d))([-+])(\d\d?)(?::?(\d\d))?)?",
    re.IGNORECASE,
)
_MICROSECONDS_A_MINUTE = 60 * 10**6
_SHORTEST_SEASON = 60 * 86_400 * 10**6


@lru_cache(maxsize=2**17)
def parse_clock(text: str) -> tuple[int, int | None] | None:
    """Microseconds since midnight, and the zone's offset in minutes if there is one."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    fraction, half, zone, sign, hours, minutes = found.groups()[3:]
    if hour > (12 if half else 23) or minute > 59 or second > 59:
        return None
    if half:
        hour = hour % 12 + 12 * (half[0] in "pP")
    offset = _ZONES[zone.casefold()] if zone else None
    if sign:
        offset = int(sign + hours) * 60 + int(sign + (minutes or "0"))
    micro = int((fraction or "").ljust(6, "0")[:6])
    return (hour * 3600 + minute * 60 + second) * 10**6 + micro, offset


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
