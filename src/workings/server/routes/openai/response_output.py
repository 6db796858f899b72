"""An answer as the items of OpenAI's Responses API, and as the events that stream them."""

import base64
import functools
import itertools
import json
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias
from urllib.parse import quote

from workings.core.answers import Answer
from workings.core.runs import Run
from workings.core.steps import Execution, Step
from workings.core.text import excerpt
from workings.formats import as_data, as_text
from workings.records import doubt_text
from workings.server.http.responses import Events
from workings.server.routes.openai.containers import FOLDER
from workings.server.state.containers import ContainerFile

Json: TypeAlias = dict[str, Any]

_MOST_LOG_CHARACTERS = 100_000
_PICTURES = ("image/png", "image/jpeg")


class Output:
    """The items of one response. Given `events`, it streams each in the order that OpenAI does."""

    def __init__(
        self, id: str, container_id: str, include: Collection[str], events: Events | None
    ) -> None:
        self._id, self._container_id = id, container_id
        self._include, self._events = include, events
        self._items: list[Callable[[], Json]] = []  # a call's logs are written off the event loop
        self._sequence = itertools.count()

    def items(self) -> list[Json]:
        return [item() for item in self._items]

    def emit(self, name: str, **fields: Any) -> None:
        """Send an event. A field that is costly to make may be a function."""
        event = {"type": f"response.{name}", "sequence_number": next(self._sequence)}
        if self._events:
            self._events.emit(
                f"response.{name}",
                lambda: event | {key: it() if callable(it) else it for key, it in fields.items()},
            )

    def on_step(self, step: Step) -> None:
        """Each program that has run is a call of the code interpreter."""
        if not isinstance(step, Execution):
            return
        code, run = step.program.code, step.run
        call = {
            "id": f"ci_{self._id}_{len(self._items)}",
            "type": "code_interpreter_call",
            "container_id": self._container_id,
        }
        at = self._begin(call | {"status": "in_progress", "code": "", "outputs": None})
        self.emit("code_interpreter_call.in_progress", **at)
        self.emit("code_interpreter_call_code.delta", **at, delta=code)
        self.emit("code_interpreter_call_code.done", **at, code=code)
        self.emit("code_interpreter_call.interpreting", **at)
        self.emit("code_interpreter_call.completed", **at)
        done = call | {"status": "completed" if run.status == "ok" else "failed", "code": code}
        self._end(functools.cache(lambda: done | {"outputs": _outputs(run)}))

    def conclude(
        self, answer: Answer, notes: Sequence[str], made: Sequence[ContainerFile], *, as_json: bool
    ) -> None:
        """Add the message. Doubts go in its text, which is all that most clients show.

        JSON has no room for them, so there they go in a reasoning item before it.
        """
        remarks = [f"Doubt: {doubt_text(finding)}" for finding in answer.findings]
        if answer.status == "answered" and not answer.computed:
            remarks.append("Not computed: the model only stated this.")
        remarks += notes
        if not as_json:
            said = answer.error if answer.failure == "needs_clarification" else str(answer)
            self._message(self._cited("\n\n".join((said or "", *remarks)), made))
            return
        if remarks:
            self._reasoning("\n\n".join(remarks))
        if answer.status == "answered":
            self._message(self._cited(json.dumps(as_data(answer.value)), ()))
        else:
            self._message({"type": "refusal", "refusal": str(answer)})

    def _cited(self, text: str, files: Sequence[ContainerFile]) -> Json:
        """The text, and then a link to each file, which its citation points at."""
        citations = []
        for file in files:
            link = f"sandbox:{FOLDER}{quote(file.name)}"
            label = file.name.translate({ord(mark): f"\\{mark}" for mark in "\\[]<>"})
            text += f"\n\n[{label}]({link})"
            citations.append(
                {
                    "type": "container_file_citation",
                    "container_id": self._container_id,
                    "file_id": file.id,
                    "filename": file.name,
                    "start_index": len(text) - len(link) - 1,
                    "end_index": len(text) - 1,
                }
            )
        return {"type": "output_text", "text": text, "annotations": citations, "logprobs": []}

    def _message(self, part: Json) -> None:
        message = {"id": f"msg_{self._id}", "type": "message", "role": "assistant"}
        at = self._begin(message | {"status": "in_progress", "content": []}) | {"content_index": 0}
        if part["type"] == "refusal":
            self.emit("content_part.added", **at, part=part | {"refusal": ""})
            self.emit("refusal.delta", **at, delta=part["refusal"])
            self.emit("refusal.done", **at, refusal=part["refusal"])
        else:
            self.emit("content_part.added", **at, part=part | {"text": "", "annotations": []})
            self.emit("output_text.delta", **at, delta=part["text"], logprobs=[])
            for number, cited in enumerate(part["annotations"]):
                self.emit(
                    "output_text.annotation.added", **at, annotation_index=number, annotation=cited
                )
            self.emit("output_text.done", **at, text=part["text"], logprobs=[])
        self.emit("content_part.done", **at, part=part)
        self._end(lambda: message | {"status": "completed", "content": [part]})

    def _reasoning(self, text: str) -> None:
        item = {"id": f"rs_{self._id}", "type": "reasoning"}
        part = {"type": "summary_text", "text": text}
        at = self._begin(item | {"summary": []}) | {"summary_index": 0}
        self.emit("reasoning_summary_part.added", **at, part=part | {"text": ""})
        self.emit("reasoning_summary_text.delta", **at, delta=text)
        self.emit("reasoning_summary_text.done", **at, text=text)
        self.emit("reasoning_summary_part.done", **at, part=part)
        self._end(lambda: item | {"summary": [part]})

    def _begin(self, item: Json) -> Json:
        self.emit("output_item.added", output_index=len(self._items), item=item)
        return {"item_id": item["id"], "output_index": len(self._items)}

    def _end(self, item: Callable[[], Json]) -> None:
        index = len(self._items)
        self._items.append(item)
        self.emit("output_item.done", output_index=index, item=lambda: _item(item(), self._include))


def as_included(response: Json, include: Collection[str]) -> Json:
    """A response without the outputs of its calls, unless the client asked for those."""
    return response | {"output": [_item(item, include) for item in response["output"]]}


def _item(item: Json, include: Collection[str]) -> Json:
    is_wanted = "outputs" not in item or "code_interpreter_call.outputs" in include
    return item if is_wanted else item | {"outputs": None}


def _outputs(run: Run) -> list[Json]:
    """What a notebook would show under the cell."""
    printed = run.stdout.rstrip()
    value = as_text(run.value) if run.has_value and run.value_source != "stdout" else ""
    lines = (printed, "" if value in printed.splitlines() else value, run.error or run.stderr)
    logs = "\n".join(excerpt(each, _MOST_LOG_CHARACTERS) for each in lines if each)
    return [{"type": "logs", "logs": logs}] * bool(logs) + [
        {
            "type": "image",
            "url": f"data:{it.media_type};base64,{base64.b64encode(it.data).decode()}",
        }
        for it in run.artifacts
        if it.media_type in _PICTURES
    ]
