"""The time zone of a run's clock, which travels as the `tzinfo` of its `now`."""

import functools
import os
import warnings
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def zone_name(moment: datetime) -> str | None:
    """The IANA name of a moment's zone, or None if it has only an offset."""
    return moment.tzinfo.key if isinstance(moment.tzinfo, ZoneInfo) else None


def clock_of(moment: datetime) -> tuple[int, int, str | None]:
    """Nanoseconds since 1970, the offset in seconds, and the zone: what the guest's clock takes."""
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    nanoseconds = (moment - _EPOCH) // timedelta(microseconds=1) * 1000
    return nanoseconds, int((moment.utcoffset() or timedelta()).total_seconds()), zone_name(moment)


def in_zone(moment: datetime, name: str | None) -> datetime:
    """The same moment with a zone's rules. Unchanged if that is unknown, or has another offset."""
    if not name or moment.tzinfo is None:
        return moment
    try:
        zoned = moment.astimezone(ZoneInfo(name))
    except (LookupError, ValueError, OSError, OverflowError):
        return moment
    return zoned if zoned.utcoffset() == moment.utcoffset() else moment


def with_local_zone(moment: datetime) -> datetime:
    """Give the machine's zone to a result of `astimezone()`, which has only that day's offset.

    An offset that was written out, as in a record or `--now 2026-01-15T12:00+01:00`, stays fixed.
    """
    if not isinstance(moment.tzinfo, timezone) or str(moment.tzname()).startswith("UTC"):
        return moment
    return in_zone(moment, _local_zone_name(os.environ.get("TZ")))


@functools.lru_cache(maxsize=1)
def _local_zone_name(setting: str | None) -> str | None:
    import tzlocal

    try:
        with warnings.catch_warnings(action="ignore"):
            tzlocal.reload_localzone()
            return tzlocal.get_localzone_name()
    except (LookupError, ValueError, OSError):  # such as a TZ that spells out its own rules
        return None
