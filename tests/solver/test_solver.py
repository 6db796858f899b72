import asyncio
import json
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.loop import run_sync

QUESTION = "What is 15% of 200?"
PROGRAM = fenced("answer = 200 * 15 / 100")


def prompt_of(model):
    return "\n".join(message.content for message in model.requests[0].messages)


def test_an_answer_carries_its_evidence(sandbox):
    answer = workings.ask(QUESTION, model=ScriptedModel(PROGRAM), sandbox=sandbox)
    assert (answer.status, answer.value, answer.text) == ("answered", 30.0, "30")
    assert (answer.computed, answer.findings, answer.confidence) == (True, (), "unchecked")
    assert [step.type for step in answer.steps] == ["reply", "program", "execution"]
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == (10, 5)


async def test_it_works_awaited_and_also_blocking_inside_a_running_loop(sandbox):
    options = {"model": ScriptedModel(PROGRAM), "sandbox": sandbox}
    assert (await workings.ask_async(QUESTION, **options)).value == 30
    assert workings.ask(QUESTION, **options).value == 30  # as in a notebook


def test_one_solver_serves_many_threads(sandbox):
    model = ScriptedModel(lambda request: f"print({request.question})")
    with workings.Solver(model, sandbox=sandbox) as solver, ThreadPoolExecutor(8) as pool:
        values = pool.map(lambda n: solver.ask(f"{n} * 3").value, range(24))
        assert list(values) == [n * 3 for n in range(24)]


async def test_cancelling_stops_the_work(sandbox):
    started = asyncio.Event()
    solver = workings.Solver(ScriptedModel("while True: pass"), sandbox=sandbox)
    asking = asyncio.create_task(solver.ask_async(QUESTION, on_step=lambda step: started.set()))
    await started.wait()
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking


def test_an_outage_raises_and_is_not_repaired(sandbox):
    model = ScriptedModel(workings.ModelUnavailableError("down"))
    with pytest.raises(workings.UnavailableError):
        workings.ask(QUESTION, model=model, sandbox=sandbox)
    assert len(model.requests) == 1


def test_a_finding_is_reported_and_never_changes_the_value_unasked(sandbox):
    question = "A pen costs $4 and tax is $1. What do 3 pens cost with the tax?"
    wrong, right = "cost = 4 * 3\ntax = 1\nanswer = cost", "answer = 4 * 3 + 1"
    answer = workings.ask(question, model=ScriptedModel(wrong, right), sandbox=sandbox)
    assert (answer.value, answer.confidence) == (12, "doubtful")
    assert "tax" in answer.findings[0].message

    model = ScriptedModel(wrong, right)
    assert workings.ask(question, model=model, sandbox=sandbox, repair_findings=True).value == 13
    assert "tax" in model.requests[1].messages[-1].content

    model = ScriptedModel(wrong, "1 / 0")
    kept = workings.ask(question, model=model, sandbox=sandbox, repair_findings=True)
    assert (kept.value, kept.confidence) == (12, "doubtful")

    withheld = workings.ask(
        question, model=ScriptedModel(wrong), sandbox=sandbox, min_confidence="unchecked"
    )
    assert (withheld.status, withheld.text) == ("abstained", None)


@pytest.mark.parametrize(
    ("budget", "named"),
    [({"max_steps": 2}, "max_steps"), ({"token_budget": 8}, "token_budget")],
)
def test_budgets_end_a_try(sandbox, budget, named):
    model = ScriptedModel("1 / 0")
    answer = workings.ask(QUESTION, model=model, sandbox=sandbox, repairs=50, **budget)
    assert (answer.failure, len(model.requests)) == ("budget", 2)
    assert named in answer.error


def test_the_time_budget_interrupts_a_program(sandbox):
    model = ScriptedModel("while True: pass")
    answer = workings.ask(QUESTION, model=model, sandbox=sandbox, time_budget=0.3)
    assert (answer.failure, len(model.requests)) == ("budget", 1)


