import json

import pytest
from helpers import fenced

import workings
from workings.training import compute_score, execution_reward

QUESTION = "A tray holds 6 buns. How many buns are on 4 trays, once 5 are eaten?"
OUTCOMES = ("right", "wrong", "typed_in", "failed", "no_code")


def cell(code, output="?"):
    return f"{fenced(code)}\n```output\n{output}\n```\n"


def box(value):
    return f"So there are $\\boxed{{{value}}}$ buns."


BAKED, LEFT = cell("buns = 6 * 4\nprint(buns)", 24), cell("print(buns - 5)", 19)


@pytest.fixture
def outcome(sandbox):
    def judge(completion, weights=None, **row):
        numbered = {name: number for number, name in enumerate(OUTCOMES)} | (weights or {})
        row = {"question": QUESTION, "answer": 19} | row
        columns = {name: [value] for name, value in row.items()}
        (number,) = execution_reward([completion], weights=numbered, sandbox=sandbox, **columns)
        return OUTCOMES[int(number)]

    return judge


@pytest.mark.parametrize(
    ("transcript", "expected"),
    [
        (BAKED + LEFT + box(19), "right"),
        (BAKED + LEFT, "right"),
        (BAKED + LEFT + "The answer is 19.", "right"),
        (BAKED + cell("print(buns / 0)") + LEFT + box(19), "right"),
        (BAKED + cell("buns = 0\n1 / 0") + LEFT + box(19), "right"),
        (BAKED + cell("print(24 - 5)") + box(19), "right"),
        (BAKED + LEFT + cell("print(19 + 5 == buns)") + box(19), "right"),
        (BAKED + LEFT + cell("answer = 19") + box(19), "right"),
        (f"{fenced('buns = 6 * 4; print(buns)')}\n```python\n24\n```\n{LEFT}{box(19)}", "right"),
        (f"<code>print(6 * 4 - 5)</code><interpreter>19</interpreter>{box(19)}", "right"),
        (fenced("answer = 6 * 4 - 5") + "\nThe answer is stored in `answer`.", "right"),
        (f"{fenced('buns = 6 * 4')}{fenced('buns -= 5')}Now I show it.\n{cell('buns')}", "right"),
        (cell("print('left', 6 * 4 - 5, 'of', 6 * 4)") + box(19), "right"),
        (cell("print(6 * 4 - 5)", "\\boxed{7}"), "right"),
        # The closing words count too, whatever the cell calls its value.
        (BAKED + LEFT + box(18), "wrong"),
        (cell("answer = 6 * 4 - 5") + box(18), "wrong"),
        (fenced("answer = 6 * 4 - 5") + "\nThe answer is 18.", "wrong"),
        # An output that the model wrote counts for nothing.
        (cell("print(6 + 4 - 5)", 19) + box(19), "wrong"),
        (cell("answer = 6 + 4 - 5", 19) + box(19), "wrong"),
        (BAKED + box(19), "wrong"),
        (BAKED + cell("print(19)", 19) + box(19), "wrong"),
        (BAKED + cell("for n in range(buns - 4): print(n)"), "wrong"),
        (cell("print(19)", 19) + box(19), "typed_in"),
        (cell("n = 19\nprint(n)") + cell("print(n * 1)") + box(19), "typed_in"),
        (cell("print(buns)", 19) + box(19), "failed"),
        (BAKED + "```python\nprint(buns - 5", "no_code"),
        (BAKED * 101 + LEFT + box(19), "no_code"),
    ],
)
def test_what_a_transcript_comes_to(outcome, transcript, expected):
    assert outcome(transcript) == expected


def test_a_stated_answer_can_be_allowed(outcome):
    assert outcome(BAKED + box(19), weights={"typed_in": None}) == "right"


def test_a_chat_with_native_calls_is_run_again_too(outcome):
    def chat(code):
        call = {"function": {"name": "python", "arguments": json.dumps({"code": code})}}
        return [
            {"role": "assistant", "content": fenced("buns = 6 * 4\nprint(buns)")},
            {"role": "user", "content": "```output\n24\n```"},
            {"role": "assistant", "content": None, "tool_calls": [call, {"function": None}]},
            {"role": "tool", "content": "19"},
            {"role": "assistant", "content": f"<think>{box(1)}</think>{box(19)}"},
        ]

    assert [outcome(chat(code)) for code in ("buns - 5", "buns + 5")] == ["right", "wrong"]


