"""Which of a record's inputs a name or a new file stands for."""

from collections.abc import Sequence
from pathlib import Path

from workings.core.answers import Input
from workings.core.errors import UsageError
from workings.core.text import did_you_mean

_KINDS = {
    "database": (".db", ".sqlite", ".sqlite3", ".duckdb"),
    "document": (".pdf", ".docx", ".md"),
    "table": (".csv", ".tsv", ".xlsx", ".xls", ".xlsm", ".ods", ".parquet", ".json", ".jsonl"),
}


def inputs_named(name: str, inputs: Sequence[Input]) -> list[Input]:
    """The input of this name, or all that came from a file of this name, such as its sheets.

    Raises:
        UsageError: There is none, or several files had that name.
    """
    found = _named(str(name), inputs)
    if _are_of_one_file(found):
        return found
    names = [each.name for each in found or inputs]
    if found:
        raise UsageError(f"Several inputs were named '{name}'. Choose from: {', '.join(names)}.")
    hint = did_you_mean(str(name), names) if names else "It reads no file, table or database."
    raise UsageError(f"The record has no input named '{name}'. {hint}")


def inputs_replaced_by(path: str, inputs: Sequence[Input]) -> list[Input]:
    """Those that a file takes the place of: by its name, or as the only file of its kind.

    Raises:
        UsageError: That can't be told.
    """
    if not inputs:
        raise UsageError("The record reads no file. Leave --file out.")
    file, ending = Path(path), Path(path).suffix.lower()
    kind = next((kind for kind, endings in _KINDS.items() if ending in endings), None)
    for found in (
        [each for each in inputs if {each.source, each.name} & {file.name, file.stem}],
        list(inputs),
        [each for each in inputs if Path(each.source).suffix.lower() == ending],
        [each for each in inputs if each.kind == kind],
    ):
        if _are_of_one_file(found):
            return found
    names = ", ".join(each.name for each in inputs)
    raise UsageError(f"Say which input {path} is, as --file NAME=PATH. The record has: {names}.")


def _named(name: str, inputs: Sequence[Input]) -> list[Input]:
    if exact := [each for each in inputs if each.name == name]:
        # A file's main table has the name that the file was given, and its others start with it.
        parts = (e for e in inputs if e.kind == "table" and e.name.startswith(f"{name}_"))
        return exact + [each for each in parts if _are_of_one_file([exact[0], each])]
    files = [e for e in inputs if e.source and name in (e.source, Path(e.source).stem)]
    if files or not any(each.kind == "table" for each in inputs):
        return files
    from workings.tables import table_name

    for stem in dict.fromkeys((name, Path(name).stem)):
        own, start = table_name(stem), table_name(f"{stem} x").removesuffix("x")
        tables = [each for each in inputs if each.kind == "table"]
        if any(each.name == own for each in tables):
            return _named(own, inputs)
        if found := [each for each in tables if each.name.startswith(start)]:
            return found
    return []


def _are_of_one_file(inputs: Sequence[Input]) -> bool:
    return len({(each.source, each.sha256) for each in inputs}) == 1
