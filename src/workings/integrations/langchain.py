"""A LangChain tool that answers a question with a program, in place of PALChain."""

import asyncio
from collections.abc import Callable
from typing import Any, Literal

from workings.core.answers import Answer
from workings.core.chat import Completion, Model, Request, Usage
from workings.core.errors import ModelUnavailableError, import_extra
from workings.core.text import excerpt
from workings.formats import summary
from workings.replies import split_reasoning
from workings.solver import AskOptions, Solver

import_extra("langchain_core", extra="langchain", purpose="The LangChain tool")

from langchain_core.runnables import Runnable  # noqa: E402
from langchain_core.tools import ArgsSchema, BaseTool, ToolException  # noqa: E402
from pydantic import BaseModel, Field, PrivateAttr  # noqa: E402

__all__ = ["WorkingsTool"]

_MOST_CHARACTERS = 8000


class _Question(BaseModel):
    question: str = Field(pattern=r"\S", description="The whole question, with all its numbers.")


class WorkingsTool(BaseTool):
    """Answers a question. Its message is the value as text, and its artifact has the evidence.

    Args:
        model: A LangChain model, or whatever `workings.Solver` takes.
        **options: Those of `workings.ask`, such as `tables`, and of any tool, such as `name`.
    """

    name: str = "workings"
    description: str = (
        "Works out an exact answer by writing a program and running it. Use it for arithmetic, "
        "algebra, dates, counting, logic and statistics. Ask in words, one question at a time. "
        "It sees nothing of this conversation. Quote its value unchanged."
    )
    args_schema: ArgsSchema | None = _Question
    response_format: Literal["content", "content_and_artifact"] = "content_and_artifact"
    handle_tool_error: Any = True
    handle_validation_error: Any = "Pass one argument, `question`, with the question in words."
    _solver: Solver = PrivateAttr()
    _asking: dict[str, Any] = PrivateAttr()

    def __init__(self, model: str | Model | Runnable[Any, Any] | None = None, **options: Any):
        asking = {name: options.pop(name) for name in options.keys() & AskOptions.__annotations__}
        own = {name: options.pop(name) for name in options.keys() & BaseTool.model_fields}
        super().__init__(**own)
        self._solver = Solver(
            _LangChainModel(model) if isinstance(model, Runnable) else model, **options
        )
        self._asking = asking

    def close(self) -> None:
        """Release the sandbox and the model."""
        self._solver.close()

    def _run(self, question: str) -> tuple[str, dict[str, Any]]:
        return _message(self._solver.ask(question, **self._asking))

    async def _arun(self, question: str) -> tuple[str, dict[str, Any]]:
        answer = await self._solver.ask_async(question, **self._asking)
        return await asyncio.to_thread(_message, answer)


def _message(answer: Answer) -> tuple[str, dict[str, Any]]:
    if answer.status != "answered":
        raise ToolException(excerpt(f"No answer. {answer.error}", _MOST_CHARACTERS))
    doubts = [f"Doubt: {finding.message}" for finding in answer.findings]
    if not answer.computed:
        doubts.append("Not computed: the model only stated this.")
    text = "\n".join([answer.explanation or answer.text or "", *doubts])
    return excerpt(text, _MOST_CHARACTERS), summary(answer)


class _LangChainModel:
    """A LangChain model as one of ours. It keeps its own temperature and limits."""

    def __init__(self, model: Runnable[Any, Any]) -> None:
        self._model, self.name = model, f"langchain:{model.get_name()}"

    async def complete(
        self, request: Request, on_text: Callable[[str], None] | None = None
    ) -> Completion:
        try:
            reply = await self._model.ainvoke([(m.role, m.content) for m in request.messages])
        except Exception as error:
            raise ModelUnavailableError(f"{self.name} failed: {error}") from error
        text = reply if isinstance(reply, str) else str(reply.text)
        about = getattr(reply, "response_metadata", {})
        tokens = getattr(reply, "usage_metadata", None) or {}
        counts = {name: tokens.get(name, 0) for name in ("input_tokens", "output_tokens")}
        reasons = (about.get(name) for name in ("finish_reason", "stop_reason", "done_reason"))
        is_cut = any(str(reason).lower() in ("length", "max_tokens") for reason in reasons)
        reasoning, text = split_reasoning(text)
        usage = Usage(requests=1, **counts)
        return Completion(text, "length" if is_cut else "stop", reasoning, usage=usage)
