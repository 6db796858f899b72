import json
import re

import pytest
from helpers import ScriptedModel, fenced

from workings.evals import Plan, evaluate, open_problems


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WORKINGS_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def doubles(tmp_path):
    """Make a file of problems, of which the nth asks for twice n."""

    def write(count):
        path = tmp_path / f"doubles-{count}.jsonl"
        rows = ({"question": f"What is twice {n}?", "answer": 2 * n} for n in range(count))
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write


@pytest.fixture
def model_of():
    """Make a model from a function of the question's number and the request."""

    def make(reply=None):
        def answer(request):
            n = int(re.search(r"\d+", request.question)[0])
            if reply:
                return reply(n, request)
            wants_code = "Python" in request.messages[0].content
            return fenced(f"answer = 2 * {n}") if wants_code else f"The answer is {2 * n}."

        return ScriptedModel(answer)

    return make


@pytest.fixture
def run(tmp_path, sandbox):
    """Evaluate a model on a file, and return the log."""

    async def evaluated(path, model, strategies="direct", out="run", solving=None, **plan):
        solving = {"model": model, "sandbox": sandbox, "repairs": 0, **(solving or {})}
        with await open_problems(str(path)) as problems:
            plan = Plan(strategies=strategies.split(","), solving=solving, **plan)
            return await evaluate(problems, plan, tmp_path / out)

    return evaluated
