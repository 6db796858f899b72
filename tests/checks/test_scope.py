"""A rule speaks only about the kinds of question in which its sign means something."""

import pytest

import workings
from workings.checks import is_typed_in, run_checks

REPORT = "Revenue rose to $5.2 million in 2019, from $4.6 million. " + "It was audited. " * 60


def kinds(question, program, value, **given):
    findings = workings.check(question, program.replace("; ", "\n"), value, **given)
    return {each.kind for each in findings}


@pytest.mark.parametrize(
    ("question", "program", "value"),
    [
        ("A 3 kg mass falls for 4 seconds. What is its velocity?", "answer = 9.81 * 4", 39.24),
        ("A lens has a focal length of 15 cm. How far is the image of a pin at 10 cm?",
         "answer = 1 / (1 / 15 - 1 / 10)", -30.0),
        ("A 1500 W fire on 230 V burns for 3 hours. What does it use?",
         "current = 1500 / 230; answer = 1.5 * 3", 4.5),
        ("A fund returned 14%, with a volatility of 20%. Bills pay 4%. What is its excess return?",
         "ratio = 0.1 / 0.2; answer = 14 - 4", 10),
        ("A shop owes $300 and owns $900, with 5% tax. What is its debt ratio?",
         "answer = 300 / 900", 1 / 3),
        ("What was the percentage change?", "answer = (5812 - 5160) / 5160", 0.126),
        ("Bo had 63 figs. He ate 8 and Al ate 14. How many more figs did Al eat than Bo?",
         "left = 63 - 8 - 14; answer = 14 - 8", 6),
        ("Di had 53 nuts and lost 17 and 11. How many fewer nuts has she now?",
         "before = 53; after = before - 17 - 11; answer = before - after", 28),
        ("Mo has 44 cards. Jen has 17 fewer cards than Mo. Lu has 6 more cards than Jen. "
         "How many cards has Jen?", "mo = 44; jen = mo - 17; lu = jen + 6; answer = jen", 27),
    ],
)  # fmt: skip
def test_a_right_program_with_numbers_to_spare_is_left_alone(question, program, value):
    assert kinds(question, program, value) == set()


@pytest.mark.parametrize(
    ("question", "program", "value"),
    [
        ("What is the total amount?", "answer = t['amount'].sum()", -137.5),
        ("What did the top 10% of 500 orders bring in 2023?", "answer = t.nlargest(50).sum()", 9.5),
        ("Is it normal at the 5% level? Round to two places.",
         "mean = t.mean(); answer = test(t)", 0.25),
        ("Find the correlation between Ann's buyers' age and the price.",
         "answer = t.age.corr(t.price)", -0.4),
        ("How many items has a typical order?", "answer = t['items'].mean()", 2.5),
        ("What is the total, with 7% tax?", "answer = sql('SELECT sum(a) * 1.07 FROM t', t)", 9.5),
        ("What did the 3 shops take?", "answer = read_csv('a.csv').amount.sum() * 0.92", 9.5),
    ],
)  # fmt: skip
def test_a_program_about_data_is_not_held_to_a_word_problems_rules(question, program, value):
    assert kinds(question, program, value, inputs=["t"]) == set()


@pytest.mark.parametrize(
    ("question", "program", "value", "kind"),
    [
        ("How many orders were late?", "answer = t['late'].mean()", 2.5, "implausible_result"),
        ("What is the mean price?", "answer = t.mean()", float("nan"), "implausible_result"),
        ("What is the total in 2023?", "answer = 1234", 1234, "typed_in"),
        ("How many electrons make 2 C?", "answer = 2 / -1.6e-19", -1.25e19, "implausible_result"),
        ("What is the energy of a 532 nm photon?", "answer = 2.33", 2.33, "typed_in"),
    ],
)
def test_what_is_wrong_anywhere_is_still_found(question, program, value, kind):
    assert kinds(question, program, value, inputs=["t"]) == {kind}


def test_a_figure_may_be_copied_from_a_document_but_not_made_up():
    question = "What was revenue in 2019?"
    for figure in (5.2, 5200, 5_200_000):
        assert kinds(question, f"answer = {figure}", figure, context=REPORT) == set()
    assert kinds(question, "answer = 7.7", 7.7, context=REPORT) == {"typed_in"}
    far_in = "Nothing here. " * 5000 + "It was 7.7."
    assert kinds(question, "answer = 7.7", 7.7, context=far_in) == set()


def test_a_story_is_still_checked_when_there_are_tools_that_it_does_not_use():
    question = "Tom has 10 apples, buys 6 and eats 3. How many apples are left?"
    assert "ignored_quantity" in kinds(question, "answer = 10 + 6", 16, inputs=["search"])


def test_a_share_is_not_an_amount_wherever_it_is_added():
    question = "Eve pays $140 a month, less 10% for half a year. What does she pay for that half?"
    program = "months = 12 / 2; answer = 140 * (months - 0.1)"
    assert "contradicts_wording" in kinds(question, program, 826.0)


@pytest.mark.parametrize(
    ("question", "program"),
    [
        ("5 mA through 3 kOhm: what voltage?", "answer = 5e-3 * 3e3"),
        ("5mA through 3kΩ: what voltage?", "i, r = 0.005, 3000\nanswer = i * r"),
        ("What is the time constant of 47 kilohms and 100 nF?", "answer = 47e3 * 1e-7"),
        ("What is the time constant of 2.2 MΩ and 10 µF?", "answer = 2.2e6 * 10e-6"),
        ("250 mL at 1.2 kg per litre: how many grams?", "answer = 0.25 * 1200"),
        ("2500 mA through 1 ohm: what voltage?", "answer = 2.5 * 1"),
        ("How far in 3 hours at 50 cm a second?", "answer = 10800 * 0.5"),
        ("What force do 200 kPa put on 15 cm2?", "answer = 2e5 * 15e-4"),
        ("What is nT for 500 mmol at 27 °C?", "answer = 0.5 * 300.15"),
    ],
)
def test_converting_units_is_not_typing_in(question, program):
    assert not is_typed_in(program, question=question)


@pytest.mark.parametrize(
    "program",
    ["15", "15.0 * 1", "14 + 1", "30 / 2", "0.015 * 1000", "15 + 0 * 3e3", "15 * 3e3 / 3e3"],
)
def test_units_in_the_question_do_not_excuse_a_typed_in_answer(program):
    assert is_typed_in(f"answer = {program}", question="5 mA through 3 kOhm: what voltage?")


def test_the_evidence_names_only_what_was_looked_for():
    def said(question, program, **given):
        return run_checks(question, program, 12, **given).evidence

    assert "ignored quantities" in said("What do 3 pens at $4 cost?", "answer = 3 * 4")
    physics = said("3 A flows through 4 ohms. What voltage?", "answer = 3 * 4")
    assert "can't judge the method" in physics
    assert "ignored" not in physics + said("What is the sum?", "answer = t.sum()", inputs=["t"])
    assert "only at the value" in said("What is the sum?", "")
