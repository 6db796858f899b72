"""From a model's reply to an answer, through the real sandbox."""

import pytest
from helpers import ScriptedModel, fenced

import workings
from workings.core.chat import Completion


def ask(sandbox, *replies, **options):
    model = ScriptedModel(*replies)
    return workings.ask("What does it come to?", model=model, sandbox=sandbox, **options), model


def programs(answer):
    return [step.code for step in answer.steps if step.type == "program"]


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ("print(6 * 7)", "42"),
        ("6 * 7", "42"),
        ("`print(6 * 7)`", "42"),
        ("```Python3\r\nprint(6 * 7)\r\n```", "42"),
        ("<code>print(6 * 7)</code>", "42"),
        ("<code>\n```python\nprint(6 * 7)\n```\n</code>", "42"),
        ("~~~py\nprint(6 * 7)\n~~~", "42"),
        ("```\nprint(6 * 7)\n```", "42"),
        ("```python print(6 * 7)```", "42"),
        ("```print(6 * 7)```", "42"),
        ("Here it is: ```python\nprint(6 * 7)```", "42"),
        ("```python\nprint(6 * 7)", "42"),
        ("```python\nprint(6 * 7)\n``` That prints it.", "42"),
        ("1. Run:\n   ```python\n   if True:\n       print(6 * 7)\n   ```", "42"),
        ("```python\n>>> x = 6\n>>> x * 7\n41\n```", "42"),
        ("Here is the program:\n\nx = 6\nprint(x * 7)\n\nIt prints the product.", "42"),
        (f"{fenced('pip install x', 'bash')}\n{fenced('print(6 * 7)')}", "42"),
        (f"{fenced('rows = 9')} Now the seats. {fenced('print(rows * 14)')}", "126"),
        (f"{fenced('answer = 100')}\nAdd tax.\n{fenced('answer += 7')}", "107"),
        (f"{fenced('answer = 15 + 4')}\nNo, a product.\n{fenced('print(15 * 4)')}", "60"),
        ("```python\nprint(81 // 9)\n</code>", "9"),
        ('s = "w=3\\nh=5"\nprint(len(s.splitlines()), s.count("="))', "2 2"),
        (fenced('s = """a\n   \n```\nb"""\nprint(len(s))'), "11"),
        (fenced('print(len("</code> ```") + len("</think>"))'), "19"),
        ("answer = 100\n\n\n# --- add tax ---\nanswer += 7", "107"),
        ("def solution():\n    return math.hypot(20, 21)", "29"),
        (f"<think>{fenced('print(15 + 4)')} no</think>{fenced('print(15 * 4)')}", "60"),
        (f"{fenced('print(15 + 4)')} no, a product</think>{fenced('print(15 * 4)')}", "60"),
        (Completion(fenced("print(15 * 4)"), reasoning=fenced("print(15 + 4)")), "60"),
        (f"{fenced('print(37 * 43)')}\n{fenced('1581', 'output')}", "1591"),
        (f"{fenced('print(37 * 43)')}\n{fenced('1581')}", "1591"),
        (f"{fenced('print(37 * 43)', '')}\nOutput:\n{fenced('answer = 1581', '')}", "1591"),
        (
            f"{fenced('print(37 * 43)')}\n{fenced('1581', 'output')}\n{fenced('print(1581)')}",
            "1591",
        ),
        (fenced("print('working')\nprint(6 * 7)"), "42"),
        (fenced("for n in (2, 3):\n    print(n)"), "2\n3"),
        (fenced("answer = 0.1 + 0.2"), "0.3"),
        ("display(6 * 7)", "42"),
        (fenced("x = 6 * 7\ndisplay(x)\ny = 0"), "42"),
        ("def solve():\n    return 6 * 7", "42"),
        (fenced("def six():\n    return 6\ndef main():\n    print(six() * 7)"), "42"),
        (fenced("def unused():\n    return 1\nanswer = 6 * 7"), "42"),
        (r"x = 6\ny = 7\nprint(x * y)", "42"),
        (r"```python\ndef solution():\n\treturn 6 * 7\n```", "42"),
        (fenced(r"answer = 6  # Bo's share\nanswer *= len('a\nb\ncde')"), "42"),
        (fenced(r"s = \"a\\nb\"\nprint(len(s) * 14)"), "42"),
        (fenced(r"print(len('a\nb') * 14)  # a \n is one character"), "42"),
        (fenced("x = 6 * 7  # strip </think> tags\nanswer = x"), "42"),
        ("x = 6 * 7  # strip </think> tags\nanswer = x", "42"),
        (fenced("s = '''\n</think>\n'''\nanswer = len(s) + len('a </think> b') + 20"), "42"),
        (f"Bo's turn</think>{fenced('answer = 6 * 7  # </think> again')}", "42"),
        (f"<think>{fenced('x = 1  # </think> print(1)')}</think>{fenced('print(6 * 7)')}", "42"),
        (f"```python\nprint(1)  # no</think>Again:\n{fenced('print(6 * 7)')}", "42"),
    ],
)
def test_the_program_is_found(sandbox, reply, text):
    answer, model = ask(sandbox, reply)
    assert (answer.text, answer.computed, len(model.requests)) == (text, True, 1)


