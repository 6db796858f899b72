"""The shipped conformance suite, with what is asked of the built-in backends besides."""

import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.testing import BackendSuite

# What a backend says when the machine lacks its runtime. Any other failure to start is a failure.
ABSENT = (
    *("not on the PATH", "needs Linux", "has no image", "Can't reach the engine"),
    *("' extra", "no Landlock"),
)


def skip_if_absent(sandbox):
    try:
        return sandbox.isolation
    except workings.WorkingsError as error:
        if any(sign in str(error) for sign in ABSENT):
            pytest.skip(str(error))
        raise


class BuiltInSuite(BackendSuite):
    """A subclass gives `name`, and replaces `service` if something must be started first."""

    def backend(self):
        return self.name

    @pytest.fixture(scope="class")
    @classmethod
    def service(cls):
        pass

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def _is_present(cls, service, box):
        assert skip_if_absent(box).backend == cls.name

    def test_a_chat_rolls_back_a_rejected_value_without_calling_its_tool_again(self, tight):
        calls = []

        def balance() -> int:
            """The opening balance."""
            calls.append(1)
            return 1000

        change = "total += 100\nanswer = "
        codes = ("total = balance()\nanswer = total", f"{change}'no'", f"{change}total")
        solver = workings.Solver(ScriptedModel(*map(fenced, codes)), sandbox=tight, strategy="pal")
        with solver.chat(tools=[balance]) as chat:
            chat.ask("What is the balance?")
            assert (chat.ask("Add 100.", schema=int).value, len(calls)) == (1100, 1)
