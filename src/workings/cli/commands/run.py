"""`workings run`: one program in the sandbox."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workings.cli.options.common import (
    LANGUAGES,
    LEVELS,
    NOW,
    SANDBOX,
    either,
    file_flag,
    offering,
    paths,
    with_flags,
)
from workings.cli.options.reading import split_name
from workings.cli.options.solving import sandbox_by_flags
from workings.core.errors import UsageError
from workings.core.files import read_text

if TYPE_CHECKING:
    from workings.core.runs import Run

_READS_INPUT = re.compile(
    r"\b(input|[sS]tdin|read|readFileSync|fileinput|cat|scanf|getchar|cin|fmt\.Scan\w*)\b|open\(0"
)
_MAX_INPUT_BYTES = 64 * 2**20


@click.command("run")
@click.argument("program", metavar="FILE", shell_complete=paths)
@click.option(
    "--language",
    metavar="NAME",
    shell_complete=offering(*LANGUAGES),
    help=f"{either(LANGUAGES)}. [default: by the file's ending]",
)
@with_flags(
    file_flag("A file for the program, read-only. A data file is also a table. Repeatable.")
)
@click.option(
    "--stdin",
    "stdin_file",
    metavar="FILE",
    shell_complete=paths,
    help="The program's standard input, or - to pass on this command's.",
)
@click.option("--seed", type=int, metavar="N", help="What its random numbers start from.")
@with_flags(NOW, SANDBOX)
@click.option(
    "--processes", default=0, metavar="N", help="Child processes that it may have. [default: 0]"
)
@click.option(
    "--require",
    type=click.Choice(LEVELS),
    metavar="LEVEL",
    help=f"The least isolation to accept: {either(LEVELS)}.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the whole run as one JSON object.")
def command(program: str, as_json: bool, **flags: Any) -> int:
    """Run the program in FILE (- for standard input) in the sandbox.

    What it prints is shown, and then its value. Files and charts that it makes are saved in
    workings-output/. The exit status is 1 if it fails.

    \b
    Examples:
      workings run primes.py --timeout 2
      workings run totals.sql --file sales=november.csv
      echo 'print(2 ** 100)' | workings run -
    """
    from workings.sandbox import LANGUAGES, find_language

    code = _read(program, "the program")
    by_ending = {language.suffix: name for name, language in LANGUAGES.items()}
    language = flags["language"] or by_ending.get(Path(program).suffix.lower(), "python")
    more = {name: flags[name] for name in ("processes", "require")}
    with sandbox_by_flags(flags, **more) as sandbox:
        has_tables = find_language(language).name in ("python", "sql", "javascript")
        files, tables = _inputs(flags["files"], code if has_tables else "")
        run = sandbox.run(
            code,
            language=language,
            stdin=_standard_input(flags["stdin_file"], code if program != "-" else ""),
            files=files,
            tables=tables,
            seed=flags["seed"],
            now=flags["now"],
        )
    (_show_json if as_json else _show)(run)
    return 0 if run.status == "ok" else 1


def _read(name: str, what: str) -> str:
    if name != "-":
        return read_text(name, what=what)
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)
    if len(data) > _MAX_INPUT_BYTES:
        raise UsageError(
            f"Standard input is over {_MAX_INPUT_BYTES >> 20} MB. Pass it with --file."
        )
    return data.decode("utf-8-sig", errors="replace")


def _standard_input(named: str | None, code: str) -> str:
    # An open pipe that nobody writes to would hold up a program that doesn't even read it.
    if named is None and sys.stdin and not sys.stdin.isatty() and _READS_INPUT.search(code):
        named = "-"
    return _read(named, "the input") if named else ""


def _inputs(given: tuple[str, ...], code: str) -> tuple[dict[str, str], dict[str, Any]]:
    """Each file as it is, and its tables too if the program uses their names."""
    if not given:
        return {}, {}
    from workings.cli.render.terminal import say
    from workings.inputs import attach
    from workings.tables import is_archive, is_table_file, table_name

    def is_used(name: str, ending: str = "") -> bool:
        return bool(re.search(rf"(?<![\w'\"/]){re.escape(name)}{ending}\b", code))

    files, tables = {}, dict[str, Any]()
    for chosen, path in map(split_name, given):
        name = chosen or Path(path).name
        if name in files:
            raise UsageError(f"Two files are named {name}. Name them apart: --file NAME=PATH.")
        files[name], stem = path, table_name(Path(name).stem)
        # Reading takes time, and may fail on a file that the program means to open itself.
        if is_used(stem, r"(_\w+)?") or (code and is_archive(path)):
            try:
                found = attach(path, name=chosen and stem).tables
            except UsageError as error:
                if is_table_file(path) and is_used(stem):
                    raise
                say(f"Warning: {error}", style="yellow")
                continue
            tables |= {table.name: table for table in found if is_used(table.name)}
            if found and is_used(stem) and not is_archive(path):
                tables.setdefault(stem, path)  # a workbook's main sheet
    return files, tables


def _show(run: "Run") -> None:
    from workings.cli.render.outputs import save_artifacts
    from workings.cli.render.terminal import print_result, say
    from workings.formats import as_text

    for statement in run.added_imports:
        say(f"Added: {statement}", style="dim")
    if run.stdout:
        print_result(run.stdout.removesuffix("\n"))
    if run.stderr:
        say(run.stderr.removesuffix("\n"))
    if run.has_value and run.value_source != "stdout":
        text = as_text(run.value)
        if text != run.stdout.strip().rpartition("\n")[2]:
            print_result(text, style="bold")
    save_artifacts(run.artifacts)
    if run.error:
        say(f"{run.status}: {run.error}", style="red")


def _show_json(run: "Run") -> None:
    from workings.cli.render.terminal import print_json
    from workings.core.stored import to_json
    from workings.formats import as_text

    print_json(to_json(run) | {"text": as_text(run.value) if run.has_value else None})
