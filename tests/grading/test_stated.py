import pytest
from hypothesis import given
from hypothesis import strategies as st

from workings.replies.stated import stated_answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"So $x = \boxed{\frac{1}{2}}$, as in step 3.", r"\frac{1}{2}"),
        (r"\boxed{\{1, 2\}}", r"\{1, 2\}"),
        (r"It is $\boxed 5$.", "5"),
        (r"First \boxed{3}, which was wrong. Then \boxed{4}.", "4"),
        (r"$\boxed{1}$ or $\boxed{2}$", "1, 2"),
        (r"\boxed{7} \boxed{7}", "7"),
        ("48 + 24 = 72\n#### 72", "72"),
        ("4 + 5 = 9\n#### 9\n\nQuestion: Bo has 3 pens. And Cy?\nAnswer: 4\n#### 4", "9"),
        ("#### 9\nBo has 3 pens and buys 1. How many has he?\n3 + 1 = 4\n#### 4", "9"),
        ("#### 9\n\nQ: Bo has 3 pens", "9"),
        ("The answer is 9.\n\nQ: And 2 + 2?\nA: The answer is 4.", "9"),
        ("So \\boxed{9}.\n\n**Problem:** Add 2 and 2.\n\\boxed{4}", "9"),
        ("Question: 4 + 5?\nAnswer: 4 + 5 = 9\n#### 9", "9"),
        ("#### 9\nWait, is that all? One more.\n#### 10", "10"),
        ("#### 1. Add them\nThat gives 12 in all.\nDone.", "12"),
        ("The answer is 18, since 9 * 2 = 18 and 3 are left.", "18"),
        ("**Answer:** (B) 12/01/1972", "(B) 12/01/1972"),
        ("The answer is B. It has 4 legs.", "B"),
        ("So the answer is 9:00 P.M.", "9:00 P.M."),
        ("The answer is Mr. Watson.", "Mr. Watson"),
        ("The final answer is:\n\\[\nx + 1\n\\]\nI checked 2 ways.", "x + 1"),
        ("<answer>42</answer> after 3 tries", "42"),
        ("The bill is $1,460.00, with tax, I believe.", "$1,460.00"),
        ("So 3 x 4 = 12 eggs.", "12"),
        ("It fell to -5 degrees.", "-5"),
        ("In all she has:\n- 5 apples", "5"),
        ("Sales were about 4.5 million that year.", "4.5 million"),
        ("She left on May 3, 2021 by bus.", "May 3, 2021"),
        ("It is 5, not 24.", "5"),
        ("It is 23 or 24, I think.", "23 or 24"),
        ("Paris", "Paris"),
        ("<think>it is 31</think>32", "32"),
        (r"<think>perhaps \boxed{31}, but let me", None),
        (r"After 3 steps we get \boxed{\frac{1}{", None),
        ("I cannot tell.\nSorry about that.", None),
        ("  \n", None),
    ],
)
def test_finds_the_stated_answer(text, answer):
    assert stated_answer(text) == answer


PIECES = [r"\boxed", "{", "}", "$", "\n", " ", "answer is", "####", "or", "not", "7", "-", ".", "="]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_an_answer_or_none(text):
    answer = stated_answer(text)
    assert answer is None or answer.strip()


@pytest.mark.parametrize("piece", [r"\boxed{", "$", "1 ", "answer is ", "a", r"\(", "not 1 "])
def test_a_huge_reply_is_searched_only_at_its_end(piece):
    assert stated_answer(piece * 500_000 + "\n\nSo it is \\boxed{5}") == "5"
