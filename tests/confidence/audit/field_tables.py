"""Small tables from many fields of work, made from a seed, and a way to ask about them.

The files in `fields/` hold the questions. A program that is a list is the cells of an `interleave`
run, and `before` is an earlier question and program of the same chat.
"""

import random
import re
import tomllib
from datetime import date, datetime, timedelta
from pathlib import Path

import pandas as pd

import workings
from workings.extend import Completion

CASES = Path(__file__).parent / "fields"
TRAPS = tomllib.loads((CASES / "traps.toml").read_text("utf-8"))["trap"]
HARMLESS = tomllib.loads((CASES / "harmless.toml").read_text("utf-8"))["case"]
IDIOMS = tomllib.loads((CASES / "idioms.toml").read_text("utf-8"))["case"]


def moment(r, start, days):
    return datetime.fromisoformat(start) + timedelta(r.randrange(days), r.randrange(25200, 72000))


def money(r, low, high):
    return round(r.uniform(low, high), 2)


def sometimes(r, share, value):
    return None if r.random() < share else value


def clinic(r):
    numbers = r.sample(range(400000, 499999), 300)
    insurers, towns = ["Medica", "Unity", "State"], ["Leith", "Perth", "Oban", "Ayr"]
    yield "patients.csv", "mrn insurer born town", [
        (n, sometimes(r, 0.12, r.choice(insurers)), r.randint(1940, 2015), r.choice(towns))
        for n in numbers
    ]  # fmt: skip
    surnames = ["Ito", "Khan", "Roy", "Diaz", "Berg", "Wu", "Nagy", "Cole", "Amin"]
    fields = ["Cardiology", "Dermatology", "General"]
    yield "doctors.csv", "code surname specialty", [
        (f"DR{i:02}", name, fields[i % 3])
        for i, name in enumerate(surnames)
    ]  # fmt: skip
    yield "visits.csv", "visit_no mrn seen_at doctor fee lab_fee minutes", [
        (f"V{i:05}", r.choice(numbers), moment(r, "2023-01-01", 731), f"DR{r.randrange(10):02}",
         money(r, 40, 300), sometimes(r, 0.4, money(r, 5, 90)), r.randint(5, 55))
        for i in range(1200)
    ]  # fmt: skip
    yield "prescriptions.csv", "rx visit_no drug cost", [
        (7000 + i, f"V{r.randrange(500):05}", r.choice(["statin", "insulin", "iron"]),
         money(r, 3, 80))
        for i in range(700)
    ]  # fmt: skip


def bicycles(r):
    places = ["Harbour", "Museum", "Campus", "Market", "Stadium", "Airport", "Castle", "Library"]
    rows = [(p, ["Old Town", "Docks", "Hills"][i % 3], 12 + 3 * i) for i, p in enumerate(places)]
    yield "docks.csv", "station district stands", [*rows, ("Market", "Old Town", 40)]
    yield "rides.csv", "ride_id bike started station duration_sec rider", [
        (f"{r.getrandbits(48):012X}", f"B-{r.randrange(180)}", moment(r, "2024-04-01", 120),
         r.choices(places, range(1, 9))[0], r.randint(90, 4000), r.choice(["member", "casual"]))
        for _ in range(5000)
    ]  # fmt: skip


def library(r):
    genres = ["Crime"] * 6 + ["Poetry"] * 3 + ["Science Fiction"] * 5
    genres += ["Science-Fiction", "science fiction"]
    yield "books.xlsx", "id title genre pages", [
        (i, f"Volume {i * 37 % 101}", r.choice(genres), r.randint(80, 900)) for i in range(1, 81)
    ]  # fmt: skip
    yield "members.csv", "id branch joined", [
        (i, r.choice(["East", "West", "Central"]), moment(r, "2019-01-01", 1500).date())
        for i in range(1, 61)
    ]  # fmt: skip
    yield "loans.csv", "id member_id book_id lent_on fine", [
        (i, r.randint(1, 52), r.randint(1, 80), moment(r, "2022-06-01", 900).date(),
         r.choice([0, 0, 0.5, 1.2, 3]))
        for i in range(1, 401)
    ]  # fmt: skip