class TestPrompts:
    def ask(self, sandbox, question=QUESTION, **options):
        model = ScriptedModel(PROGRAM)
        workings.ask(question, model=model, sandbox=sandbox, **options)
        return model

    def test_the_examples_are_a_fixed_prefix(self, sandbox):
        first = self.ask(sandbox).requests[0]
        second = self.ask(sandbox, "What is 2% of 50?", context="Use decimals.").requests[0]
        shared = first.shared_messages
        assert shared > 1
        assert first.messages[:shared] == second.messages[:shared]
        assert "Use decimals." in second.messages[-1].content

    def test_zero_shot_has_none(self, sandbox):
        roles = [m.role for m in self.ask(sandbox, zero_shot=True).requests[0].messages]
        assert roles == ["system", "user"]

    def test_braces_in_a_question_stay_text(self, sandbox):
        model = self.ask(sandbox, "Size of {context} {0}?", prompt="Q: {question} {x}", context="C")
        assert prompt_of(model) == "C\n\nQ: Size of {context} {0}? {x}"

    def test_a_template_and_examples_come_from_files(self, sandbox, tmp_path):
        prompt, examples = tmp_path / "prompt.txt", tmp_path / "examples.jsonl"
        prompt.write_text("--- system\r\nBe brief.\r\n--- user\r\nQ: {question}", "utf-16")
        examples.write_text(json.dumps({"question": "2 + 2?", "program": "answer = 2 + 2"}) + "\n")
        model = self.ask(sandbox, prompt=prompt, examples=examples)
        assert prompt_of(model) == f"Be brief.\n2 + 2?\n{fenced('answer = 2 + 2')}\nQ: {QUESTION}"


@pytest.mark.parametrize(
    ("language", "code"),
    [("sql", "SELECT 6 * 7"), ("javascript", "const answer = 6 * 7;"), ("bash", "echo $((6 * 7))")],
)
@pytest.mark.parametrize("strategy", ["pal", "auto"])
def test_each_language_has_its_prompt_and_runs(sandbox, strategy, language, code):
    model = ScriptedModel(fenced(code, language))
    answer = workings.ask(
        "6 * 7?", model=model, sandbox=sandbox, language=language, strategy=strategy
    )
    assert answer.value == 42
    assert f"```{language}" in prompt_of(model)
    assert "```python" not in prompt_of(model)


@pytest.mark.parametrize(
    ("question", "options", "says"),
    [
        ("  ", {}, "empty"),
        ("x" * 100_001, {}, "limit is 100,000"),
        ("caf\udce9", {}, "UTF-8"),
        (QUESTION, {"strategy": "pall"}, "Did you mean 'pal'"),
        (QUESTION, {"language": "cobol"}, "no language"),
        (QUESTION, {"timeout": -1}, "timeout"),
        (QUESTION, {"timeot": 1}, "Did you mean 'timeout'"),
        (QUESTION, {"prompt": "no slot\nhere"}, "no {question}"),
        (QUESTION, {"prompt": "missing.txt"}, "Check the path"),
        (QUESTION, {"examples": [{"question": "q"}]}, "Example 1"),
        (QUESTION, {"template": "{answer.__class__}"}, "template"),
        (QUESTION, {"schema": {"type": "nonsense"}}, "not a JSON Schema"),
        (QUESTION, {"tests": ["f(1)"]}, "Write it like"),
        (QUESTION, {"strategy": "agent"}, "needs tools"),
    ],
    ids=lambda part: str(part)[:30].encode(errors="replace").decode(),
)
def test_bad_input_is_refused_before_the_model_is_called(sandbox, question, options, says):
    model = ScriptedModel(PROGRAM)
    with pytest.raises(workings.UsageError) as raised:
        workings.ask(question, model=model, sandbox=sandbox, **options)
    assert says in str(raised.value)
    assert not model.requests