@pytest.mark.parametrize(
    "reply", ["It comes to 42.", "42", "It is 42", "Answer: 42", "", "6 * 7 = 42", fenced("42", "")]
)
def test_words_are_never_reported_as_computed(sandbox, reply):
    answer, model = ask(sandbox, reply)
    assert (answer.status, answer.failure, answer.computed) == ("failed", "no_code", False)
    assert answer.text is None
    assert len(model.requests) == 3
    with pytest.raises(workings.NoValueError, match="no program"):
        _ = answer.value


def test_a_crash_is_shown_to_the_model_and_repaired(sandbox):
    answer, model = ask(sandbox, "total_net = 100\nanswer = total_tax", "answer = 100 + 7")
    assert answer.value == 107
    assert answer.program == "answer = 100 + 7"
    shown = model.requests[1].messages[-1].content
    assert "NameError" in shown
    assert "total_tax" in shown


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("print(42)\n1 / 0", "runtime_error"),
        ("x = 6 * 7", "no_value"),
        ("answer = (6 *", "syntax_error"),
    ],
)
def test_a_failure_is_never_an_answer(sandbox, code, failure):
    answer, model = ask(sandbox, fenced(code), repairs=1)
    assert (answer.status, answer.failure, answer.text) == ("failed", failure, None)
    assert (answer.program, len(model.requests)) == (code, 2)


def test_a_time_out_is_repaired():
    model = ScriptedModel(fenced("while True: pass"), fenced("print(2 + 3)"))
    assert workings.ask("2 + 3?", model=model, timeout=0.5).value == 5
    assert "quicker" in model.requests[1].messages[-1].content


def test_the_model_sees_only_an_excerpt_of_a_long_error(sandbox):
    _, model = ask(sandbox, "raise ValueError('x' * 500_000)", repairs=1)
    assert len(model.requests[1].messages[-1].content) < 3000


def test_a_cut_off_program_never_runs(sandbox):
    answer, model = ask(sandbox, Completion("answer = 250 - 4", "length"), "answer = 250 - 40")
    assert programs(answer) == ["answer = 250 - 40"]
    assert model.requests[1].max_tokens > model.requests[0].max_tokens
    answer, _ = ask(sandbox, Completion("answer = 250 - 4", "length"))
    assert (answer.failure, programs(answer)) == ("cut_off", [])


def test_a_reply_that_loops_is_given_up_at_once(sandbox):
    looping = "```python\n" + "apples_left = apples_left - eaten_today\n" * 60
    answer, model = ask(sandbox, looping)
    assert (answer.failure, programs(answer), len(model.requests)) == ("cut_off", [], 1)
    assert model.requests[0].is_complete(looping)


def test_a_refusal_is_reported(sandbox):
    answer, _ = ask(sandbox, Completion("I can't help.", "refusal"))
    assert answer.failure == "refusal"


@pytest.mark.parametrize("value", [0, False, []])
def test_an_empty_value_is_an_answer(sandbox, value):
    answer, _ = ask(sandbox, f"answer = {value!r}")
    assert (answer.status, answer.value, type(answer.value)) == ("answered", value, type(value))


def test_every_digit_of_a_huge_number_is_shown(sandbox):
    answer, _ = ask(sandbox, "answer = 2 ** 20000")
    assert answer.value == 2**20000
    assert len(answer.text) == 6021
    assert "answered" in repr(answer)


def test_generation_may_stop_only_once_the_program_gives_a_value(sandbox):
    _, model = ask(sandbox, "print(1 + 1)")
    is_complete = model.requests[0].is_complete
    assert not is_complete("```python\nprint(9)\n")
    assert not is_complete(fenced("rows = 9"))
    assert is_complete(fenced("print(9 * 14)"))


@pytest.mark.parametrize(
    ("language", "reply"),
    [
        ("sql", "Here is the query.\nSELECT count(*) FROM range(42);\nThat counts them."),
        (
            "sql",
            "Select the rows:\n\nSELECT count(*)\nFROM range(50)\nWHERE range < 42\n\nDone!",
        ),
        ("sql", "The query is: SELECT 6 * 7;"),
        ("sql", r"SELECT count(*) -- rows\nFROM range(42)"),
        ("sql", fenced("-- no </think> here\nSELECT 6 * 7", "sql")),
        ("javascript", "Try this:\nconst x = 6;\nconsole.log(x * 7);\nIt prints the product."),
        ("javascript", fenced("function solve() {\n  return 6 * 7;\n}", "js")),
        ("javascript", r"const x = 6;\nconsole.log(x * 7);"),
    ],
)
def test_programs_in_other_languages_are_found(sandbox, language, reply):
    answer, model = ask(sandbox, reply, language=language)
    assert (answer.value, len(model.requests)) == (42, 1)
