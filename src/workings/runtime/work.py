"""What a strategy works through: the model, the sandbox, the budgets, and the stream of steps."""

import asyncio
import dataclasses
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from workings.core.chat import Completion, Model, Request, Usage
from workings.core.loop import off_loop
from workings.core.settings import Settings
from workings.core.steps import Execution, Note, Program, Reply, Step
from workings.models import cache_reply, cached_reply, profile_of, request_key
from workings.runtime.outcome import Outcome, StoppedError
from workings.runtime.runner import Runner
from workings.runtime.task import Task
from workings.runtime.telemetry import model_span, span

_OnText = Callable[[str], None] | None


class Strategy(Protocol):
    """A way of getting from a question to a value."""

    async def __call__(self, work: "Work", /) -> Outcome:
        """Solve `work.task`."""


@dataclass(slots=True)
class Journal:
    """The steps of one question, across all its tries."""

    on_step: Callable[[Step], None] | None = None
    on_text: Callable[[str], None] | None = None
    steps: list[Step] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    requests: Counter[str] = field(default_factory=Counter)  # by their keys, if there is a cache


@dataclass(slots=True, kw_only=True)
class Work:
    """One try at a question.

    Attributes:
        task: What was asked: its `question`, `context` and `choices`.
        sample: Which of the question's independent tries this is, from 0.
        other_model: The model for a second opinion, if the user named one.
        auditor: Adds the audit's findings to an outcome about data. The solver supplies it.
        deadline: When `time_budget` ends, by the event loop's clock.
    """

    task: Task
    settings: Settings
    model: Model
    runner: Runner
    journal: Journal
    sample: int = 0
    other_model: Model | None = None
    auditor: Callable[["Work", Outcome], Awaitable[Outcome]] | None = None
    deadline: float | None = None
    _last_try: Execution | None = None

    @property
    def language(self) -> str:
        """The language that programs are asked for in."""
        suited = None if self.task.tools else self.task.sources.language  # SQL can't call tools
        return self.settings.language or suited or "python"

    def emit(self, step: Step) -> None:
        """Add a step to the answer, and show it to whoever is watching."""
        self.journal.steps.append(step)
        if self.journal.on_step:
            self.journal.on_step(step)

    def note(self, kind: str, message: str) -> None:
        """Add a remark to the answer's steps."""
        self.emit(Note(kind=kind, message=message))

    def narrowed(self, *, language: str | None = None, **task: Any) -> "Work":
        """The same try, for a part of the question."""
        settings = dataclasses.replace(self.settings, language=language or self.settings.language)
        return dataclasses.replace(
            self, task=dataclasses.replace(self.task, **task), settings=settings
        )

    def branch(self, sample: int, *, model: Model | None = None, **settings: Any) -> "Work":
        """An independent try, with a session of its own."""
        return dataclasses.replace(
            self,
            sample=sample,
            model=model or self.model,
            settings=dataclasses.replace(self.settings, **settings),
            runner=self.runner.branch(self.task.sources, self.task.tools),
        )

    def optional_time(self, margins: int) -> asyncio.Timeout:
        """A time-out for work that a value can do without, some margins before the deadline."""
        margin = min((self.settings.time_budget or 0) / 10, 1.0)
        return asyncio.timeout_at(self.deadline and self.deadline - margins * margin)

    async def attempt(self, strategy: Strategy) -> Outcome:
        """Run a strategy to its end, or to the end of a budget."""
        try:
            return await strategy(self)
        except StoppedError as stopped:
            return stopped.outcome
        finally:
            if self.runner.is_branch or not self.runner.conversing:
                await self.runner.aclose()

    async def generate(self, request: Request) -> Completion:
        """Get a whole reply from the model. One that is cut off is asked for again, never used."""
        profile = profile_of(self.model)
        room = self.settings.max_tokens or profile.reply_tokens
        completion = await self._complete(request, room)
        if completion.finish == "length" and not _is_looping(completion.text):
            self.note("cut_off", "The reply was cut off. Asking again, with more room.")
            completion = await self._complete(request, room * profile.reply_growth)
        if completion.finish == "refusal":
            raise StoppedError("refusal", f"The model refused. {completion.text[:300]}".strip())
        if _is_looping(completion.text):
            raise StoppedError("cut_off", "The model kept repeating itself. Reword the question.")
        if completion.finish == "length":
            if self.settings.token_budget and self._tokens_unspent() < room:
                raise self._out_of_tokens()
            raise StoppedError("cut_off", "The model's reply was cut off. Raise max_tokens.")
        return completion

    async def execute(
        self, code: str, *, in_session: bool = False, previous: Outcome | None = None
    ) -> Execution:
        """Run code in the sandbox. Given an earlier outcome, it sees that value as `previous`.

        A program that is not `in_session` leaves nothing behind for the next one. In a chat it
        joins the session only if its value is delivered, or passed on as `previous`.
        """
        runner = self.runner
        if runner.conversing and previous and previous.derivation:
            runner.return_to(previous.derivation[-1])
        elif runner.cells and runner.cells[-1] is self._last_try:
            runner.cells = runner.cells[:-1]
        program = Program(
            code=code,
            language=self.language,
            in_session=in_session or self.runner.conversing,
            input_name="previous" if previous else None,
        )
        self.emit(program)
        execution = await self.runner.run(
            program,
            previous=previous.value if previous else None,
            seed=self._seed(),
            trace=self.task.trace,
            sample=self.sample,
        )
        self._last_try = None if in_session else execution
        for call in execution.run.tool_calls:
            self.emit(call)
        self.emit(execution)
        return execution

    async def _complete(self, request: Request, room: int) -> Completion:
        is_complete = request.is_complete or (lambda text: False)
        left = self._tokens_left()
        request = dataclasses.replace(
            request,
            max_tokens=min(room, left),
            token_budget=left if self.settings.token_budget else None,
            temperature=request.temperature or self.settings.temperature or 0.0,
            seed=self._seed(),
            is_complete=lambda text: is_complete(text) or _is_looping(text),
            question=request.question or self.task.question,
            sample=self.sample,
        )
        started = time.perf_counter()
        on_text = self.journal.on_text if self.sample == 0 else None
        if self.settings.cache and getattr(self.model, "is_cacheable", True):
            completion = await self._through_cache(request, room, on_text)
        else:
            completion = await self._call_model(request, on_text)
        self.journal.usage += completion.usage
        self.emit(
            Reply(
                model=self.model.name,
                prompt=request.messages,
                completion=completion,
                seconds=time.perf_counter() - started,
                sample=self.sample,
            )
        )
        return completion

    async def _call_model(self, request: Request, on_text: _OnText) -> Completion:
        with model_span(self.model, request) as finish:
            finish(completion := await self.model.complete(request, on_text))
        return completion

    async def _through_cache(self, request: Request, room: int, on_text: _OnText) -> Completion:
        """A request has its sample's number, and one that is repeated is numbered too."""
        unbudgeted = dataclasses.replace(request, max_tokens=room, token_budget=None)
        key = await off_loop(request_key, self.model, unbudgeted)
        self.journal.requests[key] += 1
        key = f"{key}-{self.journal.requests[key]}"
        with span("read cache") as reading:
            completion = await cached_reply(self.model, key)
            reading.set_attribute("workings.cache.hit", completion is not None)
        if completion:
            if on_text and completion.text:
                on_text(completion.text)
            return completion
        completion = await self._call_model(request, on_text)
        # What a budget cut off, or a filter withheld, says nothing of the next time.
        is_cut_by_budget = completion.finish == "length" and request.token_budget
        has_content = completion.text or completion.function_calls
        if has_content and completion.finish != "refusal" and not is_cut_by_budget:
            await cache_reply(self.model, key, completion)
        return completion

    def _tokens_left(self) -> int:
        steps = self.settings.max_steps
        replies = (step for step in self.journal.steps if isinstance(step, Reply))
        if sum(reply.sample == self.sample for reply in replies) >= steps:
            raise StoppedError("budget", f"No answer came in {steps} steps. Raise max_steps.")
        if (left := self._tokens_unspent()) <= 0:
            raise self._out_of_tokens()
        return left

    def _tokens_unspent(self) -> int:
        return (self.settings.token_budget or 2**31) - self.journal.usage.output_tokens

    def _out_of_tokens(self) -> StoppedError:
        budget = self.settings.token_budget
        return StoppedError("budget", f"No answer came in {budget} tokens. Raise token_budget.")

    def _seed(self) -> int | None:
        if self.settings.seed is None:
            return None
        # Each cell starts its generators afresh, so two with one seed would draw the same numbers.
        return (self.settings.seed + self.sample + 1009 * len(self.runner.cells)) % 2**32


def _is_looping(text: str) -> bool:
    """Whether a reply has fallen into saying the same thing, which it would do to its limit."""
    tail = text[-120:]
    return len(text) > 800 and len(set(tail)) > 12 and text[-1500:].count(tail) >= 5
