"""PostgreSQL's dates and intervals. One that Python has no equal of stays the server's text."""

import contextlib
from typing import Any

import psycopg
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Loader
from psycopg.pq import Format

# The driver reads no others. The order of day and month in a query's own dates stays as it is set.
STYLES = "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres"


def keep_times_exact(context: AdaptContext) -> None:
    """Read times in this way through a connection or a cursor."""
    for name in ("date", "time", "timetz", "timestamp", "timestamptz", "interval"):
        context.adapters.register_loader(name, _TimeOrText)


class _TimeOrText(Loader):
    def __init__(self, oid: int, context: AdaptContext | None = None) -> None:
        super().__init__(oid, context)
        usual = psycopg.adapters.get_loader(oid, Format.TEXT)
        assert usual
        self._usual = usual(oid, context)

    def load(self, data: Buffer) -> Any:
        text = bytes(data).decode()
        if "mon" not in text and "year" not in text:  # the driver would count 30 and 365 days
            with contextlib.suppress(psycopg.DataError):  # such as 'infinity'
                return self._usual.load(data)
        return text
