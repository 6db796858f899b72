"""Finding the Python that a model ran through a shell. Nothing here runs a command."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Mapping
from typing import Any

from workings.core.syntax import MAX_CHARACTERS

_HERE_DOCUMENT = re.compile(
    r"""<<-?[ \t]*(['"]?)(\w+)\1(?P<rest>[^\n]*)\n(?P<text>.*?)^[ \t]*\2[ \t]*$""", re.S | re.M
)
_PYTHON = re.compile(r"(.*/)?python[\d.]*")
_SEPARATORS = ";|&\n"


class Shell:
    """Follows the files that the model writes, so as to know what `python FILE` runs."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}

    def edit(self, command: Mapping[str, Any]) -> None:
        """Apply a command of the file editor."""
        name = posixpath.basename(command.get("path", ""))
        if command.get("command") == "create":
            self._files[name] = command.get("file_text", "")
        elif command.get("command") == "str_replace" and name in self._files:
            old, new = command["old_str"], command.get("new_str", "")
            self._files[name] = self._files[name].replace(old, new, 1)

    def scripts_in(self, line: str) -> list[str]:
        """The Python programs that a command line runs, from a here-document, `-c` or a file."""
        texts: dict[str, str] = {}

        def set_aside(found: re.Match[str]) -> str:
            texts[key := f"\0{len(texts)}"] = found["text"]
            return f" {key} {found['rest']}"

        lexer = shlex.shlex(
            _HERE_DOCUMENT.sub(set_aside, line[:MAX_CHARACTERS]),
            posix=True,
            punctuation_chars=f"{_SEPARATORS}<>",
        )
        lexer.whitespace, lexer.whitespace_split = " \t\r", True
        try:
            grouped = itertools.groupby(lexer, lambda word: not word.strip(_SEPARATORS))
            commands = [list(words) for is_separator, words in grouped if not is_separator]
        except ValueError:  # a quote is not closed, so the shell ran nothing either
            return []
        return [script for words in commands if (script := self._follow(words, texts))]

    def _follow(self, words: list[str], texts: Mapping[str, str]) -> str | None:
        text = next((texts[word] for word in words if word in texts), None)
        after = dict(itertools.pairwise(words))
        if any(map(_PYTHON.fullmatch, words)):
            files = (self._files.get(posixpath.basename(word)) for word in words)
            return after.get("-c") or next(filter(None, files), text)
        if text is not None and (path := after.get(">") or after.get(">>") or after.get("tee")):
            name = posixpath.basename(path)
            self._files[name] = (self._files.get(name, "") if ">>" in after else "") + text
        return None
