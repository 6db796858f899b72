"""PostgreSQL, which programs reach through a tool on the host, so that no credential goes to them.

Each statement gets a connection of its own and a read-only transaction that is never committed,
so nothing that one does can last or loosen the next. It is run as a cursor through the extended
protocol, which makes the server itself refuse anything but a single query.
"""

import asyncio
import contextlib
import datetime
import functools
import re
import sys
import threading
from collections.abc import AsyncIterator, Mapping
from decimal import Decimal
from typing import Any

from workings.core.errors import UnavailableError, UsageError, WorkingsError, import_extra
from workings.core.loop import run_sync
from workings.core.tools import Tool
from workings.inputs.databases.schema import QueryError, Relation, read_schema
from workings.inputs.prelude.builder import POSTGRES_TOOL
from workings.tools import ToolError

MAX_ROWS = 100_000
MAX_MB = 32
_CONNECT_SECONDS = 10
_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_INSISTS = re.compile(r"(?<=[?&])allow_privileged=(true|false)(&|$)")
_IS_QUERY = re.compile(r"(?is)(?:[\s(]|--[^\n]*+|/\*.*?\*/)*+(select|with|values|table)\b")
_PLAIN = (bool, int, float, str, bytes, Decimal, datetime.date, datetime.time, datetime.timedelta)
_POWERS = """
    SELECT current_database(), EXISTS (
        SELECT FROM pg_catalog.pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER') AND (
            rolsuper OR rolcreaterole OR rolreplication OR rolbypassrls OR rolname IN (
                'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program',
                'pg_signal_backend')))"""
# The driver's own words can quote any part of a URL, so only ours are shown.
_REFUSALS = {
    "password": "PostgreSQL refused the password, or wanted one. Check the URL, or set PGPASSWORD.",
    r'role ".*" (does not exist|is not permitted)': "PostgreSQL has no such role. Check the URL.",
    r'database ".*" does not exist': "PostgreSQL has no such database. Check the URL.",
    "pg_hba|authentication|permission denied": "PostgreSQL refused this role. Check its grants.",
    "invalid|missing|extra key|unexpected (spaces|character)|IPv6 host": (
        "The PostgreSQL URL is malformed. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with signs such as @ and / in the password percent-encoded."
    ),
}


def is_postgres_url(text: str) -> bool:
    return bool(_SCHEME.match(text))


class Server:
    """A PostgreSQL database. The URL never leaves this object but for the driver."""

    def __init__(self, url: str) -> None:
        self._psycopg = import_extra("psycopg", extra="postgres", purpose="PostgreSQL")
        self._insists = any(found[1] == "true" for found in _INSISTS.finditer(url))
        url = _SCHEME.sub("postgresql://", url, count=1)
        self._url = _INSISTS.sub("", url).rstrip("?&")

    def survey(self, seconds: float) -> tuple[str, tuple[Relation, ...]]:
        """Refuse a privileged role, and return the database's name and schema."""

        def fetch(sql: str) -> list[list[Any]]:
            return list(run_sync(self.query(sql, None, max(seconds, 5)))["rows"])

        try:
            ((name, is_privileged),) = fetch(_POWERS)
            if is_privileged and not self._insists:
                raise UsageError(
                    "This PostgreSQL role is privileged, so even a read-only query could reach "
                    "beyond your tables. Use a role that can only SELECT; or, to insist, add "
                    "allow_privileged=true to the URL's parameters, as in ...?allow_privileged=true"
                )
            return name, read_schema("postgresql", fetch).relations
        except QueryError as error:
            raise UsageError(f"Can't read the database's schema. {error}") from None

    async def query(self, sql: str, parameters: Any, seconds: float) -> dict[str, Any]:
        """Return the whole result of one query, as its columns and rows.

        Raises:
            QueryError: It failed, or was over a limit.
            WorkingsError: The server can't be reached.
        """
        if not _IS_QUERY.match(sql):
            raise QueryError("PermissionError: The database is read-only. Write one SELECT.")
        querying = self._query(sql, parameters, seconds)
        if sys.platform != "win32":
            return await querying
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(querying, _own_loop()))

    async def _query(self, sql: str, parameters: Any, seconds: float) -> dict[str, Any]:
        too_slow = f"TimeoutError: The query ran for over {seconds:.3g} seconds."
        async with self._transaction(seconds) as connection:
            try:
                async with asyncio.timeout(seconds + 1):  # a query can lift the server's limit
                    return await _fetch(connection, sql, parameters)
            except (TimeoutError, self._psycopg.errors.QueryCanceled):
                raise QueryError(too_slow) from None
            except (self._psycopg.Error, TypeError, ValueError) as error:
                if connection.broken and not getattr(error, "sqlstate", None):
                    raise UnavailableError("The connection to PostgreSQL was lost.") from None
                raise QueryError(_explained(error)) from None

    @contextlib.asynccontextmanager
    async def _transaction(self, seconds: float) -> AsyncIterator[Any]:
        from workings.inputs.databases.postgres_times import STYLES, keep_times_exact

        connection = await self._connect()
        try:
            keep_times_exact(connection)
            try:
                await connection.set_read_only(True)
                await connection.execute(
                    f"SET LOCAL statement_timeout = {max(int(seconds * 1000), 1)};"
                    f"SET LOCAL cursor_tuple_fraction = 1; {STYLES}"
                )
            except self._psycopg.Error:
                raise UnavailableError("The connection to PostgreSQL was lost.") from None
            yield connection
        finally:
            await connection.close()

    async def _connect(self) -> Any:
        try:
            return await self._psycopg.AsyncConnection.connect(
                self._url,
                connect_timeout=_CONNECT_SECONDS,
                fallback_application_name="workings",
                client_encoding="utf8",  # else a SQL_ASCII database's text would come as bytes
            )
        except (self._psycopg.Error, ValueError) as error:
            said = str(error)
        for sign, message in _REFUSALS.items():
            if re.search(sign, said):
                raise UsageError(message)
        raise UnavailableError(
            "Can't reach PostgreSQL. Check that it is running, and the URL's host and port."
        )


