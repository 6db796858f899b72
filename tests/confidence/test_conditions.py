"""When a checking program is asked for, and the wrong values that it is tried on."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workings.confidence.checker import states_conditions
from workings.confidence.near_misses import near_misses


@pytest.mark.parametrize(
    "question",
    [
        "If 5y - 2 = 3y + 14, what is y?",
        "The sum of two numbers is 30 and they differ by 4. What is the larger?",
        "A cup and a lid cost $1.30 in total. The cup costs $1 more than the lid. What is the lid?",
        "After a 20% discount a coat costs $80. What was the price before?",
        "A yard's perimeter is 30 m, and it is twice as long as wide. How wide is it?",
        "Ida spent half her money and has $9. How much did she start with?",
    ],
)
def test_questions_that_state_conditions(question):
    assert states_conditions(question)


@pytest.mark.parametrize(
    "question",
    [
        "What is 15% of 200?",
        "I'm paid $50 a day, and tax = 0.2. What's left of a week's pay?",
        "Shoes originally cost $50 and are 10% off. What do they cost now?",
        "Ben has 4 pens and Ada has 3 more than Ben. How many do they have together?",
    ],
)
def test_questions_that_say_how_to_work_it_out(question):
    assert not states_conditions(question)


numbers = st.integers() | st.floats(allow_subnormal=False) | st.fractions() | st.decimals()
values = st.recursive(
    numbers | st.booleans() | st.text() | st.dates() | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(values | st.sets(st.integers()) | st.just(datetime.date.max))
def test_a_decoy_is_never_the_value(value):
    assert all(near_miss != value for near_miss in near_misses(value))
