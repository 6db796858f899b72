"""Right programs for everyday questions raise no alarm. Their values come from the sandbox."""

import pytest

import workings

SOUND = {
    "What is 15% of 200?": "answer = 200 * 15 / 100",
    "What will $5,000 be worth after 7 years at 4.5% interest, compounded monthly?": """
principal = 5000  # dollars
monthly_rate = 0.045 / 12
answer = round(principal * (1 + monthly_rate) ** (7 * 12), 2)""",
    "What is the monthly payment on a $250,000 mortgage over 30 years at 6%?": """
def payment(loan, yearly_rate, years):
    r, n = yearly_rate / 12, years * 12
    return loan * r / (1 - (1 + r) ** -n)
print(f"The payment is ${payment(250_000, 0.06, 30):,.2f}")""",
    "A project costs $1,000 and returns $300 a year for 3 years. What is its NPV at 8%?": """
answer = -1000 + sum(300 / 1.08**year for year in range(1, 3 + 1))""",
    "Sales fell from $2.4 million to $1.8 million. What is the percentage change?": """
before, after = 2_400_000, 1_800_000
answer = (after - before) / before * 100""",
    "A jacket costs $80 after a 15% discount. What was the original price?": "answer = 80 / 0.85",
    "Split a bill of $187.40 with an 18% tip among 7 people. How much does each pay?": """
answer = 187.40 * 1.18 / 7""",
    "How many buses are needed for 130 pupils, if a bus holds 48?": """
import math
buses = 130 / 48
answer = math.ceil(buses)""",
    "How many vans are needed for 130 pupils, if a van holds 9?": "answer = (130 + 9 - 1) // 9",
    "How many $7 books can I buy with $50?": "answer = 50 // 7",
    "How many days are there from 3 March 2021 to 2024-11-19?": """
from datetime import date
answer = (date(2024, 11, 19) - date(2021, 3, 3)).days""",
    "What is the date 90 days after January 15, 2025?": """
import datetime as dt
answer = dt.date(2025, 1, 15) + dt.timedelta(days=90)""",
    "How many seconds are there in 3 weeks?": "answer = 3 * 7 * 24 * 60 * 60",
    "Convert -40 degrees Fahrenheit to Celsius.": "answer = (-40 - 32) * 5 / 9",
    "How many kilometres is 26.2 miles?": "answer = 26.2 * 1.60934",
    "A ball falls for 3.5 seconds. How far does it fall?": "g = 9.81\nanswer = 0.5 * g * 3.5**2",
    "How many moles are in 50 g of table salt?": "molar_mass = 58.44\nanswer = 50 / molar_mass",
    "How much energy heats 3 kg of water from 20 to 75 degrees Celsius?": """
specific_heat = 4186
answer = 3 * specific_heat * (75 - 20)""",
    "How big is a sphere of radius 6 cm?": "import math\nanswer = 4 / 3 * math.pi * 6**3",
    "What is the BMI of someone who weighs 70 kg and is 175 cm tall?": "answer = 70 / 1.75**2",
    "I drove 420 km in 5 hours and 15 minutes. What was my average speed?": """
hours = 5 + 15 / 60
answer = 420 / hours""",
    "One pipe fills a tank in 4 hours, and another in 7 hours. How long do both take?": """
answer = 1 / (1 / 4 + 1 / 7)""",
    "A 500 litre tank gains 12 litres a minute and leaks 5 litres a minute. How long to fill?": """
answer = 500 / (12 - 5)""",
    "Estimate the probability that two dice sum to 9, from 2,000 rolls.": """
import random
hits = 0
for _ in range(2000):
    if random.randint(1, 6) + random.randint(1, 6) == 9:
        hits += 1
answer = hits / 2000""",
    "What is the smallest number that leaves 3 when divided by 7, and 4 when divided by 9?": """
n = 0
while True:
    n += 1
    if n % 7 == 3 and n % 9 == 4:
        break
n""",
    "How many primes are below 500?": """
def solution():
    sieve = [True] * 500
    primes = []
    for n in range(2, 500):
        if not sieve[n]:
            continue
        primes.append(n)
        for multiple in range(n * n, 500, n):
            sieve[multiple] = False
    return len(primes)""",
    "What is the 20th Fibonacci number?": """
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
print(fib(20))""",
    "A farm has 35 heads and 94 legs, on hens and rabbits. How many rabbits are there?": """
from sympy import Eq, solve, symbols
hens, rabbits = symbols("hens rabbits")
heads, legs = Eq(hens + rabbits, 35), Eq(2 * hens + 4 * rabbits, 94)
answer = solve([heads, legs])[rabbits]""",
    "Differentiate x^3 * sin(x).": """
import sympy
x = sympy.Symbol("x")
answer = sympy.diff(x**3 * sympy.sin(x), x)""",
    "What is the standard deviation of 4, 9, 11, 12, 17 and 5?": """
import statistics
answer = statistics.stdev([4, 9, 11, 12, 17, 5])""",
    "How many times does the letter r occur in strawberry?": "answer = 'strawberry'.count('r')",
    "Which is larger, 9.11 or 9.9?": "answer = max(9.11, 9.9)",
    "Round 2.567 to 2 decimal places.": "answer = round(2.567, 2)",
    "Is 91 prime?": "answer = 'no' if any(91 % n == 0 for n in range(2, 91)) else 'yes'",
    "Mia has 9 pears and 14 plums. She eats 3 pears. How many pears are left?": """
pears, plums = 9, 14
answer = pears - 3""",
    "Eggs cost $3 a dozen. What do 2 and a half dozen cost?": "answer = 3 * 2.5",
    "A town of 12,000 grows by 3% a year. After how many years does it pass 20,000?": """
people, years = 12000, 0
while people <= 20000:
    people *= 1.03
    years += 1
answer = years""",
    "item | price\npen | 1.25\npad | 3.10\nink | 7.80\nWhat do 4 pens and an ink cost?": """
answer = 4 * 1.25 + 7.80""",
    "What is 0.1 plus 0.2, exactly?": "answer = 0.1 + 0.2",
    "What is the square root of 18, exactly?": "import sympy\nanswer = sympy.sqrt(18)",
    "What is the chance that exactly 1 of 2 dice shows a 6?": "answer = 2 * (1 / 6) * (1 - 1 / 6)",
    "What is 12 times 14? Options: A) 148 B) 168 C) 186": "answer = 12 * 14",
}


@pytest.mark.parametrize("question", SOUND)
def test_no_alarm(question, sandbox):
    run = sandbox.run(SOUND[question])
    assert run.has_value, run.error
    assert workings.check(question, SOUND[question], run.value) == []


def test_no_alarm_on_a_table():
    program = """
taxable = invoices["taxable"] == "yes"
invoices.loc[taxable, "amount"] *= 1.07
answer = invoices["amount"].sum()"""
    question = "What is the total, with 7% tax on taxable rows?"
    assert workings.check(question, program, 1234.56, inputs=["invoices"]) == []
    forgetful = "answer = invoices['amount'].sum()"
    findings = workings.check(question, forgetful, 1200.0, inputs=["invoices"])
    assert [each.kind for each in findings] == ["ignored_quantity"]
