"""Blatant faults are reported, whatever the fitted weights say."""

import pytest

import workings

# For each kind: the question, the program (`; ` parts lines), and its value.
CASES = {
    "unused_value": [
        ("A pen is $4, with 10% tax. What do 3 cost?", "c = 4 * 3; tax = c * 0.1; answer = c", 12),
        ("What is 8 plus 5, times 3?", "s = 8 + 5; p = s * 3; answer = s", 13),
        ("A $60 coat is $15 off. What is its price?", "p = 60; sale = p - 15; answer = p * 1", 60),
        ("Ann has 7 cats and 4 dogs, and gets 3 more dogs. How many pets has she?",
         "cats = 7; dogs = 4; more = dogs + 3; answer = cats + dogs", 11),
    ],
    "ignored_quantity": [
        ("A pen costs $4 and tax is $1. What do 3 pens cost with the tax?",
         "cost = 4 * 3; tax = 1; answer = cost", 12),
        ("A pen costs $4 and postage is $1. What do 3 pens cost in all?", "answer = 4 * 3", 12),
        ("What is 12 plus 30 plus 7?", "answer = 12 + 30", 42),
        ("Tom has 10 apples, buys 6 and eats 3. How many apples are left?", "answer = 10 + 6", 16),
        ("Tom has ten figs, buys six and eats three. How many are left?", "answer = 10 + 6", 16),
        ("Sue has 9 eggs, and buys 5 and a dozen. How many eggs has she?", "answer = 9 + 5", 14),
        ("Ed saves $30 and $50, then spends half. How much is left?", "answer = 30 + 50", 80),
        ("A box is 3 m long, 4 m wide and 5 m high. What is its volume?", "answer = 3 * 4", 12),
        ("A shop has 6 shelves, each with 8 boxes of 5 pens. How many pens are there?",
         "answer = 8 * 5", 40),
        ("Jo works 8 hours a day for 5 days at $15 an hour. How much does she earn?",
         "answer = 8 * 15", 120),
    ],
    "unexplained_constant": [
        ("What do 3 pens at $4 cost?", "answer = 3 * 4 * 1.08", 12.96),
        ("What do 3 pens at $4 cost?", "fee = 17; answer = 3 * 4 + fee", 29),
        ("Al has 9 hens and buys 6. How many hens has he?", "answer = 9 + 6 + 41", 56),
        ("What do 8 tickets at $5 cost?", "price = 37; answer = 8 * price - 5", 291),
    ],
    "typed_in": [
        ("What is 6 times 7?", "answer = 42", 42),
        ("What is 6 times 7?", "def solution():;  return 42", 42),
        ("How many primes are below 100?", "print(25)", 25),
        ("What is the date 30 days after 1 May 2024?", "answer = '2024-05-31'", "2024-05-31"),
    ],
    "implausible_result": [
        ("10 people split into 4 teams. How many people are in each team?", "answer = 10 / 4", 2.5),
        ("How many buses are needed for 90 pupils, at 40 per bus?", "answer = 90 / 40", 2.25),
        ("Half of 15 children go home. How many children stay?", "answer = 15 / 2", 7.5),
        ("A $20 toy is $5 off. What is the price?", "answer = 5 - 20", -15),
        ("A $20 toy is $5 off. How much does it cost?", "answer = 5 - 20", -15),
        ("A $20 toy is $5 off. What do I pay?", "answer = 5 - 20", -15),
        ("What is the probability of drawing one of 4 aces from 52 cards?", "answer = 52 / 4", 13),
        ("3 of 8 balls are red. What's the chance of red?", "answer = 8 / 3", 8 / 3),
        ("Find the probability of a six in 9 rolls.", "answer = 9 / 6", 1.5),
        ("Of 30 pupils, 12 are girls. How many are boys?", "answer = 30 + 12", 42),
        ("Ty has 20 sweets and eats 5. How many sweets are left?", "answer = 20 + 5", 25),
        ("I have $50 and spend $20. How much is left?", "answer = 50 + 20", 70),
        ("12 of 40 pupils walk. What percent of the pupils walk?", "answer = 40 / 12 * 100", 333.3),
        ("What is 25% of 80?", "answer = 80 / 0.25", 320.0),
    ],
    "unit_clash": [
        ("A rope of 3 metres is tied to one of 40 cm. How long are they?", "answer = 3 + 40", 43),
        ("A bag of 2 kg gains 500 grams. What does it weigh?", "answer = 2 + 500", 502),
        ("A trip takes 2 hours and 30 minutes. How many minutes is that?", "answer = 2 + 30", 32),
        ("I have $3 and 45 cents. How much is that?", "answer = 3 + 45", 48),
    ],
    "unknown_api": [
        ("What is 4 plus 9?", "import math; answer = 4 + 9 if 4 < 9 else math.add(4, 9)", 13),
        ("What is 4 plus 9?", "try:;  from math import total; except:;  answer = 4 + 9", 13),
        ("What is 4 plus 9?", "import statistics as s; def f(): s.avg(); answer = 4 + 9", 13),
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "question", "program", "value"),
    [(kind, *case) for kind, cases in CASES.items() for case in cases],
)
def test_it_is_reported(kind, question, program, value):
    findings = workings.check(question, program.replace("; ", "\n"), value)
    assert kind in {each.kind for each in findings}


def test_names_that_only_label_the_steps_raise_no_alarm():
    question = (
        "Ria runs 3 laps of 400 meters a day for 5 days, and earns $2 a lap. "
        "Sam earns $4 more than Ria. How much does Sam earn for the 1200 meters a day?"
    )
    program = (
        "# 3 * 400 = 1200 meters\nmeters = 3 * 400\n# 3 * 5 = 15 laps\nlaps_2 = meters / 400 * 5\n"
        "dollars = laps_2 * 2\nstep_4 = dollars + 4\nanswer = step_4"
    )
    assert workings.check(question, program, 34.0) == []
