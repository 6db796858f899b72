"""How many questions about tables a model gets right.

    python benchmarks/table_questions.py [--model NAME] [--set NAME] [--data DIR] [--out FILE]

The sets are `test`, `invoice`, `wide` and `development`; and `public` and `public-development`,
whose tables are in the folder `--data`. Prompts are written with the development sets alone.
For the first two, each right answer is worked out here from the rows, with Decimal and without
pandas, and an answer must equal it to the last digit. In the others it may be rounded to two
places. With `--out`, results are kept in that file, and a run goes on where it stopped.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import pandas as pd
import public_tables
import wide_tables

import workings
from workings.core.steps import Reply
from workings.formats.text import as_text

DATA = Path(__file__).resolve().parents[1] / "examples" / "data"
INVOICE_WORDINGS = (
    "Add 7% tax to taxable rows. Grand total, and the three largest invoices?",
    "Taxable invoices carry 7% tax. What do all invoices come to, and which three are the biggest?",
    "With 7% sales tax on the invoices marked taxable, give the overall total and the top three.",
)
WIDE_TABLES = {"staff": wide_tables.staff, "sales": wide_tables.sales, "loans": wide_tables.loans}
Rows = list[dict[str, Any]]
Question = tuple[str, tuple[str, ...], Any]  # its words, its tables, and the right answer


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def make_tables() -> dict[str, Rows]:
    with (DATA / "invoices.csv").open(encoding="utf-8") as file:
        invoices = [row | {"amount": Decimal(row["amount"])} for row in csv.DictReader(file)]
    draw = random.Random(11)
    kinds = ("tools", "paint", "garden")
    products = [
        {"sku": f"P{n:03}", "category": draw.choice(kinds), "price": Decimal(price) / 100}
        for n, price in enumerate(draw.sample(range(199, 9999), 60))
    ]
    orders = [
        {
            "sku": draw.choice(products)["sku"],
            "shop": draw.choice(("Leeds", "York", "Hull")),
            "quantity": draw.randint(1, 30),
            "rating": draw.choice((None, 1, 2, 3, 4, 4, 5, 5)),
        }
        for _ in range(500)
    ]
    return {"invoices": invoices, "products": products, "orders": orders}


def total(rows: Rows, column: str, test: Callable[[Any], bool] = lambda row: True) -> Any:
    return sum(row[column] for row in rows if test(row))


def by(rows: Rows, key: str, column: str) -> Counter[str]:
    keys = {row[key] for row in rows}
    return Counter({k: sum(row[column] for row in rows if row[key] == k) for k in keys})


def development_set(tables: dict[str, Rows]) -> list[Question]:
    invoices, products = tables["invoices"], tables["products"]
    stock = total(products, "price", lambda row: row["category"] == "tools")
    return [
        ("What do one of each of the tools cost together?", ("products",), stock),
        ("Which sku is cheapest?", ("products",), min(products, key=lambda r: r["price"])["sku"]),
        (
            "What is 3% of the paid invoices' sum?",
            ("invoices",),
            cents(total(invoices, "amount", lambda r: r["status"] == "paid") * Decimal("0.03")),
        ),
        *wide_questions("staff", wide_tables.about_staff),
        *wide_questions("sales", wide_tables.about_sales),
    ]


def wide_questions(name: str, about: Callable[[pd.DataFrame], dict[str, Any]]) -> list[Question]:
    return [(words, (name,), gold) for words, gold in about(WIDE_TABLES[name]()).items()]


def wide_set(tables: dict[str, Rows]) -> list[Question]:
    return wide_questions("loans", wide_tables.about_loans)


def public_set(tables: dict[str, Any], folder: Path) -> list[Question]:
    return [
        (words, (name,), gold)
        for name, (file, about) in tables.items()
        for words, gold in about(pd.read_csv(folder / file)).items()
    ]


def invoice_questions(rows: Rows) -> list[tuple[str, Any]]:
    amounts = sorted(row["amount"] for row in rows)
    overdue = [row for row in rows if row["status"] == "overdue"]
    taxable = total(rows, "amount", lambda row: row["taxable"] == "yes")
    return [
        ("What is the total amount?", sum(amounts)),
        ("How many invoices are overdue?", len(overdue)),
        (
            "How much was Cedar Labs invoiced?",
            total(rows, "amount", lambda row: row["customer"] == "Cedar Labs"),
        ),
        (
            "Which customer has the highest total?",
            by(rows, "customer", "amount").most_common()[0][0],
        ),
        ("What is the average invoice, to the cent?", cents(sum(amounts) / len(rows))),
        (
            "What was invoiced in October?",
            total(rows, "amount", lambda row: row["date"][5:7] == "10"),
        ),
        ("What is 19% of the sum of the taxable invoices?", cents(taxable * Decimal("0.19"))),
        (
            "How much is not paid yet?",
            total(rows, "amount", lambda row: row["status"] != "paid"),
        ),
        ("What is the second largest amount?", amounts[-2]),
        ("What is the date of the oldest overdue invoice?", min(row["date"] for row in overdue)),
    ]


def test_set(tables: dict[str, Rows]) -> list[Question]:
    orders, products = tables["orders"], {row["sku"]: row for row in tables["products"]}
    ratings = [row["rating"] for row in orders if row["rating"]]
    sold = [row | products[row["sku"]] for row in orders]
    sold = [row | {"revenue": row["price"] * row["quantity"]} for row in sold]
    about_orders = [
        ("How many units did York sell?", by(orders, "shop", "quantity")["York"]),
        ("How many orders have no rating?", len(orders) - len(ratings)),
        (
            "Which shop has the fewest orders?",
            Counter(r["shop"] for r in orders).most_common()[-1][0],
        ),
        ("What is the mean rating, to 2 places?", cents(Decimal(sum(ratings)) / len(ratings))),
        (
            "How many different skus were ordered in Hull?",
            len({row["sku"] for row in orders if row["shop"] == "Hull"}),
        ),
        (
            "What percentage of orders are for more than 20 units?",
            Decimal(100 * sum(row["quantity"] > 20 for row in orders)) / len(orders),
        ),
        (
            "How many Leeds orders are rated 4 or better?",
            sum(row["shop"] == "Leeds" and (row["rating"] or 0) >= 4 for row in orders),
        ),
    ]
    joins = [
        ("What is the total revenue of all orders?", total(sold, "revenue")),
        ("How many units of paint were ordered?", by(sold, "category", "quantity")["paint"]),
        (
            "Which category brought the most revenue?",
            by(sold, "category", "revenue").most_common()[0][0],
        ),
    ]
    return [
        *((words, ("invoices",), gold) for words, gold in invoice_questions(tables["invoices"])),
        *((words, ("orders",), gold) for words, gold in about_orders),
        *((words, ("orders", "products"), gold) for words, gold in joins),
    ]


def invoice_set(tables: dict[str, Rows]) -> list[Question]:
    """The right answer is a list here: the texts that must all be in the model's."""
    rate = {"yes": Decimal("1.07"), "no": 1}
    due = {
        row["invoice"]: cents(row["amount"] * rate[row["taxable"]]) for row in tables["invoices"]
    }
    largest = [name for name, _ in Counter(due).most_common(3)]
    gold = [str(sum(due.values())), *largest]
    return [(words, ("invoices",), gold) for words in INVOICE_WORDINGS]


