"""What many tests share: a scripted model, and a way to call the real command."""

import os
import subprocess
import sys

from workings.core.chat import Completion, Usage


class ScriptedModel:
    """Gives its replies in order, repeating the last, and keeps the requests that it got.

    A reply is text, a `Completion`, an exception to raise, or a function of the request.
    """

    name = "scripted"

    def __init__(self, *replies):
        self.replies = replies
        self.requests = []

    async def complete(self, request, on_text=None):
        reply = self.replies[min(len(self.requests), len(self.replies) - 1)]
        self.requests.append(request)
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            reply = Completion(reply, usage=Usage(requests=1, input_tokens=10, output_tokens=5))
        if on_text:
            on_text(reply.text)
        return reply


def fenced(code, language="python"):
    return f"```{language}\n{code}\n```"


def workings_command(*arguments, stdin="", cwd=None, env=None, timeout=300):
    """Run `workings` in a new process. A traceback fails the test."""
    done = subprocess.run(
        [sys.executable, "-m", "workings.cli", *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=timeout,
        check=False,
    )
    assert "workings/cli/" not in done.stderr, done.stderr
    return done
