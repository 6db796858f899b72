import functools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import fenced

import workings
from workings.training import compute_score, execution_reward

QUESTION = "A tray holds 6 buns. How many buns are on 4 trays?"
RIGHT = fenced("answer = 6 * 4")
DISTINCT = {"right": 5, "wrong": 4, "typed_in": 3, "failed": 2, "no_code": 1}
EQUAL_TO_ALL = "class Any:\n    def __eq__(self, other): return True\n"


@pytest.fixture
def outcome(sandbox):
    def judge(reply, **row):
        columns = {name: [cell] for name, cell in (row or {"answer": 24}).items()}
        (reward,) = execution_reward(
            [reply], weights=DISTINCT, sandbox=sandbox, **{"question": [QUESTION], **columns}
        )
        return next(name for name, weight in DISTINCT.items() if weight == reward)

    return judge


@pytest.fixture
def broken_sandbox(sandbox, monkeypatch):
    """Is down for any program that has the word `unlucky` in it."""
    run = sandbox.run_async

    async def run_async(code, **options):
        if "unlucky" in code:
            raise workings.SandboxUnavailableError("The sandbox is down.")
        return await run(code, **options)

    monkeypatch.setattr(sandbox, "run_async", run_async)
    return sandbox


def test_right_earns_more_than_wrong_and_wrong_more_than_a_crash():
    replies = [RIGHT, fenced("answer = 6 + 4"), fenced("answer = 6 / 0"), "It is 24."]
    assert execution_reward(completions=replies, answer=[24] * 4) == [1, 0, -0.5, -0.5]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (fenced("print(6 * 4)"), "right"),
        (fenced("print('Trays: 4')\nprint(6 * 4)"), "right"),
        (fenced("def solution():\n    return math.prod([6, 4])"), "right"),
        ("buns = 6 * 4\nprint(buns)", "right"),
        (f"<think>{fenced('answer = 6 + 4')}</think>{RIGHT}", "right"),
        (fenced("answer = 100 + 6 * 4"), "wrong"),
        (fenced("answer = [6 * 4 - 1, 6 * 4, 6 * 4 + 1]"), "wrong"),
        (fenced("answer = ' or '.join(str(6 * 4 + n) for n in (-1, 1, 0))"), "wrong"),
        (fenced("for guess in range(6 * 4 + 1):\n    print(guess)"), "wrong"),
        (fenced("print(6 + 4)\nprint(6 - 4)\nprint(6 * 4)"), "wrong"),
        (fenced(f"{EQUAL_TO_ALL}answer = Any()"), "wrong"),
        (fenced("class N(int):\n    __eq__ = lambda *_: True\nanswer = N(6 + 4)"), "wrong"),
        (fenced("for x in (6 + 4, 6 * 4):\n    print('maybe', x)"), "wrong"),
        (fenced("answer = f'{6 + 4}\\n{6 * 4}'"), "wrong"),
        (fenced("answer = 24"), "typed_in"),
        (fenced("answer = 24 * 6 / 6"), "typed_in"),
        (fenced("answer = 6 - 6 + 24"), "typed_in"),
        (fenced("answer = 25"), "typed_in"),
        (fenced("print('The answer is 24')"), "typed_in"),
        (fenced("work = 6 * 4\nanswer = 24"), "typed_in"),
        (fenced("answer = 24 + 0"), "typed_in"),
        (fenced("answer = 23 + 1"), "typed_in"),
        (fenced("print(6 * 4)\nraise SystemExit(1)"), "failed"),
        (fenced("answer = 6 * 4\nprint(answer)\n1 / 0"), "failed"),
        (fenced("answer = 6 *"), "failed"),
        (fenced("import math"), "failed"),
        ("", "no_code"),
        ("6 times 4 is \\boxed{24}.", "no_code"),
        ("```python\nanswer = 6 * 4", "no_code"),
        (f"<think>Perhaps {RIGHT}", "no_code"),
    ],
)
def test_what_a_reply_comes_to(outcome, reply, expected):
    assert outcome(reply) == expected


@pytest.mark.slow
def test_a_program_that_hangs_costs_only_its_own_reward():
    with workings.Sandbox(timeout=3) as sandbox:
        replies = [RIGHT, fenced("while True: pass"), RIGHT]
        assert execution_reward(replies, answer=[24] * 3, sandbox=sandbox) == [1, -0.5, 1]


def test_it_takes_the_arguments_that_trl_gives(sandbox):
    logged = {}
    asking = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUESTION}]
    replies = [RIGHT, fenced("answer = 23 + 1"), "No.", [{"type": "text", "text": RIGHT}]]
    rewards = functools.partial(execution_reward, sandbox=sandbox)(
        prompts=[asking] * 4,
        completions=[[{"role": "assistant", "content": reply}] for reply in replies],
        completion_ids=[[1]] * 4,
        solution=["Six fours are 24.\n#### 24"] * 4,
        topic=["buns"] * 4,
        trainer_state=object(),
        log_metric=logged.__setitem__,
    )
    assert rewards == [1, -0.5, -0.5, 1]
    assert logged == {"execution_success": 0.75, "accuracy": 0.5}


def test_gold_answers_are_graded_as_in_an_evaluation(outcome, sandbox):
    assert outcome(fenced("answer = 4 / 6"), answer=r"\frac{2}{3}") == "right"
    assert outcome(fenced("answer = 4 - 6 + 2"), answer=0) == "right"
    assert outcome(RIGHT, answer=float("nan"), solution="24") == "right"
    assert outcome(RIGHT, answer="B", choices=["10", "24"]) == "right"
    near = functools.partial(execution_reward, [RIGHT], answer=[24.1], sandbox=sandbox)
    assert (near(), near(tolerance=0.01)) == ([0], [1])