def abroad(r):
    cities = ["München"] * 6 + ["Köln"] * 5 + ["Zürich"] * 4 + ["MÜNCHEN", "Muenchen", "köln"]
    yield "rechnungen.csv", "Rechnungsnr Datum Stadt Netto Rabatt", [
        (f"RE-2024/{i}", f"{moment(r, '2024-01-01', 366):%d.%m.%Y}", r.choice(cities),
         money(r, 50, 4000), sometimes(r, 0.6, money(r, 1, 45)))
        for i in range(240)
    ]  # fmt: skip
    yield "cosechas.xlsx", "finca cultivo cantidad unidad", [
        (r.choice(["El Roble", "La Vega", "San Juan"]), r.choice(["maíz", "trigo", "café"]),
         *r.choice([(r.randint(200, 950), "kg"), (money(r, 1, 9), "t")]))
        for _ in range(90)
    ]  # fmt: skip
    yield "comptes.csv", "date compte solde", [
        (day.date(), account, money(r, 9000, 12000))
        for day in pd.date_range("2024-01-31", periods=12, freq="ME")
        for account in ("Courant", "Épargne", "Livret")
    ]  # fmt: skip
    yield "bookings.csv", "ref hotel nights paid ccy", [
        (f"BK{r.getrandbits(24):06x}", r.choice(["Astor", "Belle", "Crown"]), r.randint(1, 9),
         money(r, 90, 1900), r.choice(["GBP", "GBP", "USD", "SEK"]))
        for _ in range(130)
    ]  # fmt: skip
    yield "rates.csv", "ccy to_gbp", [("GBP", 1), ("USD", 0.79), ("SEK", 0.075), ("JPY", 0.005)]


def institutions(r):
    rows = []
    for faculty in ("Arts", "Law", "Medicine"):
        items = [(faculty, f"Project {faculty[0]}{i}", r.randint(9, 400) * 250) for i in range(5)]
        rows += [(faculty, "All projects", sum(item[2] for item in items)), *items]
    yield "grants.xlsx", "faculty project awarded", rows
    rows = []
    for year in (2021, 2022, 2023):
        lands = [(c, year, money(r, 20, 900)) for c in ("Chile", "Ghana", "India", "Peru", "Yemen")]
        rows += [*lands, ("World", year, round(sum(land[2] for land in lands), 2))]
    yield "emissions.csv", "entity year co2_mt", sorted(rows)
    gifts = [
        (f"R{3000 + i}", f"donor{r.randrange(70)}@example.org", moment(r, "2024-01-01", 360).date(),
         r.choice(["Roof", "Organ", "Youth"]), r.choice([10, 20, 25, 50, 100, 250]))
        for i in range(150)
    ]  # fmt: skip
    yield "donations.csv", "receipt donor received appeal gift", gifts + gifts[60:72]
    yield "marks.csv", "pupil form score absences", [
        (f"P{form}{i}", form, r.randint(low, low + 30), sometimes(r, 0.2, r.randint(0, 9)))
        for form, size, low in (("7a", 31, 45), ("7b", 9, 68), ("8a", 22, 55))
        for i in range(size)
    ]  # fmt: skip
    teams = ["Rovers", "United", "Athletic", "Wanderers", "City", "Town", "Albion", "County"]
    yield "league.csv", "team points goals", zip(
        teams, [31, 44, 28, 44, 19, 36, 19, 25], [40, 52, 33, 61, 20, 47, 18, 29], strict=True
    )  # fmt: skip
    yield "staff.xlsx", "badge team grade salary bonus left_on", [
        (f"{i:04}", sometimes(r, 0.1, r.choice(["Ops", "Legal", "R&D"])), r.randint(1, 5),
         r.randint(280, 900) * 100, sometimes(r, 0.35, r.randint(5, 60) * 100),
         sometimes(r, 0.8, moment(r, "2024-01-01", 300).date()))
        for i in range(1, 111)
    ]  # fmt: skip