def test_the_text_of_a_verl_rollout_is_read(outcome):
    def rollout(code):
        call = json.dumps({"name": "code_interpreter", "arguments": {"code": code}})
        seen = "user\n<tool_response>\n19\n</tool_response>\nassistant\n"
        return f"<tool_call>\n{call}\n</tool_call>\n{seen}{box(19)}"

    assert outcome(rollout("print(6 * 4 - 5)")) == "right"
    assert outcome(rollout("print(6 * 4)")) == "wrong"


def test_tests_meet_the_function_as_the_cells_left_it(outcome):
    first, mended = "def half(n): return n // 2\nprint(half(3))", "def half(n): return n / 2"
    transcript = cell(first) + cell("print(hlaf(3))") + cell(mended) + cell("print(half(3))")
    assert outcome(transcript, tests=["half(3) == 1.5"]) == "right"
    assert outcome(cell(first, 1.5) + cell("print(1.5)"), tests=["half(3) == 1.5"]) == "wrong"


@pytest.mark.parametrize(
    ("question", "code", "gold"),
    [
        ("5 mA through 3 kOhm: what voltage?", "answer = 5e-3 * 3e3", 15),
        ("2500 mA flow through 1 ohm. What is the voltage?", "answer = 2.5 * 1", 2.5),
        ("How many metres are 3 km and 250 m?", "answer = 3000 + 250", 3250),
    ],
)
def test_a_conversion_of_units_types_nothing_in(outcome, question, code, gold):
    for reply in (fenced(code), cell(code) + box(gold)):
        assert outcome(reply, question=question, answer=gold) == "right"


@pytest.mark.parametrize(
    "tests",
    [
        {"fn_name": "join", "inputs": ['[1]\n"a"', '[]\n"b"'], "outputs": ['[1, "a"]', '["b"]']},
        {"fn_name": "join", "inputs": [[[1], None]], "outputs": [[[1, None]]]},
        {"fn_name": "join", "inputs": [[[1], True]], "outputs": [[1, True]]},
        {"inputs": [""], "outputs": [None], "assert_case": ["assert join([1], 2) == [1, 2]"]},
    ],
)
def test_verl_s_tests_of_a_function(sandbox, tests):
    def score(code):
        return compute_score("taco", fenced(code), json.dumps(tests), sandbox=sandbox)["score"]

    assert score("def join(items, last): return (*items, last)") == 1
    assert score("def join(items, last): return items") == 0
    assert score("def other(): pass") == -0.5


def test_a_method_of_a_solution_class_and_inputs_in_lines(outcome):
    method = "class Solution:\n    def top(self, d: Dict[int, int]): return {max(d): 1}"
    tests = {"fn_name": "top", "inputs": ['{"9": 0, "10": 0}'], "outputs": ['{"10": 1}']}
    assert outcome(fenced(method), answer=tests) == "right"
    lines = {"fn_name": None, "inputs": [["2", "3"]], "outputs": [["3", "2"]]}
    assert outcome(fenced("a, b = input(), input()\nprint(b)\nprint(a)"), answer=lines) == "right"
    with pytest.raises(workings.UsageError, match="not the name of a function"):
        outcome(fenced(method), answer=tests | {"fn_name": "print(1) or top"})
    with pytest.raises(workings.UsageError, match="line of JSON"):
        outcome(fenced(method), answer=tests | {"inputs": ["{"]})


def test_verl_s_batch_manager_gets_a_list(sandbox):
    import numpy as np

    batch = {
        "data_sources": np.array(["buns"] * 2),
        "solution_strs": [BAKED + LEFT + box(19), fenced("answer = 18 + 1")],
        "ground_truths": ["19", "19"],
        "extra_infos": np.array([None, {"question": QUESTION}]),
        "sandbox": sandbox,
    }
    assert compute_score(**batch) == [
        {"score": 1, "acc": 1, "execution_success": 1},
        {"score": -0.5, "acc": 0, "execution_success": 1},
    ]
    with pytest.raises(workings.UsageError, match="ground_truths= takes a list"):
        compute_score(**batch | {"ground_truths": ["19"]})