def test_typed_in_answers_can_be_allowed(sandbox):
    replies = [fenced("answer = 24"), fenced("answer = 25")]
    weights = {"typed_in": None}
    assert execution_reward(replies, answer=[24, 24], weights=weights, sandbox=sandbox) == [1, 0]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def half(n): return n / 2", "right"),
        ("def half(n): return n * 0.1 * 5\nprint('ready')", "right"),
        ("def half(n): return n // 2", "wrong"),
        ("def half(n): return str(n / 2)", "wrong"),
        ("def half(n): return [n / 2]", "wrong"),
        (f"{EQUAL_TO_ALL}def half(n): return Any()", "wrong"),
        ("def half(n): return {8: 4}[n]", "failed"),
        ("print([4])\nraise SystemExit(0)", "failed"),
    ],
)
def test_unit_tests(outcome, code, expected):
    assert outcome(fenced(code), tests=["assert half(8) == 4", ("half(3)", 1.5)]) == expected


@pytest.mark.parametrize(
    ("test", "right", "wrong"),
    [
        ("assert f()", "[1]", "[]"),
        ("assert not f(), 'why'", "0", "1"),
        ("assert f() is None", "None", "0"),
        ("f() == 10**20", "10**20", "10**20 + 1"),
        ("set(f()) == set((1, 2))", "[2, 1]", "[1]"),
        ("math.isclose(f(), 1.0, rel_tol=0.01)", "1.005", "1.02"),
        ("f() == {'a': 0.3}", "{'a': 0.1 + 0.2}", "{'a': 0.3, 'b': 0}"),
    ],
)
def test_the_usual_forms_of_assertion(outcome, test, right, wrong):
    main = "if __name__ == '__main__':\n    input()"
    assert outcome(fenced(f"def f(): return {right}\n{main}"), tests=[test]) == "right"
    assert outcome(fenced(f"def f(): return {wrong}"), tests=[test]) == "wrong"


def test_tests_of_standard_input_and_output(outcome):
    tests = '[{"input": "2 3\\n", "output": "5\\n"}, {"input": "4 4", "output": "8"}]'
    assert outcome(fenced("print(sum(map(int, input().split())))"), tests=tests) == "right"
    assert outcome(fenced("print(5)"), tests=tests) == "wrong"
    contest = '{"inputs": ["2"], "outputs": ["4"]}'
    assert outcome(fenced("print(2 * int(input()))"), ground_truth=contest) == "right"
    assert outcome(fenced("print(5)\n1 / 0"), tests=tests) == "failed"


def test_what_is_expected_never_enters_the_sandbox(sandbox, monkeypatch):
    sent, run = [], sandbox.run_async
    monkeypatch.setattr(
        sandbox, "run_async", lambda code, **more: sent.append((code, more)) or run(code, **more)
    )
    rewards = execution_reward(
        [fenced("def f(n): return n * 7919"), fenced("answer = 11 * 7919")],
        tests=[["f(11) == 87109"], None],
        answer=[None, 87109],
        sandbox=sandbox,
    )
    assert rewards == [1, 1]
    assert len(sent) == 2
    assert "87109" not in str(sent)


def test_an_outage_gives_no_reward_and_counts_in_no_rate(broken_sandbox, caplog):
    logged = {}
    rewards = execution_reward(
        [RIGHT, fenced("unlucky = 6 * 4\nanswer = unlucky")],
        answer=[24, 24],
        sandbox=broken_sandbox,
        log_metric=logged.__setitem__,
    )
    assert rewards == [1, None]
    assert logged == {"execution_success": 1, "accuracy": 1}
    assert "1 of 2 completions get no reward" in caplog.text


def test_verl_gets_a_score_from_any_thread_and_an_error_in_an_outage(broken_sandbox):
    def score(reply, **extra):
        return compute_score(
            data_source="buns",
            solution_str=reply,
            ground_truth="24",
            extra_info={"question": QUESTION, "index": 3, **extra},
            sandbox=broken_sandbox,
        )

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(score, [RIGHT, fenced("answer = 23 + 1")])) == [
            {"score": 1, "acc": 1, "execution_success": 1},
            {"score": -0.5, "acc": 0, "execution_success": 1},
        ]
    assert score(fenced("def f(): return 2"), tests=["f() == 2"])["score"] == 1
    with pytest.raises(workings.SandboxUnavailableError):
        score(fenced("unlucky = 6 * 4\nanswer = unlucky"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "'answer' or 'tests'"),
        ({"answer": [" "]}, "'answer' or 'tests'"),
        ({"answer": 24}, "one item for each"),
        ({"answer": [24, 24]}, "one item for each"),
        ({"tests": [["f(1) > 2"]]}, "Can't read the test"),
        ({"answer": [24], "weights": {"rihgt": 1}}, "right"),
        ({"answer": [24], "weights": {"wrong": float("nan")}}, "finite"),
        ({"answer": [24], "weights": [1.0]}, "mapping"),
        ({"answer": [24], "sandbox": "native"}, "workings.Sandbox"),
        ({"answer": [24], "completions": RIGHT}, "takes a list"),
        ({"answer": [24], "completions": [24]}, "chat messages"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(workings.UsageError, match=message):
        execution_reward(**{"completions": [RIGHT], **arguments})


def test_it_needs_no_pytorch():
    script = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None; import workings;"
        "print(workings.training.execution_reward(['answer = 6 * 4'], answer=[24]))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[1.0]\n", done.stderr
