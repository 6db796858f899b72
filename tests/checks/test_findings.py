"""Each kind of finding, on a small program that has just that fault."""

from fractions import Fraction

import pytest

import workings
from workings.core.values import Opaque, Symbolic

# The kind, words of the message, the question, the program (`; ` parts lines), and its value.
FAULTS = [
    ("unused_value", "`tax` is computed on line 2 but never used",
     "A coat costs $80, plus 5% tax. What is the total?",
     "price = 80; tax = price * 0.05; answer = price * 1", 80),
    ("unused_value", "overwritten on line 2",
     "Ann buys 3 pens at $4 and 5 pads at $6. What does she pay?",
     "cost = 3 * 4; cost = 5 * 6; answer = cost", 30),
    ("ignored_quantity", "“3”",
     "Alice has 12 apples. She buys 5 more and gives away 3. How many apples does she have?",
     "answer = 12 + 5", 17),
    ("ignored_quantity", "“$7",
     "Tom buys 3 shirts at $20 each, and pays $7 for shipping. How much does he pay in total?",
     "shirts = 3; price = 20; answer = shirts * price", 60),
    ("ignored_quantity", "“twice",
     "Ben has 8 cards. Cy has twice as many as Ben, and 3 more. How many cards has Cy?",
     "answer = 8 + 3", 11),
    ("ignored_quantity", "“four",
     "A baker makes 15 loaves a day. How many loaves does she make in four days, with 6 extra?",
     "answer = 15 + 6", 21),
    ("ignored_quantity", "The 18 on line 2 cancels out",
     "Jo ran 19 laps on Monday and 18 on Tuesday. How many laps did she run?",
     "monday = 19; tuesday = 18; total = monday + tuesday; answer = total - tuesday", 19),
    ("unexplained_constant", "The 1.37 on line 1",
     "What do 6 tickets at $14 each cost?", "answer = 6 * 14 * 1.37", 115.08),
    ("typed_in", "typed in on line 1", "What is 17 times 23?", "answer = 391", 391),
    ("typed_in", "typed in", "How much are 17 pens at $23?", "print('It is $391')", "It is $391"),
    ("implausible_result", "a count of people should be a whole number",
     "A third of 50 guests leave. How many people stay?", "answer = 50 - 50 / 3", Fraction(100, 3)),
    ("implausible_result", "is -15, but what is asked for can't be below zero",
     "A $25 hat is cut by $10. What is its price?", "answer = 10 - 25", -15),
    ("implausible_result", "a probability lies between 0 and 1",
     "A bag has 3 red and 5 blue balls. What is the probability of red?", "answer = 5 / 3", 5 / 3),
    ("implausible_result", "more than the 30 that it is a part of",
     "A class has 30 pupils, and 40% of them are boys. How many pupils are boys?",
     "answer = 30 / 0.4", 75.0),
    ("implausible_result", "more than the 100",
     "Of 80 seats, 20 are taken. What percentage of the seats is taken?",
     "answer = 80 / 20 * 100", 400.0),
    ("implausible_result", "still has an unknown",
     "Al has 3 more hens than Bo. How many hens has Al?", "answer = bo + 3",
     Symbolic("bo + 3", "bo + 3")),
    ("implausible_result", "never run",
     "What is 3 plus 4?", "answer = lambda: 3 + 4", Opaque("function", "<lambda>")),
    ("implausible_result", "an exact value is asked for",
     "What is the square root of 18, exactly?", "answer = 18 ** 0.5", 18**0.5),
    ("implausible_result", "an exact value is asked for",
     "Give the exact value of 3 to the power 50.", "answer = 3.0 ** 50", 3.0**50),
    ("implausible_result", "not a finite number", "What is the mean price?", "", float("nan")),
    ("implausible_step", "`left` is -4 on line 1",
     "Di has 9 eggs, breaks 5 and buys 20. How many eggs has she?",
     "left = 5 - 9; answer = left + 20", 16),
    ("dropped_remainder", "turns 7.5 into 7",
     "A trip of 450 km is driven at 60 km an hour. How many hours does it take?",
     "answer = 450 // 60", 7),
    ("dropped_remainder", "should be rounded",
     "How many cents are in $19.99?", "answer = int(19.99 * 100)", 1998),
    ("unit_clash", "combines hours with minutes",
     "Eve walks for 3 hours and runs for 45 minutes. How long is she out?",
     "walk = 3; run = 45; answer = walk + run", 48),
    ("unit_clash", "never converts",
     "A car goes 80 miles per hour for 45 minutes. How far does it go?", "answer = 80 * 45", 3600),
    ("unit_clash", "an amount per month with one per week",
     "Rent is $900 a month and food is $70 a week. What do they come to?",
     "rent_per_month = 900; weekly_food = 70; answer = rent_per_month + weekly_food", 970),
    ("unit_clash", "money with something that isn't",
     "Fay buys 6 melons at $4 each. What does she pay?", "answer = 6 + 4", 10),
    ("contradicts_wording", "the question says “7 fewer stamps than Gus”",
     "Gus has 20 stamps. Hal has 7 fewer stamps than Gus. How many stamps has Hal?",
     "gus = 20; hal = gus + 7; answer = hal", 27),
    ("contradicts_wording", "that is a difference",
     "Ivy read 14 books. Jon read 9 more books than Ivy. How many books did they read?",
     "ivy = 14; jon = 9; answer = ivy + jon", 23),
    ("contradicts_wording", "takes 25% of the whole",
     "Of 200 figs, 40 rot, and 25% of the rest are sold. How many figs are not sold or rotten?",
     "figs = 200; sold = figs * 0.25; answer = figs - 40 - sold", 110.0),
    ("contradicts_wording", "raises an amount by 20%",
     "A $50 lamp is 20% off. What does it cost?", "answer = 50 * 1.2", 60.0),
    ("contradicts_wording", "uses 15% as an amount",
     "A meal is $60, with a 15% tip. What is the bill?", "answer = 60 + 15", 75),
    ("contradicts_wording", "not by their sum",
     "Oats and nuts are mixed in the ratio 3:5, with a total of 40 kg. What do the oats weigh?",
     "answer = 40 * 3 / 5", 24.0),
    ("contradicts_wording", "one on top of the other",
     "Kim saw 6 owls. Lou and Max each saw twice as many. How many owls did they all see?",
     "kim = 6; lou = kim * 2; mx = lou * 2; answer = kim + lou + mx", 42),
    ("contradicts_wording", "compounds 5%",
     "$800 earns 5% simple interest for 3 years. What is it then worth?",
     "answer = 800 * 1.05 ** 3", 926.1),
    ("wrong_target", "nothing is subtracted",
     "Ned has 31 shells and Ola has 14. How many more shells has Ned than Ola?",
     "answer = 31 + 14", 45),
    ("unknown_api", "`math.average` on line 3 doesn't exist",
     "What is the mean of 4 and 8?",
     "import math; try:;  answer = math.average([4, 8]); except Exception:;  answer = (4 + 8) / 2",
     6.0),
]  # fmt: skip


