"""`workings run`: one program in the sandbox."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from workings.cli.outputs import save_artifacts
from workings.cli.reading import split_name
from workings.cli.terminal import print_json, print_result, say
from workings.core.errors import UsageError
from workings.core.files import read_text
from workings.core.runs import Run
from workings.core.settings import load_settings
from workings.formats.text import as_text
from workings.sandbox import LANGUAGES, LEVELS, Sandbox

_READS_INPUT = re.compile(r"\b(input|stdin|read|readFileSync|fileinput|cat)\b|open\(0")
_MAX_INPUT_BYTES = 64 * 2**20


@click.command()
@click.argument("program", metavar="FILE")
@click.option("--language", metavar="NAME", help="By default, what the file's ending suggests.")
@click.option(
    "--file",
    "files",
    metavar="[NAME=]PATH",
    multiple=True,
    help="A file for the program, read-only. A data file is also a table. Repeat it for more.",
)
@click.option("--stdin", "stdin_file", metavar="FILE", help="Its standard input; - for ours.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Its time limit (10).")
@click.option("--memory-mb", type=int, metavar="MB", help="Its memory limit (2048).")
@click.option("--processes", type=int, default=0, help="Child processes that it may have (0).")
@click.option("--seed", type=int, help="What its random numbers start from.")
@click.option("--now", type=click.DateTime(), metavar="DATE", help="The date that it sees.")
@click.option("--python", metavar="PATH", help="An environment whose packages it may use.")
@click.option("--backend", metavar="NAME", help="native, gvisor, container or monty.")
@click.option("--require", type=click.Choice(LEVELS), help="The least isolation to accept.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole run as one JSON object.")
def command(program: str, as_json: bool, **flags: Any) -> int:
    """Run the program in FILE (- for standard input) in the sandbox.

    What it prints is shown, and then its value. Files and charts that it makes are saved in
    workings-output/. The exit status is 1 if it fails.
    """
    settings = load_settings(**{name: flags[name] for name in ("backend", "timeout", "memory_mb")})
    code = _read(program, "the program")
    by_ending = {language.suffix: name for name, language in LANGUAGES.items()}
    language = flags["language"] or by_ending.get(Path(program).suffix.lower(), "python")
    with Sandbox(
        backend=settings.backend,
        timeout=settings.timeout,
        memory_mb=settings.memory_mb,
        **{name: flags[name] for name in ("processes", "python", "require")},
    ) as sandbox:
        files, tables = _inputs(flags["files"], "" if language == "bash" else code)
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


def _inputs(given: tuple[str, ...], code: str) -> tuple[dict[str, str], dict[str, str]]:
    """Each file as it is, and as a table too if the program uses that table's name."""
    if not given:
        return {}, {}
    from workings.tables import is_table_file, table_name

    files, tables = {}, {}
    for chosen, path in map(split_name, given):
        name = chosen or Path(path).name
        if name in files:
            raise UsageError(f"Two files are named {name}. Name them apart: --file NAME=PATH.")
        table = table_name(Path(name).stem)
        if is_table_file(path) and re.search(rf"(?<![\w'\"/]){re.escape(table)}\b", code):
            tables[table] = path
        files[name] = path
    return files, tables


def _show(run: Run) -> None:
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


def _show_json(run: Run) -> None:
    from workings.core.stored import to_json

    print_json(to_json(run) | {"text": as_text(run.value) if run.has_value else None})