def is_right(answer: workings.Answer, gold: Any) -> bool:
    """Where the data doesn't hold the answer, `gold` is None."""
    if gold is None or answer.status != "answered":
        return gold is None and answer.status == "abstained"
    value = answer.value
    if isinstance(gold, list):
        return all(part in as_text(value) for part in gold)
    if isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    if isinstance(gold, str):
        return as_text(value) == gold
    try:
        if isinstance(gold, float):
            return abs(float(as_text(value)) - gold) < 0.00501
        return Decimal(as_text(value)) == Decimal(str(gold))
    except (ArithmeticError, ValueError):
        return False


def result_of(answer: workings.Answer, gold: Any) -> dict[str, Any]:
    return {
        "question": answer.question,
        "right": bool(is_right(answer, gold)),
        "status": answer.status,
        "gave": answer.text or answer.error,
        "gold": str(gold),
        "findings": [each.message for each in answer.findings],
        "replies": [step.completion.text for step in answer.steps if isinstance(step, Reply)],
        "output_tokens": answer.usage.output_tokens,
    }


def measure(
    model: str, questions: list[Question], paths: dict[str, Path], out: Path, concurrency: int
) -> None:
    out.touch()
    done = {row["question"]: row for row in map(json.loads, out.read_text("utf-8").splitlines())}

    def result(question: Question) -> dict[str, Any]:
        words, names, gold = question
        if words not in done:
            answer = solver.ask(words, tables={name: paths[name] for name in names})
            done[words] = result_of(answer, gold)
            with out.open("a", encoding="utf-8") as log:
                log.write(f"{json.dumps(done[words])}\n")
        return done[words]

    with workings.Solver(model=model, seed=0) as solver, ThreadPoolExecutor(concurrency) as pool:
        for row in pool.map(result, questions):
            print(f"{'right' if row['right'] else 'WRONG'}  {row['question']}", flush=True)
            if not row["right"]:
                print(*row["replies"], f"gave {row['gave']}, not {row['gold']}\n", sep="\n")
    report([done[words] for words, _, _ in questions])