class TestSettings:
    def settings(self, sandbox, **options):
        return workings.ask(
            QUESTION, model=ScriptedModel(PROGRAM), sandbox=sandbox, **options
        ).settings

    @pytest.fixture
    def file(self, tmp_path, monkeypatch):
        monkeypatch.setenv("WORKINGS_CONFIG", str(tmp_path / "config.toml"))
        return tmp_path / "config.toml"

    def test_arguments_beat_variables_which_beat_the_file(self, sandbox, file, monkeypatch):
        file.write_text("version = 1\nrepairs = 1\nmax_steps = 4\nseed = 7")
        monkeypatch.setenv("WORKINGS_REPAIRS", "5")
        monkeypatch.setenv("WORKINGS_MAX_STEPS", "6")
        settings = self.settings(sandbox, repairs=0)
        assert (settings["repairs"], settings["max_steps"], settings["seed"]) == (0, 6, 7)

    def test_an_address_does_not_follow_to_another_provider(self, sandbox, file):
        file.write_text('model = "openai:x"\nbase_url = "http://127.0.0.1:1/v1"')
        assert self.settings(sandbox)["base_url"] is None

    @pytest.mark.parametrize(
        ("text", "says"),
        [("repair = 1", "Did you mean 'repairs'"), ("version = 2", "Upgrade"), ("= 1", "TOML")],
    )
    def test_a_broken_file_is_named(self, sandbox, file, text, says):
        file.write_text(text)
        with pytest.raises(workings.UsageError, match=says) as raised:
            self.settings(sandbox)
        assert str(file) in str(raised.value)


@pytest.mark.slow
def test_a_real_small_model_answers_with_a_program():
    pieces = []
    answer = workings.ask(
        "A shelf holds 48 jars. How many jars are on 17 shelves?",
        model="local:HuggingFaceTB/SmolLM2-360M-Instruct",
        # So small a model is reliable, on any CPU, only with examples like the question.
        examples=[
            ("A box holds 12 eggs. How many eggs are in 9 boxes?", "answer = 12 * 9"),
            ("A bus holds 53 people. How many people are on 26 buses?", "answer = 53 * 26"),
        ],
        on_text=pieces.append,
    )
    assert (answer.value, answer.computed) == (816, True)
    assert len(pieces) > 5


def test_a_closed_chat_does_not_go_on_without_its_variables(sandbox):
    with workings.Solver(ScriptedModel(PROGRAM), sandbox=sandbox).chat() as chat:
        chat.ask(QUESTION)
    with pytest.raises(workings.UsageError, match="closed"):
        chat.ask(QUESTION)


def test_a_watcher_that_would_never_be_awaited_is_refused(sandbox):
    with pytest.raises(workings.UsageError, match="put_nowait"):
        workings.ask(
            QUESTION, model=ScriptedModel(PROGRAM), sandbox=sandbox, on_step=asyncio.Queue().put
        )


def test_the_name_of_a_backend_is_no_sandbox():
    with pytest.raises(workings.UsageError, match="backend="):
        workings.Solver(ScriptedModel(PROGRAM), sandbox="native")


@pytest.mark.slow
def test_more_questions_than_threads_may_wait_for_a_database(sandbox, tmp_path):
    connection = sqlite3.connect(tmp_path / "shop.sqlite")
    connection.executescript("CREATE TABLE sales (n INT); INSERT INTO sales VALUES (7)")
    connection.close()
    model = ScriptedModel(fenced("SELECT sum(n) FROM sales", "sql"))
    solver = workings.Solver(model, sandbox=sandbox, checks=False)

    async def ask_all():
        count = min(32, os.cpu_count() + 4) + 1  # one more than asyncio has
        asked = (solver.ask_async("The total?", db=tmp_path / "shop.sqlite") for _ in range(count))
        return await asyncio.wait_for(asyncio.gather(*asked), 300)

    assert {each.value for each in run_sync(ask_all())} == {7}
