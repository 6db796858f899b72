"""The work of a check grows no faster than its input. Work is counted in lines run, not timed."""

import sys

import pytest

import workings
from workings.checks import is_typed_in, read_question

STORY = "Al has 3 more hens than Bo, who has 25% of 12 a day. How many hens are left?"
PROGRAM = "hens = 7 * 3\nspare = hens + 5\nanswer = hens - 11"

TEXTS = [
    "7 apples and 3 pears, ",
    "Al has 3 more hens than Bo. ",
    "1 ",
    "half of the rest and 20% off ",
    "Why? ",
    "a | 12\n",
    "a",
    "$a",
    ",",
    "A) ",
    " ",
]
PROGRAMS = {
    "assignments": lambda n: "a = 3\n" + "a = a + 3\n" * n,
    "divisions": lambda n: "a = 7\n" + "a = a // 2 + 9\n" * n,
    "unused values": lambda n: "a = 3\n" + "".join(f"b{i} = a * {i}\n" for i in range(n)),
    "branches": lambda n: "a = 3\n" + "".join(f"if a: b{i} = a\n" for i in range(n)),
    "changes through aliases": lambda n: "a = [3]\n" + "a = a[0]\na.append(1)\n" * n,
    "sums of one list": lambda n: f"b = [{'3, ' * n}]\n" + "a = sum(b)\n" * n,
    "unpacked lists": lambda n: f"b = [{'3, ' * n}]\n" + "a = max(b), min(b)\n" * n,
    "cases": lambda n: "a = 3\nmatch a:\n" + "".join(f" case {i}: b{i} = 1\n" for i in range(n)),
    "loops": lambda n: "a = 3\n" + "".join(f"for i{i} in a: a += 1\n" for i in range(n)),
    "functions": lambda n: "".join(f"def f{i}(): return f{i - 1}\n" for i in range(n)) + "a = f5\n",
    "a long name": lambda n: f"{'a_' * n} = 3\na = {'a_' * n}\n" + "b = a + a\n" * 50,
}


def lines_run(question, program, context=""):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    workings.check(question, program, 10, context=context)  # patterns are compiled once
    before = sys.gettrace()
    sys.settrace(trace)
    try:
        workings.check(question, program, 10, context=context)
        is_typed_in(program, question=question)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("piece", TEXTS)
@pytest.mark.parametrize("place", ["question", "context"])
def test_a_longer_text_costs_no_more_for_each_character(piece, place):
    def cost(characters):
        text = piece * (characters // len(piece))
        if place == "context":
            return lines_run(STORY, "answer = 99", text)
        return lines_run(f"{text} how many?", PROGRAM)

    assert cost(1200) <= 5 * cost(300)
    assert cost(100_000) <= 1.25 * cost(20_000) < 1_000_000


@pytest.mark.parametrize("shape", PROGRAMS)
def test_a_longer_program_costs_no_more_for_each_line(shape):
    short, long = (lines_run(STORY, PROGRAMS[shape](n) + "answer = a") for n in (150, 600))
    assert long <= 5 * short


@pytest.mark.parametrize("piece", TEXTS)
def test_patterns_are_given_little_text_to_backtrack_in(piece):
    """Lines run don't show the work inside a regular expression, so its input is bounded."""
    question = read_question(piece * 100_000, piece * 100_000)
    assert len(question.wording) <= 3_001
    assert len(question.context) <= 20_002