def trade(r):
    yield "stock.xlsx", "week_ending sku on_hand units_sold", [
        (date(2025, 1, 5) + timedelta(7 * week), sku, r.randint(300, 420), r.randint(5, 70))
        for week in range(10)
        for sku in ("AX-1", "AX-2", "BZ-7", "CQ-4")
    ]  # fmt: skip
    prices = [str(r.choice([r.randint(800, 990), r.randint(1000, 25000)])) for _ in range(22)]
    prices += ["withdrawn", "on request", "see catalogue", "withdrawn", "unsold", "on request"]
    yield "lots.csv", "lot artist hammer", [
        (f"L{i}", r.choice(["Moss", "Vale", "Orr"]), price) for i, price in enumerate(prices)
    ]  # fmt: skip
    days = r.sample(range(200), 40)
    yield "gauges.csv", "taken river level_cm", [
        (date(2024, 3, 1) + timedelta(day), r.choice(["Tay", "Dee"]), r.randint(40, 260))
        for day in days
    ]  # fmt: skip
    states = ["Resolved"] * 9 + ["Open"] * 4 + ["Escalated"] * 3 + ["Resloved", "RESOLVED"]
    yield "tickets.csv", "key opened state priority hours", [
        (f"SUP-{i}", moment(r, "2024-09-01", 150), r.choice(states),
         r.choice(["P1", "P2", "P3"]), money(r, 0.2, 30))
        for i in range(600)
    ]  # fmt: skip
    yield "till.csv", "day item price", [
        (date(2025, 2, 13) + timedelta(i // 40), *r.choice([("tea", 2.2), ("bun", 3), ("soup", 5)]))
        for i in range(200)
    ]  # fmt: skip
    yield "tolls.csv", "gate vehicles", [
        (f"Gate {letter}", f"{r.randint(1, 9)}.{r.randint(101, 999)}") for letter in "ABCDEFGHJ"
    ]  # fmt: skip


def read_tables(folder):
    """Write every table into the folder, and read each once."""
    tables = {}
    for field in (clinic, bicycles, library, abroad, institutions, trade):
        for name, columns, rows in field(random.Random(field.__name__)):
            frame, path = pd.DataFrame(rows, columns=columns.split()), Path(folder, name)
            if path.suffix == ".xlsx":
                frame.to_excel(path, index=False)
            else:
                german = {"sep": ";", "decimal": ","} if name == "rechnungen.csv" else {}
                frame.to_csv(path, index=False, **german)
            tables[path.stem] = workings.read_table(path)
    return tables


def twins(trap, tables, sandbox):
    """The answers by a trap's wrong program and by its right one."""
    twin = trap | {"question": trap.get("twin_question", trap["question"])}
    return ask(trap, trap["wrong"], tables, sandbox), ask(twin, trap["right"], tables, sandbox)


class Replies:
    name = "scripted"

    def __init__(self, programs):
        self._replies = iter([*(f"```python\n{code}\n```" for code in programs), "That is all."])

    async def complete(self, request, on_text=None):
        return Completion(next(self._replies))


def ask(case, program, tables, sandbox):
    cells = [program] if isinstance(program, str) else program
    earlier = case.get("before", [])
    programs = [*earlier[1:], *cells]
    named = {n: t for n, t in tables.items() if re.search(rf"\b{n}\b", "\n".join(programs))}
    strategy = "pal" if isinstance(program, str) else "interleave"
    options = {"model": Replies(programs), "sandbox": sandbox, "repairs": 0, "strategy": strategy}
    if not earlier:
        return workings.ask(case["question"], tables=named, **options)
    with workings.Solver(**options) as solver, solver.chat(tables=named) as chat:
        chat.ask(earlier[0])
        return chat.ask(case["question"])
