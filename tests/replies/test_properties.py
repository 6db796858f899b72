from hypothesis import given
from hypothesis import strategies as st

from workings.replies.equations import compile_equations
from workings.replies.programs import find_program, first_cell, has_whole_program
from workings.replies.python import parses

PIECES = ["```", "```python", "```output", "~~~", "<code>", "</code>", "\n", "\r\n", " ", "\t", '"']
PIECES += ["x = 1", "print(x)", "So it is.", ">>> ", "(", "\x00", "\\", "def f():"]
ARITHMETIC = ["1", "0", "2.5", "1,000", "007", "%", "$", " ", "+", "-", "*", "/", "(", ")", " = "]
ARITHMETIC += [" eggs", " x ", "^", "\n", ". The answer is 1", "1/0", " of ", "٣"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join))
def test_any_reply_can_be_searched(reply):
    for language in ("python", "sql"):
        assert find_program(reply, language) != ""
        has_whole_program(reply, language)
        first_cell(reply, language)


@given(st.text(max_size=40), st.sampled_from(["", "  ", "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_code_comes_out_as_it_was_written(text, indent, line_end):
    code = f"s = {text!r}\n\nif s:\n    print(s)"
    lines = ["Like this:", "```python", *code.split("\n"), "```", "Done."]
    assert find_program(line_end.join(indent + line for line in lines)) == code


@given(st.lists(st.sampled_from(ARITHMETIC), max_size=25).map("".join))
def test_compiled_equations_are_always_python(reasoning):
    code = compile_equations(f"{reasoning} = 1. The answer is 1.", "")
    assert code is None or parses(code)


def test_a_long_sum_is_read_at_once():
    terms = " + ".join(["12"] * 60)
    assert compile_equations(f"Is it {terms}? Total = 720\nThe answer is 720", "") is None
    assert terms in compile_equations(f"So {terms} = 720\nThe answer is 720", "")
    assert compile_equations(f"So {'1+' * 290}1 = 291\nThe answer is 291", "") is None
