"""`workings chat`."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from workings.cli.options.asking import asking_options, opened_data, question_options, watching
from workings.cli.options.help_sections import Sectioned
from workings.core.errors import UsageError, WorkingsError

if TYPE_CHECKING:
    from workings.core.answers import Answer
    from workings.solver import Chat

_HELP = (
    "/save PATH keeps the last answer as a record, /out PATH writes its value, "
    "/keep PATH keeps the whole chat for --resume, and /quit ends."
)
# They need several sessions, and a chat has only one.
_NEED_SESSIONS = ("--samples", "--reward-model", "--verify", "--verify-model", "--review")


@click.command("chat", cls=Sectioned, without=_NEED_SESSIONS)
@click.option(
    "--resume",
    type=click.Path(dir_okay=False),
    help="Go on with the chat in this file, or begin one there. Each answer is saved to it.",
)
@asking_options
def command(solving: dict[str, Any], resume: str | None, **flags: Any) -> int:
    """Ask questions that see the variables and answers of those before them.

    /save PATH keeps the last answer as a record, and /out PATH writes its value. Ctrl-C drops the
    question in hand, and Ctrl-D ends the chat. From a pipe, each line is a question.

    \b
    Examples:
      workings chat
      workings chat --file sales.csv
      workings chat --file sales.csv --resume november.json
    """
    from workings.cli.render.outputs import check_outputs
    from workings.cli.render.results import show_answer
    from workings.cli.render.status_line import show_status
    from workings.cli.render.terminal import say
    from workings.models import keep_engine_resident
    from workings.solver import Solver

    if not flags["quiet"]:
        show_status()
    keep_engine_resident()
    options = question_options(flags)
    exit_status, last, awaits_reply = 0, None, False
    inputs = (*flags["files"], flags["db"])
    check_outputs(save=resume, out=None, inputs=inputs)
    saved = resume if resume and os.path.exists(resume) else None
    if resume and not flags["quiet"]:
        say(f"Going on with {resume}." if saved else f"Beginning a chat in {resume}.", style="dim")
    with (
        Solver(strategy=flags["strategy"], **solving) as solver,
        opened_data(flags) as data,
        solver.chat(resume=saved, **data) as chat,
    ):
        for line in _lines():
            try:
                if line.startswith("/"):
                    resume = _obey(line, chat, last, inputs=inputs) or resume
                else:
                    last = chat.ask(line, **options, **watching(flags))
                    try:
                        if resume:
                            chat.save(resume)
                    finally:
                        status = show_answer(last, form=flags["form"])
                    awaits_reply = last.failure == "needs_clarification"
                    exit_status = max(exit_status, 0 if awaits_reply else status)
            except (KeyboardInterrupt, WorkingsError) as error:
                if not sys.stdin.isatty():
                    raise
                say(f"Error: {error}" if str(error) else "\nDropped.", style="red")
    return 0 if sys.stdin.isatty() else max(exit_status, int(awaits_reply))


def _lines() -> Iterator[str]:
    for line in _typed() if sys.stdin.isatty() else sys.stdin:
        if line.strip() in ("/quit", "/exit", "quit", "exit"):
            return
        if line.strip():
            yield line.strip()


def _typed() -> Iterator[str]:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import FileHistory, History, InMemoryHistory
    from prompt_toolkit.output import create_output

    from workings.cli.render.terminal import say
    from workings.core.files import cache_dir

    history: History = InMemoryHistory()
    with contextlib.suppress(OSError):
        cache_dir().mkdir(parents=True, exist_ok=True)
        (path := cache_dir() / "chat-history").touch(mode=0o600)
        history = FileHistory(path)
    session: PromptSession[str] = PromptSession(history=history, output=create_output(sys.stderr))
    say(f"Ask a question. {_HELP}", style="dim")
    while True:
        try:
            yield session.prompt("\n> ")
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _obey(
    line: str, chat: "Chat", last: "Answer | None", *, inputs: tuple[str | None, ...]
) -> str | None:
    """Do what a line that starts with a slash says. Returns where to keep the chat, if it says."""
    from workings.cli.render.outputs import check_outputs, write_outputs
    from workings.cli.render.terminal import say

    order, _, path = (part.strip() for part in line.partition(" "))
    path = os.path.expanduser(path.strip("'\""))  # no shell has seen it
    if order == "/keep" and path:
        check_outputs(save=path, out=None, inputs=inputs)
        chat.save(path)
        say(f"The chat is kept in {path} from now on.")
        return path
    if order not in ("/save", "/out") or not path:
        say(_HELP)
    elif last is None:
        raise UsageError("There is no answer yet. Ask a question first.")
    else:
        save, out = (path, None) if order == "/save" else (None, path)
        if out and last.status != "answered":
            raise UsageError("The last question has no answer to write.")
        check_outputs(save=save, out=out, inputs=inputs)
        write_outputs(last, save=save, out=out)
        if save:
            say(f"Saved {path}")
    return None
