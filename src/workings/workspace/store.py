"""Analyses on disk. A file is written before the row that names it, so no row lacks its file."""

import contextlib
import functools
import json
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from workings.core.stored import from_json, to_json
from workings.core.text import printable
from workings.workspace.contents import Contents, StoredAnswer, StoredFile, Summary
from workings.workspace.database import Database, write_durably
from workings.workspace.errors import ConflictError, LimitError, NoSpaceError, NotFoundError

MOST_ANALYSES = 100_000
_RESERVE_BYTES = 2**19
_UNNAMED = "New analysis"
_LONGEST_OWN_NAME = 80
_SUMMARY = "id, name, created, updated, revision, questions, file_names"


def new_id() -> str:
    return secrets.token_hex(16)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Store:
    """A workspace's rows and files. Every call blocks, and any thread or process may make one.

    Raises:
        StorageError: The folder can't be used. So may any call.
    """

    def __init__(self, folder: Path) -> None:
        self.database = Database(folder)
        self._root, self._reserve = folder / "analyses", folder / "reserve"
        with self.database.explaining_failures():
            self._root.mkdir(mode=0o700, exist_ok=True)
        self._finish_deletions()
        self._keep_reserve()

    def create(self, name: str | None = None) -> str:
        id, time = new_id(), now()
        with self.database.transaction(writes=True) as connection:
            if connection.execute("SELECT count(*) FROM analyses").fetchone()[0] >= MOST_ANALYSES:
                raise LimitError(f"A workspace holds {MOST_ANALYSES:,} analyses. Delete some.")
            connection.execute(
                "INSERT INTO analyses VALUES (?, ?, '', ?, ?, 0, 0, 0, '[]', '')",
                (id, name, time, time),
            )
            _summarise(connection, id)
        return id

    def search(self, words: str, *, limit: int, offset: int = 0) -> tuple[list[Summary], int]:
        """The analyses that have all the words, the last changed first, and how many they are."""
        wanted = printable(words).casefold().split()
        where = " AND ".join(["instr(words, ?)"] * len(wanted)) or "1"
        with self.database.transaction() as connection:
            counted = connection.execute(f"SELECT count(*) FROM analyses WHERE {where}", wanted)
            rows = connection.execute(
                f"SELECT {_SUMMARY} FROM analyses WHERE {where} "
                "ORDER BY updated DESC, rowid DESC LIMIT ? OFFSET ?",
                (*wanted, limit, offset),
            )
            return [_summary(row) for row in rows], counted.fetchone()[0]

    def contents(self, id: str, *, views: bool = False, only: str | None = None) -> Contents:
        """All that an analysis holds. With `views`, those of its answers, or of `only` one."""
        with self.database.transaction() as connection:
            *summary, last_turn = _row(connection, id, f"{_SUMMARY}, last_turn")
            file_rows = connection.execute(
                "SELECT is_current, data FROM files WHERE analysis = ? ORDER BY place", (id,)
            ).fetchall()
            answer_rows = connection.execute(
                "SELECT is_current, data FROM answers WHERE analysis = ? ORDER BY turn, rowid",
                (id,),
            ).fetchall()
            query = "SELECT id, view FROM answers WHERE analysis = ? AND id = coalesce(?, id)"
            shown = dict(connection.execute(query, (id, only))) if views else {}
        files = [(is_on, _loaded(StoredFile, data)) for is_on, data in file_rows]
        answers = [(is_on, _loaded(StoredAnswer, data)) for is_on, data in answer_rows]
        return Contents(
            summary=_summary(summary),
            last_turn=last_turn,
            files={each.id: each for _, each in files},
            current_files=tuple(each for is_current, each in files if is_current),
            answers={each.id: each for _, each in answers},
            current={each.turn: each for is_current, each in answers if is_current},
            views=shown,
        )

    def rename(self, id: str, name: str) -> None:
        with self._changing(id) as connection:
            connection.execute("UPDATE analyses SET given_name = ? WHERE id = ?", (name, id))

    def delete(self, id: str) -> None:
        with self.lock(id):
            try:
                self._delete_rows(id, overwrites=True)
            except NoSpaceError:  # SQLite needs room even for this, and more to overwrite
                self._reserve.unlink(missing_ok=True)
                self._delete_rows(id, overwrites=False)
        shutil.rmtree(self._root / id, ignore_errors=True)
        self._keep_reserve()

    def lock(self, id: str) -> contextlib.ExitStack:
        """Take an analysis for one piece of work, against other tabs and other servers.

        The system frees the lock of a process that dies.
        """
        with self.database.transaction() as connection:
            _row(connection, id, "id")
        lock = FileLock(self._root / id / "lock", timeout=0, mode=0o600, thread_local=False)
        with self.database.explaining_failures():
            (self._root / id).mkdir(mode=0o700, exist_ok=True)
            try:
                lock.acquire()
            except Timeout:
                raise ConflictError(
                    "This analysis is still at work, perhaps in another tab. Wait for that."
                ) from None
        held = contextlib.ExitStack()
        held.callback(lock.release)
        return held

    def path_of(self, id: str, content: str, name: str) -> Path:
        return self._root / id / content / name

    def record_path(self, id: str, answer: str) -> Path:
        return self._root / id / "records" / f"{answer}.json"

    def record_bytes(self, id: str, answer: str) -> bytes:
        with self.database.explaining_failures():
            return self.record_path(id, answer).read_bytes()

    def write_content(self, id: str, name: str, source: BinaryIO) -> str:
        """Keep a file's bytes, and name their folder. Until a row names that, `tidy` removes it."""
        pieces = iter(functools.partial(source.read, 2**20), b"")
        with self.database.explaining_failures():
            write_durably(self.path_of(id, content := new_id(), name), pieces)
        return content

    def add_file(self, id: str, file: StoredFile) -> None:
        """Put a file in use, in the place of the one that it replaces."""
        with self._changing(id) as connection:
            (place,) = connection.execute(
                "SELECT coalesce((SELECT place FROM files WHERE id = ?), max(place) + 1, 0) "
                "FROM files WHERE analysis = ?",
                (file.replaces, id),
            ).fetchone()
            connection.execute("UPDATE files SET is_current = 0 WHERE id = ?", (file.replaces,))
            connection.execute(
                "INSERT INTO files VALUES (?, ?, ?, 1, ?, ?)",
                (file.id, id, place, file.name, _dumped(file)),
            )

    def remove_file(self, id: str, file: str) -> None:
        with self._changing(id) as connection:
            connection.execute("UPDATE files SET is_current = 0 WHERE id = ?", (file,))

    def add_answer(
        self, id: str, answer: StoredAnswer, *, record: str, view: dict[str, Any], is_current: bool
    ) -> None:
        with self.database.explaining_failures():
            write_durably(self.record_path(id, answer.id), iter([record.encode()]))
        with self._changing(id) as connection:
            connection.execute(
                "INSERT INTO answers VALUES (?, ?, ?, 0, ?, ?, ?)",
                (answer.id, id, answer.turn, answer.question, _dumped(answer), json.dumps(view)),
            )
            connection.execute(
                "UPDATE analyses SET last_turn = max(last_turn, ?) WHERE id = ?", (answer.turn, id)
            )
            if is_current:
                _choose(connection, id, answer)

    def choose(self, id: str, answer: StoredAnswer) -> None:
        """Make this version the current one of its turn."""
        with self._changing(id) as connection:
            _choose(connection, id, answer)

    def remove_turn(self, id: str, turn: int) -> None:
        with self._changing(id) as connection:
            connection.execute("DELETE FROM answers WHERE analysis = ? AND turn = ?", (id, turn))

    def tidy(self, id: str) -> None:
        """Remove what nothing needs, such as the remains of a crash. Hold the lock for this."""
        contents, folder = self.contents(id), self._root / id
        needed = {
            *contents.file_ids,
            *(f for each in contents.answers.values() for f in each.files),
        }
        if unused := contents.files.keys() - needed:
            with self.database.transaction(writes=True) as connection:
                connection.executemany("DELETE FROM files WHERE id = ?", [(f,) for f in unused])
        kept = {"lock", "records", *(contents.files[file].content for file in needed)}
        with self.database.explaining_failures():
            for path in folder.iterdir():
                if path.name not in kept:
                    shutil.rmtree(path, ignore_errors=True)
            for path in folder.glob("records/*.json"):
                if path.stem not in contents.answers:
                    path.unlink()

    @contextlib.contextmanager
    def _changing(self, id: str) -> Iterator[sqlite3.Connection]:
        with self.database.transaction(writes=True) as connection:
            _row(connection, id, "id")
            yield connection
            _summarise(connection, id)

    def _keep_reserve(self) -> None:
        """Hold some of the disk, so that an analysis can be deleted when the rest is full."""
        with contextlib.suppress(OSError):
            if not self._reserve.exists() or self._reserve.stat().st_size < _RESERVE_BYTES:
                self._reserve.touch(mode=0o600)
                self._reserve.write_bytes(secrets.token_bytes(_RESERVE_BYTES))

    def _delete_rows(self, id: str, *, overwrites: bool) -> None:
        with self.database.transaction(writes=True) as connection:
            connection.execute(f"PRAGMA secure_delete = {overwrites}")
            connection.execute("DELETE FROM analyses WHERE id = ?", (id,))

    def _finish_deletions(self) -> None:
        """A row is made before its folder, so a folder without one was being deleted."""
        with self.database.transaction() as connection:
            folders = list(self._root.glob("[0-9a-f]" * 32))
            ids = {id for (id,) in connection.execute("SELECT id FROM analyses")}
        for folder in folders:
            if folder.name not in ids:
                shutil.rmtree(folder, ignore_errors=True)


