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


def workings_command(*arguments, stdin="", cwd=None, env=None, timeout=300, cold=False):
    """Run `workings` in a new process. A traceback fails the test.

    The process is a fork of one that has the large packages loaded. With `cold`, it imports
    everything for itself, as a user's does.
    """
    arguments = list(map(str, arguments))
    options = {"input": stdin, "cwd": cwd, "env": {**os.environ, **(env or {})}, "timeout": timeout}
    if cold or sys.platform != "linux":
        command = [sys.executable, "-m", "workings.cli", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    else:
        import forked_commands  # scripts load this file alone

        done = forked_commands.run(arguments, **options)
    assert "workings/cli/" not in done.stderr, done.stderr
    return done
