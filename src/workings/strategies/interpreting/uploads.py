"""A question's data as files for a provider's container, and what the model is told of them."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from workings.core.errors import UsageError
from workings.inputs import InputTable, Sources, free_name

_AS_WRITTEN = 'keep_default_na=False, na_values=[""]'  # so that the country code NA stays text


@dataclass(frozen=True, slots=True, kw_only=True)
class Uploads:
    """Each mapping goes by a file's name at the provider.

    Attributes:
        tables: The table that the file holds.
        files: What our own programs call any other file.
    """

    contents: dict[str, Path | bytes] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    description: str = ""


def uploads_for(sources: Sources) -> Uploads:
    """A table goes as it was read, and not as its file, so that both sides have the same rows.

    Raises:
        UsageError: Some of the data can only be queried where it is.
    """
    if sources.database or sources.further_databases:
        raise UsageError("The interpreter strategy can't send a database. Use another strategy.")
    contents: dict[str, Path | bytes] = {}
    tables, files, lines = {}, {}, []
    for table in sources.tables:
        if table.frame is None:
            raise UsageError(
                f"The table {table.input.name} is too large for memory, so the interpreter "
                "strategy can't send it. Use another strategy, or raise --max-file-mb."
            )
        tables[name := f"{table.input.name}.csv"] = table.input.name
        contents[name] = table.frame.to_csv(index=False).encode(errors="replace")
        lines.append(_loading(table, name))
    for own, given in sources.working_files.items():
        files[name := free_name(posixpath.basename(own), contents)] = own
        contents[name] = given
    told = [
        sources.describe("files", hide_values=False),
        *(f"The file {own} was uploaded as {name}." for name, own in files.items() if name != own),
        *(["Each table was uploaded as a CSV file. Load it so, with its full path:"] * bool(lines)),
        *lines,
    ]
    return Uploads(contents=contents, tables=tables, files=files, description="\n".join(told))


def _loading(table: InputTable, file: str) -> str:
    """The line that gives the provider's frame the types that ours has."""
    texts = {each.name: "str" for each in table.profile.columns if each.kind == "text"}
    dates = [each.name for each in table.profile.columns if each.kind == "date"]
    types = {"dtype": texts, "parse_dates": dates}
    options = [*(f"{name}={given!r}" for name, given in types.items() if given), _AS_WRITTEN]
    return f"{table.input.name}_df = pd.read_csv({file!r}, {', '.join(options)})"