def _row(connection: sqlite3.Connection, id: str, columns: str) -> Any:
    row = connection.execute(f"SELECT {columns} FROM analyses WHERE id = ?", (id,)).fetchone()
    if row is None:
        raise NotFoundError("There is no such analysis. It may have been deleted.")
    return row


def _summary(row: Any) -> Summary:
    id, name, created, updated, revision, questions, file_names = row
    return Summary(
        id=id,
        name=name,
        created=created,
        updated=updated,
        revision=revision,
        questions=questions,
        file_names=json.loads(file_names),
    )


def _summarise(connection: sqlite3.Connection, id: str) -> None:
    """Bring up to date all that a list shows and searches, so that it reads one table."""

    def current(column: str, table: str, order: str) -> list[str]:
        query = f"SELECT {column} FROM {table} WHERE analysis = ? AND is_current ORDER BY {order}"
        return [text for (text,) in connection.execute(query, (id,))]

    questions, files = current("question", "answers", "turn"), current("name", "files", "place")
    (name,) = _row(connection, id, "given_name")
    if not name:
        name = printable(" ".join([*questions, *files, _UNNAMED][0].split()))
        name = name if len(name) <= _LONGEST_OWN_NAME else f"{name[: _LONGEST_OWN_NAME - 1]}…"
    words = " ".join((name, *questions, *files)).casefold()
    connection.execute(
        "UPDATE analyses SET name = ?, updated = ?, revision = revision + 1, questions = ?, "
        "file_names = ?, words = ? WHERE id = ?",
        (name, now(), len(questions), json.dumps(files), words, id),
    )


def _choose(connection: sqlite3.Connection, id: str, answer: StoredAnswer) -> None:
    connection.execute(
        "UPDATE answers SET is_current = (id = :id) "
        "WHERE analysis = :analysis AND turn = :turn AND (is_current OR id = :id)",
        {"id": answer.id, "analysis": id, "turn": answer.turn},
    )


def _dumped(record: StoredFile | StoredAnswer) -> str:
    return json.dumps(to_json(record))


def _loaded(kind: type[Any], text: str) -> Any:
    return from_json(kind, json.loads(text))
