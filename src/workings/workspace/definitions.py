"""The file of terms and approved answers that all of a workspace's analyses share."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from workings.core.errors import UsageError
from workings.core.files import read_text, write_atomically
from workings.inputs import Definitions, parse_definitions
from workings.workspace.database import Database
from workings.workspace.errors import ConflictError


class DefinitionsFile:
    """The workspace's own file, or the user's at `path`. It is read afresh at each use."""

    def __init__(self, database: Database, path: Path | None) -> None:
        self._database, self._path = database, path or database.folder / "definitions.toml"

    def text(self) -> str:
        return read_text(self._path, what="the definitions") if self._path.exists() else ""

    def read(self) -> Definitions | None:
        return parse_definitions(text) if (text := self.text()) else None

    def change(self, changed: Callable[[str], str], *, revision: str | None = None) -> str:
        """Replace the text by a function of it, unless it is no longer at this revision."""
        with self._database.transaction(writes=True):  # which only one tab or server can be in
            text = self.text()
            if revision not in (None, revision_of(text)):
                raise ConflictError(
                    "The definitions were changed meanwhile, perhaps in another tab. "
                    "Copy your changes, and open them again."
                )
            parse_definitions(text := changed(text))
            try:
                write_atomically(self._path, text)
            except UsageError as error:
                raise (error.__cause__ or error) from None  # so that a full disk is told as such
            return self.text()


def revision_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
