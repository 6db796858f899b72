"""How each public data set lays out its problems."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from workings.evals.data.problems import Problem
from workings.replies import marked_answer

Layout: TypeAlias = Callable[[dict[str, Any]], Iterator[Problem]]


def _gsm8k(row: dict[str, Any]) -> Iterator[Problem]:
    gold = str(row["answer"]).rpartition("####")[2].strip().replace(",", "")
    yield Problem(question=row["question"], gold=gold)


def _pal(row: dict[str, Any]) -> Iterator[Problem]:
    yield Problem(question=row["input"], gold=row["target"])


def _svamp(row: dict[str, Any]) -> Iterator[Problem]:
    question = f"{row['Body'].strip()} {row['Question'].strip()}"
    yield Problem(id=row.get("ID", ""), question=question, gold=row["Answer"])


def _aqua(row: dict[str, Any]) -> Iterator[Problem]:
    choices = tuple(re.sub(r"^(?:[A-E]\)\s*)+", "", option) for option in row["options"])
    yield Problem(question=row["question"], choices=choices, gold=f"({row['correct']})")


def _math(row: dict[str, Any]) -> Iterator[Problem]:
    yield Problem(
        id=row.get("unique_id", ""),
        question=row.get("problem") or row["question"],
        gold=row["answer"] if "answer" in row else marked_answer(row["solution"]),
        topic=row.get("subject") or row.get("type", ""),
    )


def _aime(row: dict[str, Any]) -> Iterator[Problem]:
    yield Problem(question=row["input"], gold=row["output"])


def _bbh(row: dict[str, Any]) -> Iterator[Problem]:
    question, _, options = row["input"].partition("\nOptions:\n")
    choices = tuple(re.findall(r"^\([A-Z]\) (.*)$", options, re.MULTILINE))
    yield Problem(question=question, choices=choices, gold=row["target"])


def _repeat_copy(row: dict[str, Any]) -> Iterator[Problem]:
    question = row["context"].partition("Q: ")[2].removesuffix("A:")
    yield Problem(question=question.strip(), gold=row["continuation"])


def _tabmwp(row: dict[str, Any]) -> Iterator[Problem]:
    unit = row.get("unit") and f"The answer's unit is: {row['unit']}"
    yield Problem(
        id=str(row.get("id", "")),
        question=row["question"],
        context="\n".join(filter(None, (row.get("table_title"), row["table"], unit))),
        choices=tuple(row.get("choices") or ()),
        gold=row["answer"],
        topic=row.get("ans_type", "").replace("_", " "),
    )


def _tatqa(row: dict[str, Any]) -> Iterator[Problem]:
    table = "\n".join(" | ".join(cells) for cells in row["table"]["table"])
    context = "\n\n".join((table, *(paragraph["text"] for paragraph in row["paragraphs"])))
    for asked in row["questions"]:
        spans = asked["answer"] if isinstance(asked["answer"], list) else [asked["answer"]]
        golds = [_scaled(str(span), asked["scale"]) for span in spans]
        yield Problem(
            id=asked["uid"],
            question=asked["question"],
            context=context,
            gold=golds[0] if len(golds) == 1 else set(golds),
            topic=asked["answer_type"],
        )


def _scaled(span: str, scale: str) -> str:
    is_bare_figure = re.fullmatch(r"[-$€£(\s]*[\d,.]+\)?", span)
    return f"{span} {scale}" if scale and is_bare_figure else span


LAYOUTS: dict[str, Layout] = {
    "gsm8k": _gsm8k,
    "pal": _pal,
    "svamp": _svamp,
    "aqua": _aqua,
    "math": _math,
    "aime": _aime,
    "bbh": _bbh,
    "repeat_copy": _repeat_copy,
    "tabmwp": _tabmwp,
    "tatqa": _tatqa,
}