class Line:
    """One program's way to the server, with the time that its queries may take in all."""

    def __init__(self, server: Server, seconds: float) -> None:
        self._server, self._seconds = server, seconds
        self._left = seconds
        self._outage: WorkingsError | None = None
        self.tool = Tool(
            name=POSTGRES_TOOL,
            signature="(sql: str, parameters: list | dict | None) -> dict",
            description="Run one query in PostgreSQL, and return its columns and rows.",
            call=self._call,
        )

    def end_run(self) -> None:
        """Renew the time, and raise any failure of the server, which is not the program's."""
        outage, self._outage, self._left = self._outage, None, self._seconds
        if outage:
            raise outage

    async def _call(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if kwargs or len(args) != 2 or not isinstance(args[0], str):
            raise ToolError("TypeError: query takes the text of one SELECT, and its parameters.")
        if self._left <= 0:
            raise ToolError(f"TimeoutError: The queries ran for over {self._seconds:g} seconds.")
        started = asyncio.get_running_loop().time()
        try:
            return await self._server.query(args[0], args[1] or None, self._left)
        except QueryError as error:
            raise ToolError(str(error)) from None
        except WorkingsError as error:
            self._outage, self._left = error, 0
            raise ToolError("The database can't be reached.") from None
        finally:
            self._left -= asyncio.get_running_loop().time() - started


@functools.cache
def _own_loop() -> asyncio.AbstractEventLoop:
    """psycopg can't use Windows' usual event loop, and subprocesses can use no other."""
    loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="workings-postgres", daemon=True).start()
    return loop


async def _fetch(connection: Any, sql: str, parameters: Any) -> dict[str, Any]:
    async with connection.cursor("result", scrollable=False) as declared:
        await declared.execute(sql, parameters)
        columns = [column.name for column in declared.description or ()]
        rows: list[list[Any]] = []
        size = 0
        # Row by row, so that the limit is met before the memory is spent.
        stream = connection.cursor().stream(f"FETCH {MAX_ROWS + 1} FROM result")
        async with contextlib.aclosing(stream):
            async for row in stream:
                rows.append([_plain(cell) for cell in row])
                size += len(str(row))
                if len(rows) > MAX_ROWS or size > MAX_MB * 2**20:
                    raise QueryError(
                        f"OverflowError: The query gives over {MAX_ROWS:,} rows or {MAX_MB} MB. "
                        "Aggregate them in SQL."
                    )
    return {"columns": columns, "rows": rows}


def _plain(cell: Any) -> Any:
    if isinstance(cell, list | tuple):
        return [_plain(each) for each in cell]
    return cell if cell is None or isinstance(cell, (*_PLAIN, dict)) else str(cell)


def _explained(error: Exception) -> str:
    said = getattr(error, "diag", None)
    message = getattr(said, "message_primary", None) or str(error)
    if "multiple commands" in message:
        return "SyntaxError: Write one statement at a time."
    if re.search("read-only|data-modifying|permission denied", message):
        return f"PermissionError: {message}"
    return f"{type(error).__name__}: {message}. {getattr(said, 'message_hint', None) or ''}".strip()
