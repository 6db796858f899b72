"""How the public sets of questions about data lay out their problems and files."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from workings.core.errors import UsageError
from workings.evals.data.attached import DataFolder
from workings.evals.data.layouts import Layout
from workings.evals.data.problems import Problem
from workings.evals.data.rows import read_rows


def _spider(path: Path, folder: DataFolder) -> Layout:
    seen: set[tuple[str, str, str]] = set()

    def layout(row: dict[str, Any]) -> Iterator[Problem]:
        name, query = row.get("db") or row["db_id"], row.get("gold") or row["query"]
        if "source" in row and (name, row["question"], query) in seen:
            return  # a file of several models' queries repeats each question
        seen.add((name, row["question"], query))
        file = folder.first_of(f"database/{name}/{name}.sqlite", f"{name}.sqlite")
        yield Problem(
            question=row["question"],
            gold=None,
            gold_sql=query,
            data=tuple(folder.attach("db", file)),
            topic=name,
        )

    return layout


def _dabench(path: Path, folder: DataFolder) -> Layout:
    labels_file = path.with_name("da-dev-labels.jsonl")
    rows = read_rows(labels_file) if labels_file.is_file() else ()
    labels = {row.get("id"): row.get("common_answers") for _, row in rows}

    def layout(row: dict[str, Any]) -> Iterator[Problem]:
        if not (answers := row.get("answers") or labels.get(row["id"])):
            raise UsageError(f"it has no answers. Put {labels_file.name} beside it")
        # The labels may cover only some of the names, so the model is told those of the format.
        names = tuple(dict.fromkeys(re.findall(r"@(\w+)", row["format"])))
        wanted = "just that value" if len(names) == 1 else f"a dict with the keys {list(names)}"
        file = folder.first_of(*(f"{d}/{row['file_name']}" for d in ("da-dev-tables", "tables")))
        yield Problem(
            id=str(row["id"]),
            question=f"{row['question']}\nConstraints: {row['constraints']}\n"
            f"Wanted: {row['format']}\nThe answer is {wanted}.",
            gold={str(pair[0]): str(pair[1]) for pair in answers},
            parts=names or tuple(str(pair[0]) for pair in answers),
            data=tuple(folder.attach("tables", file)),
            topic=row["level"],
        )

    return layout


DATA_LAYOUTS: dict[str, Callable[[Path, DataFolder], Layout]] = {
    "spider": _spider,
    "dabench": _dabench,
}