def report(results: list[dict[str, Any]]) -> None:
    right = [row for row in results if row["right"]]
    wrong = [row for row in results if not row["right"] and row["status"] == "answered"]
    print(
        f"{len(right)} of {len(results)} right, {sum(bool(r['findings']) for r in right)} of them "
        f"doubted. {len(wrong)} wrong, {sum(not r['findings'] for r in wrong)} of them with no "
        f"finding. {len(results) - len(right) - len(wrong)} not answered. "
        f"{sum(row['output_tokens'] for row in results):,} tokens written."
    )


def write_tables(tables: dict[str, Rows], folder: Path) -> dict[str, Path]:
    paths = {name: folder / f"{name}.csv" for name in (*tables, *WIDE_TABLES)}
    for name, rows in tables.items():
        pd.DataFrame(rows, dtype=object).to_csv(paths[name], index=False)
    for name, make in WIDE_TABLES.items():
        make().to_csv(paths[name], index=False)
    return paths


def main() -> None:
    sets = {
        "test": test_set,
        "invoice": invoice_set,
        "wide": wide_set,
        "development": development_set,
        "public": lambda _: public_set(public_tables.HELD_OUT, arguments.data),
        "public-development": lambda _: public_set(public_tables.DEVELOPMENT, arguments.data),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="local")
    parser.add_argument("--set", choices=sets, action="append")
    parser.add_argument("--data", type=Path, default=Path(), help="the folder of public tables")
    parser.add_argument("--out", type=Path, help="keep the results in this file, and resume it")
    parser.add_argument("--concurrency", type=int, default=1, help="questions at once")
    arguments = parser.parse_args()
    tables = make_tables()
    with tempfile.TemporaryDirectory() as folder:
        paths = write_tables(tables, Path(folder))
        for name, (file, _) in (public_tables.DEVELOPMENT | public_tables.HELD_OUT).items():
            paths[name] = arguments.data / file
        out = arguments.out or Path(folder, "results.jsonl")
        questions = [each for name in arguments.set or ["test"] for each in sets[name](tables)]
        measure(arguments.model, questions, paths, out, arguments.concurrency)


if __name__ == "__main__":
    main()
