"""What `pal` does for a problem with tests, whose answer is the program itself."""

from workings.core.loop import off_loop
from workings.evals.data import Tests
from workings.replies import bound_names, find_program
from workings.runtime import NO_CODE, Outcome, Strategy, Work
from workings.strategies import dialogue_for


def function_writer(tests: Tests) -> Strategy:
    """A strategy that asks for the function. A repair never sees the tests or their results."""

    async def write_function(work: Work) -> Outcome:
        dialogue, outcome = dialogue_for(work, "pal"), NO_CODE
        for _ in range(work.settings.repairs + 1):
            reply = await dialogue.reply()
            if code := await off_loop(program_in, reply.text, tests):
                execution = await work.execute(code)
                if (run := execution.run).status == "ok":
                    return Outcome(value=code, derivation=(execution,))
                outcome = Outcome(failure=run.status, error=f"The program failed. {run.error}")
            dialogue.say(f"{outcome.error}\nWrite the whole function in one Python block.")
        return outcome

    return write_function


def program_in(reply: str, tests: Tests) -> str | None:
    """The reply's code after what the problem gave, which has its imports and helpers."""
    is_only_a_body = reply.lstrip("\n").startswith((" ", "\t")) and "```" not in reply
    if tests.given and is_only_a_body:
        return f"{tests.given}\n{reply}"
    if not (code := find_program(reply) or (reply if bound_names(reply) else None)):
        return None
    if not tests.given or "__future__" in code:
        return code
    if bound_names(code).isdisjoint(tests.functions) and "return" in code:
        code = "\n".join(f"    {line}" for line in code.split("\n"))
    return f"{tests.given}\n{code}"
