"""`recorded:FILE`: saved replies, looked up by question."""

import asyncio
import json
import logging
import os
import re
from pathlib import Path

from workings.core.chat import Completion, FunctionCall, Request
from workings.core.errors import UsageError
from workings.core.text import printable
from workings.models.base import BuiltInModel, OnText
from workings.models.recorded.rows import Row, Turn, fenced, read_rows
from workings.replies import split_reasoning

log = logging.getLogger("workings")


class NotRecordedError(UsageError):
    """The file has no reply to this question."""


class RecordedModel(BuiltInModel):
    """Keeps no state between requests: which turn is due follows from a request's messages."""

    calls_functions = True  # where a row has native calls; other rows ignore the offer

    def __init__(self, file: str) -> None:
        self._file = file
        self._path = Path(os.path.abspath(os.path.expanduser(file)))
        if not os.path.isfile(self._path):
            raise UsageError(f"There is no file '{file}' of saved replies. Check the path.")
        self._reading = asyncio.Lock()
        self._rows: dict[str, list[Row]] = {}
        self._warned = False

    @property
    def name(self) -> str:
        return f"recorded:{self._file}"

    @property
    def identity(self) -> list[object]:
        return [str(self._path), self._path.stat().st_mtime_ns]

    async def _prepare(self) -> None:
        async with self._reading:
            if not self._rows:
                for row in await asyncio.to_thread(read_rows, self._path):
                    self._rows.setdefault(_tidy(row.question), []).append(row)

    async def _complete(self, request: Request, on_text: OnText | None) -> Completion:
        await self._prepare()
        own = request.messages[request.shared_messages :]
        question = request.question or next((m.content for m in own if m.role == "user"), "")
        rows = self._find(question, "\n".join(message.content for message in own))
        samples = [(row, turns) for row in rows for turns in row.samples]
        if request.sample >= len(samples) and not self._warned:
            self._warned = True
            log.warning("%s has too few samples, so some repeat and will agree.", self._file)
        row, turns = samples[request.sample % len(samples)]
        # Examples, or earlier questions of a chat, may stand before this question.
        asked = (n for n, m in enumerate(own) if m.role == "user" and question.strip() in m.content)
        taken = sum(message.role == "assistant" for message in own[next(asked, 0) :])
        completion = _completion(turns[min(taken, len(turns) - 1)], row, request, taken)
        if on_text and completion.text:
            on_text(completion.text)
        return completion

    def _find(self, question: str, prompt: str) -> list[Row]:
        tidy = _tidy(question)
        rows = self._rows.get(tidy, [])
        if len({row.table for row in rows}) == 1:
            return rows
        # A data set may put a table or options around the question that the row keeps apart.
        rows = rows or [
            row
            for wording, alike in self._rows.items()
            if alike[0].has_material and wording in tidy
            for row in alike
        ]
        cells = _cells(f"{question}\n{prompt}")
        if rows := [row for row in rows if _cells(row.table) in cells]:
            fullest = max(len(row.question) + len(row.table) for row in rows)
            return [row for row in rows if len(row.question) + len(row.table) == fullest]
        shown = printable(tidy if len(tidy) <= 80 else f"{tidy[:80]}…")
        raise NotRecordedError(
            f"{self._file} has no reply to '{shown}'. Ask a question that is in it, with its "
            "table if it has one."
        )


def _completion(turn: Turn, row: Row, request: Request, number: int) -> Completion:
    reasoning, text = split_reasoning(turn.text)
    reasoning = reasoning or row.reasoning
    if turn.code is None:
        return Completion(text, reasoning=reasoning)
    if not request.functions:
        return Completion(f"{text}\n{fenced(turn.code)}".lstrip(), reasoning=reasoning)
    function = request.functions[0]
    parameter = next(iter(function.parameters.get("properties") or ["code"]))
    arguments = json.dumps({parameter: turn.code})
    call = FunctionCall(id=f"call_{number}", name=function.name, arguments=arguments)
    return Completion(text, "function_calls", reasoning, (call,))


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _cells(text: str) -> str:
    """A table's content without its layout."""
    return re.sub(r":?-{3,}:?|[\s|]+", "", text)