@pytest.mark.parametrize(("kind", "words", "question", "program", "value"), FAULTS)
def test_a_fault_is_found_and_worded(kind, words, question, program, value):
    program = program.replace("; ", "\n")
    findings = workings.check(question, program, value)
    found = [each for each in findings if each.kind == kind and words in each.message]
    assert found, findings
    assert not program or 1 <= found[0].line <= len(program.splitlines())


def test_code_in_another_language_gets_the_checks_of_its_value():
    question, query = "How many orders were late?", "SELECT avg(late) FROM orders"
    assert [f.kind for f in workings.check(question, query, 2.5)] == ["implausible_result"]
    assert workings.check(question, query, 3) == []


def test_context_explains_a_constant_without_having_to_be_used():
    question, program = "What do 6 mugs cost at 15% off?", "answer = 6 * 4.35 * 0.85"
    assert [f.kind for f in workings.check(question, program, 22.185)] == ["unexplained_constant"]
    assert workings.check(question, program, 22.185, context="mug | 4.35\njug | 9.10") == []


def test_a_faint_sign_alone_is_not_reported():
    question = "Pia has 7 red and 4 blue beads, and 9 buttons. How many beads has she?"
    assert workings.check(question, "answer = 7 + 4", 11) == []
    assert workings.check(question, "answer = 4 / 7 - 9", -8.43)


def test_a_question_cannot_put_control_codes_in_a_message():
    findings = workings.check("Pay $9 and 20% \x1b[2Jtip. What is the bill?", "answer = 9 * 1", 9)
    assert findings
    assert all("\x1b" not in each.message for each in findings)


def test_what_is_not_text_is_the_callers_mistake():
    with pytest.raises(workings.UsageError, match="program must be a string, not NoneType"):
        workings.check("What?", None, 1)
